"""Cores and memory, under trees of control groups that are laid out in a folder."""

import math
import os
import threading
from functools import partial
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from planted import topic_lines
from threadpoolctl import threadpool_info, threadpool_limits
from typer.testing import CliRunner

import wordvane as wv
from wordvane._util import cgroups, machine
from wordvane._util import thread_limits as thread_pools
from wordvane.cli.app import app
from wordvane.corpus import phrases

VERSION_2 = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
VERSION_1 = (
    "36 25 0:32 / /sys/fs/cgroup ro - tmpfs tmpfs ro,mode=755\n"
    "37 36 0:33 {0} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "38 36 0:34 {0} /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
    "39 36 0:35 {0} /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
    "40 36 0:36 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
)
UNLIMITED = 9223372036854771712  # as version 1 writes it

# Each has /proc/self/cgroup, /proc/self/mountinfo, the files below /sys/fs/cgroup, the cores and the bytes.
TREES = {
    "docker": ("0::/", VERSION_2, {"cpu.max": "200000 100000", "memory.max": 4_000_000_000}, 2, 4e9),
    "slurm": (
        "0::/slurm/job_7/step_0/task_0",
        VERSION_2,
        {
            "slurm/memory.max": 9_000_000_000,
            "slurm/job_7/memory.max": 500_000_000,
            "slurm/job_7/cpu.max": "150000 100000",
            "slurm/job_7/step_0/cpu.max": "800000 100000",
            "slurm/job_7/step_0/task_0/memory.max": "max",
            "slurm/job_7/step_0/task_0/cpu.max": "max 100000",
            "slurm/job_8/memory.max": 1_000_000,
        },
        1.5,
        5e8,
    ),
    "systemd": ("0::/a:b c.slice", VERSION_2, {"a:b c.slice/memory.high": 700_000_000}, math.inf, 7e8),
    "slurm, version 1": (
        "5:cpuset:/other\n4:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/\n0::/",
        VERSION_1.format("/"),
        {
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": UNLIMITED,
            "memory/slurm/job_7/memory.limit_in_bytes": 500_000_000,
            "cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/slurm/job_7/cpu.cfs_period_us": 100_000,
            "cpu,cpuacct/slurm/cpu.cfs_quota_us": 25_000,
            "cpu,cpuacct/slurm/cpu.cfs_period_us": 50_000,
        },
        0.5,
        5e8,
    ),
    "docker, version 1, in a limited pod": (
        "4:memory:/my pod/1f\n3:cpu,cpuacct:/my pod/1f",
        VERSION_1.format(r"/my\040pod/1f"),
        {
            "memory/memory.limit_in_bytes": UNLIMITED,
            "memory/memory.stat": "cache 0\nhierarchical_memory_limit 600000000\nhierarchical_memsw_limit 5",
            "cpu,cpuacct/cpu.cfs_quota_us": 300_000,
            "cpu,cpuacct/cpu.cfs_period_us": 100_000,
        },
        3,
        6e8,
    ),
    "outside the part that is shown": ("0::/../other", VERSION_2, {"memory.max": 1_000_000}, math.inf, math.inf),
    "no limits": ("0::/user.slice", VERSION_2, {"user.slice/memory.max": "max"}, math.inf, math.inf),
}


def lay_out(root, name):
    groups, mounts, files, *_ = TREES[name]
    files = {f"sys/fs/cgroup/{path}": content for path, content in files.items()}
    for path, content in (files | {"proc/self/cgroup": groups, "proc/self/mountinfo": mounts.rstrip()}).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"{content}\n")
    return root


@pytest.mark.parametrize("name", TREES)
def test_the_lowest_limit_above_the_process_holds(name, tmp_path):
    root = lay_out(tmp_path, name)
    assert (cgroups.cpu_quota(root), cgroups.memory_limit(root)) == TREES[name][3:]


@pytest.fixture
def large_host(tmp_path, monkeypatch):
    """64 cores, with the control groups that a test lays out in `tmp_path`."""
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    for name in ("cpu_quota", "memory_limit"):
        monkeypatch.setattr(cgroups, name, partial(getattr(cgroups, name), tmp_path))
    thread_pools._binding_quota.cache_clear()
    yield tmp_path
    thread_pools._binding_quota.cache_clear()


def test_the_defaults_follow_the_limits(large_host):
    lay_out(large_host, "slurm")
    assert (machine.usable_threads(None), machine.usable_threads(8)) == (2, 8)
    assert (machine.usable_memory(), machine.memory_budget(None), machine.memory_budget("4GB")) == (5e8, 1.25e8, 5e8)
    assert wv.train(topic_lines(4), wv.SkipGram(dim=4, epochs=1)).training.threads == 2


def test_windows_has_its_affinity_and_its_physical_memory(large_host, monkeypatch):
    physical = psutil.virtual_memory()._replace(total=8_000_000_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: physical)
    monkeypatch.setattr(psutil, "WINDOWS", True)
    monkeypatch.setattr(psutil, "Process", lambda: SimpleNamespace(cpu_affinity=lambda: [0, 2, 4]))
    monkeypatch.delattr(os, "sched_getaffinity")
    assert (machine.usable_threads(None), machine.memory_budget(None)) == (3, 2e9)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_search_keeps_blas_to_the_quota(large_host, animals):
    lay_out(large_host, "slurm, version 1")
    seen = []

    class Watched(np.ndarray):
        def __rmatmul__(self, other):
            seen.append(blas_threads())
            return other @ np.asarray(self)

    animals._index.vectors = animals.vectors.view(Watched)
    with threadpool_limits(2, "blas"):
        assert animals.most_similar("cat", k=1)[0][0] == "dog"
        assert (seen, blas_threads()) == ([{1}], {2})


def test_the_command_passes_the_quota_on_to_libraries_that_load_later(large_host, monkeypatch):
    lay_out(large_host, "slurm")
    monkeypatch.setattr(os, "environ", {})
    with thread_pools.process_within_quota():
        assert os.environ == {"OMP_NUM_THREADS": "2"}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "way",
    [
        lambda threads: wv.Corpus.read("corpus.txt", phrases=True, threads=threads),
        lambda threads: wv.train("corpus.txt", wv.SkipGram(dim=4, epochs=1), phrases=True, threads=threads),
        lambda threads: wv.stability.train("corpus.txt", phrases=True, threads=threads),
        lambda threads: wv.senses.train("corpus.txt", phrases=True, threads=threads),
        "train",
        "cooccur count",
        "stability train",
        "senses train",
    ],
)
def test_phrases_are_learnt_on_the_threads_given(way, threads, large_host, monkeypatch):
    class Reached(Exception):
        pass

    def for_each(_jobs, _work, _consume, threads):
        raise Reached(threads)

    monkeypatch.setattr(phrases, "for_each", for_each)
    monkeypatch.chdir(large_host)
    (large_host / "corpus.txt").write_text("\n".join(topic_lines(4)))

    def learn():
        if callable(way):
            return way(threads)
        arguments = [*way.split(), "corpus.txt", "-o", "out", "--phrases", "--threads", str(threads)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    with pytest.raises(Reached, match=f"^{threads}$"):
        learn()


def test_reading_on_one_thread_starts_no_other_and_gives_the_same_corpus():
    texts = ["one two three " * 20_000] * 6  # several buffers
    before = set(threading.enumerate())
    started = {1: set(), 2: set()}

    def read(threads):
        def note(_):
            started[threads] |= set(threading.enumerate()) - before

        return wv.Corpus.read(texts, threads=threads, progress=note).summary.fingerprint

    assert read(1) == read(2)
    assert [len(started[1]), len(started[2])] == [0, 1]
