"""Training on a real Dask cluster on loopback, and on many more workers whose tasks are run in turn."""

import lzma
import os
import shutil
import socket
import tracemalloc
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from command import run
from dask_cluster import Cluster
from planted import purity, topic_lines

import wordvane as wv
from wordvane.corpus import counter

distributed = pytest.importorskip("distributed")
from serial_cluster import shard_corpus

from wordvane.training.engines.dask import budget, engine, files, reading, shards
from wordvane.training.engines.dask.client import connect
from wordvane.training.glove.dask import cells
from wordvane.training.word2vec import rebalance
from wordvane.training.word2vec.dask import engine as word2vec_engine
from wordvane.training.word2vec.dask import schedule

pytestmark = pytest.mark.slow

METHODS = {
    "skipgram": wv.SkipGram(dim=20, epochs=8),
    "cbow": wv.CBOW(dim=20, epochs=8, window="all"),
    "hierarchical": wv.SkipGram(dim=20, epochs=8, loss="hierarchical"),
    "softmax": wv.CBOW(dim=20, epochs=8, loss="softmax"),
    "fasttext": wv.FastText(dim=20, epochs=8),
    "glove": wv.GloVe(dim=20),
}


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(schedule, "_FULL_ROUNDS", 15)
    monkeypatch.setattr(files, "_MIN_PART_BYTES", 200_000)


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    lines = [*topic_lines(200, 120_000), "alone", "alone"]
    for number, part in enumerate((lines[:900], lines[900:7_000], lines[7_000:], [])):
        (folder / f"{number}.txt").write_text("\n".join(part))
    return folder


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask"), 2) as cluster:
        cluster.add_worker(threads=2)
        with connect(cluster.address, 3):
            yield cluster


def score(model, name, **options):
    return wv.evaluate(model, name, **options)[name].value


def assert_alike(model, local):
    assert model.words == local.words
    np.testing.assert_array_equal(model.counts, local.counts)
    assert model.training.settings == local.training.settings
    assert model.training.examples == pytest.approx(local.training.examples, rel=0.02)
    assert model.training.losses[-1] == pytest.approx(local.training.losses[-1], rel=0.15)
    assert purity(model.shrink(words=200)) > 0.95


@pytest.mark.parametrize("name", METHODS)
def test_workers_learn_what_one_process_does(cluster, text, name):
    model = wv.train(text, METHODS[name], cluster=cluster.address)
    local = wv.train(text, METHODS[name], threads=1)
    assert_alike(model, local)
    assert model.training.workers == 3
    assert model.training.threads == 4
    assert model.training.matrix == local.training.matrix
    assert model["alone"].any() == (name == "fasttext")
    for size in ("tokens", "units", "documents"):
        assert model.training.corpus[size] == local.training.corpus[size]


def test_with_many_workers_the_loss_does_not_swing_and_cosines_stay_sharp(data, monkeypatch):
    monkeypatch.undo()  # as many rounds as users get
    with lzma.open(data / "corpora" / "en.txt.xz", "rt") as file:
        corpus = wv.Corpus.read(islice(file, 50_000))
    method = wv.SkipGram(dim=32, epochs=10, min_count=30, centre=False)
    local = wv.train(corpus, method, threads=1)
    model = wv.train(shard_corpus(corpus, 64), method, threads=1)
    assert model.training.losses[-1] == pytest.approx(local.training.losses[-1], rel=0.1)  # 27% more if it swings
    assert score(model, "men") > score(local, "men") - 0.08  # 0.14 less if blurred


def test_chinese_fasttext_keeps_its_analogies_on_eight_workers(data, monkeypatch):
    monkeypatch.undo()  # as many rounds as users get
    corpus = wv.Corpus.read(data / "corpora" / "zh.txt.xz")
    local_score = score(wv.train(corpus, wv.FastText(), threads=1), "cwe-analogies", compose=False)
    cluster_score = score(wv.train(shard_corpus(corpus, 8), wv.FastText(), threads=1), "cwe-analogies", compose=False)
    assert cluster_score > local_score - 0.07  # seeds differ by up to 0.05. With explicit steps it is 0.13 less


@pytest.mark.parametrize("name", ["skipgram", "fasttext"])
def test_rebalancing_changes_no_score(text, name, monkeypatch):
    corpus = shard_corpus(wv.Corpus.read(text), 9)
    monkeypatch.setattr(rebalance, "_MAX_RATIO", 100)
    balanced = wv.train(corpus, METHODS[name], threads=1)
    monkeypatch.setattr(word2vec_engine, "rebalance", lambda *_, **__: None)
    plain = wv.train(corpus, METHODS[name], threads=1)
    np.testing.assert_allclose(
        balanced.input_vectors @ balanced.output_vectors.T, plain.input_vectors @ plain.output_vectors.T, atol=1e-3
    )
    assert np.linalg.norm(balanced.input_vectors.mean(axis=0)) < 0.7 * np.linalg.norm(plain.input_vectors.mean(axis=0))


@pytest.mark.parametrize(("output_mean", "new_input_mean"), [(-10, 50**0.5), (-30, 10)])
def test_the_final_rebalancing_only_ever_shrinks_the_inputs(output_mean, new_input_mean):
    inputs = np.array([[10, 1], [10, -1]], np.float32)
    outputs = np.array([[output_mean, 2], [output_mean, -2]], np.float32)
    rebalance.rebalance(inputs, outputs, np.arange(2), is_final=True)
    np.testing.assert_allclose(inputs, [[new_input_mean, 1], [new_input_mean, -1]], rtol=1e-5)
    np.testing.assert_allclose(inputs[:, 0] * outputs[:, 0], 10 * output_mean, rtol=1e-5)


def test_every_shard_has_its_share_of_each_kind_of_text():
    corpus = wv.Corpus.read([[f"topic{line // 1_000}"] * 99 for line in range(20_000)])
    for ids in shard_corpus(corpus, 4).map_shards(np.array):
        assert np.bincount(ids[ids >= 0]) == pytest.approx([99_000 / 4] * 20, rel=0.1)


@pytest.mark.parametrize(("lengths", "workers"), [((2_000,), 2), ((8_000,), 8), ((1_500, 10_000), 2)])
def test_long_lines_are_sharded_evenly(lengths, workers):
    sizes = shard_corpus(wv.Corpus.read([["word"] * length for length in lengths] * 80), workers).map_shards(len)
    assert max(sizes) - min(sizes) <= max(lengths) + 2


def test_a_run_that_pauses_in_its_empty_last_rounds_is_rebalanced_once(monkeypatch):
    calls = []
    monkeypatch.setattr(word2vec_engine, "rebalance", lambda *arguments, **_: calls.append(arguments))
    monkeypatch.setattr(engine, "_MIN_CHAIN_SECONDS", 0)
    monkeypatch.setattr(engine, "_MAX_COPYING_SHARE", float("inf"))
    monkeypatch.setattr(schedule, "_FIRST_ROUND_POSITIONS", 10)
    wv.train(shard_corpus(wv.Corpus.read(topic_lines(40, 9_000)), 9), wv.SkipGram(dim=4, epochs=1))
    assert len(calls) == 1


def test_sending_in_many_steps_gives_the_same_shards(cluster, text, monkeypatch):
    def shards_of_text():
        with reading.read_on_cluster(cluster.address, text, {}, None, None, lambda _: None) as corpus:
            return [ids.tolist() for ids in corpus.map_shards(np.array)]

    at_once = shards_of_text()
    monkeypatch.setattr(shards, "_MIN_IDS_PER_STEP", 10_000)
    assert shards_of_text() == at_once


def test_glove_gives_the_same_vectors_on_any_budget(text, monkeypatch):
    monkeypatch.setattr(counter, "_BAND_CELLS", 500)
    monkeypatch.setattr(cells, "_COUNTS_PER_STEP", 1_000)
    corpus = shard_corpus(wv.Corpus.read(text), 3)
    in_memory = wv.train(corpus, METHODS["glove"])
    monkeypatch.setattr(cells, "worker_budget", lambda _: 60_000)  # the cells take 80 kB
    np.testing.assert_array_equal(wv.train(corpus, METHODS["glove"]).vectors, in_memory.vectors)
    assert in_memory.training.matrix == wv.train(text, METHODS["glove"], threads=1).training.matrix
    assert purity(in_memory.shrink(words=200)) > 0.95


def test_glove_workers_keep_to_the_budget(cluster, text, tmp_path):
    """NumPy's allocations are traced from the start of counting."""
    words = np.random.default_rng(0).integers(10_000, size=(4_000, 1_000))
    (tmp_path / "text.txt").write_text("\n".join(" ".join(f"w{word}" for word in line) for line in words))
    with distributed.Client(cluster.address, set_as_default=False) as client:
        wv.train(text, wv.GloVe(dim=4, epochs=1), cluster=client)  # compiles

        def trace(progress):
            if progress.stage == "counting" and not progress.tokens:
                client.run(tracemalloc.start)

        try:
            method = wv.GloVe(dim=4, epochs=1, sample=0, memory="100MB")
            model = wv.train(tmp_path, method, cluster=client, progress=trace)
            peaks = [peak for _, peak in client.run(tracemalloc.get_traced_memory).values()]
        finally:
            client.run(tracemalloc.stop)
    assert model.training.matrix.cells / 2 * 16 > 3 * 100e6  # more than the three workers may hold
    assert 0 < max(peaks) < 100e6


def test_the_default_budget_follows_the_limit_of_the_worker(cluster):
    def budgets(dask_worker):
        dask_worker.memory_manager.memory_limit = 400_000_000
        try:
            return budget.worker_budget(None), budget.worker_budget(300_000_000)
        finally:
            dask_worker.memory_manager.memory_limit = None

    with distributed.Client(cluster.address, set_as_default=False) as client:
        assert client.submit(lambda: budgets(distributed.get_worker())).result() == (100_000_000, 300_000_000)


def test_the_shards_hold_the_text_and_the_client_does_not(cluster, text):
    with distributed.Client(cluster.address) as client:
        with reading.read_on_cluster(client, text, {}, None, None, lambda _: None) as corpus:
            held = corpus.map_shards(np.array)
            assert len(corpus.ids) == 0
        units = [unit for ids in held for unit in wv.Corpus(corpus.words, corpus.counts, ids, None, corpus.summary)]
        assert sorted(units) == sorted(wv.Corpus.read(text))
        assert min(map(len, held)) > 0.8 * max(map(len, held))
        assert client.status == "running"


def test_all_workers_read_one_large_file(cluster, tmp_path, monkeypatch):
    paragraphs = [f"{line} a well-\nknown exam-\nple" for line in topic_lines(200, 30_000)]
    (tmp_path / "book.txt").write_text("\n\n".join([*paragraphs, "A well-known example."]))
    monkeypatch.setattr(files, "_MIN_PART_BYTES", 40_000)
    readers = set()

    def note_readers(group, parts):
        readers.update(part.reader for part in parts)
        return shards.make_shards(group, parts)

    monkeypatch.setattr(reading, "make_shards", note_readers)
    model = wv.train(tmp_path / "book.txt", METHODS["skipgram"], unit="paragraph", cluster=cluster.address)
    local = wv.train(tmp_path / "book.txt", METHODS["skipgram"], unit="paragraph", threads=1)
    assert readers == {0, 1, 2}
    assert model.words == local.words
    assert model.training.corpus | {"fingerprint": ""} == local.training.corpus | {"fingerprint": ""}


@pytest.mark.parametrize("method", [wv.SkipGram(dim=4, epochs=2), wv.GloVe(dim=4, epochs=2)])
def test_fewer_lines_and_words_than_workers(cluster, method, tmp_path):
    (tmp_path / "text.txt").write_text("猫 狗")
    assert wv.train(tmp_path / "text.txt", method, cluster=cluster.file).words == ["猫", "狗"]


@pytest.mark.parametrize("name", ["fasttext", "glove"])
def test_a_killed_worker_is_made_up_for(text, name, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "_MIN_CHAIN_SECONDS", 0.5)

    def kill(progress):
        if progress.stage == "training" and progress.tokens > progress.total / 3:
            cluster.workers[0].kill()

    with Cluster(tmp_path, 2) as cluster, connect(cluster.address, 2) as client:
        model = wv.train(text, METHODS[name], cluster=client, progress=kill)
        assert len(client.nthreads()) == 1
    assert_alike(model, wv.train(text, METHODS[name], threads=1))


def test_a_lost_scheduler_is_an_error_and_the_run_resumes_on_other_workers(cluster, text, tmp_path):
    options = {"method": METHODS["skipgram"], "checkpoint": tmp_path / "run", "resume": True}
    reports = []

    def kill(_):
        if options["checkpoint"].exists():
            first.scheduler.kill()

    with Cluster(tmp_path, 2) as first, pytest.raises(wv.ClusterError, match="scheduler was lost"):  # noqa: SIM117
        with connect(first.address, 2) as client:
            wv.train(text, cluster=client, checkpoint_every=0, progress=kill, **options)
    model = wv.train(text, cluster=cluster.address, progress=reports.append, **options)
    assert next(report for report in reports if report.stage == "training").tokens > 0
    assert_alike(model, wv.train(text, METHODS["skipgram"], threads=1))


def test_a_file_that_a_worker_cannot_see(cluster, text, monkeypatch, tmp_path):
    monkeypatch.setattr(files, "_sizes", lambda paths: [1] * len(paths))
    with pytest.raises(wv.ClusterError, match=r"The worker tcp://127.* another size at .*0\.txt"):
        wv.train(text, cluster=cluster.address)
    monkeypatch.setattr(reading, "list_files", lambda _: [tmp_path / "only here.txt"])
    with pytest.raises(wv.ClusterError, match=r"cannot open .*only here"):
        wv.train(text, cluster=cluster.address)


def test_a_worker_with_other_code_and_a_scheduler_with_no_workers(text, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(wv.__file__).parent, tmp_path / "old" / "wordvane", ignore=lambda *_: ["__pycache__"])
    (copy / "version.py").write_text((copy / "version.py").read_text().replace(wv.__version__, "0.0.1"))
    monkeypatch.setattr("wordvane.training.engines.dask.client._FIRST_WORKER_TIMEOUT", 0)
    with Cluster(tmp_path, 0) as cluster:
        with pytest.raises(wv.ClusterError, match=r"has 0 workers.*dask worker tcp"):
            wv.train(text, cluster=cluster.address)
        cluster.add_worker(env=os.environ | {"PYTHONPATH": str(copy.parent)})
        flags = ["--cluster", cluster.address, "--workers", "1"]
        err = run("train", text, "-o", tmp_path / "model", *flags, fails=True)[1]
    assert "has wordvane 0.0.1" in err


def test_an_unreachable_scheduler(text, monkeypatch, tmp_path):
    monkeypatch.setattr("wordvane.training.engines.dask.scheduler._CONNECT_TIMEOUT", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(wv.ClusterError, match="Cannot reach a Dask scheduler"):
            wv.train(text, cluster=f"127.0.0.1:{closed.getsockname()[1]}")
    (tmp_path / "other.json").write_text("{}")
    for name in ("absent.json", "other.json"):
        with pytest.raises(wv.ClusterError, match=r"no scheduler file.*its option scheduler-file"):
            wv.train(text, cluster=tmp_path / name)
    for address in ("", "8786", ":8786", 5):
        with pytest.raises(wv.SettingsError, match="`cluster` must be"):
            wv.train(text, cluster=address)


def test_bad_corpora(cluster, tmp_path):
    (tmp_path / "latin.txt").write_bytes("caf\xe9 au lait".encode("cp1252"))
    with pytest.raises(wv.InputError, match=r"latin\.txt.*`encoding="):
        wv.train(tmp_path, cluster=cluster.address)
    assert "café" in wv.train(tmp_path, wv.CBOW(epochs=1), cluster=cluster.address, encoding="cp1252")
    for source in (["a text", "another"], "-", wv.Corpus.read(["a b"])):
        with pytest.raises(wv.SettingsError, match="Workers read the corpus themselves"):
            wv.train(source, cluster=cluster.address)


def test_the_command_chooses_rows_in_every_range_of_a_table(cluster, tmp_path, monkeypatch):
    lines = topic_lines(200, 30_000)
    rows = [f'{1800 + number // 10},"{line}"' for number, line in enumerate(lines)]
    (tmp_path / "rows.csv").write_text("\n".join(["year,text", *rows]))
    monkeypatch.setattr(files, "_MIN_PART_BYTES", 20_000)
    flags = ["--cluster", cluster.address, "--column", "text", "--where", "year=1810..1859", "--epochs", "1"]
    run("train", tmp_path / "rows.csv", "-o", tmp_path / "model.wv", *flags)
    assert wv.load(tmp_path / "model.wv").training.corpus["tokens"] == len(wv.Corpus.read(lines[100:600]))


def test_the_command(cluster, text, tmp_path):
    flags = ["--cluster", cluster.file, "--workers", "3", "--dim", "20", "--phrases"]
    assert "3 workers with 4 threads in all" in run("train", text, "-o", tmp_path / "model.wv", *flags)[1]
    assert np.isfinite(wv.load(tmp_path / "model.wv").vectors).all()
    assert os.listdir(tmp_path) == ["model.wv"]
