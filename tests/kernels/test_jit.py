import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wordvane
from wordvane.kernels.jit import when_compiling

READ = """
import wordvane as wv
stages = set()
corpus = wv.Corpus.read(["a b a"], progress=lambda progress: stages.add(progress.stage))
print("compiling" in stages, corpus.counts.tolist())
"""


def run_copy(folder, **environment):
    clean = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    result = subprocess.run(
        [sys.executable, "-c", READ], cwd=folder, env=clean | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def copy_package(folder):
    return shutil.copytree(
        Path(wordvane.__file__).parent, folder / "wordvane", ignore=shutil.ignore_patterns("__pycache__")
    )


def test_compiles_once_and_again_when_a_callee_in_another_file_changes(tmp_path):
    package = copy_package(tmp_path)
    assert run_copy(tmp_path) == "True [2, 1]"
    assert run_copy(tmp_path) == "False [2, 1]"
    with (package / "kernels" / "vector.py").open("a") as source:
        source.write("# upgraded\n")
    assert run_copy(tmp_path) == "True [2, 1]"


def test_runs_where_no_cache_can_be_written(tmp_path):
    blocker = copy_package(tmp_path) / "kernels" / "__pycache__"
    blocker.touch()  # a file in the way stops root too, as permissions would not
    assert run_copy(tmp_path, HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == "True [2, 1]"


def test_a_ctrl_c_that_python_drops_during_compiling_is_raised_again():
    @ctypes.CFUNCTYPE(None)
    def callback():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), when_compiling(print):
        callback()
