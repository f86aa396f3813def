"""The textbook forms are right in themselves, and the library agrees with them."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import purity, topic_lines

import wordvane as wv
from wordvane import reference
from wordvane.embeddings.huffman import build_tree

COUNTS = [40, 20, 9, 9, 3, 1]
OBJECTIVES = {
    "negative": partial(reference.negative_sampling, negatives=[0, 4, 4, 2]),  # one twice, and one that is a target
    "hierarchical": partial(reference.hierarchical_softmax, codes=reference.huffman_codes(COUNTS)),
    "softmax": reference.full_softmax,
}
SKEWED_LINES = topic_lines(20, 1_000) + ["t0w0 t0w1 t0w0 t1w0"] * 60 + ["t0w0 once t1w1"]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def finite_differences(loss, array):
    """Return the slope of loss() in each number of an array that it reads."""
    slopes = np.zeros(array.shape)
    for index in np.ndindex(array.shape):
        value = array[index]
        array[index] = value + 1e-6
        above = loss()
        array[index] = value - 1e-6
        below = loss()
        array[index] = value
        slopes[index] = (above - below) / 2e-6
    return slopes


@pytest.mark.parametrize("name", OBJECTIVES)
def test_an_objectives_gradients_are_the_slopes_of_its_loss(name, random):
    hidden = random.normal(size=3)
    outputs = random.normal(size=(len(COUNTS), 3))
    predict = partial(OBJECTIVES[name], hidden, outputs, 2)
    for array, gradient in ((hidden, predict().hidden), (outputs, predict().outputs)):
        assert gradient.any()
        np.testing.assert_allclose(gradient, finite_differences(lambda: predict().loss, array), atol=1e-7)


@pytest.mark.parametrize("step", [reference.skipgram_step, reference.cbow_step])
@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_step_goes_down_the_slope_of_the_windows_loss(name, step, random):
    tables = random.normal(size=(2, len(COUNTS), 3))
    window = (2, [1, 5, 1, 2], OBJECTIVES[name])
    slopes = finite_differences(lambda: sum(step(*tables, *window, learning_rate=0)), tables)
    moved = tables.copy()
    step(*moved, *window, learning_rate=1e-7)
    np.testing.assert_allclose((tables - moved) / 1e-7, slopes, atol=1e-4)


def test_cbow_without_dividing_moves_only_the_inputs_further(random):
    tables = random.normal(size=(2, len(COUNTS), 3))
    changes = {}
    for divide in (True, False):
        moved = tables.copy()
        reference.cbow_step(*moved, 2, [1, 5, 1], reference.full_softmax, 0.1, divide=divide)
        changes[divide] = moved - tables
    np.testing.assert_allclose(changes[False][0], 3 * changes[True][0])
    np.testing.assert_allclose(changes[False][1], changes[True][1])


@pytest.mark.parametrize("name", ["hierarchical", "softmax"])
def test_the_probabilities_of_all_words_add_up_to_one(name, random):
    hidden = random.normal(size=3)
    outputs = random.normal(size=(len(COUNTS), 3))
    losses = np.array([OBJECTIVES[name](hidden, outputs, word).loss for word in range(len(COUNTS))])
    assert np.exp(-losses).sum() == pytest.approx(1)


def test_extreme_scores_do_not_overflow():
    assert reference.sigmoid([-1e4, 1e4]).tolist() == [0, 1]
    assert reference.softmax([1e4, 1e4, -1e4]).tolist() == [0.5, 0.5, 0]


def test_huffman_codes_of_halving_counts_reach_the_entropy():
    assert [len(code.bits) for code in reference.huffman_codes([2, 16, 1, 8, 4, 1])] == [4, 1, 5, 2, 3, 5]


@given(st.lists(st.integers(1, 12), min_size=2, max_size=15))
def test_the_librarys_tree_has_the_same_codes(counts):
    counts.sort(reverse=True)
    links = build_tree(np.array(counts))  # 2 * parent + bit, for the inner nodes and then for the words
    for word, code in enumerate(reference.huffman_codes(counts)):
        children = [*code.nodes[1:], len(counts) - 1 + word]
        assert code.nodes[0] == 0
        assert links[children].tolist() == [2 * node + bit for node, bit in zip(*code, strict=True)]


@pytest.mark.parametrize("count", [0.5, 7, 300])
def test_gloves_gradients_are_the_slopes_of_its_loss(count, random):
    point = random.normal(size=8)

    def cell():
        return reference.glove_loss(point[:3], point[3:6], point[6], point[7], count)

    gradients = [*cell().word, *cell().context, cell().bias, cell().bias]
    np.testing.assert_allclose(gradients, finite_differences(lambda: cell().loss, point), atol=1e-7)


def test_adagrads_steps_shrink_with_the_root_of_their_number():
    parameters = np.zeros(2)
    squares = np.zeros(2)
    for _ in range(4):
        reference.adagrad_step(parameters, squares, np.array([5.0, -0.01]), learning_rate=0.1)
    distance = 0.1 * sum(1 / np.sqrt([1, 2, 3, 4]))
    np.testing.assert_allclose(parameters, [-distance, distance])


@pytest.mark.slow
@pytest.mark.parametrize(
    "train",
    [
        *(partial(reference.train_skipgram, loss=loss) for loss in OBJECTIVES),
        *(partial(reference.train_cbow, loss=loss) for loss in OBJECTIVES),
        partial(reference.train_skipgram, sample=0.02),
        partial(reference.train_glove),
    ],
    ids=lambda train: f"{train.func.__name__} {train.keywords}",
)
def test_toy_training_finds_planted_topics(train):
    result = train([line.split() for line in topic_lines(20, 600)])
    assert purity(wv.Embeddings(result.words, result.vectors)) == 1
    assert result.losses[-1] < result.losses[0]


@pytest.mark.parametrize("train", [reference.train_skipgram, reference.train_cbow, reference.train_glove])
def test_toy_training_follows_its_seed_and_refuses_what_it_cannot_use(train):
    first, again, other = (train([["a", "b", "c"], []], seed=seed).vectors for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    with pytest.raises(wv.InputError, match="list of tokens"):
        train(["a b c"])
    for sentences in ([], [["a"], ["b"]]):
        with pytest.raises(wv.InputError, match="nothing to train on"):
            train(sentences)


def test_an_unknown_choice_is_refused():
    with pytest.raises(wv.SettingsError, match="`loss` must be"):
        reference.train_cbow([["a", "b"]], loss="ns")
    with pytest.raises(wv.SettingsError, match="rule must be"):
        reference.keep_probabilities(COUNTS, 1e-3, "gensim")
    with pytest.raises(wv.SettingsError, match="`weights` must be"):
        reference.cooccurrence_counts([["a", "b"]], ["a", "b"], weights="harmonic")


@pytest.fixture(scope="module")
def skewed_corpus():
    return wv.Corpus.read(SKEWED_LINES)


@pytest.mark.parametrize(
    ("sample", "rule", "exponent"), [(0.02, "paper", 0.75), (0.02, "word2vec", 0.5), (0, "paper", 0)]
)
def test_the_library_subsamples_and_draws_noise_alike(skewed_corpus, sample, rule, exponent):
    method = wv.SkipGram(dim=4, epochs=1, min_count=1, sample=sample, sample_rule=rule, noise_exponent=exponent)
    model = wv.train(skewed_corpus, method, threads=1)
    vocabulary = reference.count_words([line.split() for line in SKEWED_LINES])
    counts = list(vocabulary.values())

    keep = [model.keep_probability(word) for word in vocabulary]
    noise = [model.noise_probability(word) for word in vocabulary]
    np.testing.assert_allclose(keep, reference.keep_probabilities(counts, sample, rule))
    np.testing.assert_allclose(noise, reference.noise_probabilities(counts, exponent))
    assert (min(keep) < 1) == (sample > 0)


@pytest.mark.parametrize(("min_n", "max_n"), [(1, 2), (3, 6)])
def test_the_library_composes_subwords_alike(min_n, max_n):
    words = ["eating", "beating", "aaaaaaa", "naïve", "a"]
    method = wv.FastText(dim=4, epochs=1, min_count=1, sample=0, min_n=min_n, max_n=max_n, buckets=101)
    model = wv.train([" ".join(words)] * 30, method, threads=1).using(centre=False)
    subwords = model.data.tables.subwords
    assert len(subwords.used_buckets) > 10

    # An n-gram that only one word has is stored in that word's own row.
    bucket_vectors = np.zeros((101, 4))
    bucket_vectors[subwords.used_buckets] = subwords.rows[subwords.bucket_rows]
    own_vectors = dict(zip(model.words, subwords.rows, strict=False))
    for word in [*words, "beatings"]:
        assert model.ngrams(word) == reference.character_ngrams(word, min_n, max_n)
        expected = reference.compose_subwords(word, bucket_vectors, own_vectors.get(word), min_n=min_n, max_n=max_n)
        np.testing.assert_allclose(model[word], expected, atol=1e-6)


def test_a_word_without_ngrams_composes_to_zeros():
    assert reference.compose_subwords("a", np.ones((5, 2)), min_n=4).tolist() == [0, 0]


@pytest.mark.parametrize("weights", ["flat", "distance", "linear"])
def test_the_library_counts_alike(skewed_corpus, weights):
    counts = wv.Cooccurrence.count(skewed_corpus, window=3, weights=weights, min_count=2, threads=1)
    assert "once" not in counts.words
    expected = reference.cooccurrence_counts([line.split() for line in SKEWED_LINES], counts.words, 3, weights)
    np.testing.assert_allclose(counts.matrix.toarray(), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("settings", "weigh"),
    [
        ({"smoothing": 1}, reference.ppmi),
        ({"smoothing": 0.75, "shift": 2}, partial(reference.ppmi, smoothing=0.75, shift=2)),
        ({"weighting": "log-entropy"}, reference.log_entropy),
    ],
)
def test_the_library_weighs_counts_alike(skewed_corpus, settings, weigh):
    """An SVD of full rank loses nothing, so its two tables multiply to the weighted matrix."""
    counts = wv.Cooccurrence.count(skewed_corpus, window=2, min_count=2, threads=1)
    expected = weigh(counts.matrix.toarray())
    rank = int(np.linalg.matrix_rank(expected))
    method = wv.SVD(dim=rank, window=2, weights="flat", sample=0, min_count=2, exponent=0.5, **settings)
    tables = wv.train(skewed_corpus, method, threads=1).data.tables
    np.testing.assert_allclose(tables.inputs @ tables.outputs.T, expected, atol=1e-4)


@pytest.mark.slow
def test_attention_is_that_of_pytorch(random):
    torch = pytest.importorskip("torch")
    arrays = [random.normal(size=shape) for shape in ((4, 6), (5, 6), (5, 3))]
    for mask in (np.ones((4, 5), bool), np.tri(4, 5, dtype=bool)):
        expected = torch.nn.functional.scaled_dot_product_attention(*map(torch.tensor, [*arrays, mask]))
        np.testing.assert_allclose(reference.scaled_dot_product_attention(*arrays, mask).outputs, expected.numpy())
