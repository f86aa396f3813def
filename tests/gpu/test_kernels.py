import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import gpu_twin

from wordvane.kernels.gpu.shapes import NOTES, STRIP, TILE, Batch, Ngrams, ParamState, Strips
from wordvane.training.core.padded import stride_for

DIMS = [1, 17, 100, 128, 129, 300]
RANDOM = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _reseed():
    RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state


def table(rows, dim, scale=1.0):
    values = np.zeros((rows, stride_for(dim)), np.float32)
    values[:, :dim] = scale * RANDOM.standard_normal((rows, dim)) / dim**0.25
    return values


def side(rows, dim, with_state=False):
    state = RANDOM.uniform(1, 3, (rows, 4)).astype(np.float32) if with_state else None
    return ParamState(table(rows, dim), table(rows, dim, 0), np.zeros((rows, NOTES), np.float32), state)


def batch(words, window, tokens=150, first=9, last=119):
    """Few words, so rows recur within a tile and across tiles. Some units have one token."""
    units, places = np.cumsum(RANDOM.random(tokens) < 0.15 / window**0.5), np.arange(tokens)
    starts = np.maximum(np.searchsorted(units, units), places - RANDOM.integers(window + 1, size=tokens))
    stops = np.minimum(np.searchsorted(units, units, "right"), places + 1 + RANDOM.integers(window + 1, size=tokens))
    return Batch(
        *(one.astype(np.int32) for one in (RANDOM.integers(words, size=tokens), starts, stops)), first, last, window
    )


def on(device, value):
    if isinstance(value, tuple):
        return type(value)(*(on(device, one) for one in value))
    return torch.tensor(value, device=device) if isinstance(value, np.ndarray) else value


def tensors(values):
    for value in values:
        yield from tensors(value) if isinstance(value, tuple) else [value.cpu()] if torch.is_tensor(value) else []


def assert_twins(card, name, *arguments):
    """Everything that either touched ends the same, and something changed. Tensor cores keep 10 bits of a factor."""
    before, fast, slow = ([on(device, one) for one in arguments] for device in ("cpu", card.device, "cpu"))
    getattr(card.kernels, name)(*fast)
    getattr(gpu_twin, name)(*slow)
    is_rounded = card.device.type == "cuda" and name in ("learn_pairs", "pool", "spread")
    tolerance = 1e-2 if is_rounded else 1e-4
    for ours, theirs in zip(tensors(fast), tensors(slow), strict=True):
        scale = theirs.abs().amax(0).clamp(min=1e-3) if theirs.ndim == 2 else 1  # of each column
        torch.testing.assert_close(ours / scale, theirs / scale, rtol=tolerance, atol=tolerance)
    assert not all(map(torch.equal, tensors(before), tensors(slow)))


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize(("dim", "words", "window"), [*((dim, 7, 5) for dim in DIMS), (20, 1, 1), (20, 500, 40)])
def test_pairs(card, dim, words, window, pooled):
    noise, loss_stats = RANDOM.integers(words, size=(4, TILE * (1 + dim % 2))).astype(np.int32), np.zeros(2, np.float32)
    inputs = side(110 if pooled else words, dim)
    assert_twins(card, "learn_pairs", inputs, side(words, dim), batch(words, window), noise, 5, pooled, loss_stats)


@pytest.mark.parametrize(("first", "last"), [(0, 150), (149, 150), (31, 33)])
def test_a_batch_at_either_end(card, first, last):
    some, noise = batch(9, 3, first=first, last=last), RANDOM.integers(9, size=(5, TILE)).astype(np.int32)
    some = some._replace(
        starts=np.arange(-3, 147).clip(0).astype(np.int32), stops=np.arange(4, 154).clip(0, 150).astype(np.int32)
    )
    assert_twins(card, "learn_pairs", side(9, 8), side(9, 8), some, noise, 2, False, np.zeros(2, np.float32))
    means = side(last - first, 8)._replace(changes=table(last - first, 8))
    for name in ("pool", "spread"):
        assert_twins(card, name, means, side(9, 8), some)


@pytest.mark.parametrize(("dim", "window"), [*((dim, 5) for dim in DIMS), (20, 40)])
def test_pooling_and_spreading(card, dim, window):
    means = ParamState(table(110, dim), table(110, dim), RANDOM.random((110, NOTES), np.float32))
    for name in ("pool", "spread"):
        assert_twins(card, name, means, side(7, dim), batch(7, window))


def test_the_twin_s_changes_are_the_gradient_of_its_loss():
    some, noise = on("cpu", batch(7, 3)), on("cpu", RANDOM.integers(7, size=(4, TILE)).astype(np.int32))
    sides, loss_stats = [on("cpu", side(7, 5)) for _ in range(2)], torch.zeros(2)
    gpu_twin.learn_pairs(*sides, some, noise, 5, False, loss_stats)
    (inputs, outputs), words, loss = (one.table.clone().requires_grad_() for one in sides), some.words.long(), 0
    for centre in range(len(words)):
        for token in set(range(max(some.first, some.starts[centre]), min(some.last, some.stops[centre]))) - {centre}:
            x, drawn = inputs[words[token]], outputs[noise[(token - some.first) // TILE].long()]
            loss -= torch.sigmoid(x @ outputs[words[centre]]).log() + 5 * torch.sigmoid(-drawn @ x).log().mean()
    loss.backward()
    assert float(loss_stats[1]) == pytest.approx(loss.item(), rel=1e-4)
    for one, leaf in zip(sides, (inputs, outputs), strict=True):
        torch.testing.assert_close(one.changes, -leaf.grad, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("dim", DIMS)
def test_strips(card, dim):
    columns = RANDOM.integers(-1, 6, (9, STRIP)).astype(np.int32)  # with gaps, repeats and the diagonal
    strips = Strips(
        RANDOM.integers(6, size=9).astype(np.int32), columns, RANDOM.uniform(-2, 5, columns.shape).astype(np.float32)
    )
    order, tallies = np.array([8, 0, 3, 4, 7]), np.zeros((5, 2), np.float32)
    assert_twins(card, "fit_strips", side(6, dim, True), side(6, dim, True), strips, order, 20.0, 0.75, tallies)


@pytest.mark.parametrize("with_state", [False, True])
@pytest.mark.parametrize("dim", [2, 100, 129, 300])
def test_applying(card, dim, with_state):
    live, direction = RANDOM.random((150, 1)) < 0.7, table(1, dim)[0]
    notes = (live * 10 ** RANDOM.uniform(-1, 3, (150, NOTES))).astype(np.float32)
    profile = np.append(direction / np.linalg.norm(direction), [0.4, 0.03]).astype(np.float32)
    given = side(150, dim, with_state)._replace(changes=live * table(150, dim, 3), notes=notes)
    assert_twins(card, "apply", given, profile, 0.05, 0.5, 0.01)


@pytest.mark.parametrize("dim", [1, 100, 300])
def test_settling(card, dim):
    starts = np.array([0, 0, 3, 11, 12, 31, 40])
    shared, copies = RANDOM.integers(6, 15, 40).astype(np.int32), RANDOM.integers(1, 4, 6).astype(np.int32)
    ngrams = Ngrams(table(15, dim), starts, shared, copies, RANDOM.random(15, np.float32), table(6, dim))
    assert_twins(card, "settle", ngrams, table(6, dim), np.array([0, 2, 4, 5]))


@pytest.mark.parametrize("capability", [80, 90])
def test_the_kernels_compile_ahead_of_time(capability, tmp_path):
    pytest.importorskip("triton")
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    command = [sys.executable, Path(__file__).with_name("compile_ahead.py"), str(capability)]
    result = subprocess.run(
        command, env=environment | {"TRITON_CACHE_DIR": str(tmp_path)}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    compiled = [line.split() for line in result.stdout.splitlines()]
    assert {name for name, *_ in compiled} == {
        f"{name}_kernel" for name in ("pairs", "pool", "spread", "strips", "apply", "settle")
    }
    assert all(int(shared) <= 99_000 for _, _, shared, _ in compiled)  # what the smallest supported cards have
    assert all(has_mma == "True" for name, _, _, has_mma in compiled if name == "pairs_kernel")
