from html.parser import HTMLParser
from itertools import permutations

import numpy as np
import pytest
from entities import FILLERS, NAMES, sentences
from planted import topic_lines
from scipy.stats import spearmanr

import wordvane as wv
from wordvane import tagger
from wordvane.evaluation import bootstrap as resampling

TRUTH = np.random.default_rng(0).normal(size=(120, 12))
TRUTH[1:60:2] = TRUTH[:60:2] + TRUTH[-1]  # word 2n is to 2n + 1 as any other such pair
WORDS = [f"w{i}" for i in range(120)]


def noisy(noise, seed, words=slice(None)):
    return wv.Embeddings(WORDS[words], (TRUTH + noise * np.random.default_rng(seed).normal(size=TRUTH.shape))[words])


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    exact = noisy(0, 0)
    pairs = [np.random.default_rng(i).choice(WORDS, 2, replace=False) for i in range(300)]
    (folder / "pairs").write_text("".join(f"{a} {b} {exact.similarity(a, b):.1f}\n" for a, b in pairs))
    questions = (f"w{a} w{a + 1} w{b} w{b + 1}\n" for a, b in permutations(range(0, 60, 2), 2))
    (folder / "questions").write_text(": all\n" + "".join(questions))
    return str(folder / "pairs"), str(folder / "questions")


@pytest.mark.slow
def test_a_worse_model_is_told_and_the_scores_are_those_of_evaluate(sets):
    models = {"poor": noisy(1.2, 1), "good": noisy(0.3, 2), "twin": noisy(0.3, 2)}
    result = wv.compare(models, sets, by=sets[1])
    assert result.ranking == ["good", "twin", "poor"]
    assert result.verdict.endswith("no clear difference between good and twin. The others are clearly behind good.")
    for name, task in result.tasks.items():
        for score in task.scores:
            assert score.value == pytest.approx(wv.evaluate(models[score.model], name)[name].value)
            assert score.interval[0] < score.value < score.interval[1]
        assert [difference.is_clear for difference in task.differences] == [False, True, True]
    unranked = wv.compare(models, sets)
    assert unranked.ranking is None
    assert unranked.verdict.endswith("Name the one that matters with `by`.")


@pytest.mark.slow
def test_runs_of_one_recipe_seldom_differ(sets, monkeypatch):
    monkeypatch.setattr(resampling, "BOOTSTRAP_SAMPLES", 300)
    results = [wv.compare([noisy(0.6, 2 * i), noisy(0.6, 2 * i + 1)], sets) for i in range(100)]
    for name in sets:  # 5% of 100 is at most 10, 99 times in 100
        assert sum(result.tasks[name].differences[0].is_clear for result in results) <= 10


@pytest.mark.slow
def test_models_meet_the_same_items_and_the_same_candidates(sets):
    result = wv.compare({"whole": noisy(0.6, 1), "part": noisy(0.6, 1, slice(90))}, sets)
    for task in result.tasks.values():
        whole, part = task.scores
        assert (whole.value, whole.coverage, part.coverage) == (part.value, 1, pytest.approx(task.scored / task.total))
    assert result.tasks[sets[0]].scored < 200
    poor = {"whole": noisy(0.9, 1), "part": noisy(0.9, 1, slice(60))}
    assert wv.compare(poor, sets[1]).tasks[sets[1]].differences[0].value == 0
    assert len({wv.evaluate(model, sets[1])[sets[1]].value for model in poor.values()}) == 2
    few = [noisy(0, 0), noisy(0, 0, slice(6))]
    assert "too few pairs" in wv.compare(few, sets).tasks[sets[0]].verdict
    with pytest.raises(wv.InputError, match="cannot be ranked"):
        wv.compare(few, sets[0])


def test_weights_act_as_copies_of_the_items():
    random = np.random.default_rng(0)
    first = random.integers(5, size=40).astype(float)
    second = random.normal(size=40)
    weights = random.integers(3, size=(4, 40))
    expected = [spearmanr(np.repeat(first, copies), np.repeat(second, copies))[0] for copies in weights]
    np.testing.assert_allclose(resampling.rank_correlation(first, second)(weights.astype(float)), expected)


def test_seeds_that_disagree_widen_the_interval():
    def runs(*values):
        return [lambda weights, value=value: np.full(len(weights), value) for value in values]

    clusters = np.arange(50)[:, None]
    steady = resampling.estimate([runs(0.6, 0.6, 0.6), runs(0.5, 0.5, 0.5)], clusters, 0)
    shaky = resampling.estimate([runs(0.4, 0.6, 0.8), runs(0.5, 0.5, 0.5)], clusters, 0)
    assert steady.margins[0, 1] < 0.1 < shaky.margins[0, 1]


@pytest.mark.slow
def test_trained_tasks_repeat_over_seeds_and_the_named_one_ranks(model):
    random = np.random.default_rng(0)
    names = [word.lower() for group in (*NAMES.values(), FILLERS) for word in group]
    kinds = np.repeat(np.eye(3, 20), [60, 60, len(FILLERS)], axis=0)
    models = {
        "topics": wv.Embeddings(model.words + names, np.vstack([model.vectors, random.normal(size=kinds.shape)])),
        "names": wv.Embeddings(model.words + names, np.vstack([np.ones_like(model.vectors), kinds])),
    }
    splits = sentences(200, 0), sentences(40, 1), sentences(80, 2, slice(40, None))
    tasks = [
        wv.Classification([(line, line[:2]) for line in topic_lines(40, 3_000)]),
        wv.Tagging(*splits, tagger.Settings.textbook(freeze=True, hidden=20, epochs=2, lr=0.01)),
    ]
    result = wv.compare(models, tasks, by="ner", seeds=2, threads=1)
    assert (result.ranking, result.verdict) == (["names", "topics"], "By ner: names is clearly the best.")
    assert result.tasks["classify"].verdict == "topics is clearly the best."
    worse = result.tasks["ner"].scores[1]
    assert worse.runs[0] != worse.runs[1]
    assert worse.value == pytest.approx(np.mean(worse.runs))


def test_the_page_stands_alone_and_names_stay_text(sets, tmp_path):
    name = "<img src=x onerror=alert(1)> 模型"
    tags = []
    texts = []
    wv.write_report(wv.compare({name: noisy(0.3, 1), "b": noisy(1, 2)}, sets, by=sets[0]), tmp_path / "page")
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page").read_text("utf-8"))
    assert name in texts
    assert sum(tag == "circle" for tag, _ in tags) == 4
    assert not [tag for tag, attributes in tags if tag == "script" or {"src", "href"} & set(attributes)]


@pytest.mark.parametrize(
    ("models", "tasks", "options", "message"),
    [
        (1, None, {}, "at least two"),
        (2, None, {"by": "sst2"}, "`by` must name"),
        (2, "ner:a,b", {}, "ner:TRAIN,DEV,TEST"),
    ],
)
def test_bad_requests(sets, models, tasks, options, message):
    with pytest.raises(wv.SettingsError, match=message):
        wv.compare([noisy(1, i) for i in range(models)], tasks or sets, **options)
