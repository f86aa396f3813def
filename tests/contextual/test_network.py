import math

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from wordvane.contextual.network import Network, SelfAttention
from wordvane.contextual.optimizer import orthogonalize
from wordvane.contextual.settings import Settings
from wordvane.reference import scaled_dot_product_attention


def projections(attention, x):
    """Return the queries, keys and values of one text, as NumPy's (3, heads, length, d)."""
    matrices = attention.qkv.weight.detach().numpy().reshape(3, attention.heads, -1, x.shape[2])
    return x[0].numpy() @ matrices.swapaxes(2, 3)


@pytest.mark.parametrize("padding", [0, 2])
def test_attention_without_positions_is_that_of_the_reference(padding):
    torch.manual_seed(0)
    attention = SelfAttention(dim=12, heads=3, window=9)
    attention.positions.data.zero_()
    x = torch.randn(1, 7, 12)
    is_padding = torch.arange(7)[None] >= 7 - padding
    mask = np.tile(~is_padding.numpy(), (7, 1))
    heads = [scaled_dot_product_attention(q, k, v, mask) for q, k, v in zip(*projections(attention, x), strict=True)]

    weights = np.stack([head.weights for head in heads])
    assert attention.weights(x, is_padding)[0].detach().numpy() == pytest.approx(weights, abs=1e-5)
    outputs = np.hstack([head.outputs for head in heads]) @ attention.out.weight.detach().numpy().T
    assert attention(x, is_padding)[0].detach().numpy() == pytest.approx(outputs, abs=1e-5)


def test_attention_with_positions_is_the_formula_written_out():
    torch.manual_seed(0)
    attention = SelfAttention(dim=12, heads=3, window=9)
    attention.positions.data = torch.randn(3, 17)
    x = torch.randn(1, 7, 12)
    heads = []
    for head, (q, k, v) in enumerate(zip(*projections(attention, x), strict=True)):
        p = np.array([[attention.positions[head, 8 + j - i].item() for j in range(7)] for i in range(7)])
        scores = np.exp(q @ k.T / math.sqrt(4) + p)
        weights = scores / scores.sum(axis=1, keepdims=True)
        assert attention.weights(x)[0, head].detach().numpy() == pytest.approx(weights, abs=1e-5)
        heads.append(weights @ v)
    expected = np.hstack(heads) @ attention.out.weight.detach().numpy().T
    assert attention(x)[0].detach().numpy() == pytest.approx(expected, abs=1e-5)


def test_a_masked_piece_is_guessed_from_both_sides_and_from_the_last_states():
    torch.manual_seed(0)
    network = Network(20, Settings(dim=16, window=8))
    for weight in network.parameters():
        weight.data.normal_(std=0.3)
    ids = torch.tensor([[3, 4, 1, 5, 6], [3, 9, 1, 5, 6], [3, 4, 1, 9, 6], [3, 5, 1, 4, 6]])
    logits = network(ids, torch.tensor([2, 7, 12, 17]))
    *_, last = network.hidden_states(ids)
    assert torch.allclose(logits, network.leaving(last[:, 2]) @ network.embedding.weight.T + network.prior, atol=1e-5)
    assert (logits[1:] - logits[0]).abs().amax(dim=1).min() > 1e-3


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_a_step_keeps_the_gradients_directions_at_even_lengths(shape):
    gradient = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    assert torch.allclose(left.T @ orthogonalize(gradient) @ right.T, torch.eye(8), atol=0.35)
