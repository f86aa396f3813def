"""benchmarks/everything.py has a job for every command and public call, and its jobs run. Nothing here is timed."""

import dataclasses
import inspect
import json
import subprocess
import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pytest
from public_names import docstring_of, public_objects

import wordvane as wv
from wordvane.cli.app import COMMANDS, build_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks run on Linux")

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
PUBLIC = public_objects()
# Hooks that a user fills in, and settings, which only hold values.
WITHOUT_WORK = ("wordvane.gensim.models.callbacks.", "wordvane.tagger.settings.")


@pytest.fixture(scope="module")
def covered():
    """The names of the calls and commands that have a job."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        return {name for job in import_module("jobs").JOBS for name in job.covers}


def needs_a_job(name, thing):
    """Every function and method does, and every class that users make and that does more than hold values."""
    if isinstance(thing, property | cached_property) or name.startswith(WITHOUT_WORK):
        return False
    if inspect.isclass(thing):
        holds_values = dataclasses.is_dataclass(thing) or issubclass(thing, BaseException)
        return not holds_values and "\nArgs:" in docstring_of(thing)
    return True


def resolve(name):
    """What a job's name stands for. It starts with a name in `wordvane`, or with that of any public class."""
    first, *rest = name.split(".")
    classes = {thing.__name__: thing for thing in PUBLIC.values() if inspect.isclass(thing)}
    thing = getattr(wv, first, None) or classes[first]
    for attribute in rest:
        thing = getattr(thing, attribute)
    return thing


def test_every_public_call_has_a_job(covered):
    timed = [resolve(name) for name in covered if not name.startswith("wordvane ")]
    timed_names = {f"{thing.__module__}.{thing.__qualname__}" for thing in timed}
    missing = [name for name, thing in PUBLIC.items() if needs_a_job(name, thing) and name not in timed_names]
    assert not missing, "Add a job for each to benchmarks/jobs/."


def test_every_command_has_a_job(covered):
    commands = set()
    for name in COMMANDS:
        subcommands = getattr(build_command(name), "commands", [""])
        commands |= {f"wordvane {name} {subcommand}".strip() for subcommand in subcommands}
    assert {name for name in covered if name.startswith("wordvane ")} == commands


def run_tiny(folder, *arguments):
    """Run the benchmark on its tiny inputs, and return what it printed and the rows that it saved."""
    saved = folder / "rows.json"
    command = [sys.executable, BENCHMARKS / "everything.py", folder, "--size", "tiny", "--json", saved, *arguments]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout, json.loads(saved.read_text())


@pytest.mark.slow
def test_the_table_starts_with_the_worst_ratio_and_inputs_are_kept(tmp_path):
    pytest.importorskip("gensim")
    printed, rows = run_tiny(tmp_path, "--only", "Embeddings.(similarity|one_hot|analogy)", "wordvane info$")
    with_peers = sorted((row for row in rows if row["peer"]), key=lambda row: row["ratio"])
    table = [line.split(" | ")[0].removeprefix("| ") for line in printed.splitlines() if "| tiny |" in line]
    assert len(with_peers) == 3
    assert table[:3] == [row["job"] for row in with_peers]
    assert sorted(table[3:]) == ["Embeddings.one_hot", "wordvane info"]

    (model_file,) = tmp_path.glob("tiny/model_file/*")
    written = model_file.stat().st_mtime_ns
    run_tiny(tmp_path, "--only", "one_hot")
    assert model_file.stat().st_mtime_ns == written


@pytest.mark.slow
def test_jobs_on_real_data_run(tmp_path, data):
    _, rows = run_tiny(tmp_path, "--data", data, "--only", "Corpus.read: prose", "read_tagged", "frequency_pooling")
    assert len(rows) == 3
