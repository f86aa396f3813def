import json

import numpy as np
import pandas as pd
import pytest
from planted import topic_lines
from sklearn.metrics import f1_score

import wordvane as wv
from wordvane.evaluation.classification import LinearProbe, read_split
from wordvane.sources.labelled import read_labelled

PAIRS = [
    ("a fine film, really", "pos"),
    ("房间很差", "neg"),
    ("too long; dull", "neg"),
    ("great fun for all", "pos"),
] * 3
FRAME = pd.DataFrame([(i, text, label) for i, (text, label) in enumerate(PAIRS)], columns=["id", "Review", "mood"])
TOPICS = [(line, line[:2]) for line in topic_lines(40, 4_000, seed=3)]


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(index=False),
        FRAME.to_csv(sep=";").encode("utf-16"),
        FRAME[["mood", "Review"]].to_csv(index=False, header=False, sep="\t"),
        FRAME[["Review", "mood"]].to_csv(index=False, header=False),
        "".join(json.dumps({"label": label.upper(), "text": text, "n": 1}) + "\n" for text, label in PAIRS),
        "".join(f"{label} {text}\r\n\r\n" for text, label in PAIRS),
        "".join(f"__label__{label} {text}\n" for text, label in PAIRS),
        "".join(f"{text} __label__{label}\n" for text, label in PAIRS),
        "".join(f"{label},{text}\n" for text, label in PAIRS),
        "label text\n" + "".join(f"{label} {text}\n" for text, label in PAIRS),
        FRAME.assign(url=[f"http://example.org/{'x' * 40}{i}" for i in range(12)]).to_csv(index=False),
        "".join(f"__label__{label}\t{text}\n" for text, label in PAIRS),
        "label text\n" + "".join(f"__label__{label} {text}\n" for text, label in PAIRS),
    ],
    ids=range(13),
)
def test_labelled_files(content, tmp_path):
    (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
    assert read_labelled(tmp_path / "file") == read_labelled(FRAME) == read_labelled(FRAME.to_dict("records")) == PAIRS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FRAME.assign(stars=[1, 2] * 6).to_csv(index=False), "`label_column` with one of 'id', 'mood', 'stars'"),
        ("label,text\npos,good film\n,bad film\n", "example 2, 'bad film', needs one label"),
        ("__label__a __label__b text\n", "line 1 has several labels"),
        ("One line of prose.\nAnd another.\nThen a third.\n", "3 labels for 3 texts.*`label_column` right"),
        ("a one\na two\n", "1 labels"),
        ("\n", "is empty"),
    ],
    ids=range(6),
)
def test_bad_files(model, content, message, tmp_path):
    (tmp_path / "file").write_text(content, "utf-8")
    with pytest.raises(wv.InputError, match=message):
        wv.classify(model, tmp_path / "file")


@pytest.mark.slow
def test_vectors_carry_over_to_words_that_training_lacks(model):
    def only(digits):
        return [(" ".join(word for word in text.split() if word[-1] in digits), label) for text, label in TOPICS]

    score = wv.classify(model, only("01234"), only("56789"))
    assert (score.vectors.accuracy, score.vectors.macro_f1, score.coverage) == (1, 1, 1)
    assert max(score.bag_of_words.accuracy, score.majority.accuracy) < 0.35


@pytest.mark.slow
def test_test_texts_that_training_has_are_left_out_and_counted(model):
    copies = [(f" {text.upper()}!", "t0") for text, _ in TOPICS[:30]]
    score = wv.classify(model, TOPICS[:300], 2 * TOPICS[300:] + copies)
    assert (score.train, score.test, score.overlap, score.repeats, score.vectors.accuracy) == (300, 100, 30, 100, 1)
    assert wv.classify(model, TOPICS).test == pytest.approx(80, abs=3)
    with pytest.raises(wv.InputError, match="No text is left"):
        wv.classify(model, TOPICS, TOPICS)
    with pytest.raises(wv.InputError, match="has the label 'new'"):
        wv.classify(model, TOPICS, [("a text", "new")])


@pytest.mark.slow
def test_macro_f1_is_scikit_learns(model):
    noise = wv.Embeddings(model.words, np.random.default_rng(0).normal(size=(40, 2)))
    split = read_split(TOPICS, None)
    expected = f1_score(split.test_labels, LinearProbe(noise, split).predict(1, threads=1), average="macro")
    assert wv.classify(noise, TOPICS).vectors.macro_f1 == pytest.approx(expected)
    assert 0.3 < expected < 0.95


@pytest.mark.slow
def test_the_published_sets(data):
    folder = data / "tasks" / "sentiment"
    assert len(read_labelled(folder / "sst2" / "stsa.binary.train")) == 6_920
    split = read_split(folder / "chnsenticorp" / "train.tsv", folder / "chnsenticorp" / "test.tsv")
    assert (len(split.train), len(split.test) + split.overlap + split.repeats, split.label_names) == (
        9_600,
        1_200,
        ["0", "1"],
    )
    assert split.overlap >= 331


def test_other_fields_and_a_first_row_without_text_change_nothing(tmp_path):
    rows = [{"title": "no text", "text": None, "label": "pos"}]
    rows += [{"title": "a film", "text": text, "label": [label], "links": [{"to": 4}]} for text, label in PAIRS]
    (tmp_path / "file").write_text("\n".join(map(json.dumps, rows)))
    assert read_labelled(tmp_path / "file") == read_labelled(rows) == PAIRS
    assert read_labelled([{"label": "pos"}, *rows]) == PAIRS


def test_a_named_column_is_never_overruled():
    assert read_labelled(FRAME, text_column="mood", label_column=1)[1] == ("neg", "1")
    with pytest.raises(wv.InputError, match=r"no column 'body'.*'Review'"):
        read_labelled(FRAME, text_column="body")


def test_a_line_that_lacks_fasttexts_label_is_an_error(tmp_path):
    (tmp_path / "file").write_text("__label__pos good film\nbad film\n__label__neg dull film\n")
    with pytest.raises(wv.InputError, match="line 2 has no label that begins with __label__"):
        read_labelled(tmp_path / "file")


def test_a_static_model_s_features_are_its_own_vectors_of_the_raw_texts(tmp_path):
    model = wv.load(pytest.importorskip("static_folders").write_model2vec(tmp_path))
    train = [("The cat, the DOG!", "a"), ("Water's unbelievable.", "b"), ("北京的 cat?", "a"), ("a (dog)", "b")]
    split = read_split(train, [("The WATER, cats.", "b")])
    probe = LinearProbe(model, split)
    vectors = model.embed(split.train)
    expected = (model.embed(split.test) - vectors.mean(axis=0)) / vectors.std(axis=0)
    np.testing.assert_allclose(probe._test_features, expected, rtol=1e-4)
    _, [coverage] = model.embed(split.test, return_coverage=True)
    assert probe.coverage == pytest.approx(coverage)
