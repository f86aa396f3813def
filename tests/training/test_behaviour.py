"""What every method must do."""

import threading
from functools import partial

import numpy as np
import pytest
from planted import purity, topic_lines

import wordvane as wv

ITERATIVE = {
    "skipgram": wv.SkipGram,
    "hierarchical": partial(wv.SkipGram, loss="hierarchical"),
    "softmax": partial(wv.SkipGram, loss="softmax"),
    "cbow": wv.CBOW,
    "cbow-hierarchical": partial(wv.CBOW, loss="hierarchical"),
    "cbow-softmax": partial(wv.CBOW, loss="softmax"),
    "fasttext": wv.FastText,
    "fasttext-cbow": partial(wv.FastText, architecture="cbow"),
    "glove": wv.GloVe,
}
METHODS = ITERATIVE | {"svd": partial(wv.SVD, dim=8), "lsa": partial(wv.SVD, dim=8, contexts="documents")}


def each(names):
    return pytest.mark.parametrize("method", [METHODS[name] for name in names], ids=list(names))


@pytest.mark.slow
@each(["skipgram", "cbow", "fasttext", "fasttext-cbow", "glove", "svd", "lsa"])
@pytest.mark.parametrize("vocabulary", [20, 200, 2000])
def test_planted_topics_are_recovered_by_the_defaults(method, vocabulary):
    # GloVe learns nothing from empty cells, so it needs a fuller matrix than the others do.
    tokens = 400_000 if method is wv.GloVe and vocabulary > 200 else 40_000
    assert purity(wv.train(topic_lines(vocabulary, tokens), method(), threads=1)) > (
        0.9 if method is wv.GloVe else 0.98
    )


@each(METHODS)
def test_one_thread_and_a_seed_give_the_same_bytes(method, tmp_path):
    corpus = wv.Corpus.read(topic_lines(40 if method().name != "svd" else 1200))

    def saved(seed):
        settings = method(dim=9) if method().name == "svd" else method(dim=9, epochs=2)
        model = wv.train(corpus, settings, seed=seed, threads=1)
        model.save(tmp_path / "model")
        return (tmp_path / "model").read_bytes(), model.vectors.tobytes()

    assert saved(3) == saved(3)
    assert saved(3)[1] != saved(4)[1]


@each(METHODS)
@pytest.mark.slow
def test_a_model_is_whole_after_saving(method, topic_corpus, tmp_path):
    model = wv.train(topic_corpus, method(dim=6, min_count=1))
    model.save(tmp_path / "a")
    loaded = wv.load(tmp_path / "a")
    assert (type(loaded), loaded.words, loaded.training) == (wv.Embeddings, topic_corpus.words, model.training)
    assert (loaded.vectors.shape, loaded.vectors.dtype) == ((40, 6), np.float32)
    assert loaded.most_similar("T1W2") == model.most_similar("t1w2")
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@each(METHODS)
def test_any_source_will_do(method):
    assert wv.train(["the cat sat", "the dog"], method(dim=2)).words == ["the", "cat", "sat", "dog"]
    assert wv.train(iter([[7, 8, 9], [7, 5]]), method(dim=2)).words == [7, 8, 9, 5]


@each(METHODS)
def test_nothing_to_train_on(method):
    with pytest.raises(wv.InputError, match="No word reaches"):
        wv.train(["a b c"], method(min_count=2))
    with pytest.raises(wv.InputError, match=r"nothing to train on|no cells"):
        wv.train(["a", "b", "c"] * 9, method(dim=2))


@each([name for name in METHODS if "fasttext" not in name and name != "lsa"])
def test_a_word_that_never_has_a_neighbour_gets_a_zero_vector(method):
    model = wv.train([*topic_lines(40, 3000), *["heading"] * 50, "heading rare"], method(dim=4, min_count=2))
    assert [word for word in model if not model[word].any()] == ["heading"]


@each(METHODS)
@pytest.mark.slow
def test_progress_counts_up_to_the_total(method, topic_corpus):
    seen = []
    model = wv.train(topic_corpus, method(dim=4), progress=seen.append)
    done = [step.tokens for step in seen if step.stage == "training"]
    assert done == sorted(done)
    assert (seen[-1].stage, seen[-1].tokens, seen[-1].losses) == ("training", seen[-1].total, model.training.losses)


@each(ITERATIVE)
def test_the_loss_falls(method, topic_corpus):
    first, _, last = wv.train(topic_corpus, method(dim=8, epochs=3), threads=1).training.losses
    assert 0 < last < first


@each(ITERATIVE)
def test_divergence_is_an_error(method, topic_corpus):
    with pytest.raises(wv.TrainingError, match=r"diverged.*`lr=0.05`"):
        wv.train(topic_corpus, method(lr=50, epochs=2), threads=1)


@each(["skipgram", "fasttext", "glove", "svd"])
@pytest.mark.parametrize("exception", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_stops_every_thread_and_reaches_the_caller(method, exception):
    def interrupt(progress):
        if progress.stage == "training" and progress.tokens:
            raise exception

    endless = method(iterations=1000) if method().name == "svd" else method(epochs=1_000_000)
    with pytest.raises(exception):
        wv.train(topic_lines(1200), endless, threads=3, progress=interrupt)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("wordvane")]
