import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane._util.parallel import thread_pool
from wordvane.kernels import merging
from wordvane.training.core import padded
from wordvane.training.core.padded import stride_for
from wordvane.training.glove.lockstep import round_robin
from wordvane.training.word2vec.dask.changes import Changes, merged

ROWS = 700


@given(st.lists(st.lists(st.integers(0, ROWS - 1), max_size=40), min_size=1, max_size=3))
def test_enrolling_gives_each_row_one_slot(batches):
    stale = np.random.default_rng(0).integers(120, size=ROWS).astype(np.int32)  # as an earlier stretch leaves them
    roll, expected = merging.SlotMap(stale[:120].copy(), stale, np.zeros(ROWS // 64 + 1, np.int64)), []
    for batch in batches:
        items = np.array(batch, np.int32)
        used = merging.remap_ids(items, roll, len(expected))
        expected += sorted(set(batch) - set(expected))
        assert roll.rows[:used].tolist() == expected
        assert roll.rows[items].tolist() == batch
    assert not roll.marks.any()


def test_visits_and_copies():
    visits, items = np.zeros(5, np.float32), np.array([4, 1, 4], np.int32)
    merging.add_visits(visits, items, 2.5)
    assert visits.tolist() == [0, 2.5, 0, 0, 5]
    table, copies = np.arange(160, dtype=np.float32).reshape(5, 32), np.zeros((4, 32), np.float32)
    merging.copy_rows(copies, table, items)
    assert copies.tolist() == [*table[items].tolist(), [0] * 32]


def lanes_of(table, lanes, random):
    rows = [np.sort(random.choice(len(table), size, replace=False)) for size in random.integers(400, size=lanes)]
    edges, flat = np.cumsum([0, *map(len, rows)]), np.concatenate(rows).astype(np.int32)
    values = table[flat] + random.standard_normal((len(flat), table.shape[1]), np.float32)
    values[flat % 2 == 0] += 3  # copies that agree
    visits = random.integers(1, 50, len(flat)).astype(np.float32)
    direction = random.standard_normal(table.shape[1], np.float32)
    damping = merging.Damping(direction / np.linalg.norm(direction), 0.02, 0.002, 0.5)
    return merging.Copies(values, flat, visits, np.column_stack([edges[:-1], edges[1:]])), damping


def gain(visits, stiffness):
    undone = visits * stiffness
    return undone.sum() / (1 + undone.sum()) / (undone / (1 + undone)).sum()


def slow_merge(table, copies, damping):
    result = table.astype(float)
    for row in np.unique(copies.rows):
        changes, visits = copies.values[copies.rows == row] - result[row], copies.visits[copies.rows == row]
        along = np.outer(changes @ damping.direction, damping.direction)
        across = changes - along
        limit = max(
            gain(visits, damping.most), 1.5 * np.square(across).sum() / max(1e-30, np.square(across.sum(axis=0)).sum())
        )
        result[row] += gain(visits, damping.along) * along.sum(axis=0)
        result[row] += min(limit, gain(visits, damping.across)) * across.sum(axis=0)
    return result


@pytest.mark.parametrize(("lanes", "dim"), [(1, 16), (2, 7), (9, 100)])
def test_merging_matches_its_twin_however_rows_are_shared_out(lanes, dim):
    random = np.random.default_rng(lanes)
    table, frozen = random.standard_normal((ROWS, stride_for(dim)), np.float32), random.random(ROWS) < 0.1
    copies, damping = lanes_of(table, lanes, random)
    whole, parted, scratch = table.copy(), table.copy(), merging.allocate(lanes, table.shape[1])
    merging.merge_rows(whole, 0, copies, damping, frozen, scratch)
    for first, last in ((300, ROWS), (0, 1), (1, 1), (1, 300)):
        merging.merge_rows(parted[first:last], first, copies, damping, frozen, scratch)
    assert np.array_equal(whole, parted)
    assert np.array_equal(whole[frozen], table[frozen])
    assert np.allclose(whole[~frozen], slow_merge(table, copies, damping)[~frozen], atol=1e-4)


@pytest.fixture(params=[1, 3], ids=["alone", "in blocks on threads"])
def crew(request, monkeypatch):
    if request.param > 1:
        monkeypatch.setattr(padded, "_BLOCK", 1_000)
    with thread_pool(request.param) as crew:
        yield crew


def test_a_copy_has_every_row_and_spare_ones_of_zeros(crew):
    table = np.random.default_rng(0).standard_normal((ROWS, 32), np.float32)
    assert np.array_equal(padded.copied(table, 2, crew), np.pad(table, ((0, 2), (0, 0))))


def test_changes_travel_within_the_precision_of_bfloat16(crew):
    random, dim = np.random.default_rng(0), 32
    table = random.standard_normal((ROWS, dim), np.float32)
    (copies, damping), lanes = lanes_of(table, 3, random), []
    for start, stop in copies.spans:
        after, visits, rows = table.copy(), np.zeros(ROWS, np.float32), copies.rows[start:stop]
        after[rows], visits[rows] = copies.values[start:stop], copies.visits[start:stop]
        lanes.append(Changes.between(table, after, visits, dim, crew))
        assert lanes[-1].rows.tolist() == rows.tolist()
    result = table.copy()
    for part in (range(50), range(50, 50), range(50, ROWS)):
        merged([one.within(part) for one in lanes], part, damping, crew).add_to(result, crew)
    assert np.allclose(result, slow_merge(table, copies, damping), atol=0.1)
    assert np.array_equal(np.delete(result, copies.rows, 0), np.delete(table, copies.rows, 0))


@pytest.mark.parametrize("classes", [2, 4, 6, 32])
def test_a_tournament_has_each_pair_once_and_no_class_twice_in_a_round(classes):
    rounds = round_robin(classes)
    assert sorted(pair for pairs in rounds for pair in pairs) == [(a, b) for a in range(classes) for b in range(a + 1)]
    assert all(sorted(one for pair in pairs for one in set(pair)) == list(range(classes)) for pairs in rounds)
