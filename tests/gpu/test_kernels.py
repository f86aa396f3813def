"""Each kernel against its plain loops in `simulated_gpu`, and those against `wordvane.reference`."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import simulated_gpu

from wordvane import reference
from wordvane.kernels.gpu.shapes import (
    BIAS_CHANGE,
    STEP_STATS,
    STRIP,
    TILE,
    CellStrips,
    ParamState,
    SubwordRows,
    WindowBatch,
)
from wordvane.training.core.padded import stride_for

pytestmark = pytest.mark.slow  # the loops are compiled in each process, and the kernels interpreted

DIMS = [1, 17, 100, 128, 129, 300]
ON_TENSOR_CORES = ("fit_pairs", "average_contexts", "scatter_to_contexts")
RANDOM = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _reseed():
    RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state


def random_ids(limit, *shape):
    return RANDOM.integers(limit, size=shape).astype(np.int32)


def random_table(rows, dim, scale=1.0):
    values = np.zeros((rows, stride_for(dim)), np.float32)
    values[:, :dim] = scale * RANDOM.standard_normal((rows, dim)) / dim**0.25
    return values


def random_params(rows, dim, is_adagrad=False):
    state = RANDOM.uniform(1, 3, (rows, 4)).astype(np.float32) if is_adagrad else None
    table = random_table(rows, dim)
    return ParamState(table, np.zeros_like(table), np.zeros((rows, STEP_STATS), np.float32), state)


def random_batch(words, window, tokens=150, first=9, last=119):
    """With few words, rows recur within a tile and across tiles. Some units have one token."""
    units = np.cumsum(RANDOM.random(tokens) < 0.15 / window**0.5)
    left, right = RANDOM.integers(window + 1, size=(2, tokens))
    starts = np.maximum(np.searchsorted(units, units), np.arange(tokens) - left).astype(np.int32)
    stops = np.minimum(np.searchsorted(units, units, "right"), np.arange(tokens) + 1 + right).astype(np.int32)
    return WindowBatch(random_ids(words, tokens), starts, stops, first=first, last=last, window=window)


def random_strips():
    """Nine strips of six words, with gaps, repeats and cells on the diagonal."""
    columns = random_ids(7, 9, STRIP) - 1
    return CellStrips(random_ids(6, 9), columns, RANDOM.uniform(-2, 5, columns.shape).astype(np.float32))


def copy_to(torch_device, value):
    """The value, with a new tensor in place of each array in it."""
    if isinstance(value, dict):
        return {name: copy_to(torch_device, field) for name, field in value.items()}
    if isinstance(value, tuple):
        return type(value)(*(copy_to(torch_device, field) for field in value))
    return torch.tensor(value, device=torch_device) if isinstance(value, np.ndarray) else value


def tensors_in(values):
    for value in values:
        if isinstance(value, tuple):
            yield from tensors_in(value)
        elif torch.is_tensor(value):
            yield value.cpu()


def assert_as_simulated(device, name, **arguments):
    """After the kernel and after its loops, all tensors are the same, and some have changed."""
    before = copy_to("cpu", arguments)
    actual = copy_to(device.torch_device, arguments)
    expected = copy_to("cpu", arguments)
    getattr(device.kernels, name)(**actual)
    getattr(simulated_gpu, name)(**expected)

    tolerance = 1e-2 if device.is_cuda and name in ON_TENSOR_CORES else 1e-4  # they keep 10 bits of a factor
    for ours, theirs in zip(tensors_in(actual.values()), tensors_in(expected.values()), strict=True):
        scale = theirs.abs().amax(0).clamp(min=1e-3) if theirs.ndim == 2 else 1  # of each column
        torch.testing.assert_close(ours / scale, theirs / scale, rtol=tolerance, atol=tolerance)
    assert not all(map(torch.equal, tensors_in(before.values()), tensors_in(expected.values())))


@pytest.mark.parametrize("is_cbow", [False, True])
@pytest.mark.parametrize(("dim", "words", "window"), [*((dim, 7, 5) for dim in DIMS), (20, 1, 1), (20, 500, 40)])
def test_fitting_pairs(device, dim, words, window, is_cbow):
    assert_as_simulated(
        device,
        "fit_pairs",
        inputs=random_params(110 if is_cbow else words, dim),
        outputs=random_params(words, dim),
        batch=random_batch(words, window),
        noise=random_ids(words, 4, TILE * (1 + dim % 2)),
        negatives=5,
        is_cbow=is_cbow,
        loss_stats=np.zeros(2, np.float32),
    )


@pytest.mark.parametrize(("first", "last"), [(0, 150), (149, 150), (31, 33)])
def test_a_batch_at_either_end(device, first, last):
    tokens = np.arange(150, dtype=np.int32)
    starts = np.maximum(0, tokens - 3)
    stops = np.minimum(150, tokens + 4)
    batch = WindowBatch(random_ids(9, 150), starts, stops, first=first, last=last, window=3)
    assert_as_simulated(
        device,
        "fit_pairs",
        inputs=random_params(9, 8),
        outputs=random_params(9, 8),
        batch=batch,
        noise=random_ids(9, 5, TILE),
        negatives=2,
        is_cbow=False,
        loss_stats=np.zeros(2, np.float32),
    )
    means = random_params(last - first, 8)._replace(changes=random_table(last - first, 8))
    for name in ("average_contexts", "scatter_to_contexts"):
        assert_as_simulated(device, name, means=means, inputs=random_params(9, 8), batch=batch)


@pytest.mark.parametrize(("dim", "window"), [*((dim, 5) for dim in DIMS), (20, 40)])
def test_averaging_and_scattering(device, dim, window):
    means = ParamState(random_table(110, dim), random_table(110, dim), RANDOM.random((110, STEP_STATS), np.float32))
    for name in ("average_contexts", "scatter_to_contexts"):
        assert_as_simulated(device, name, means=means, inputs=random_params(7, dim), batch=random_batch(7, window))


@pytest.mark.parametrize("dim", DIMS)
def test_fitting_strips(device, dim):
    assert_as_simulated(
        device,
        "fit_strips",
        words=random_params(6, dim, is_adagrad=True),
        contexts=random_params(6, dim, is_adagrad=True),
        strips=random_strips(),
        order=np.array([8, 0, 3, 4, 7]),
        x_max=20.0,
        alpha=0.75,
        loss_stats=np.zeros((5, 2), np.float32),
    )


@pytest.mark.parametrize("is_adagrad", [False, True])
@pytest.mark.parametrize("dim", [2, 100, 129, 300])
def test_applying_changes(device, dim, is_adagrad):
    was_met = RANDOM.random((150, 1)) < 0.7
    direction = random_table(1, dim)[0]
    step_stats = (was_met * 10 ** RANDOM.uniform(-1, 3, (150, STEP_STATS))).astype(np.float32)
    changes = was_met * random_table(150, dim, 3)
    assert_as_simulated(
        device,
        "apply_changes",
        params=random_params(150, dim, is_adagrad)._replace(changes=changes, step_stats=step_stats),
        partner_moments=np.append(direction / np.linalg.norm(direction), [0.4, 0.03]).astype(np.float32),
        learning_rate=0.05,
        bias_learning_rate=0.5,
        squares_scale=0.01,
    )


@pytest.mark.parametrize("dim", [1, 100, 300])
def test_syncing_subwords(device, dim):
    subwords = SubwordRows(
        table=random_table(15, dim),
        starts=np.array([0, 0, 3, 11, 12, 31, 40]),
        shared=6 + random_ids(9, 40),
        copies=1 + random_ids(3, 6),
        gains=RANDOM.random(15, np.float32),
        synced=random_table(6, dim),
    )
    words = np.array([0, 2, 4, 5])
    assert_as_simulated(device, "sync_subwords", subwords=subwords, vectors=random_table(6, dim), words=words)


def test_the_changes_of_pairs_are_minus_the_gradient_of_negative_sampling():
    batch = random_batch(7, 3)
    noise = random_ids(7, 4, TILE)
    inputs = random_params(7, 5)
    outputs = random_params(7, 5)
    simulated = copy_to("cpu", {"inputs": inputs, "outputs": outputs, "batch": batch, "noise": noise})
    loss_stats = torch.zeros(2)
    simulated_gpu.fit_pairs(**simulated, negatives=5, is_cbow=False, loss_stats=loss_stats)

    loss = 0
    for token in range(batch.first, batch.last):
        word = batch.words[token]
        is_predicted = (batch.starts <= token) & (token < batch.stops) & (np.arange(len(batch.words)) != token)
        for target in batch.words[is_predicted]:
            # The tile's noise words together stand for 5 negatives: the mean over drawing each of them 5 times.
            for noise_word in noise[(token - batch.first) // TILE]:
                gradients = reference.negative_sampling(inputs.table[word], outputs.table, target, [noise_word] * 5)
                loss += gradients.loss / TILE
                inputs.changes[word] -= gradients.hidden / TILE
                outputs.changes[:] -= gradients.outputs / TILE
    assert float(loss_stats[1]) == pytest.approx(loss, rel=1e-4)
    np.testing.assert_allclose(simulated["inputs"].changes, inputs.changes, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(simulated["outputs"].changes, outputs.changes, rtol=1e-3, atol=1e-3)


def test_the_changes_of_strips_are_minus_the_gradient_of_glove():
    words = random_params(6, 5, is_adagrad=True)
    contexts = random_params(6, 5, is_adagrad=True)
    strips = random_strips()
    simulated = copy_to("cpu", {"words": words, "contexts": contexts, "strips": strips})
    loss_stats = torch.zeros((9, 2))
    simulated_gpu.fit_strips(**simulated, order=torch.arange(9), x_max=20.0, alpha=0.75, loss_stats=loss_stats)

    loss = 0
    for strip, slot in np.argwhere(strips.columns >= 0):
        row, column = strips.rows[strip], strips.columns[strip, slot]
        count = np.exp(strips.targets[strip, slot])
        for i, j in {(row, column), (column, row)}:
            biases = words.adagrad_state[i, 0], contexts.adagrad_state[j, 0]
            gradients = reference.glove_loss(words.table[i], contexts.table[j], *biases, count, x_max=20)
            loss += gradients.loss
            words.changes[i] -= gradients.word
            contexts.changes[j] -= gradients.context
            words.step_stats[i, BIAS_CHANGE] -= gradients.bias
            contexts.step_stats[j, BIAS_CHANGE] -= gradients.bias
    assert float(loss_stats[:, 1].sum()) == pytest.approx(loss, rel=1e-4)
    for actual, expected in ((simulated["words"], words), (simulated["contexts"], contexts)):
        np.testing.assert_allclose(actual.changes, expected.changes, rtol=1e-3, atol=1e-3)
        np.testing.assert_allclose(actual.step_stats[:, BIAS_CHANGE], expected.step_stats[:, BIAS_CHANGE], atol=1e-3)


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
        f"{name}_kernel" for name in ("pairs", "average", "scatter", "strips", "apply", "sync")
    }
    assert all(int(shared) <= 99_000 for _, _, shared, _ in compiled)  # what the smallest supported GPUs have
    assert all(has_mma == "True" for name, _, _, has_mma in compiled if name == "pairs_kernel")
