import sys

import numpy as np
import pytest

import wordvane as wv

pytestmark = pytest.mark.slow


@pytest.fixture
def torch():
    """Imported only when a test runs, since that takes seconds."""
    import torch

    return torch


def test_rows_follow_the_words(animals, torch):
    layer = wv.to_torch(animals)
    np.testing.assert_array_equal(layer(torch.tensor([animals.index("dog")])), animals[["dog"]])
    assert (layer.weight.requires_grad, layer.num_embeddings, layer.padding_idx) == (False, 3, None)


def test_training_leaves_the_model_and_the_padding_alone(animals, torch):
    before = animals["cat"]
    layer = wv.to_torch(animals, freeze=False, padding=True)
    layer(torch.tensor([0, layer.padding_idx])).sum().backward()
    with torch.no_grad():
        layer.weight -= layer.weight.grad
    np.testing.assert_array_equal(layer.weight.detach()[[0, 3]], [before - 1, [0, 0, 0]])
    np.testing.assert_array_equal(animals["cat"], before)


def test_a_missing_extra_is_named(animals, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(wv.WordvaneError, match=r"pip install .*\[neural\]"):
        wv.to_torch(animals)
