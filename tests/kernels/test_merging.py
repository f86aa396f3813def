import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane._util.parallel import thread_pool
from wordvane.kernels import merging
from wordvane.training.core import padded
from wordvane.training.core.padded import stride_for
from wordvane.training.glove.lockstep import round_robin
from wordvane.training.word2vec.dask.changes import Changes, merge_changes

ROWS = 700


@given(st.lists(st.lists(st.integers(0, ROWS - 1), max_size=40), min_size=1, max_size=3))
def test_remapping_gives_each_row_one_slot(lists):
    stale = np.random.default_rng(0).integers(120, size=ROWS).astype(np.int32)  # as an earlier chunk leaves them
    slot_map = merging.SlotMap(stale[:120].copy(), stale, np.zeros(ROWS // 64 + 1, np.int64))
    expected = []
    for rows in lists:
        items = np.array(rows, np.int32)
        used = merging.remap_ids(items, slot_map, len(expected))
        expected += sorted(set(rows) - set(expected))
        assert slot_map.rows[:used].tolist() == expected
        assert slot_map.rows[items].tolist() == rows
    assert not slot_map.marks.any()


def test_visits_and_copies():
    visits = np.zeros(5, np.float32)
    items = np.array([4, 1, 4], np.int32)
    merging.add_visits(visits, items, 2.5)
    assert visits.tolist() == [0, 2.5, 0, 0, 5]
    table = np.arange(160, dtype=np.float32).reshape(5, 32)
    copies = np.zeros((4, 32), np.float32)
    merging.copy_rows(copies, table, items)
    assert copies.tolist() == [*table[items].tolist(), [0] * 32]


def random_copies(table, workers, random):
    rows = [np.sort(random.choice(len(table), size, replace=False)) for size in random.integers(400, size=workers)]
    edges = np.cumsum([0, *map(len, rows)])
    flat = np.concatenate(rows).astype(np.int32)
    values = table[flat] + random.standard_normal((len(flat), table.shape[1]), np.float32)
    values[flat % 2 == 0] += 3  # copies that agree
    visits = random.integers(1, 50, len(flat)).astype(np.float32)
    direction = random.standard_normal(table.shape[1], np.float32)
    damping = merging.Damping(direction / np.linalg.norm(direction), 0.02, 0.002, 0.5)
    return merging.RowCopies(values, flat, visits, np.column_stack([edges[:-1], edges[1:]])), damping


def gain(visits, curvature):
    undone = visits * curvature
    return undone.sum() / (1 + undone.sum()) / (undone / (1 + undone)).sum()


def merge_by_formula(table, copies, damping):
    result = table.astype(float)
    for row in np.unique(copies.rows):
        changes = copies.values[copies.rows == row] - result[row]
        visits = copies.visits[copies.rows == row]
        along = np.outer(changes @ damping.direction, damping.direction)
        across = changes - along
        limit = max(
            gain(visits, damping.max_across),
            1.5 * np.square(across).sum() / max(1e-30, np.square(across.sum(axis=0)).sum()),
        )
        result[row] += gain(visits, damping.along) * along.sum(axis=0)
        result[row] += min(limit, gain(visits, damping.across)) * across.sum(axis=0)
    return result


@pytest.mark.parametrize(("workers", "dim"), [(1, 16), (2, 7), (9, 100)])
def test_merging_follows_its_formula_however_the_rows_are_divided(workers, dim):
    random = np.random.default_rng(workers)
    table = random.standard_normal((ROWS, stride_for(dim)), np.float32)
    frozen = random.random(ROWS) < 0.1
    copies, damping = random_copies(table, workers, random)
    whole = table.copy()
    parted = table.copy()
    scratch = merging.allocate(workers, table.shape[1])
    merging.merge_rows(whole, 0, copies, damping, frozen, scratch)
    for first, last in ((300, ROWS), (0, 1), (1, 1), (1, 300)):
        merging.merge_rows(parted[first:last], first, copies, damping, frozen, scratch)
    assert np.array_equal(whole, parted)
    assert np.array_equal(whole[frozen], table[frozen])
    assert np.allclose(whole[~frozen], merge_by_formula(table, copies, damping)[~frozen], atol=1e-4)


@pytest.fixture(params=[1, 3], ids=["alone", "in blocks on threads"])
def pool(request, monkeypatch):
    if request.param > 1:
        monkeypatch.setattr(padded, "_BLOCK_NUMBERS", 1_000)
    with thread_pool(request.param) as pool:
        yield pool


def test_a_copy_has_every_row_and_spare_ones_of_zeros(pool):
    table = np.random.default_rng(0).standard_normal((ROWS, 32), np.float32)
    assert np.array_equal(padded.copy_table(table, 2, pool), np.pad(table, ((0, 2), (0, 0))))


def test_changes_travel_within_the_precision_of_bfloat16(pool):
    random = np.random.default_rng(0)
    dim = 32
    table = random.standard_normal((ROWS, dim), np.float32)
    copies, damping = random_copies(table, 3, random)
    workers = []
    for start, stop in copies.spans:
        after = table.copy()
        visits = np.zeros(ROWS, np.float32)
        rows = copies.rows[start:stop]
        after[rows] = copies.values[start:stop]
        visits[rows] = copies.visits[start:stop]
        workers.append(Changes.between(table, after, visits, dim, pool))
        assert workers[-1].rows.tolist() == rows.tolist()
    result = table.copy()
    for part in (range(50), range(50, 50), range(50, ROWS)):
        merge_changes([changes.within(part) for changes in workers], part, damping, pool).add_to(result, pool)
    assert np.allclose(result, merge_by_formula(table, copies, damping), atol=0.1)
    assert np.array_equal(np.delete(result, copies.rows, 0), np.delete(table, copies.rows, 0))


@pytest.mark.parametrize("partitions", [2, 4, 6, 32])
def test_a_round_robin_has_each_pair_once_and_no_partition_twice_in_a_round(partitions):
    rounds = round_robin(partitions)
    assert sorted(pair for pairs in rounds for pair in pairs) == [
        (a, b) for a in range(partitions) for b in range(a + 1)
    ]
    assert all(sorted(side for pair in pairs for side in set(pair)) == list(range(partitions)) for pairs in rounds)
