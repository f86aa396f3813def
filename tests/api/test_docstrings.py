"""Every public callable describes itself, and its example gives what it shows.

An example may use `wv` and `np` without importing them, and may open the files of `example_files.py`.
"""

import doctest
import shutil

import numpy as np
import pytest
from example_files import MAKERS, example_file
from public_names import docstring_of, lacks, public_objects

import wordvane as wv

PUBLIC = public_objects()
WITH_EXAMPLES = [name for name, thing in PUBLIC.items() if ">>> " in docstring_of(thing)]


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("examples")


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_is_complete(name):
    assert lacks(PUBLIC[name]) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_runs(name, shared_folder, tmp_path, monkeypatch):
    example = doctest.DocTestParser().get_doctest(docstring_of(PUBLIC[name]), {"wv": wv, "np": np}, name, None, 0)
    code = "".join(line.source for line in example.examples)
    for file in MAKERS:
        if f'"{file}"' in code:
            shutil.copy(example_file(shared_folder, file), tmp_path)
    monkeypatch.chdir(tmp_path)

    report = []
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        example, out=report.append
    )
    assert results.failed == 0, "".join(report)
    assert "SKIP" not in code
