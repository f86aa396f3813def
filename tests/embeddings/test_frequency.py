"""The rule of `pooling="frequency"`, against its plain form."""

import numpy as np
import pytest

import wordvane as wv
from wordvane.embeddings import frequency
from wordvane.embeddings.frequency import FrequencyRule

WORDS = [
    "the",
    "a",
    "Straße",
    "İstanbul",
    "北京",
    "2008年",
    "猫",
    "x" * 300,
    "a><b",
    "new_york",
    "\ud800",
    "🙂",
    "a\0b",
]


def model_of(words, counts=None, dim=37, tokenizer=None):
    vectors = np.random.default_rng(0).normal(size=(len(words), dim))
    model = wv.Embeddings(words, vectors, tokenizer=tokenizer)
    return model if counts is None else wv.Embeddings.from_data(model.data._replace(counts=np.array(counts)))


def ranked_words(number):
    """Return distinct words that grow longer down the list, as in a vocabulary that is sorted by count."""
    short_words = [f"{rank:x}" for rank in np.random.default_rng(0).permutation(256).tolist()]
    return short_words + [f"word{rank}" for rank in range(256, number)]


@pytest.mark.parametrize("dim", [1, 37, 300])
def test_tokens_pool_as_in_the_reference(dim):
    counts = [5_000, 900, *range(len(WORDS), 2, -1)]
    model = model_of(WORDS, counts, dim)
    unknown = ["order-1138", "南京", "", "I"]
    rule = FrequencyRule(model)
    known_vectors, known_weights = rule.known(range(len(WORDS)))
    unknown_vectors, unknown_weights = rule.unknown(unknown)
    pooled = np.average([*known_vectors, *unknown_vectors], axis=0, weights=[*known_weights, *unknown_weights])

    vectors = dict(zip(WORDS, model.vectors, strict=True))
    expected = wv.reference.frequency_pooling(WORDS + unknown, vectors, dict(zip(WORDS, counts, strict=True)))
    np.testing.assert_allclose(pooled, expected, atol=1e-5)


def test_the_hash_never_changes_since_users_keep_their_vectors():
    rule = FrequencyRule(wv.Embeddings(["cat"], [[1, 0, 0, 0]]))
    vectors, _ = rule.unknown(["Volcano", "火山"])
    np.testing.assert_allclose(vectors, [[-0.283, -0.141, -0.424, -0.849], [0.707, -0.707, 0, 0]], atol=1e-3)


def test_a_word_does_not_depend_on_its_batch():
    words = ranked_words(2_500) + WORDS[2:]
    rule = FrequencyRule(model_of(words))
    together, _ = rule.known(range(len(words)))
    for row in [0, 1_023, 1_024, 2_499, 2_500, 2_504]:
        np.testing.assert_allclose(rule.known([row])[0][0], together[row], atol=1e-6)
    assert rule.known([])[0].shape == rule.unknown([])[0].shape == (0, 37)


def test_a_composed_word_is_treated_as_a_known_one():
    model = model_of(["cat", "dog"], [3, 3])
    rule = FrequencyRule(model)
    composed = np.array([model["cat"], np.zeros(model.dim)])
    vectors, weights = rule.unknown(["cat", "zebra"], composed)
    np.testing.assert_allclose(vectors[0], rule.known([0])[0][0])
    np.testing.assert_allclose(vectors[1], rule.unknown(["zebra"])[0][0])
    np.testing.assert_allclose(weights, rule.known([0, 1])[1])


def test_without_counts_the_first_words_weigh_less_only_if_they_look_commonest():
    words = ranked_words(2_000)
    _, weights = FrequencyRule(model_of(words)).known(range(len(words)))
    assert weights[0] < 0.01 < 0.9 < weights[-1]
    assert (np.diff(weights) > 0).all()

    shuffled = np.random.default_rng(0).permutation(words).tolist()
    for other_order in [sorted(words), shuffled, words[:500]]:
        _, weights = FrequencyRule(model_of(other_order)).known([0, 499])
        assert weights.tolist() == [1, 1]


@pytest.mark.parametrize(("items", "tokenizer"), [([301, 302], None), (["B301", "B302"], wv.Tokenizer("items"))])
def test_items_have_no_spelling(items, tokenizer):
    model = model_of(items, [9, 1], tokenizer=tokenizer)
    rule = FrequencyRule(model)
    vectors, weights = rule.known([0, 1])
    np.testing.assert_array_equal(vectors, model.vectors)
    assert weights[0] < weights[1]
    assert rule.unknown([303, "B303"])[1].tolist() == [0, 0]


@pytest.mark.parametrize("odd_words", [[], ["İstanbul"], ["ab" * 200]])
@pytest.mark.parametrize("dim", [1, 21, 300])
def test_the_kernel_hashes_spellings_as_the_plain_form_does(dim, odd_words):
    words = ["", "a", "of", "The", "play", "playing", "ΟΔΟΣ", "Σ", "北京", "T恤", "😀", "\ud800x", *odd_words]
    lengths = np.arange(1, len(words) + 1, dtype=np.float32)
    vectors = np.ones((len(words), dim), np.float32)
    frequency._add_spellings_compiled(vectors, words, lengths)
    spellings = np.array([wv.reference.hashed_spelling(word, dim) for word in words])
    np.testing.assert_allclose(vectors, 1 + lengths[:, None] * spellings, atol=1e-5)
