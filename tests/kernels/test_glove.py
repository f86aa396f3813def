import numpy as np
import pytest

from wordvane import reference
from wordvane.kernels import glove as kernels
from wordvane.kernels.glove import BIAS, BIAS_SQUARES, SQUARES
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.core.padded import stride_for

X_MAX = 8


def fit_by_reference(cells, counts, table, state, learning_rate, bias_rate, scale):
    """Follow the reference's gradients in place, with the departures that `fit_cells` lists. Return the loss."""
    loss = 0.0
    before_this_cell = table.copy()
    for i, j, count in zip(cells["row"], cells["column"], counts, strict=True):
        stale = before_this_cell  # the rows from before the cell just ahead moved them
        before_this_cell = table.copy()
        biases = state[:, BIAS].copy()
        for word, context in {(2 * i, 2 * j + 1), (2 * j, 2 * i + 1)}:
            pair = [word, context]
            partners = [context, word]
            gradients = reference.glove_loss(*stale[pair], *biases[pair], count, x_max=X_MAX)
            loss += gradients.loss

            vector_rates = scale * learning_rate / np.sqrt(state[pair, SQUARES])
            bias_rates = scale * bias_rate / np.sqrt(state[pair, BIAS_SQUARES])
            partner_squares = np.square(stale[partners]).sum(axis=1)
            gain = reference.glove_weight(count, X_MAX) * (vector_rates @ partner_squares + bias_rates.sum())
            damped_gradient = gradients.bias / np.clip(gain, 1, 8)
            table[pair] -= damped_gradient * vector_rates[:, None] * table[partners]
            state[pair, BIAS] -= damped_gradient * bias_rates

            state[pair, BIAS_SQUARES] += gradients.bias**2
            state[pair, SQUARES] += np.square(learning_rate * np.array([gradients.word, gradients.context])).mean(1)
    return loss


@pytest.mark.parametrize("dim", [1, 16, 37, 100])
@pytest.mark.parametrize(("words", "size"), [(1, 3), (3, 1), (3, 40), (30, 200)])
@pytest.mark.parametrize("rates", [(0.05, 1.0, 1.0), (0.3, 0.02, 0.5)], ids=str)
def test_the_kernel_matches_the_reference(dim, words, size, rates):
    random = np.random.default_rng([dim, words])
    cells = np.zeros(size, kernels.CELL)
    cells["column"], cells["row"] = np.sort(random.integers(words, size=(2, size)), axis=0)
    counts = random.lognormal(1, 1, size)
    cells["target"] = np.log(counts)
    cells["weight"] = [reference.glove_weight(count, X_MAX) for count in counts]

    table = aligned_zeros(2 * words, stride_for(dim))
    table[:, :dim] = random.normal(0, dim**-0.5, (2 * words, dim))
    state = np.ones((2 * words, kernels.STATE), np.float32)
    state[:, BIAS] = random.normal(size=2 * words)

    expected_table = table[:, :dim].astype(float)
    expected_state = state.astype(float)
    expected_loss = fit_by_reference(cells, counts, expected_table, expected_state, *rates)

    steps, loss = kernels.fit_cells(cells, table, state, dim, *rates, np.zeros(kernels.SCRATCH, np.float32))
    assert steps == 2 * size - np.count_nonzero(cells["row"] == cells["column"])
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    np.testing.assert_allclose(table[:, :dim], expected_table, atol=1e-4)
    np.testing.assert_allclose(state, expected_state, rtol=1e-4, atol=1e-4)
    assert not table[:, dim:].any()


def test_tiles_hold_every_cell_once_and_in_random_order():
    rows, columns = np.tril_indices(60)
    columns = columns[rows >= 10]
    rows = rows[rows >= 10]
    keys = rows << 32 | columns
    orders = []
    for seed in (1, 2):
        cells = np.zeros(len(keys), kernels.CELL)
        ends = np.zeros((4 * 4, 2), int)
        seen = np.zeros(62, bool)
        kernels.scatter_to_tiles(cells, keys, rows.astype("f4"), columns.astype("f4"), 16, 4, ends, seen, seed)
        assert seen.tolist() == [True] * 60 + [False] * 2
        assert sorted(cells.tolist()) == list(zip(rows, columns, rows, columns, strict=True))
        assert (np.diff((cells["row"] - 10) // 16 * 4 + cells["column"] % 4) >= 0).all()
        assert np.mean(np.diff(cells["row"]) < 0) > 0.35
        orders.append(cells.tolist())
    assert orders[0] != orders[1]
