import numpy as np
import pytest
import twins

from wordvane.kernels import glove as kernels
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.core.padded import stride_for


def twin(cells, table, state, rate, bias_rate, pace):
    """In place. A cell's products and lengths are those from before the last cell moved."""
    loss, seen = 0.0, table.copy()
    for i, j, target, weight in cells.tolist():
        measured, seen, biases = seen, table.copy(), state[:, kernels.BIAS].copy()
        for a, b in {(2 * i, 2 * j + 1), (2 * j, 2 * i + 1)}:
            part, for_a, for_b, for_bias = twins.glove(measured[a], measured[b], biases[[a, b]], target, weight)
            rates = pace * rate / np.sqrt(state[[a, b], kernels.SQUARES])
            bias_rates = pace * bias_rate / np.sqrt(state[[a, b], kernels.BIAS_SQUARES])
            reach = weight * (rates @ (measured[[b, a]] ** 2).sum(axis=1) + bias_rates.sum())
            step = for_bias / np.clip(reach, 1, 8)
            table[[a, b]] -= step * rates[:, None] * table[[b, a]]
            state[[a, b], kernels.BIAS] -= step * bias_rates
            state[[a, b], kernels.BIAS_SQUARES] += for_bias**2
            state[[a, b], kernels.SQUARES] += ((rate * np.array([for_a, for_b])) ** 2).mean(axis=1)
            loss += part
    return loss


@pytest.mark.parametrize("dim", [1, 16, 37, 100])
@pytest.mark.parametrize(("words", "size"), [(1, 3), (3, 1), (3, 40), (30, 200)])
@pytest.mark.parametrize(("rate", "bias_rate", "pace"), [(0.05, 1.0, 1.0), (0.3, 0.02, 0.5)])
def test_the_kernel_matches_its_twin(dim, words, size, rate, bias_rate, pace):
    random = np.random.default_rng([dim, words])
    cells = np.zeros(size, kernels.CELL)
    cells["column"], cells["row"] = np.sort(random.integers(words, size=(2, size)), axis=0)
    cells["target"], cells["weight"] = random.normal(1, 1, size), random.uniform(0.1, 1, size)
    table, state = aligned_zeros(2 * words, stride_for(dim)), np.ones((2 * words, kernels.STATE), np.float32)
    table[:, :dim], state[:, kernels.BIAS] = (
        random.normal(0, dim**-0.5, (2 * words, dim)),
        random.normal(size=2 * words),
    )
    expected_table, expected_state = table[:, :dim].astype(float), state.astype(float)
    expected_loss = twin(cells, expected_table, expected_state, rate, bias_rate, pace)

    steps, loss = kernels.fit_cells(cells, table, state, dim, rate, bias_rate, pace, np.zeros(kernels.SCRATCH, "f4"))
    assert steps == 2 * size - np.count_nonzero(cells["row"] == cells["column"])
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    np.testing.assert_allclose(table[:, :dim], expected_table, atol=1e-4)
    np.testing.assert_allclose(state, expected_state, rtol=1e-4, atol=1e-4)
    assert not table[:, dim:].any()


def test_gradients_by_finite_differences():
    point = np.random.default_rng(0).normal(size=8)

    def at(x):
        return twins.glove(x[:3], x[3:6], x[6:], 0.7, 0.4)

    _, for_word, for_context, for_bias = at(point)
    slopes = [(at(point + step)[0] - at(point - step)[0]) / 2e-6 for step in 1e-6 * np.eye(8)]
    np.testing.assert_allclose([*for_word, *for_context, for_bias, for_bias], slopes, atol=1e-7)


def test_tiles_hold_every_cell_once_and_in_random_order():
    rows, columns = np.tril_indices(60)
    rows, columns = rows[rows >= 10], columns[rows >= 10]
    keys, orders = rows << 32 | columns, []
    for seed in (1, 2):
        cells, ends = np.zeros(len(keys), kernels.CELL), np.zeros((4 * 4, 2), int)
        kernels.scatter_to_tiles(
            cells, keys, rows.astype("f4"), columns.astype("f4"), 16, 4, ends, seen := np.zeros(62, bool), seed
        )
        assert seen.tolist() == [True] * 60 + [False] * 2
        assert sorted(cells.tolist()) == list(zip(rows, columns, rows, columns, strict=True))
        assert (np.diff((cells["row"] - 10) // 16 * 4 + cells["column"] % 4) >= 0).all()
        assert np.mean(np.diff(cells["row"]) < 0) > 0.35
        orders.append(cells.tolist())
    assert orders[0] != orders[1]
