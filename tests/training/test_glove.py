import numpy as np
import pytest
from planted import topic_lines

import wordvane as wv


@pytest.fixture(scope="module")
def counts(topic_corpus):
    return wv.Cooccurrence.count(topic_corpus, window=3, weights="distance").matrix.toarray()


def test_products_and_biases_come_to_the_log_counts(topic_corpus, counts):
    model = wv.train(topic_corpus, wv.GloVe(dim=40, window=3, weights="distance", epochs=1000), threads=1)
    fitted = model.input_vectors @ model.output_vectors.T + model.biases[0][:, None] + model.biases[1]
    np.testing.assert_allclose(fitted[counts > 0], np.log(counts[counts > 0]), atol=0.01)
    assert (model.training.matrix.cells, model.training.examples) == (400, 400_000)


@pytest.mark.parametrize(("x_max", "alpha"), [(100, 0.75), (130, 2), (1000, 0.5)])
def test_the_loss_is_the_weighted_squared_error(topic_corpus, counts, x_max, alpha):
    frozen = wv.GloVe(dim=500, window=3, weights="distance", epochs=1, lr=1e-9, bias_lr=0, x_max=x_max, alpha=alpha)
    cells = counts[counts > 0]
    expected = np.mean(np.minimum(1, (cells / x_max) ** alpha) * np.log(cells) ** 2 / 2)
    assert wv.train(topic_corpus, frozen).training.losses == pytest.approx([expected], rel=1e-3)


def test_word_context_or_summed_vectors(topic_corpus):
    model = wv.train(topic_corpus, wv.GloVe(dim=4, epochs=1, centre=False))
    np.testing.assert_array_equal(model.vectors, model.input_vectors + model.output_vectors)
    np.testing.assert_array_equal(model.using("output").vectors, model.output_vectors)
    for query in (model.predict_context, model.training_pairs, lambda word: model.pair_score(word, word)):
        with pytest.raises(wv.SettingsError, match="Cooccurrence"):
            query("t0w0")


def test_cells_streamed_from_disk_give_the_same_bytes(tmp_path):
    corpus = wv.Corpus.read(topic_lines(2000, 200_000))
    for name, memory in (("free", None), ("tight", "1MB")):
        wv.train(corpus, wv.GloVe(dim=4, epochs=2, memory=memory), threads=1).save(tmp_path / name)
    assert (tmp_path / "free").read_bytes() == (tmp_path / "tight").read_bytes()


@pytest.mark.parametrize("bias_lr", [None, 1])
@pytest.mark.parametrize(("words", "dim", "repeats"), [(2, 100, 1), (2, 100, 10**5), (33, 2, 600), (4000, 50, 100)])
def test_defaults_converge_on_awkward_vocabularies(words, dim, repeats, bias_lr):
    model = wv.train([list(range(words))] * repeats, wv.GloVe(dim=dim, bias_lr=bias_lr), threads=1)
    assert np.isfinite(model.vectors).all()
    assert model.training.losses[-1] <= model.training.losses[0]
