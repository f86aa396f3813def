"""Reading and scoring pairs of sentences."""

import csv
import io
import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from command import invoke
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer

import wordvane as wv
from wordvane.evaluation.sentence_scoring import tfidf_cosines
from wordvane.evaluation.sentence_sets import SentencePairs, read_any_set
from wordvane.evaluation.word_sets import AnalogySet, SimilaritySet

PAIRS = [
    ("A man sings, and plays.", "A man is singing a song.", 4.5),
    ('"Go home," she said to him.', 'He was told to "go home.', 3.0),
    ("#news: the river has risen", "一个女孩正在梳头。", 0.25),
    ("The cat sat on the mat.", "Stocks fell by 2.5% today.", 0.0),
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_lines(header, line):
    return header + "".join(line.format(*pair, i=i) + "\n" for i, pair in enumerate(PAIRS, 1))


@pytest.fixture
def read(tmp_path):
    def read(content, kind=None):
        (tmp_path / "set").write_text(content, "utf-8")
        return read_any_set("set", tmp_path / "set", None, kind)

    return read


@pytest.fixture
def model():
    words = [f"{topic}{letter}" for topic in ("sea", "sky", "mud") for letter in "abcdefghij"]
    vectors = np.repeat(np.eye(3, 16), 10, axis=0) + 0.1 * np.random.default_rng(0).normal(size=(30, 16))
    data = wv.Embeddings(words, vectors, tokenizer=wv.Tokenizer()).data
    return wv.Embeddings.from_data(data._replace(counts=np.arange(30, 0, -1) ** 2))


@pytest.fixture
def rated(model):
    """Pairs that are rated by the cosines of their mean vectors, and then two with a wholly unknown sentence."""
    random = np.random.default_rng(1)
    pairs = [[" ".join(random.choice(model.words, 4)) for _ in range(2)] for _ in range(60)]
    rows = [(*pair, round(cosine(*model.embed(pair)), 4)) for pair in pairs]
    return [*rows, ("no such words here", "seaa seab here", 0.9), ("skya skyb skyc", "none of these", 0.1)]


@pytest.fixture
def file(tmp_path, rated):
    (tmp_path / "pairs.csv").write_text(as_csv([("sentence1", "sentence2", "score"), *rated]))
    return str(tmp_path / "pairs.csv")


def cosine(first, second):
    return float(first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-12))


LAYOUTS = {
    "csv": as_csv(PAIRS),
    "semicolons": as_csv([("Text A", "Text B", "Rating"), *PAIRS], delimiter=";"),
    "titled": "My pairs,,\n\n" + as_csv([("left", "right", "how alike"), *PAIRS]),
    "numbered": as_csv([("#", "句子1", "句子2", "相似度"), *((i, *pair) for i, pair in enumerate(PAIRS, 1))]),
    "commented": "# rated in May\n" + as_csv(PAIRS),
    "semeval": as_lines("", "{2}\t{0}\t{1}"),
    "original": as_lines("", "main-news\tMSRpar\t201{i}\t000{i}\t{2:.3f}\t{0}\t{1}").replace("\n", "\ta\tb\n", 1),
    "glue": as_lines(
        "index\tgenre\tyear\told_index\tsentence1\tsentence2\tscore\n", "{i}\tmain-news\t2012\t00{i}\t{0}\t{1}\t{2}"
    ),
    "sick": as_lines(
        "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n", "{i}\t{0}\t{1}\t{2}\tNEUTRAL"
    ),
    "mrpc": as_lines("Quality\t#1 ID\t#2 ID\t#1 String\t#2 String\n", "{2}\t7{i}\t9{i}\t{0}\t{1}"),
    "json": "".join(
        json.dumps({"idx": 7 * i, "sentence1": first, "sentence2": second, "label": score}) + "\n"
        for i, (first, second, score) in enumerate(PAIRS)
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pairs_as_people_save_them(read, layout):
    assert read(LAYOUTS[layout]) == SentencePairs(PAIRS)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("new york,los angeles,3\ncat,a small dog,2\nsun,moon,1\n", SimilaritySet),
        ("cat,dog,3,both of them are pets\nsun,moon,1,both are in the sky\n", SimilaritySet),
        ("word1,word2,score\nnew york city,city of angels,3\nsalt lake city,rio de janeiro,1\n", SimilaritySet),
        ("画蛇添足\t多此一举\t4\n老虎\t猫\t3\n", SimilaritySet),
        ("new york city,united states of america,rio de janeiro,republic of brazil\n" * 2, AnalogySet),
        ("今天天气很好啊\t今天天气不错\t1\n我想要去北京\t他不喜欢吃鱼\t0\n", SentencePairs),
        ("boots,red boots for hiking,1\nlamp,a book about birds,0\n", SentencePairs),
        ("text1,text2,score\nyes,no,0\nhi,hello,1\n", SentencePairs),
    ],
)
def test_the_whole_file_tells_sentences_from_words(read, content, kind):
    assert type(read(content)) is kind


def test_what_the_user_names_is_not_overruled(read):
    assert read("red boots,hiking boots,1\nlamp,bird book,0\n", "sentences").pairs[1] == ("lamp", "bird book", 0)
    assert type(read("red boots,hiking boots,1\nlamp,bird book,0\n", "sentences")) is SentencePairs
    assert type(read(as_csv(PAIRS[:2]), "words")) is SimilaritySet


def test_ids_are_told_from_scores(read):
    rows = [(1_000 + 7 * i, f"this is text {i}", f"that is text {i}", i % 5) for i in range(20)]
    assert read(as_csv(rows)).pairs == [row[1:] for row in rows]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_csv([*PAIRS, ("one more of them", "", 1)]), "line 5: expected two sentences and a score"),
        (as_csv([*PAIRS, ("one more of them", "and one more", "high")]), "line 5: the score 'high' is no number"),
        (as_csv(PAIRS) + "one more, of them,and one more,1\n", "line 5.*must be in double quotes"),
        (as_csv((*pair, pair[2] / 5) for pair in PAIRS), "2 columns of numbers.*Head the columns"),
        (as_csv((*pair, pair[0]) for pair in PAIRS), "3 columns of sentences"),
        (as_csv((*pair[:2], "neutral") for pair in PAIRS), "0 columns of numbers"),
        (as_csv((*pair[:2], -1) for pair in PAIRS), "Every pair .* has the score -1"),
    ],
    ids=range(7),
)
def test_bad_sets(read, content, message):
    with pytest.raises(wv.InputError, match=message):
        read(content)


def test_tfidf_is_scikit_learns(rated):
    pairs = [*rated, *PAIRS, ("?!", "seaa", 1), ("seaa seaa seab", "seab seaa seaa", 5)]
    rows = TfidfVectorizer(analyzer=wv.Tokenizer()).fit_transform([text for pair in pairs for text in pair[:2]])
    expected = (rows[::2].toarray() * rows[1::2].toarray()).sum(axis=1)
    np.testing.assert_allclose(tfidf_cosines(SentencePairs(pairs)), expected, atol=1e-6)
    assert tfidf_cosines(SentencePairs([("?", "!", 1)])).tolist() == [0]


@pytest.mark.parametrize(("pooling", "rule"), [(None, "frequency"), ("mean", "mean"), ("own", None)])
@pytest.mark.parametrize(("unknown", "counted"), [("skip", 60), ("wrong", 62)])
def test_the_score_is_that_of_embed_beside_tfidf_on_the_same_pairs(model, rated, file, pooling, rule, unknown, counted):
    score = wv.evaluate(model, file, pooling=pooling, unknown=unknown)[file]
    ratings = [row[2] for row in rated[:counted]]
    cosines = [cosine(*model.embed(row[:2], pooling=rule)) for row in rated[:counted]]
    assert score.value == pytest.approx(spearmanr(ratings, cosines).statistic, abs=1e-4)
    assert score.tfidf == pytest.approx(spearmanr(ratings, tfidf_cosines(SentencePairs(rated))[:counted]).statistic)
    assert score.interval[0] <= score.value <= score.interval[1]
    assert (score.covered, score.total, score.pooling) == (60, 62, pooling or "frequency")
    assert 0.95 < score.token_coverage < 1
    assert "tf-idf" in score._repr_html_()


class OtherModel:
    def __init__(self, embed):
        self.embed = embed


def test_any_model_with_embed_can_be_scored(model, file):
    other = OtherModel(lambda texts: model.embed(texts).tolist())
    score = wv.evaluate(other, file)[file]
    assert (score.value, score.pooling, score.token_coverage) == (pytest.approx(1, abs=1e-4), "own", None)
    with pytest.raises(wv.SettingsError, match="Leave out `pooling`"):
        wv.evaluate(other, file, pooling="mean")
    with pytest.raises(wv.SettingsError, match="Name the pairs of sentences"):
        wv.evaluate(other)
    with pytest.raises(wv.InputError, match="has no pairs of sentences"):
        wv.evaluate(other, file, pairs="words")
    with pytest.raises(wv.SettingsError, match="a row for each of 124 texts"):
        wv.evaluate(OtherModel(lambda texts: model.embed(texts[1:])), file)


def test_options_that_do_not_apply_are_refused(model, file):
    with pytest.raises(wv.SettingsError, match="do not apply to pairs of sentences"):
        wv.evaluate(model, file, restrict=10)
    with pytest.raises(wv.SettingsError, match="`pooling` applies only"):
        wv.evaluate(model, file, pairs="words", pooling="mean")
    with pytest.raises(wv.SettingsError, match="`pairs` applies only"):
        wv.evaluate(model, "stsb", pairs="words")
    with pytest.raises(wv.SettingsError, match="pooling"):
        wv.evaluate(model, file, pooling="max")


def test_models_are_compared_on_the_pairs_that_all_cover(model, file, tmp_path):
    blind = OtherModel(lambda texts: np.random.default_rng(0).normal(size=(len(texts), 4)))
    comparison = wv.compare({"blind": blind, "telling": model}, file)
    task = comparison.tasks[file]
    score = wv.evaluate(model, file)[file]
    assert (task.scored, task.total, task.tfidf) == (60, 62, score.tfidf)
    assert (task.scores[0].value, task.scores[0].interval) == (pytest.approx(score.value), score.interval)
    assert [score.pooling for score in task.scores] == ["frequency", "own"]
    assert task.verdict == "telling is clearly the best."

    wv.write_report(comparison, tmp_path / "report.html")
    assert f"tf-idf scores {100 * score.tfidf:.1f}" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(wv.SettingsError, match="blind has no word vectors"):
        wv.compare({"blind": blind, "telling": model}, file, pairs="words")


def test_the_commands(model, file, tmp_path):
    model.save(tmp_path / "a.wv")
    model.shrink(dim=1).save(tmp_path / "b.wv")
    out, _ = invoke("evaluate", tmp_path / "a.wv", file, "--pooling", "mean", "--pairs", "sentences")
    score = wv.evaluate(model, file, pooling="mean")[file]
    assert out.split()[:5] == ["Set", "Metric", "Pooling", "Score", "tf-idf"]
    assert out.splitlines()[1].split()[2:5] == ["mean", "100.0", f"{100 * score.tfidf:.1f}"]

    out, _ = invoke("compare", tmp_path / "a.wv", tmp_path / "b.wv", "--task", file, "--pooling", "mean", "--json")
    [task] = json.loads(out)["tasks"]
    assert (task["tfidf"], task["scores"][0]["pooling"]) == (score.tfidf, "mean")


@pytest.mark.slow
def test_tfidf_on_the_sts_benchmark(data, model):
    scores = wv.evaluate(model, ["STS-B", "stsb-zh"], unknown="wrong")
    assert [round(100 * score.tfidf, 1) for score in scores.values()] == [69.3, 60.1]


@pytest.mark.slow
def test_a_transformer_is_scored_and_compared_by_its_own_rule(transformer, ambiguous_model, tmp_path):
    sentences = [" ".join(transformer.embeddings.words[start : start + 4]) for start in range(5, 35)]
    rows = [(first, second, rating % 5) for rating, (first, second) in enumerate(pairwise(sentences))]
    file = tmp_path / "pairs.csv"
    file.write_text(as_csv(rows))
    transformer.save(tmp_path / "model.wvt")

    [score] = wv.evaluate(transformer, file).values()
    cosines = [cosine(*transformer.embed(row[:2])) for row in rows]
    assert score.value == pytest.approx(spearmanr([row[2] for row in rows], cosines).statistic, abs=0.02)
    assert score.pooling == "own"
    [task] = wv.compare([tmp_path / "model.wvt", ambiguous_model], file).tasks.values()
    assert {score.pooling for score in task.scores} == {"own", "frequency"}


@pytest.mark.slow
def test_a_static_model_keeps_its_own_rule(samples, rated, file):
    static = wv.load(samples / "model2vec")
    assert wv.evaluate(static, file)[file].pooling == "own"
    labelled = [(row[0], "ab"[number % 2]) for number, row in enumerate(rated)]
    assert wv.classify(static, labelled).test > 0


def test_a_label_beside_a_similarity_is_in_doubt(read):
    with pytest.raises(wv.InputError, match="'label' and 'similarity'"):
        read(as_csv([("sentence1", "sentence2", "label", "similarity"), *((*pair, 0.5) for pair in PAIRS)]))
    with pytest.raises(wv.InputError, match="2 columns of numbers"):
        read("word1,word2,label,similarity\ncat,dog,7,0.5\ncat,car,2,0.4\n")
    for heading in ("score", "gold", "relatedness_score"):
        header = ("sentence1", "sentence2", heading, "similarity", "label")
        assert read(as_csv([header, *((*pair, 0.5, 1) for pair in PAIRS)])).pairs == PAIRS


@pytest.mark.parametrize("form", ["pandas", "Excel", "no header", "JSON"])
def test_true_and_false_are_scores(read, form):
    header = ("sentence1", "sentence2", "label")
    rows = [(first, second, score > 1) for first, second, score in PAIRS]
    contents = {
        "pandas": as_csv([header, *rows]),
        "Excel": as_csv([header, *((first, second, str(label).upper()) for first, second, label in rows)]),
        "no header": as_csv(rows),
        "JSON": "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows),
    }
    assert read(contents[form]).pairs == [(first, second, float(label)) for first, second, label in rows]


@pytest.mark.parametrize("data", [PAIRS, pd.DataFrame(PAIRS), [pd.DataFrame(PAIRS)]], ids=range(3))
def test_pairs_that_are_in_no_file_get_advice(model, data):
    with pytest.raises(wv.SettingsError, match="to_csv"):
        wv.evaluate(model, data)
    with pytest.raises(wv.SettingsError, match="to_csv"):
        wv.compare({"a": model, "b": model}, data)
