"""With a GPU these tests run on it. Without one, Triton's interpreter runs the same kernels."""

import os
from importlib import import_module

import pytest


@pytest.fixture(scope="session")
def card():
    torch = pytest.importorskip("torch")
    pytest.importorskip("triton")
    from wordvane.training.gpu.card import Card, find_card

    if torch.cuda.is_available():
        return find_card("cuda")
    assert os.environ["TRITON_INTERPRET"] == "1"
    return Card(torch.device("cpu"), import_module("wordvane.kernels.gpu.launch"), float("inf"))
