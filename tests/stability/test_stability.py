import json
from collections import Counter

import numpy as np
import pytest
from command import run
from planted import topic_lines

import wordvane as wv
from wordvane.stability.blocks import choose_blocks
from wordvane.stability.resampling import bootstrap_sample
from wordvane.stability.runs import prediction_interval

METHOD = wv.SkipGram(dim=12, epochs=8)


def documents():
    """`steady` keeps to topic 0 everywhere. `fluke` has topic 0 in one document, and topic 1 in another."""
    lines = [f"{line} steady" if "t0" in line else line for line in topic_lines(40)]
    texts = ["\n".join(lines[i : i + 50]) for i in range(0, len(lines), 50)]
    return texts + ["\n".join([f"t{topic}w1 t{topic}w2 fluke t{topic}w3 t{topic}w4"] * 60) for topic in (0, 1)]


@pytest.fixture(scope="module")
def runs():
    return wv.stability.train(documents(), METHOD, runs=12, deterministic=True, unit="line")


@pytest.mark.slow
def test_a_finding_holds_and_a_fluke_does_not(runs):
    steady = runs.similarity("steady", "t0w1")
    fluke = runs.similarity("fluke", "t0w1")
    assert steady.low > runs.similarity("steady", "t1w1").high
    assert fluke.high - fluke.low > 3 * (steady.high - steady.low)
    assert steady.runs == 12 > fluke.runs  # some drew neither of its documents
    places = runs.place(["fluke", "Steady"], ["t0w5", "t0w6"], ["t1w5", "t1w6"])
    assert list(places) == ["steady", "fluke"]
    assert places["steady"].high < 0
    assert places["fluke"].low < 0 < places["fluke"].high
    assert runs.estimate(lambda model: model.similarity("steady", "t0w1")).mean == steady.mean


@pytest.mark.slow
def test_neighbours_recur_as_often_as_they_are_counted(runs):
    counted = Counter(word for model in runs.models for word, _ in model.most_similar("t2w0", 3))
    neighbours = runs.neighbours("t2w0", 3)
    assert {neighbour.word: round(12 * neighbour.share) for neighbour in neighbours} == counted
    shares = [neighbour.share for neighbour in neighbours]
    assert shares == sorted(shares, reverse=True)
    assert {neighbour.word[:2] for neighbour in runs.neighbours("t2w0", 9) if neighbour.share == 1} == {"t2"}


def test_the_interval_holds_the_next_run_95_times_in_100():
    draws = np.random.default_rng(0).normal(size=(4_000, 6))
    is_held = []
    for next_run, *earlier_runs in draws:
        estimate = prediction_interval(earlier_runs)
        is_held.append(estimate.low < next_run < estimate.high)
    assert np.mean(is_held) == pytest.approx(0.95, abs=0.012)


def test_whole_documents_are_drawn_with_replacement():
    corpus = wv.Corpus.read([f"a{i} b{i}\nc{i}" for i in range(500)], unit="line")
    blocks = choose_blocks(corpus, "documents")
    sample = list(bootstrap_sample(corpus, blocks, len(corpus.words), np.random.default_rng(0)))
    numbers = [unit[0][1:] for unit in sample[::2]]
    assert sample == [unit for i in numbers for unit in ([f"a{i}", f"b{i}"], [f"c{i}"])]
    assert len(numbers) == 500
    assert len(set(numbers)) == pytest.approx(316, abs=25)


@pytest.mark.parametrize(
    "method", [wv.GloVe(dim=8), wv.SVD(dim=4), wv.FastText(dim=8, epochs=3), wv.SVD(dim=4, contexts="documents")]
)
def test_every_method(method):
    runs = wv.stability.train(topic_lines(40), method, runs=2, threads=1)
    assert runs.similarity("t0w1", "t0w2").mean > runs.similarity("t0w1", "t1w2").mean


def test_a_method_can_be_named_with_its_settings():
    options = {"runs": 2, "threads": 1, "unit": "line"}
    named = wv.stability.train(topic_lines(40), "cbow", dim=6, epochs=1, **options)
    constructed = wv.stability.train(topic_lines(40), wv.CBOW(dim=6, epochs=1), **options)
    assert named.summary() == constructed.summary()
    np.testing.assert_array_equal(named.models[1].vectors, constructed.models[1].vectors)


@pytest.mark.slow
def test_runs_can_be_mapped_from_their_file(runs, tmp_path):
    runs.save(tmp_path / "a.runs")
    mapped = wv.stability.load(tmp_path / "a.runs", mmap=True)
    assert mapped.similarity("steady", "t0w1") == runs.similarity("steady", "t0w1")


@pytest.mark.slow
def test_bad_input(runs, model, tmp_path):
    with pytest.raises(wv.InputError, match=r"2 lines, too few.*`resample='auto'`"):
        wv.stability.train(["a b c", "b c d"])
    with pytest.raises(wv.SettingsError, match="runs must be"):
        wv.stability.train(topic_lines(40), runs=1)
    with pytest.raises(wv.UnknownWordError, match="steady"):
        runs.similarity("stedy", "t0w1")
    model.save(tmp_path / "model.wv")
    with pytest.raises(wv.FormatError, match="not 'stability'"):
        wv.stability.load(tmp_path / "model.wv")


@pytest.mark.slow
def test_the_commands(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(topic_lines(40)))
    path = tmp_path / "runs"
    options = ["--runs", "4", "--dim", "8", "--threads", "1"]
    assert "3,000 lines" in run("stability", "train", tmp_path / "text.txt", "-o", path, *options)[1]
    [pair] = json.loads(run("stability", "pair", path, "t0w1", "t0w2", "--json")[0])
    assert pair == {"word": "t0w1", "other": "t0w2", **wv.stability.load(path).similarity("t0w1", "t0w2")._asdict()}
    assert "100%" in run("stability", "similar", path, "t0w1", "-k", "9")[0]
    out = run("stability", "axis", path, "t1w0", "t0w0", "--left", "t0w1,t0w2", "--right", "t1w1")[0]
    assert [(line.split()[0], line.split()[-1]) for line in out.splitlines()[1:]] == [
        ("t0w0", "left"),
        ("t1w0", "right"),
    ]
    assert "4 of skipgram" in run("info", path)[0]
    assert "wordvane stability" in run("similar", path, "t0w1", fails=True)[1]


@pytest.mark.slow
def test_finished_runs_are_kept(tmp_path):
    def stop(progress):
        if progress.stage == "training" and progress.tokens > 0.6 * progress.total:
            raise KeyboardInterrupt

    options = {"runs": 4, "deterministic": True, "checkpoint": tmp_path / "kept", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        wv.stability.train(topic_lines(40), METHOD, checkpoint_every=0, progress=stop, **options)
    seen = []
    wv.stability.train(topic_lines(40), METHOD, progress=seen.append, **options).save(tmp_path / "a")
    wv.stability.train(topic_lines(40), METHOD, runs=4, deterministic=True).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert next(progress.tokens / progress.total for progress in seen if progress.stage == "training") == 0.5


def test_the_interval_holds_the_truth_with_five_documents():
    random = np.random.default_rng(0)
    corpora = random.normal(size=(2_000, 5))
    estimates = [prediction_interval(random.choice(corpus, (20, 5)).mean(axis=1), blocks=5) for corpus in corpora]
    assert 0.93 < np.mean([estimate.low < 0 < estimate.high for estimate in estimates]) < 0.98
