"""`wv.recommend`, against the rule written out for one history at a time."""

import gc
import pickle
import subprocess
import sys
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import wordvane as wv
from wordvane.recommending import sources as reading

RANDOM = np.random.default_rng(0)
SEQUENCES = [
    ((start + RANDOM.integers(12, size=RANDOM.integers(2, 25))) % 90).tolist()
    for start in RANDOM.integers(90, size=400)
]
HISTORIES = [[], [999], *SEQUENCES[:30], [999, 3, 998, 4, 9], [], list(range(85))]


def train(method="skipgram", sequences=SEQUENCES, **settings):
    return wv.train(sequences, method, dim=8, threads=1, **settings)


@pytest.fixture(scope="module")
def items():
    return train(epochs=30, negatives=5)


def plainly(model, history, k=10, among=None, *, ranking="auto", decay=0.45, latest=None, repeats=False):
    rows = [model.index(item) for item in history if item in model][-latest if latest else 0 :]
    if not rows:
        return []
    weights = decay ** np.arange(len(rows))[::-1]
    if ranking == "cosine":
        units = model.vectors / np.linalg.norm(model.vectors, axis=1, keepdims=True)
        query = weights @ units[rows]
        scores = units @ query / np.linalg.norm(query)
    else:
        query = np.average(model.input_vectors[rows], axis=0, weights=weights)
        priors = model.counts ** (0.5 if ranking == "auto" else 0.75)
        scores = model.output_vectors @ query + np.log(priors / priors.sum())
        if ranking == "auto":
            scores -= np.log([model.keep_probability(item) for item in model.words])
    ranked = [(model.words[row], scores[row]) for row in np.argsort(-scores)]
    allowed = set(model.words if among is None else among) - set(() if repeats else history)
    return [pair for pair in ranked if pair[0] in allowed][:k]


def assert_same(answers, expected):
    assert [[item for item, _ in answer] for answer in answers] == [[item for item, _ in answer] for answer in expected]
    scores = [score for answer in answers for _, score in answer]
    assert scores == pytest.approx([score for answer in expected for _, score in answer], abs=1e-4)


@pytest.mark.parametrize("ranking", ["auto", "cosine", "prediction"])
@pytest.mark.parametrize(
    ("options", "plain_options"),
    [
        ({}, {}),
        ({"history": 3}, {"latest": 3, "decay": 1.0}),
        ({"history": 3, "decay": 0.8}, {"latest": 3, "decay": 0.8}),
        ({"decay": 1, "repeats": True}, {"decay": 1.0, "repeats": True}),
        ({"decay": 0}, {"latest": 1}),
    ],
)
def test_a_batch_and_single_calls_follow_the_rule(items, ranking, options, plain_options):
    expected = [plainly(items, history, ranking=ranking, **plain_options) for history in HISTORIES]
    assert_same(wv.recommend(items, HISTORIES, ranking=ranking, **options), expected)
    assert_same([wv.recommend(items, [history], ranking=ranking, **options)[0] for history in HISTORIES], expected)
    assert [len(expected[i]) for i in (0, 1, 2, -1)] == [0, 0, 10, 10 if "repeats" in options else 5]


@pytest.mark.parametrize("ranking", ["auto", "cosine"])
@pytest.mark.parametrize("among", [[7, 3, 3, 999, 50, 4], list(range(1, 95)), [5], []], ids=len)
def test_among_is_kept_to_whether_it_is_short_or_long(items, ranking, among):
    expected = [plainly(items, history, 4, among, ranking=ranking) for history in HISTORIES]
    assert_same(wv.recommend(items, HISTORIES, 4, iter(among), ranking=ranking), expected)
    one_by_one = [wv.recommend(items, [history], 4, np.array(among), ranking=ranking)[0] for history in HISTORIES]
    assert_same(one_by_one, expected)


def test_a_list_that_changes_between_calls_is_looked_up_anew(items):
    in_stock = [5, 6]
    assert len(wv.recommend(items, [[3]], among=in_stock)[0]) == 2
    in_stock[0] = 70
    assert dict(wv.recommend(items, [[3]], among=in_stock)[0]).keys() == {6, 70}


def test_k_above_what_is_left_gives_all_of_it(items):
    for answer, history in zip(wv.recommend(items, SEQUENCES[:3], k=10**9), SEQUENCES, strict=False):
        assert {item for item, _ in answer} == set(range(90)) - set(history)
    assert wv.recommend(items, [list(range(90))] * 2) == [[], []]
    assert wv.recommend(items, []) == []


def one_list_again_and_again(lists):
    shared = []
    for values in lists:
        shared[:] = values
        yield shared


RAGGED = [[3, 4, 5], [], [60, 61], [7]]
FORMS = {
    "tuples": lambda: tuple(map(tuple, RAGGED)),
    "strings": lambda: [list(map(str, history)) for history in RAGGED],
    "arrays": lambda: [np.array(history, np.int32) for history in RAGGED],
    "NumPy's integers": lambda: [list(np.array(history, np.uint16)) for history in RAGGED],
    "padded with -1": lambda: np.array([[-1] * (3 - len(history)) + history for history in RAGGED]),
    "padded with NaN": lambda: np.array([history + [np.nan] * (3 - len(history)) for history in RAGGED]),
    "Series": lambda: pd.Series([history or None for history in RAGGED], index=[9, 2, 5, 0]),
    "Arrow": lambda: pa.array([history or None for history in RAGGED]),
    "generator": lambda: one_list_again_and_again(RAGGED),
    "iterators": lambda: map(iter, RAGGED),
    "a dictionary's values": lambda: dict(enumerate(RAGGED)).values(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_an_answer_for_each_history(items, form, monkeypatch):
    expected = wv.recommend(items, RAGGED)
    monkeypatch.setattr(reading, "_BATCH_SIZE", 3)
    assert_same(wv.recommend(items, FORMS[form]()), expected)


def test_files_and_tables_keep_their_empty_rows(items, tmp_path):
    expected = wv.recommend(items, RAGGED)
    (tmp_path / "lines").write_text("3,4,5\n\n60,61\n7\n")
    assert wv.recommend(items, tmp_path / "lines") == wv.recommend(items, str(tmp_path / "lines")) == expected
    frame = pd.DataFrame({"shop": list("aaab"), "bought": RAGGED})
    assert_same(wv.recommend(items, frame, column="bought", where="shop=a"), expected[:3])


def test_integers_find_a_model_s_strings():
    model = train(sequences=[list(map(str, sequence)) for sequence in SEQUENCES], epochs=1)
    answers = wv.recommend(model, [[3, 4]], among=[4, 5, 6])
    assert answers == wv.recommend(model, [["3", "4"]], among=["4", "5", "6"])
    assert {item for item, _ in answers[0]} == {"5", "6"}


@pytest.mark.parametrize(
    ("histories", "options", "message"),
    [
        ([3, 4, 5], {}, r"pass \[history\]"),
        (["3", "4"], {}, r"pass \[history\]"),
        (np.arange(3), {}, r"pass \[history\]"),
        (3, {}, r"pass \[history\]"),
        ("3", {}, r"no file '3'.*\[\[item\]\]"),
        (["3 4 5"], {}, "Split each line"),
        ({"ann": [3]}, {}, r"values\(\)"),
        ([[[3, 4]]], {}, r"not \[3, 4\]"),
        ([[(3, 0.5)]], {}, r"not \(3, 0.5\)"),
        ([[3.5]], {}, "not 3.5"),
        ([[1e17]], {}, "lost digits"),
        ([[np.float32(2**24)]], {}, "lost digits"),
        ([[3]], {"among": ["a", "b"]}, "none of the items in `among`"),
        ([[3]], {"k": 0}, "k must"),
        ([[3]], {"decay": 2}, "decay must"),
        ([[3]], {"threads": 0}, "threads must"),
    ],
)
def test_slips_are_explained(items, histories, options, message):
    with pytest.raises(wv.WordvaneError, match=message):
        wv.recommend(items, histories, **options)


@pytest.mark.slow
def test_a_model_without_output_vectors_recommends_by_the_cosine(items):
    others = [train("glove", epochs=2), train("svd"), train(loss="hierarchical", epochs=2)]
    for model in (items.shrink(precision="int8"), wv.Embeddings(items.words, items.vectors), *others):
        expected = [plainly(model, history, 3, ranking="cosine") for history in HISTORIES[:9]]
        assert_same(wv.recommend(model, HISTORIES[:9], 3), expected)
        with pytest.raises(wv.SettingsError, match="predicts nothing"):
            wv.recommend(model, HISTORIES, ranking="prediction")


@pytest.mark.parametrize("method", ["skipgram", "cbow"])
def test_after_short_training_the_cosine_and_popularity_rank(method):
    model = train(method, epochs=1, lr=0.02, negatives=20)
    for history in SEQUENCES[:5]:
        cosines = plainly(model, history, 90, ranking="cosine")
        scores = [(item, cosine + 0.04 * np.log(model.counts[model.index(item)])) for item, cosine in cosines]
        expected = sorted(scores, key=lambda pair: -pair[1])[:10]
        assert_same(wv.recommend(model, [history]) + wv.recommend(model, [history] * 2), [expected] * 3)


def test_a_history_whose_vectors_cancel_gets_nothing():
    model = wv.Embeddings(["up", "down", "blank", "side"], [[0.3, 0.7], [-0.6, -1.4], [0, 0], [1, 0]])
    answers = wv.recommend(model, [["up", "down"], ["up"], ["blank"]], k=1, decay=1)
    assert [len(answer) for answer in answers] == [0, 1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("method", ["skipgram", "cbow"])
def test_a_one_sided_model_recommends_what_comes_next(method, direction):
    rounds = (np.random.default_rng(0).integers(30, size=(600, 1)) + np.arange(4)) % 30
    model = wv.train(rounds, method, dim=16, window=1, direction=direction, epochs=30, threads=1)
    assert [item for [(item, _)] in wv.recommend(model, [[5], [9], [20]], k=1)] == [6, 10, 21]


def test_a_model_is_not_kept_alive_and_still_pickles(items):
    model = pickle.loads(pickle.dumps(items))
    answers = wv.recommend(model, RAGGED)
    assert wv.recommend(pickle.loads(pickle.dumps(model)), RAGGED) == answers
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


@pytest.mark.slow
@pytest.mark.parametrize("ranking", ["auto", "cosine"])
def test_serving_a_mapped_model_copies_no_table_and_needs_no_numba(ranking, tmp_path):
    pairs = np.arange(8_000).reshape(-1, 2)
    wv.train(pairs, dim=200, epochs=1, negatives=1, min_count=1, threads=1).save(tmp_path / "items.wv")
    model = wv.load(tmp_path / "items.wv", mmap=True)
    tracemalloc.start()
    assert len(wv.recommend(model, [[1, 2, 3]], ranking=ranking)[0]) == 10
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < model.input_vectors.nbytes / 8

    code = (
        "import sys, wordvane as wv; "
        f"assert wv.recommend(wv.load('items.wv', mmap=True), [[1, 2]], ranking={ranking!r})[0]; "
        "assert not {'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


# The hit rate


@pytest.mark.parametrize("options", [{}, {"ranking": "cosine", "decay": 0.9}, {"history": 2, "repeats": True}], ids=str)
def test_the_hit_rate_is_that_of_these_lists(items, options):
    sequences = [*SEQUENCES, [999, 3], [3, 999]]
    answers = wv.recommend(items, [sequence[:-1] for sequence in sequences], 5, **options)
    hits = sum(sequence[-1] in dict(answer) for sequence, answer in zip(sequences, answers, strict=True))
    rate = wv.hit_rate(items, sequences, k=5, allow_seen=True, **options)
    assert (rate.value, rate.covered) == (hits / len(sequences), len(SEQUENCES))
    assert hits > 20


def cooccurring_lists(histories, repeats):
    """Yield all the items that occur, for each history, best first."""
    order = list(dict.fromkeys(item for history in histories for item in history))
    counts = np.bincount([item for history in histories for item in history], minlength=200)
    pairs = np.zeros((200, 200))
    for history in histories:
        for place, first in enumerate(history):
            for distance, second in enumerate(history[place + 1 : place + 11], 1):
                pairs[first, second] += distance**-0.5
                pairs[second, first] += 0.4 * distance**-0.5
    pairs /= np.outer(counts**0.25, counts**0.1).clip(1)
    for history in histories:
        scores = (0.6 ** np.arange(len(history))[::-1] @ pairs[history]).round(12)
        ranked = sorted(order, key=lambda item: (-scores[item], -counts[item]))
        yield [item for item in ranked if repeats or item not in history]


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("k", [1, 8, 60, 500])
def test_the_baseline_of_cooccurring_items_is_the_plain_one(items, k, repeats):
    sequences = [sequence[:14] for sequence in SEQUENCES[:50]] + [[150, 3], [150, 151], [3, 199], [152, 152]]
    lists = cooccurring_lists([sequence[:-1] for sequence in sequences], repeats)
    hits = sum(sequence[-1] in ranked[:k] for sequence, ranked in zip(sequences, lists, strict=True))
    assert wv.hit_rate(items, sequences, k=k, repeats=repeats, allow_seen=True).cooccurring == hits / len(sequences)


def test_the_baselines_never_see_a_last_item(items):
    rate = wv.hit_rate(items, [[1, 2]] * 50, allow_seen=True)
    assert (rate.cooccurring, rate.popular) == (0, 0)


# Other data than sequences, and other spellings

BOUGHT = np.zeros((3, 90), int)
BOUGHT[:, [3, 4, 60]] = 1


@pytest.mark.parametrize("function", [wv.recommend, wv.hit_rate])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (sparse.csr_array(BOUGHT), "np.split"),
        (sparse.csr_matrix(BOUGHT), "np.split"),
        (list(sparse.csr_array(BOUGHT)), "np.split"),
        (BOUGHT, "np.flatnonzero"),
        (np.where(BOUGHT, 4.0, np.nan), "np.flatnonzero"),
        (pd.DataFrame(FORMS["padded with NaN"]()), "to_numpy"),
    ],
    ids=range(6),
)
def test_a_matrix_of_users_and_items_is_refused(items, function, data, message):
    with pytest.raises(wv.InputError, match=message):
        function(items, data)


def test_what_the_refusals_advise_works(items):
    matrix = sparse.csr_array(BOUGHT)
    expected = wv.recommend(items, [[3, 4, 60]] * 3)
    assert wv.recommend(items, np.split(matrix.indices, matrix.indptr[1:-1])) == expected
    assert wv.recommend(items, pd.DataFrame(FORMS["padded with NaN"]()).to_numpy()) == wv.recommend(items, RAGGED)
    padded_widely = np.pad([[3, 4, 60]] * 3, [(0, 0), (100, 0)])
    assert wv.recommend(items, padded_widely, history=3) == wv.recommend(items, padded_widely.tolist(), history=3)


def test_true_is_no_id_wherever_it_stands(items):
    assert len(wv.recommend(items, [[5]], among=[1, 2])[0]) == 2
    for histories, among in [([[1, True]], None), ([[1], [np.True_]], None), ([[5]], [True, 2])]:
        with pytest.raises(wv.InputError, match="True"):
            wv.recommend(items, histories, among=among)


@pytest.mark.parametrize("form", [pa.array, lambda ids: pa.chunked_array([ids]), lambda ids: list(pa.array(ids))])
def test_among_may_be_a_column_of_arrow(items, form):
    assert wv.recommend(items, [[3]], among=form([4, None, 5])) == wv.recommend(items, [[3]], among=[4, 5])


@pytest.mark.parametrize("padding", [np.nan, None, -1])
def test_the_hit_rate_passes_over_padding(items, padding):
    padded = np.array([sequence + [padding] * (25 - len(sequence)) for sequence in SEQUENCES])
    reports = []
    rate = wv.hit_rate(items, padded, allow_seen=True, progress=reports.append)
    assert rate == wv.hit_rate(items, SEQUENCES, allow_seen=True)
    assert reports[-1].tokens == len(SEQUENCES)


def test_an_integer_and_its_digits_are_one_item_to_the_baselines(items):
    sequences = [*SEQUENCES, *[[1, 500, 501]] * 20, *[[500, 501, 2]] * 20]
    mixed = [list(map(str, sequence)) if number % 2 else sequence for number, sequence in enumerate(sequences)]
    assert wv.hit_rate(items, mixed, allow_seen=True) == wv.hit_rate(items, sequences, allow_seen=True)


# Files, which the model's items help to read

TITLES = ["Alien", "Alien 3", "3", "Star Wars", "Up", "Heat", "Hello, Dolly"]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    ("content", "histories"),
    [
        ("Alien 3\nUp,Star Wars\nHeat\n", [["Alien 3"], ["Up", "Star Wars"], ["Heat"]]),
        ("Alien 3\nHeat\n", [["Alien 3"], ["Heat"]]),
        ("Up,Heat\nHeat,Up\nHello, Dolly\n", [["Up", "Heat"], ["Heat", "Up"], ["Hello, Dolly"]]),
        ("Alien 3\nStar Wars\nAlien 3\nDune;Star Wars\n", [["Alien 3"], ["Star Wars"], ["Alien 3"], ["Star Wars"]]),
        ('"Up,Heat"\n"Heat,Star Wars"\n', [["Up", "Heat"], ["Heat", "Star Wars"]]),
    ],
    ids=range(5),
)
def test_ids_with_spaces_and_commas_are_found_in_files_and_cells(tmp_path, name, content, histories):
    model = wv.Embeddings(TITLES, np.random.default_rng(0).normal(size=(7, 4)))
    (tmp_path / name).write_text(content)
    expected = wv.recommend(model, histories)
    assert wv.recommend(model, tmp_path / name) == expected
    assert wv.recommend(model, pd.DataFrame({"seen": content.splitlines()}), column="seen") == expected


@pytest.mark.parametrize("spell", [str, lambda ids: " ".join(map(str, ids)), lambda ids: ",".join(map(str, ids))])
@pytest.mark.parametrize(("name", "heading"), [("h.csv", "bought"), ("h.csv", "0"), ("h.txt", "history")])
def test_the_heading_of_one_column_gets_no_answer(items, tmp_path, name, heading, spell):
    histories = [[1, 2, 3], [4, 5]] * 5
    pd.DataFrame({heading: map(spell, histories)}).to_csv(tmp_path / name, index=False)
    with pytest.raises(wv.InputError, match="column"):
        wv.recommend(items, tmp_path / name)
    assert wv.recommend(items, tmp_path / name, column=heading) == wv.recommend(items, histories)


@pytest.mark.parametrize("title", ["sep=,", "# 3 shops", "```", "Exported from the shop, all users"])
def test_a_title_gets_no_answer(items, tmp_path, title):
    (tmp_path / "h.txt").write_text(f"{title}\n4,5\n6,7,8\n")
    with pytest.raises(wv.InputError, match="remove it"):
        wv.recommend(items, tmp_path / "h.txt")


def test_a_first_line_that_is_unknown_may_be_a_history(items, tmp_path):
    expected = wv.recommend(items, [[], [4, 5]])
    for first_line, plain in [("999", False), ("B00X4WHP5E", False), ("Dune", True)]:
        (tmp_path / "h.csv").write_text(f"{first_line}\n4,5\n")
        assert wv.recommend(items, tmp_path / "h.csv", plain=plain) == expected


def test_a_log_and_a_file_of_unknown_ids_are_refused(items, tmp_path):
    log = pd.DataFrame({"user_id": [7, 7, 8], "item": [3, 4, 3]})
    for function in (wv.recommend, wv.hit_rate):
        with pytest.raises(wv.InputError, match="is a log"):
            function(items, log, column="item")
    (tmp_path / "other.txt").write_text("501 502\n503\n")
    with pytest.raises(wv.InputError, match="no item that the model knows"):
        wv.recommend(items, tmp_path / "other.txt")
    assert wv.recommend(items, pd.DataFrame({"bought": [[501]]}), column="bought") == [[]]
