import math

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from wordvane.contextual.network import Attention, Network
from wordvane.contextual.optimizer import orthogonal
from wordvane.contextual.settings import Settings


@pytest.mark.parametrize("has_positions", [False, True])
def test_attention_is_the_formula_written_out(has_positions):
    torch.manual_seed(0)
    attention, x = Attention(dim=12, heads=3, window=9), torch.randn(1, 7, 12)
    attention.positions.data = torch.randn(3, 17) * has_positions
    w_q, w_k, w_v = attention.qkv.weight.detach().numpy().reshape(3, 3, 4, 12)
    heads, tokens = [], x[0].numpy()
    for head in range(3):
        q, k, v = (tokens @ w[head].T for w in (w_q, w_k, w_v))
        p = np.array([[attention.positions[head, 8 + j - i].item() for j in range(7)] for i in range(7)])
        scores = np.exp(q @ k.T / math.sqrt(4) + p)
        weights = scores / scores.sum(axis=1, keepdims=True)
        assert attention.weights(x)[0, head].detach().numpy() == pytest.approx(weights, abs=1e-5)
        heads.append(weights @ v)
    expected = np.hstack(heads) @ attention.out.weight.detach().numpy().T
    assert attention(x)[0].detach().numpy() == pytest.approx(expected, abs=1e-5)


def test_a_gap_is_guessed_from_both_sides_and_from_the_last_states():
    torch.manual_seed(0)
    network = Network(20, Settings(dim=16, window=8))
    for weight in network.parameters():
        weight.data.normal_(std=0.3)
    ids = torch.tensor([[3, 4, 1, 5, 6], [3, 9, 1, 5, 6], [3, 4, 1, 9, 6], [3, 5, 1, 4, 6]])
    logits = network(ids, torch.tensor([2, 7, 12, 17]))
    *_, last = network.states(ids)
    assert torch.allclose(logits, network.leaving(last[:, 2]) @ network.embedding.weight.T + network.prior, atol=1e-5)
    assert (logits[1:] - logits[0]).abs().amax(dim=1).min() > 1e-3


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_a_step_keeps_the_gradients_directions_at_even_lengths(shape):
    gradient = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    assert torch.allclose(left.T @ orthogonal(gradient) @ right.T, torch.eye(8), atol=0.35)
