"""Compiling and caching. These tests also show when a release of Numba changes what jit.py rests on."""

import ctypes
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import njit

import wordvane
from wordvane.kernels import jit
from wordvane.kernels.jit import kernel, when_compiling
from wordvane.kernels.sampling import draw_noise

READ_CORPUS = """
import wordvane as wv
stages = set()
corpus = wv.Corpus.read(["a b a"], progress=lambda progress: stages.add(progress.stage))
print("compiling" in stages, corpus.counts.tolist())
"""

# A kernel that compiles quickly, with its callee in another file. Its result shows how often it ran.
CALLEE = """
from wordvane.kernels.jit import inline

@inline
def amount():
    return {}
"""
CALLER = """
from wordvane.kernels.callee import amount
from wordvane.kernels.jit import kernel

@kernel
def add_amount(total):
    total[0] += amount()
"""
CALL = """
import numpy as np
from wordvane.kernels.caller import add_amount
from wordvane.kernels.jit import when_compiling
{}
compiled = []
total = np.zeros(1, int)
with when_compiling(lambda: compiled.append(True)):
    add_amount(total)
    add_amount(total=total)
print("compiled" if compiled else "cached", total[0])
"""


@pytest.fixture
def kernels(tmp_path):
    """The folder of kernels in a copy of the package, which has no cache, and has the caller and its callee."""
    source = Path(wordvane.__file__).parent
    folder = shutil.copytree(source, tmp_path / "wordvane", ignore=shutil.ignore_patterns("__pycache__")) / "kernels"
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    return folder


def run(kernels, script, **environment):
    """Return what the script prints in a process that uses the copy."""
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", script]
    result = subprocess.run(
        command, cwd=kernels.parents[1], env=inherited | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert result.stderr == ""
    return result.stdout.strip()


def call(kernels, after_importing="", **environment):
    return run(kernels, CALL.format(after_importing), **environment)


@pytest.mark.slow
def test_the_librarys_kernels_compile_once_and_say_so(kernels):
    assert run(kernels, READ_CORPUS) == "True [2, 1]"
    assert run(kernels, READ_CORPUS) == "False [2, 1]"


@pytest.mark.slow
def test_an_edit_to_a_callee_in_another_file_takes_effect(kernels):
    assert call(kernels) == "compiled 2"
    assert call(kernels) == "cached 2"
    (kernels / "callee.py").write_text(CALLEE.format(10))
    assert call(kernels) == "compiled 20"


@pytest.mark.slow
def test_without_a_writable_package_the_users_cache_serves_or_none(kernels, tmp_path):
    blocker = kernels / "__pycache__"
    blocker.touch()  # a file in the way stops root too, as permissions would not
    assert call(kernels, HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == "compiled 2"

    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home")}
    assert call(kernels, **home) == "compiled 2"
    assert call(kernels, **home) == "cached 2"


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"], ids=["index", "code"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: bytes(len(data))], ids=["cut short", "zeros"]
)
def test_a_damaged_cache_is_passed_over_and_then_filled_again(kernels, pattern, damage):
    call(kernels)
    [file] = (kernels / "__pycache__").glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert call(kernels) == "compiled 2"
    assert call(kernels) == "compiled 2"
    assert call(kernels) == "cached 2"


@pytest.mark.slow
def test_a_full_disk_does_no_harm(kernels):
    pytest.importorskip("resource")
    forbid_writing = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert call(kernels, forbid_writing) == "compiled 2"
    assert not list((kernels / "__pycache__").glob("*.nb?"))


@pytest.mark.slow
def test_the_options_turn_reference_counts_off():
    def counts_references(**options):
        identity = njit(**options)(lambda array: array)
        identity(np.zeros(1))
        [code] = identity.inspect_llvm().values()
        return "NRT_incref" in code

    assert counts_references()
    assert not counts_references(**jit._OPTIONS)


def test_an_error_that_is_not_the_caches_is_not_retried():
    @kernel
    def never_compiled():
        pass

    calls = []

    def cancel():
        calls.append(True)
        raise OSError("cancelled")

    with pytest.raises(OSError, match="cancelled"), when_compiling(cancel):
        never_compiled()
    assert len(calls) == 1


def test_a_kernel_is_pickled_by_its_name():
    assert pickle.loads(pickle.dumps(draw_noise)) is draw_noise


def test_a_ctrl_c_that_python_drops_during_compiling_is_raised_again():
    @ctypes.CFUNCTYPE(None)
    def callback():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), when_compiling(print):
        callback()
