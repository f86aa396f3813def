"""Cosines, neighbours, analogies and predictions. A loop makes 1,000 calls."""

from jobs.inputs import made
from jobs.job import call, command
from jobs.shared import draw

OPEN_GENSIM = "from gensim.models import KeyedVectors; keyed = KeyedVectors.load('{gensim_file}', mmap='r'); "


@made
def sklearn_index(sklearn_neighbors, model):
    return sklearn_neighbors.NearestNeighbors(metric="cosine", algorithm="brute").fit(model.vectors)


@made
def commonest(model):
    return model.words[: len(model) // 10]


@made
def catalogue(model):
    return draw(model.words, len(model) // 10, seed=4)


@made
def second_word(words):
    return words[1]


@made
def third_word(words):
    return words[2]


JOBS = [
    call(
        "Embeddings.similarity: loop",
        lambda model, pairs: [model.similarity(a, b) for a, b in pairs],
        gensim=lambda gensim_keyed, pairs: [gensim_keyed.similarity(a, b) for a, b in pairs],
    ),
    call(
        "Embeddings.similarities",
        lambda model, batch: model.similarities(batch),
        sklearn=lambda sklearn_metrics, gensim_keyed, batch: sklearn_metrics.pairwise.cosine_similarity(
            gensim_keyed[batch]
        ),
    ),
    call(
        "Embeddings.most_similar",
        lambda model, word: model.most_similar(word),
        gensim=lambda gensim_keyed, word: gensim_keyed.most_similar(word),
    ),
    call(
        "Embeddings.most_similar: k=1000",
        lambda model, word: model.most_similar(word, k=1000),
        gensim=lambda gensim_keyed, word: gensim_keyed.most_similar(word, topn=1000),
    ),
    call(
        "Embeddings.most_similar: among the first tenth",
        lambda model, word, commonest: model.most_similar(word, among=commonest),
        gensim=lambda gensim_keyed, word: gensim_keyed.most_similar(word, restrict_vocab=len(gensim_keyed) // 10),
    ),
    call(
        "Embeddings.most_similar: among a list",
        lambda model, word, catalogue: model.most_similar(word, among=catalogue),
        gensim=lambda gensim_keyed, word, catalogue: gensim_keyed.distances(word, catalogue).argpartition(10),
    ),
    call(
        "Embeddings.most_similar: an unseen word",
        lambda subword_model: subword_model.most_similar("governmennt"),
        fastText=lambda fasttext_model: fasttext_model.get_nearest_neighbors("governmennt"),
        gensim=lambda gensim_subwords: gensim_subwords.most_similar("governmennt"),
    ),
    call(
        "Embeddings.most_similar_each",
        lambda model, batch: model.most_similar_each(batch),
        sklearn=lambda sklearn_index, model, batch: sklearn_index.kneighbors(model[batch], 11),
    ),
    call(
        "Embeddings.most_similar: above a threshold",
        lambda model, word: model.most_similar(word, k=None, threshold=0.4),
        gensim=lambda gensim_keyed, word: [
            gensim_keyed.index_to_key[row] for row in (gensim_keyed.most_similar(word, topn=None) >= 0.4).nonzero()[0]
        ],
    ),
    call(
        "Embeddings.similar_pairs",
        lambda tenth: tenth.similar_pairs(0.6),
        sklearn=lambda sklearn_neighbors, tenth: sklearn_neighbors.radius_neighbors_graph(
            tenth.vectors, 0.4, mode="distance", metric="cosine"
        ),
        sentence_transformers=lambda sentence_transformers, torch, tenth: (
            sentence_transformers.util.paraphrase_mining_embeddings(torch.tensor(tenth.vectors), top_k=10)
        ),
    ),
    call(
        "Embeddings.analogy",
        lambda model, words: model.analogy(*words[:3]),
        gensim=lambda gensim_keyed, words: gensim_keyed.most_similar(words[1:3], words[:1]),
    ),
    call(
        "Embeddings.analogy: 3cosmul",
        lambda model, words: model.analogy(*words[:3], method="3cosmul"),
        gensim=lambda gensim_keyed, words: gensim_keyed.most_similar_cosmul(words[1:3], words[:1]),
    ),
    call(
        "Embeddings.predict_centre",
        lambda trained: trained.predict_centre(["of", "the", "states"]),
        gensim=lambda gensim_word2vec: gensim_word2vec.predict_output_word(["of", "the", "states"]),
    ),
    call(
        "Embeddings.predict_context",
        lambda trained: trained.predict_context("nation"),
        gensim=lambda gensim_word2vec: gensim_word2vec.predict_output_word(["nation"]),
    ),
    call("Embeddings.pair_score", lambda trained: trained.pair_score("nation", "great")),
    call("Embeddings.keep_probability", lambda trained: trained.keep_probability("nation")),
    call("Embeddings.noise_probability", lambda trained: trained.noise_probability("nation")),
    call("Embeddings.training_pairs", lambda trained: trained.training_pairs("The state of our union is strong.")),
    command("similar {model_file} {word}", gensim=OPEN_GENSIM + "print(keyed.most_similar('{word}'))"),
    command("similar {trained_file} nation --corpus {prose_file}", "with examples"),
    command("similar {chinese_file} 宝玉", "Chinese"),
    command(
        "analogy {model_file} {word} {second_word} {third_word}",
        gensim=OPEN_GENSIM + "print(keyed.most_similar(['{second_word}', '{third_word}'], ['{word}']))",
    ),
]
