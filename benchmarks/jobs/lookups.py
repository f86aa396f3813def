"""Words and their vectors. A loop makes 1,000 calls."""

import itertools

import wordvane as wv
from jobs.inputs import made
from jobs.job import call, command
from jobs.shared import CALLS, draw


@made
def unseen(trained):
    """A function that gives 1,000 words that no model has, and others each time, so that no cache can answer."""
    stems = draw([word for word in trained.words[:3_000] if len(word) > 4], CALLS, seed=1)
    serial = itertools.count()
    return lambda: [f"{word}{number}x" for word, number in zip(stems, serial, strict=False)]


@made
def vocabulary(trained):
    return trained.data.vocabulary


JOBS = [
    call(
        "Embeddings",
        lambda model: wv.Embeddings(model.words, model.vectors),
        gensim=lambda gensim, model, dim: gensim.models.KeyedVectors(dim).add_vectors(model.words, model.vectors),
    ),
    call(
        "Embeddings.__getitem__: loop",
        lambda model, words: [model[word] for word in words],
        gensim=lambda gensim_keyed, words: [gensim_keyed[word] for word in words],
    ),
    call(
        "Embeddings.__getitem__: a list",
        lambda model, batch: model[batch],
        gensim=lambda gensim_keyed, batch: gensim_keyed[batch],
    ),
    call(
        "Embeddings.__getitem__: unseen words, loop",
        lambda subword_model, unseen: [subword_model[word] for word in unseen()],
        fastText=lambda fasttext_model, unseen: [fasttext_model[word] for word in unseen()],
    ),
    call(
        "Embeddings.__getitem__: unseen words, a list",
        lambda subword_model, unseen: subword_model[unseen()],
        fastText=lambda fasttext_model, unseen: [fasttext_model[word] for word in unseen()],
    ),
    call(
        "Embeddings.__contains__: known words, loop",
        lambda model, words: [word in model for word in words],
        gensim=lambda gensim_keyed, words: [word in gensim_keyed for word in words],
    ),
    call(
        "Embeddings.__contains__: unseen words, loop",
        lambda trained, unseen: [word in trained for word in unseen()],
        gensim=lambda gensim_trained, unseen: [word in gensim_trained for word in unseen()],
    ),
    call(
        "Embeddings.index: loop",
        lambda model, words: [model.index(word) for word in words],
        gensim=lambda gensim_keyed, words: [gensim_keyed.get_index(word) for word in words],
    ),
    call(
        "Embeddings.count: loop",
        lambda trained, trained_words: [trained.count(word) for word in trained_words],
        gensim=lambda gensim_word2vec, trained_words: [
            gensim_word2vec.wv.get_vecattr(word, "count") for word in trained_words
        ],
    ),
    call(
        "Embeddings.composed",
        lambda subword_model, unseen: subword_model.composed(unseen()),
        fastText=lambda fasttext_model, unseen: {word: fasttext_model[word] for word in unseen()},
    ),
    call(
        "Embeddings.ngrams: loop",
        lambda subword_model, trained_words: [subword_model.ngrams(word) for word in trained_words],
        fastText=lambda fasttext_model, trained_words: [fasttext_model.get_subwords(word) for word in trained_words],
    ),
    call("Embeddings.completions", lambda model: model.completions("ab")),
    call("Embeddings.spelling: loop", lambda trained, trained_words: list(map(trained.spelling, trained_words))),
    call("Embeddings.one_hot", lambda model, word: model.one_hot(word)),
    call("Embeddings.from_data", lambda model: wv.Embeddings.from_data(model.data)),
    call("Embeddings.using", lambda trained: trained.using("output").vectors),
    call("Embeddings.summary", lambda trained: trained.summary()),
    call("Vocabulary.find: loop", lambda vocabulary, trained_words: list(map(vocabulary.find, trained_words))),
    call("Vocabulary.row: loop", lambda vocabulary, trained_words: list(map(vocabulary.row, trained_words))),
    call("Vocabulary.completions", lambda vocabulary: vocabulary.completions("gov", 10)),
    call("Vocabulary.first", lambda vocabulary: vocabulary.first(CALLS)),
    call("Vocabulary.near_spellings", lambda model, word: model.data.vocabulary.near_spellings(word + "x")),
    call(
        "Vocabulary.to_arrays, Vocabulary.from_arrays",
        lambda vocabulary: vocabulary.from_arrays(*vocabulary.to_arrays()),
    ),
    command("info {model_file}"),
    command("info {subword_file} nation nationn", "words"),
]
