"""Training and updating. A job with a peer has the peer's settings, but for the size's dimension and epochs."""

import copy

import wordvane as wv
from jobs.job import call, command
from jobs.shared import THREADS

PEER_SETTINGS = {"window": 5, "min_count": 5, "negatives": 5}
BUCKETS = 200_000
GENSIM_SCRIPT = (
    "from gensim.models import Word2Vec; Word2Vec(corpus_file='{clean_file}', sg=1, vector_size={dim}, "
    f"epochs={{epochs}}, workers={THREADS}).save('{{out}}/out.model')"
)


def ours(method, **settings):
    """Return a job's side that trains with this method."""
    return lambda clean_file, dim, epochs: wv.train(
        clean_file, method, dim=dim, epochs=epochs, **PEER_SETTINGS | settings
    )


def gensim_word2vec(**settings):
    """Return a job's side that trains gensim's Word2Vec from the file, which is its fastest way."""
    return lambda gensim, clean_file, dim, epochs: gensim.models.Word2Vec(
        corpus_file=str(clean_file), vector_size=dim, epochs=epochs, workers=THREADS, **settings
    )


def gensim_fasttext(gensim, clean_file, dim, epochs):
    return gensim.models.FastText(
        corpus_file=str(clean_file), sg=1, vector_size=dim, epochs=epochs, bucket=BUCKETS, workers=THREADS
    )


def sklearn_lsa(sklearn_feature_extraction_text, sklearn_decomposition, clean_lines, dim):
    weights = sklearn_feature_extraction_text.TfidfVectorizer(analyzer=str.split, min_df=5).fit_transform(clean_lines)
    return sklearn_decomposition.TruncatedSVD(dim).fit(weights.astype("float32"))


def gensim_update(gensim_word2vec, token_lists):
    """It trains a copy, since `update` leaves the old model as it was."""
    model = copy.deepcopy(gensim_word2vec)
    new_text = token_lists[: len(token_lists) // 10]
    model.build_vocab(new_text, update=True)
    model.train(new_text, total_examples=len(new_text), epochs=5)


JOBS = [
    call("train: skip-gram", ours("skipgram"), gensim=gensim_word2vec(sg=1)),
    call("train: CBOW", ours("cbow"), gensim=gensim_word2vec(sg=0)),
    call(
        "train: CBOW with hierarchical softmax",
        lambda clean_file, dim, epochs: wv.train(
            clean_file, "cbow", dim=dim, epochs=epochs, window=5, min_count=5, loss="hierarchical"
        ),
        gensim=gensim_word2vec(sg=0, hs=1, negative=0),
    ),
    call("train: fastText", ours("fasttext", buckets=BUCKETS), gensim=gensim_fasttext),
    call(
        "train: LSA",
        lambda clean_file, dim: wv.train(clean_file, "svd", contexts="documents", dim=dim, min_count=5),
        sklearn=sklearn_lsa,
    ),
    call("train: SVD", lambda prose_file, dim: wv.train(prose_file, "svd", dim=dim)),
    call("train: GloVe", lambda prose_file, dim, epochs: wv.train(prose_file, "glove", dim=dim, epochs=epochs)),
    call(
        "update",
        lambda trained, token_lists: wv.update(trained, token_lists[: len(token_lists) // 10], epochs=5),
        gensim=gensim_update,
    ),
    command(
        "train {clean_file} -o {out}/out.wv --force --dim {dim} --epochs {epochs} --window 5 --min-count 5",
        "skip-gram",
        gensim=GENSIM_SCRIPT,
    ),
    command("train {novels_file} -o {out}/out.wv --force", "Chinese, all defaults"),
    command("update {trained_file} {labelled_file} --column text -o {out}/out.wv --force"),
    command("demo"),
]
