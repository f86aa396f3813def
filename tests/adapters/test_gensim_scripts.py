"""Each script runs on gensim and on wordvane.gensim, and both must report the same."""

import gensim
import numpy as np
import pytest
from planted import topic_lines

import wordvane as wv
import wordvane.gensim

SENTENCES = [line.split() for line in topic_lines(40)]
SMALL = {"vector_size": 16, "workers": 1, "sample": 0}


def knows_topics(vectors):
    return all(
        vectors.most_similar(word, topn=1)[0][0][:2] == word[:2] for word in vectors.index_to_key if word[0] == "t"
    )


def counts(vectors):
    return {key: int(vectors.get_vecattr(key, "count")) for key in vectors.index_to_key}


def node2vec(gensim, folder):
    """What the packages node2vec and PecanPy do with their walks."""
    size = "size" if gensim.__version__ < "4.0.0" else "vector_size"
    model = gensim.models.Word2Vec(
        SENTENCES, **{size: 16}, window=10, min_count=0, sg=1, batch_words=4, workers=1, epochs=3, seed=None
    )
    model.wv.save_word2vec_format(str(folder / "nodes.emb"))
    np.savez(folder / "nodes", IDs=model.wv.index_to_key, data=model.wv.vectors)
    nodes = sorted(model.wv.index_to_key)
    edges = gensim.models.KeyedVectors(vector_size=model.wv.vector_size)
    edges.add_vectors(
        keys=[str(("t0w0", node)) for node in nodes], weights=[model.wv["t0w0"] * model.wv[node] for node in nodes]
    )
    edges.save_word2vec_format(str(folder / "edges.emb"))
    return knows_topics(model.wv), model.wv[nodes].shape, edges.index_to_key, (folder / "nodes.emb").read_text()[:6]


def integer_nodes(gensim, folder):
    model = gensim.models.Word2Vec(
        [[100 + int(word[1]) * 10 + int(word[3]) for word in line] for line in SENTENCES], **SMALL
    )
    return (
        sorted(model.wv.index_to_key),
        model.wv.most_similar(125, topn=1)[0][0] // 10,
        125 in model.wv,
        99 in model.wv,
    )


def word2vec_tutorial(gensim, folder):
    class Sentences:
        def __iter__(self):
            return iter(SENTENCES)

    model = gensim.models.Word2Vec(sentences=Sentences(), min_count=10, compute_loss=True, hs=0, sg=1, seed=42, **SMALL)
    model.save(str(folder / "model"))
    again = gensim.models.Word2Vec.load(str(folder / "model"))
    more = [["newcomer", *line] for line in SENTENCES if line[0] < "t1"]
    unchanged = np.array_equal(again.wv.vectors, model.wv.vectors)
    before = again.wv["t3w3"].copy()
    again.build_vocab(more, update=True)
    trained = again.train(more, total_examples=again.corpus_count, epochs=again.epochs)
    return (
        (str(model), model.corpus_count, model.corpus_total_words, model.get_latest_training_loss() > 1e4, unchanged),
        (again.sg, again.min_count, again.corpus_count, trained, counts(again.wv), knows_topics(again.wv)),
        (again.wv.most_similar("newcomer")[0][0][:2], np.array_equal(again.wv["t3w3"], before)),
        model.predict_output_word(["t1w1", "t1w2"], topn=1)[0][0][:2],
    )


def fasttext_tutorial(gensim, folder):
    (folder / "lines").write_text("\n".join(map(" ".join, SENTENCES)))
    model = gensim.models.fasttext.FastText(bucket=5_000, **SMALL)
    model.build_vocab(corpus_file=str(folder / "lines"))
    model.train(
        corpus_file=str(folder / "lines"),
        epochs=model.epochs,
        total_examples=model.corpus_count,
        total_words=model.corpus_total_words,
    )
    model.save(str(folder / "model"), separately=[])
    loaded = gensim.models.FastText.load(str(folder / "model"))
    more = [["t1new", "t1w1", "t1w2"]] * 50
    loaded.build_vocab(more, update=True)
    loaded.train(more, total_examples=50, epochs=2)
    gensim.models.fasttext.save_facebook_model(loaded, str(folder / "model.bin"))
    exported = gensim.models.fasttext.load_facebook_vectors(str(folder / "model.bin"))
    words = ["t1w1", "t2w2", "t1new", "t3w33"]
    return (
        (str(model), "t1w11" in model.wv.key_to_index, "t1w11" in model.wv, model.wv.most_similar("t1w11")[0][0][:2]),
        (knows_topics(loaded.wv), counts(loaded.wv), np.allclose(exported[words], loaded.wv[words], atol=1e-5)),
    )


def epoch_logger(gensim, folder):
    class Logger(gensim.models.callbacks.CallbackAny2Vec):
        def on_epoch_end(self, model):
            losses.append(model.get_latest_training_loss())
            states.append(model.wv["t0w0"].tobytes())

    (folder / "lines").write_text("\n".join(map(" ".join, SENTENCES)))
    losses = []
    states = []
    lines = gensim.models.word2vec.LineSentence(str(folder / "lines"))
    model = gensim.models.Word2Vec(lines, epochs=3, compute_loss=True, callbacks=[Logger()], **SMALL)
    return len(set(states)), losses == sorted(losses), knows_topics(model.wv), list(lines) == SENTENCES


def hierarchical_and_capped(gensim, folder):
    sentences = [*SENTENCES, ["rare"] * 6]
    model = gensim.models.Word2Vec(sentences, hs=1, negative=0, max_final_vocab=40, shrink_windows=False, **SMALL)
    model.train(sentences, total_examples=len(sentences), epochs=1, start_alpha=0.01, end_alpha=0.01)
    return counts(model.wv), knows_topics(model.wv)


def toy(gensim, folder):
    texts = [
        gensim.utils.simple_preprocess(text, deacc=True) for text in ["A café, an _x 2go!", "Human café interface"]
    ]
    model = gensim.models.Word2Vec(sentences=texts, vector_size=100, window=5, min_count=1, workers=4)
    return texts, model.train([["hello", "world"]], total_examples=1, epochs=1), model.wv["cafe"].shape


def item2vec_with_a_cache(gensim, folder):
    try:
        model = gensim.models.Word2Vec.load(str(folder / "model"))
    except FileNotFoundError:
        model = gensim.models.Word2Vec(SENTENCES, window=9999999, sg=1, epochs=1, **SMALL)
    model.save(str(folder / "model"))
    model.wv.save_word2vec_format(str(folder / "vectors"), str(folder / "counts"), True)
    again = gensim.models.KeyedVectors.load_word2vec_format(str(folder / "vectors"), str(folder / "counts"), True)
    return knows_topics(gensim.models.KeyedVectors.load(str(folder / "model")).wv), counts(again)


@pytest.mark.parametrize(
    "script",
    [
        node2vec,
        integer_nodes,
        word2vec_tutorial,
        fasttext_tutorial,
        epoch_logger,
        hierarchical_and_capped,
        toy,
        item2vec_with_a_cache,
    ],
)
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(keys with spaces|model is unchanged)")
def test_a_script_reports_the_same(script, tmp_path_factory):
    theirs = script(gensim, tmp_path_factory.mktemp("theirs"))
    ours = script(wordvane.gensim, tmp_path_factory.mktemp("ours"))
    assert ours == theirs


QUERIES = """
kv['w1'], kv[['w1', 'w2']], kv[3], len(kv), 'w1' in kv, 'x' in kv, kv.get_index('w4'), str(kv), kv.key_to_index['w2']
kv.most_similar('w1'), kv.most_similar(positive=['w1', 'w2'], negative=['w3'], topn=4), kv.most_similar('w1', topn=None)
kv.most_similar([('w1', 0.5), kv['w2']], 'w3', restrict_vocab=9), kv.most_similar(kv['w1']), kv.most_similar([], 'w1')
kv.similar_by_word('w1', topn=3), kv.similar_by_vector(kv['w2'], 3), kv.most_similar_cosmul(['w1', 'w2'], ['w3'])
kv.similarity('w1', 'w2'), kv.distance('w1', 'w2'), kv.distances('w1'), kv.distances(kv['w1'], ['w2', 'w3'])
kv.n_similarity(['w1', 'w2'], ['w3', 'x']), kv.doesnt_match(['w1', 'w2', 'x', 'w3', 'w9']), kv.rank('w1', 'w5')
kv.closer_than('w1', 'w5'), kv.most_similar_to_given('w1', ['w2', 'w3', 'w4']), kv.get_vecattr('w2', 'count')
kv.get_vector('w1', norm=True), kv.get_normed_vectors(), kv.cosine_similarities(kv['w1'], kv[['w2', 'w3']])
kv.get_mean_vector(['w1', 'x', 'w2'], [2, 1, -1]), kv.get_mean_vector(['w1', 'w2'], None, False, post_normalize=True)
kv.rank('w1', 'w2'), kv.__setitem__(['w2', 'new'], kv[['w1', 'w3']] * 2), kv.fill_norms(True), kv.rank('w1', 'w2')
kv.add_vectors(['w1', 'y'], np.ones((2, 8))), kv.add_vectors(['z'], np.ones((1, 8))), kv.unit_normalize_all(), kv['z']
[tuple(part)[:2] for part in kv.evaluate_word_pairs(pairs)[:2]], kv.evaluate_word_pairs(pairs)[2]
kv.evaluate_word_analogies(questions), kv.evaluate_word_analogies(questions, dummy4unknown=True, restrict_vocab=20)
""".strip().splitlines()


def flatten(value):
    """The numbers and strings in a nested result, with the length of each container."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | np.ndarray):
        return [len(value), *(leaf for item in value for leaf in flatten(item))]
    return [float(value) if isinstance(value, np.floating) else value]


@pytest.mark.parametrize("query", QUERIES, ids=range(len(QUERIES)))
def test_a_query_gives_the_same(query, tmp_path):
    random = np.random.default_rng(0)
    model = wv.Embeddings([f"w{i}" for i in range(30)], random.normal(size=(30, 8)))
    wv.export(model, tmp_path / "kv", "word2vec-binary")
    (tmp_path / "pairs").write_text("".join(f"w{i}\tW{i + 3}\t{i % 7}\n" for i in range(30)))
    rows = (" ".join(f"w{i}" for i in random.permutation(32)[:4]) for _ in range(200))
    (tmp_path / "q").write_text(": one\n" + "\n".join(rows) + "\n")

    def answer(module):
        vectors = module.models.KeyedVectors.load_word2vec_format(tmp_path / "kv", binary=True)
        names = {"np": np, "kv": vectors, "pairs": str(tmp_path / "pairs"), "questions": str(tmp_path / "q")}
        return flatten(eval(query, names))

    assert answer(wordvane.gensim) == pytest.approx(answer(gensim), abs=1e-4)


def test_the_movers_distance():
    vectors = wordvane.gensim.KeyedVectors(2)
    for word, vector in {"a": [0, 0], "b": [3, 4], "c": [3, 0]}.items():
        vectors.add_vector(word, vector)
    assert vectors.wmdistance(["a", "b", "b", "x"], ["c", "b"], norm=False) == pytest.approx(3 / 3 + 4 / 6)
    assert vectors.wmdistance(["x"], ["a"]) == np.inf


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "arguments"), [("Word2Vec", {}), ("FastText", {"bucket": 999})])
def test_training_goes_on_from_a_model_that_gensim_saved(kind, arguments, tmp_path):
    theirs = getattr(gensim.models, kind)(SENTENCES, sg=1, window=3, **SMALL, **arguments)
    theirs.save(str(tmp_path / "model"))
    ours = getattr(wordvane.gensim, kind).load(tmp_path / "model")
    assert (ours.sg, ours.window, ours.sample, ours.corpus_count) == (1, 3, 0, len(SENTENCES))
    ours.train(SENTENCES[:300], epochs=1, start_alpha=1e-4, end_alpha=1e-5)
    assert 0 < abs(ours.wv.vectors - theirs.wv.vectors).max() < 0.02
    ours.wv.vectors_lockf = np.zeros(len(ours.wv))
    with pytest.raises(wv.SettingsError, match="cannot be locked"):
        ours.train(SENTENCES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 5}, "calls it vector_size"),
        ({"workers": -1}, "workers"),
        ({"negative": 0}, "^negative must be"),
        ({"vector_size": 0}, "^vector_size must be"),
        ({"vector_size": -1}, "^vector_size must be"),
        ({"alpha": -1}, "^alpha must be"),
        ({"min_alpha": -1}, "^min_alpha must be"),
        ({"ns_exponent": 99}, "^ns_exponent must be"),
        ({"sample": -1}, "^sample must be"),
        ({"cbow_mean": 0}, "cbow_mean"),
        ({"trim_rule": max}, "trim_rule"),
        ({"min_count": 10**6}, "Lower min_count"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(arguments, message):
    with pytest.raises(wv.SettingsError, match=message):
        wordvane.gensim.Word2Vec(SENTENCES, **arguments)


def test_a_text_with_nothing_to_train_on_warns_once_the_model_is_trained():
    with pytest.raises(wv.InputError, match="empty"):
        wordvane.gensim.Word2Vec().build_vocab([])
    model = wordvane.gensim.Word2Vec(SENTENCES[:50], epochs=2, **SMALL)
    with pytest.warns(UserWarning, match="model is unchanged") as warnings:
        assert model.train([["unheard", "of"]]) == (0, 4)
    assert warnings[0].filename == __file__


def test_a_tree_goes_on_with_other_text_but_takes_no_new_words():
    model = wordvane.gensim.Word2Vec(SENTENCES, hs=1, epochs=1, **SMALL)
    model.train(SENTENCES[:50])
    assert knows_topics(model.wv)
    more = [["new", "t0w0"]] * 5
    model.build_vocab(more, update=True)
    with pytest.raises(wv.SettingsError, match="without hs"):
        model.train(more)


def test_downloaded_vectors_still_embed_prose_after_the_layer_saved_them(tmp_path):
    (tmp_path / "en.vec").write_text("3 2\nthe 1 0\ncat 0 1\nsat 1 1\n")
    vectors = wordvane.gensim.KeyedVectors.load_word2vec_format(tmp_path / "en.vec")
    vectors.save(tmp_path / "en.kv")
    for model in (wv.load(tmp_path / "en.kv"), vectors.to_embeddings()):
        assert model.tokenize("The Cat sat.") == ["the", "cat", "sat"]


def test_searches_see_a_change_once_the_norms_are_set_to_none():
    vectors = wordvane.gensim.KeyedVectors(2)
    vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    vectors.most_similar("cat")
    vectors.vectors[2] = [9, 0]
    vectors.norms = None
    assert vectors.most_similar("cat", topn=1) == [("car", pytest.approx(1))]
    with pytest.raises(wv.SettingsError, match="only be set to None"):
        vectors.norms = np.ones(3)
