"""The library leaves its process as it was."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import wordvane as wv
from wordvane._util.thread_limits import thread_limit
from wordvane.kernels.jit import when_compiling


@pytest.mark.slow
def test_a_whole_session_changes_nothing(tmp_path):
    pytest.importorskip("transformers")
    script = Path(__file__).with_name("whole_session.py")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize(
    ("block", "state"),
    [(lambda: when_compiling(print), lambda: sys.unraisablehook), (lambda: thread_limit(1), blas_threads)],
    ids=["when_compiling", "thread_limit"],
)
def test_blocks_that_overlap_keep_their_change_until_the_last_ends(block, state):
    with threadpool_limits(2):
        before = state()
        first = block()
        first.__enter__()
        changed = state()
        with block():
            first.__exit__(None, None, None)
            assert state() == changed != before
        assert state() == before


def test_long_cells_are_read_whatever_the_programs_csv_limit(tmp_path):
    (tmp_path / "table.csv").write_text('id,text\n1,"' + "long cell\n" * 20_000 + '"\n2,short\n')
    (tmp_path / "broken.csv").write_text('id,text\n1,a b\n2,"' + "long cell\n" * 20_000)
    usual = csv.field_size_limit(1_000)
    try:
        assert len(wv.Corpus.read(tmp_path / "table.csv", column="text")) == 40_001
        assert wv.Corpus.read(['"a,b",' * 30_000 + "c"] * 2, tokenizer="items").words == ["a,b", "c"]
        with pytest.raises(wv.InputError, match="a quote is not closed"):
            wv.Corpus.read(tmp_path / "broken.csv", column="text")
        assert csv.field_size_limit() == 1_000
    finally:
        csv.field_size_limit(usual)


@pytest.mark.slow
def test_limits_that_overlap_on_living_threads_leave_blas_as_it_was():
    script = """
import numpy
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
from wordvane._util.thread_limits import thread_limit

def sizes():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

before = sizes()
with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
    for first, second in ((one, other), (other, one)):
        blocks = {first: thread_limit(1), second: thread_limit(1)}
        for pool in (first, second):
            pool.submit(blocks[pool].__enter__).result()
        for pool in (one, other):
            assert sizes() == {1}
            pool.submit(blocks[pool].__exit__, None, None, None).result()
        assert sizes() == before
    with threadpool_limits(1):
        assert sizes() == {1}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
