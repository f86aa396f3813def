"""wordvane.gensim beside gensim, both running the same code. A loop makes 1,000 calls."""

from collections.abc import Callable
from functools import partial

import wordvane as wv
from jobs.inputs import kept, made, modules
from jobs.job import OURS, Job, bind, call
from jobs.shared import THREADS, as_gensim

modules("ot")  # gensim's wmdistance needs it

GENSIM_INPUTS = {
    "library": "gensim",
    "keyed": "gensim_keyed",
    "spare": "gensim_spare",
    "own_file": "gensim_file",
    "word2vec": "gensim_word2vec",
    "word2vec_file": "gensim_word2vec_file",
    "facebook_model": "gensim_facebook_model",
}


def both(name: str, function: Callable[..., object]) -> Job:
    """Return a job whose one function gets our inputs, and then gensim's."""
    return Job(name, {OURS: partial(bind, function), "gensim": partial(bind, function, **GENSIM_INPUTS)})


@made
def library():
    return wv.gensim


@made
def keyed(model):
    return wv.gensim.KeyedVectors.from_embeddings(model)


@made
def spare(model):
    """Vectors that jobs may change."""
    return as_gensim(wv.gensim, model)


@made
def gensim_spare(gensim, model):
    return as_gensim(gensim, model)


@kept(".kv")
def own_file(path, keyed):
    keyed.save(str(path))


@made
def word2vec(trained):
    return wv.gensim.Word2Vec.from_embeddings(trained)


@made
def word2vec_file(trained_file):
    return trained_file


@kept(".model")
def gensim_word2vec_file(path, gensim, clean_file, dim):
    settings = {"vector_size": dim, "min_count": 2, "sg": 1, "epochs": 1, "workers": THREADS}
    gensim.models.Word2Vec(corpus_file=str(clean_file), **settings).save(str(path))


@made
def gensim_word2vec(gensim, gensim_word2vec_file):
    return gensim.models.Word2Vec.load(str(gensim_word2vec_file))


@made
def facebook_model(bin_file):
    return wv.gensim.models.fasttext.load_facebook_model(str(bin_file))


@made
def gensim_facebook_model(gensim, bin_file):
    return gensim.models.fasttext.load_facebook_model(str(bin_file))


@made
def documents(words, size):
    """Two documents, of 10 words or of 200."""
    length = size.batch // 5
    return words[:length], words[-length:]


def build_and_train(library, token_lists, dim, epochs):
    model = library.models.Word2Vec(vector_size=dim, workers=THREADS)
    model.build_vocab(token_lists)
    model.train(token_lists, total_examples=model.corpus_count, epochs=epochs)


def add_one_by_one(library, model, batch):
    keyed = library.models.KeyedVectors(model.dim)
    for word, vector in zip(batch, model[batch], strict=True):
        keyed.add_vector(word, vector)


JOBS = [
    both("KeyedVectors.__getitem__: loop", lambda keyed, words: [keyed[word] for word in words]),
    both("KeyedVectors.__getitem__: a list", lambda keyed, batch: keyed[batch]),
    both("KeyedVectors.__contains__: loop", lambda keyed, words: [word in keyed for word in words]),
    both("KeyedVectors.get_vector: norm, loop", lambda keyed, words: [keyed.get_vector(word, True) for word in words]),
    both("KeyedVectors.get_vector: unseen", lambda facebook_model: facebook_model.wv.get_vector("governmennt")),
    both("KeyedVectors.get_index: loop", lambda keyed, words: list(map(keyed.get_index, words))),
    both("KeyedVectors.has_index_for: loop", lambda keyed, words: list(map(keyed.has_index_for, words))),
    both("KeyedVectors.get_vecattr", lambda word2vec: word2vec.wv.get_vecattr("nation", "count")),
    both("KeyedVectors.similarity: loop", lambda keyed, pairs: [keyed.similarity(a, b) for a, b in pairs]),
    both("KeyedVectors.distance: loop", lambda keyed, pairs: [keyed.distance(a, b) for a, b in pairs]),
    both("KeyedVectors.distances", lambda keyed, word: keyed.distances(word)),
    both("KeyedVectors.cosine_similarities", lambda keyed, word: keyed.cosine_similarities(keyed[word], keyed.vectors)),
    both("KeyedVectors.most_similar", lambda keyed, word: keyed.most_similar(word)),
    both("KeyedVectors.most_similar_cosmul", lambda keyed, words: keyed.most_similar_cosmul(words[:2], words[2:3])),
    both("KeyedVectors.similar_by_key", lambda keyed, word: keyed.similar_by_key(word)),
    both("KeyedVectors.similar_by_word", lambda keyed, word: keyed.similar_by_word(word)),
    both("KeyedVectors.similar_by_vector", lambda keyed, word: keyed.similar_by_vector(keyed[word])),
    both("KeyedVectors.most_similar_to_given", lambda keyed, word, batch: keyed.most_similar_to_given(word, batch)),
    both("KeyedVectors.closer_than", lambda keyed, words: keyed.closer_than(*words[:2])),
    both("KeyedVectors.rank", lambda keyed, words: keyed.rank(*words[:2])),
    both("KeyedVectors.doesnt_match", lambda keyed, words: keyed.doesnt_match(words[:4])),
    both("KeyedVectors.get_mean_vector", lambda keyed, documents: keyed.get_mean_vector(documents[0])),
    both(
        "KeyedVectors.get_sentence_vector",
        lambda facebook_model, token_lists: list(map(facebook_model.wv.get_sentence_vector, token_lists[:100])),
    ),
    both("KeyedVectors.n_similarity", lambda keyed, documents: keyed.n_similarity(*documents)),
    call(
        "KeyedVectors.wmdistance",
        lambda keyed, documents: keyed.wmdistance(*documents),
        gensim=lambda gensim_keyed, documents, ot: gensim_keyed.wmdistance(*documents),
    ),
    both("KeyedVectors.get_normed_vectors", lambda keyed: keyed.get_normed_vectors()),
    both(
        "KeyedVectors.fill_norms: and a query", lambda spare, word: (spare.fill_norms(True), spare.most_similar(word))
    ),
    both("KeyedVectors.init_sims: and a query", lambda spare, word: (spare.init_sims(), spare.most_similar(word))),
    both("KeyedVectors.unit_normalize_all", lambda spare: spare.unit_normalize_all()),
    both("KeyedVectors, KeyedVectors.add_vectors", lambda library, model: as_gensim(library, model)),
    both("KeyedVectors.add_vector", add_one_by_one),
    both("KeyedVectors.evaluate_word_pairs", lambda keyed, pair_file: keyed.evaluate_word_pairs(pair_file)),
    both(
        "KeyedVectors.evaluate_word_analogies", lambda keyed, analogy_file: keyed.evaluate_word_analogies(analogy_file)
    ),
    both("KeyedVectors.save", lambda keyed, out: keyed.save(str(out / "out.kv"))),
    both("KeyedVectors.load", lambda library, own_file: library.models.KeyedVectors.load(str(own_file))),
    both("KeyedVectors.save_word2vec_format", lambda keyed, out: keyed.save_word2vec_format(out / "out", binary=True)),
    both(
        "KeyedVectors.load_word2vec_format",
        lambda library, binary_file: library.models.KeyedVectors.load_word2vec_format(binary_file, binary=True),
    ),
    call("KeyedVectors.from_embeddings", lambda model: wv.gensim.KeyedVectors.from_embeddings(model)),
    call("KeyedVectors.to_embeddings", lambda keyed: keyed.to_embeddings()),
    both("Word2Vec, Word2Vec.build_vocab, Word2Vec.train", build_and_train),
    both(
        "gensim.FastText",
        lambda library, token_lists, dim, epochs: library.models.FastText(
            token_lists, vector_size=dim, epochs=epochs, bucket=200_000, workers=THREADS
        ),
    ),
    both("Word2Vec.predict_output_word", lambda word2vec: word2vec.predict_output_word(["of", "the", "states"])),
    both("Word2Vec.get_latest_training_loss", lambda word2vec: word2vec.get_latest_training_loss()),
    both("Word2Vec.init_sims: and a query", lambda word2vec: (word2vec.init_sims(), word2vec.wv.most_similar("war"))),
    both("Word2Vec.save", lambda word2vec, out: word2vec.save(str(out / "out.model"))),
    both("Word2Vec.load", lambda library, word2vec_file: library.models.Word2Vec.load(str(word2vec_file))),
    call("Word2Vec.from_embeddings", lambda trained: wv.gensim.Word2Vec.from_embeddings(trained)),
    call("Word2Vec.to_embeddings", lambda word2vec: word2vec.to_embeddings()),
    both(
        "gensim.models.fasttext.load_facebook_model",
        lambda library, bin_file: library.models.fasttext.load_facebook_model(str(bin_file)),
    ),
    both(
        "gensim.models.fasttext.load_facebook_vectors",
        lambda library, bin_file: library.models.fasttext.load_facebook_vectors(str(bin_file)),
    ),
    both(
        "gensim.models.fasttext.save_facebook_model",
        lambda library, facebook_model, out: library.models.fasttext.save_facebook_model(
            facebook_model, str(out / "out.bin")
        ),
    ),
    both("LineSentence", lambda library, clean_file: list(library.models.word2vec.LineSentence(str(clean_file)))),
    both("Text8Corpus", lambda library, clean_file: list(library.models.word2vec.Text8Corpus(str(clean_file)))),
    both(
        "gensim.utils.simple_preprocess: loop",
        lambda library, some_sentences: list(map(library.utils.simple_preprocess, some_sentences)),
    ),
]
