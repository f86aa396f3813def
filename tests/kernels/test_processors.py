import os
import subprocess
import sys
from pathlib import Path

import pytest
from numba import config
from numba.core.codegen import get_host_cpu_features

from wordvane.kernels import vector

# LLVM splits vectors that are wider than the processor's, so any machine can run the code of either width.
SCRIPT = """
import sys, pytest
from unittest import mock
with mock.patch("numba.core.config.CPU_FEATURES", sys.argv[1]):
    from wordvane.kernels import vector
assert vector.LANES == (16 if sys.argv[1] else 8)
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[2:]]))
"""
TESTS = [
    "kernels/test_word2vec.py::test_any_number_of_negatives",
    "kernels/test_glove.py",
    "kernels/test_subwords.py",
    "embeddings/test_search.py::test_the_kernel_gives_what_one_full_sort_gives",
    "training/test_svd.py::test_the_product_matches_numpy",
]


@pytest.mark.parametrize("avx", [True, False])
def test_the_width_follows_the_features_that_numba_compiles_for(avx, monkeypatch):
    """vector.py works them out from documented settings. Numba's own answer is private, and so is asked only here."""
    monkeypatch.setattr(config, "CPU_FEATURES", None)
    monkeypatch.setattr(config, "ENABLE_AVX", avx)
    assert vector._has_avx512() == ("+avx512f" in get_host_cpu_features())


@pytest.mark.slow
@pytest.mark.parametrize("features", ["", "+avx512f"], ids=["8 lanes", "16 lanes"])
def test_kernels_match_the_reference_at_either_width_on_a_plain_processor(features, tmp_path):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", SCRIPT, features, *(str(Path(__file__).parents[1] / test) for test in TESTS)]
    result = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
