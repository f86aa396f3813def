"""With a GPU these tests run on it. Without one, Triton's interpreter runs the same kernels."""

import os
from importlib import import_module

import pytest


@pytest.fixture(scope="session")
def device():
    torch = pytest.importorskip("torch")
    pytest.importorskip("triton")
    from wordvane.training.engines.cuda.device import Device, find_device

    if os.environ.get("TRITON_INTERPRET") != "1":
        if not torch.cuda.is_available():
            pytest.skip("PyTorch finds no GPU, and TRITON_INTERPRET is not 1")
        return find_device("cuda")
    return Device(torch.device("cpu"), import_module("wordvane.kernels.gpu.launch"), float("inf"))
