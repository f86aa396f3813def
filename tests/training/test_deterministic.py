import numpy as np
import pytest
from planted import purity, topic_lines
from threadpoolctl import threadpool_limits

import wordvane as wv
from wordvane.training.word2vec import lockstep

METHODS = {
    "skipgram": wv.SkipGram(dim=20, epochs=8),
    "cbow": wv.CBOW(dim=20, epochs=8, negatives=7),
    "hierarchical": wv.SkipGram(dim=20, epochs=8, loss="hierarchical"),
    "softmax": wv.CBOW(dim=20, epochs=8, loss="softmax"),
    "forward": wv.SkipGram(dim=20, epochs=8, direction="forward", window="all"),
    "fasttext": wv.FastText(dim=40, epochs=8),
    "glove": wv.GloVe(dim=20),
    "svd": wv.SVD(dim=4),
}

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def many_workers_on_little_text(monkeypatch):
    monkeypatch.setattr(lockstep, "_MIN_ROUNDS", 20)


@pytest.fixture(scope="module")
def corpus():
    return wv.Corpus.read(topic_lines(400, 130_000))


def bytes_of(model, folder):
    model.save(folder / "model.wv")
    return (folder / "model.wv").read_bytes() + model.vectors.tobytes()


@pytest.mark.parametrize("name", METHODS)
def test_any_number_of_threads_gives_the_same_good_model(corpus, name, tmp_path):
    models = [wv.train(corpus, METHODS[name], threads=threads, deterministic=True) for threads in (1, 2, 8, 37)]
    assert len({bytes_of(model, tmp_path) for model in models}) == 1
    assert purity(models[0]) > 0.95
    assert models[0].training.threads is None
    if name != "svd":
        plain = wv.train(corpus, METHODS[name], threads=1)
        assert models[0].training.losses[-1] == pytest.approx(plain.training.losses[-1], rel=0.1)
        assert models[0].training.examples == pytest.approx(plain.training.examples, rel=0.001)
        assert not np.array_equal(
            models[0].vectors, wv.train(corpus, METHODS[name], seed=2, deterministic=True).vectors
        )


def test_a_large_svd_and_its_centring_depend_on_no_threads(tmp_path):
    corpus = wv.Corpus.read(topic_lines(24_000, 200_000))
    found = set()
    for threads in (1, 2, 5):
        with threadpool_limits(threads):
            model = wv.train(corpus, wv.SVD(iterations=1, centre=True), threads=threads, deterministic=True)
            found.add(bytes_of(model, tmp_path))
    assert len(found) == 1


def test_glove_gives_the_same_bytes_when_its_cells_spill_to_disk(corpus, tmp_path):
    models = (wv.train(corpus, wv.GloVe(dim=8, epochs=2, memory=size), deterministic=True) for size in ("1MB", None))
    assert len({bytes_of(model, tmp_path) for model in models}) == 1


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_chunks_of_rare_words_and_words_without_neighbours(loss):
    lines = [*topic_lines(40, 20_000), " ".join(f"once{i}" for i in range(9_000)), "alone", "alone"]
    model = wv.train(lines, wv.SkipGram(dim=20, epochs=8, loss=loss), deterministic=True)
    assert not model["alone"].any()
    assert purity(model.shrink(words=40)) > 0.95


@pytest.mark.usefixtures("threads_in_turn")
@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("threads", [8, 64])
@pytest.mark.parametrize("kind", [wv.SkipGram, wv.CBOW, wv.FastText, wv.GloVe])
def test_many_threads_do_not_make_a_tiny_vocabulary_diverge(tiny_vocabulary, kind, threads, deterministic):
    model = wv.train(tiny_vocabulary, kind(dim=20, epochs=10), threads=threads, deterministic=deterministic)
    assert purity(model) > 0.95


@pytest.fixture(scope="module")
def tiny_vocabulary():
    return wv.Corpus.read(topic_lines(52, 150_000))


def test_divergence_is_still_an_error(corpus):
    with pytest.raises(wv.TrainingError, match="diverged"):
        wv.train(corpus, wv.SkipGram(lr=50), deterministic=True)
