import zipfile

import numpy as np
import pytest
from scipy.stats import spearmanr

import wordvane as wv
from wordvane.embeddings.in_context import InContext
from wordvane.evaluation.use_scoring import best_threshold, cluster_uses, tag_by_neighbour
from wordvane.evaluation.use_sets import load_use_set, read_uses


class Angles(InContext):
    """A use points at as many degrees as the number that ends its text."""

    def vectors_of(self, uses, progress=None):
        angles = np.radians([float(use.text.split()[-1]) for use in uses])
        return np.float32([np.cos(angles), np.sin(angles)]).T * self.single_vectors([use.word for use in uses])[:, :1]

    def single_vectors(self, words):
        return np.float32([[word != "unknown", len(word)] if word != "unknown" else [0, 0] for word in words])


def write(tmp_path, text, name="set.csv", encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding)
    return tmp_path / name


def test_rated_pairs_give_spearmans_rho_beside_the_control(tmp_path):
    items = [("a", 10, 9), ("bb", 50, 4), ("ccc", 30, 2), ("dddd", 80, 3), ("unknown", 0, 1)]
    rows = (f"<b>a</b> 0,<b>{word}</b> {angle},{score}" for word, angle, score in items)
    (score,) = wv.evaluate(Angles(), write(tmp_path, "\n".join(["context1,context2,score", *rows]))).values()
    assert (score.covered, score.total) == (4, 5)
    assert score.value == pytest.approx(spearmanr([-10, -50, -30, -80], [9, 4, 2, 3])[0])
    assert score.control == pytest.approx(spearmanr([4, 3, 2, 1], [9, 4, 2, 3])[0])


def test_the_threshold_comes_from_dev_alone(tmp_path):
    for split, items in {"dev": {10: "T", 20: "T", 40: "F"}, "test": {25: "T", 35: "T", 36: "T", 60: "F"}}.items():
        write(tmp_path, "".join(f"a\tN\t0-0\ta 0\ta {angle}\n" for angle in items), f"{split}.data.txt")
        write(tmp_path, "\n".join(items.values()), f"{split}.gold.txt")
    (score,) = wv.evaluate(Angles(), tmp_path).values()
    assert (score.value, score.control, score.total) == (0.5, 0.75, 4)
    assert best_threshold(np.array([0.1, 0.5, 0.5, 0.9]), np.array([False, False, False, True])) == pytest.approx(0.7)


@pytest.mark.parametrize("sizes", [(30, 70), (4, 4), (50, 50), (1, 1, 2)])
def test_equal_vectors_score_as_the_commonest_sense(sizes):
    senses = np.repeat(range(len(sizes)), sizes)
    assert np.sum(tag_by_neighbour(np.ones((len(senses), 3), np.float32), senses) == senses) == max(sizes)


def test_a_word_is_looked_up_as_it_is_written_and_grouped_however_it_is(tmp_path):
    path = write(tmp_path, "word,sense,context\nMix-A,a,Mix-A x\nMix-A,b,Mix-A y\nｍｉｘ-a,b,ｍｉｘ-a z")
    induced, _ = wv.evaluate(wv.Embeddings(["Mix-A"], [[1]]), path, match_case=True).values()
    assert [(word.name, word.covered, word.total) for word in induced.sections] == [("mix-a", 2, 3)]


def test_no_use_is_its_own_neighbour():
    random = np.random.default_rng(0)
    senses = random.integers(2, size=500)
    assert np.mean(tag_by_neighbour(random.standard_normal((500, 8), np.float32), senses) == senses) < 0.6


@pytest.mark.slow
def test_the_number_of_clusters_is_found():
    true = np.arange(90) % 3
    noise = np.random.default_rng(0).standard_normal((90, 5), np.float32)
    assert len(set(zip(true, cluster_uses(np.eye(5, dtype="f4")[true] + noise / 20), strict=True))) == 3


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("word,sense,context\n苹果,fruit,我吃苹果\nbank,money,a Bank loan\n", "utf-8"),
        ("My senses\r\n\r\nContext;Sense;Word\r\n我吃苹果;Fruit;苹果\r\n;;\r\na Bank loan;money ;Bank\r\n", "utf-16"),
        ("sense\tcontext\nfruit\t我吃<b>苹果</b>\nmoney\ta <B> Bank </B> loan", "utf-8-sig"),
    ],
)
def test_a_table_of_senses_is_read_however_it_was_saved(tmp_path, text, encoding):
    uses = read_uses(write(tmp_path, text, encoding=encoding)).uses
    found = [(use.word.lower(), *use[1:], sense) for use, sense in uses]
    assert found == [("苹果", "我吃苹果", 2, 4, "fruit"), ("bank", "a Bank loan", 2, 6, "money")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,sense,context\nbank,a,bank to bank", "item 1: .* 2 times. Mark the use"),
        ("word,sense,context\nbank,a,bank\nbank,,bank", "item 2: The sense is empty"),
        ("word,sense,position,context\nbank,a,2,a bank", "none of the context's 2 tokens"),
        ("context1,context2,score\n<b>a</b>,b,1", "Mark the word once, .* a column 'word'"),
        ("context1,context2,score\n<b>a</b>,<b>b</b>,high", "not a number"),
        ("<b>a</b>,<b>b</b>,1", "lacks a header"),
        ("word,sense,context\n", "no items"),
        ("cat dog 1\ncat cow 2", "no set of words in context"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(wv.InputError, match=message):
        wv.evaluate(Angles(), write(tmp_path, text))


def test_the_conventions_of_ordinary_models_are_refused():
    with pytest.raises(wv.SettingsError, match="`restrict`, `match_case`, `compose` and `method` apply only"):
        wv.evaluate(Angles(), "wic", match_case=True)


def test_sensevals_archive_is_read(tmp_path):
    words = '<wf pos="DT">a</wf> <wf pos="CC">&amp;</wf> <head><wf pos="NNS">lines</wf></head> <wf pos=".">.</wf>'
    with zipfile.ZipFile(tmp_path / "senseval.zip", "w") as archive:
        archive.writestr("senseval/line.pos", f'<answer senseid="Cord"/>\n<context>\n{words}\n</context>')
    assert read_uses(tmp_path / "senseval.zip").uses == [(("line", "a & lines .", 4, 9), "cord")]


@pytest.mark.slow
def test_the_public_sets_are_whole(data):
    scws, wic, senseval = map(load_use_set, ("scws", "wic", "senseval2"))
    assert (len(scws.pairs), len(wic.dev), len(wic.test), len(senseval.uses)) == (2_003, 638, 1_400, 15_225)
    assert [use.form for use in (*scws.pairs[0][:2], *wic.dev[0][:2])] == ["Brazil", "nut", "board", "boards"]
    assert all(use.form.startswith(use.word[:4]) for use, _ in senseval.uses)


@pytest.mark.slow
def test_an_ordinary_model_is_its_own_control(data):
    model = wv.Embeddings(["hard", "interest", "line", "serve"], np.eye(4))
    induced, tagged = wv.evaluate(model, "Senseval-2").values()
    assert (induced.value, induced.control, tagged.value) == (0, 0, tagged.control)
    assert [round(100 * word.value) for word in tagged.sections] == [80, 53, 53, 41]


def test_another_control_can_be_given(tmp_path, animals):
    rows = (f"<b>cat</b> 0,<b>{word}</b> 1{i},{i}" for i, word in enumerate(["dog", "cat", "apple", "cow"]))
    (score,) = wv.evaluate(
        Angles(), write(tmp_path, "\n".join(["context1,context2,score", *rows])), control=animals
    ).values()
    assert (score.value, score.control, score.covered) == (pytest.approx(-1), pytest.approx(-0.5), 3)
