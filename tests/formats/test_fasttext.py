import struct
from pathlib import Path

import numpy as np
import pytest
from gensim.models.fasttext import FastText, load_facebook_model, load_facebook_vectors, save_facebook_model

import wordvane as wv
from wordvane.gensim.models import fasttext as our_layer

UNSEEN = ["walks", "naïvely", "日本", "миры", "cats"]
TEXTS = ["the cat walks  on\tthe 日本語 mat", "café zzz\u00a0q", "a"]


def assert_agree(ours, theirs, unseen=UNSEEN):
    assert ours.words == theirs.get_words()
    for word in [*ours.words, *unseen]:
        np.testing.assert_allclose(ours[word], theirs.get_word_vector(word), atol=2e-6, err_msg=word)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("supervised", "settings", "quantizing"),
    [
        (False, {}, None),
        (False, {"model": "cbow", "loss": "hs", "minn": 1, "maxn": 2}, None),
        (False, {"maxn": 0}, None),
        (True, {}, None),
        (True, {"wordNgrams": 3}, None),
        (True, {"wordNgrams": 2, "minn": 2, "maxn": 4, "loss": "ova"}, {"dsub": 3}),
        (True, {"wordNgrams": 2, "minn": 1, "maxn": 4}, {"cutoff": 600, "qnorm": True, "qout": True}),
    ],
)
def test_we_read_what_fasttext_writes(train_fasttext, supervised, settings, quantizing, tmp_path):
    theirs = train_fasttext(supervised, **settings)
    texts = [*TEXTS, "__label__1 cat"] if supervised else TEXTS
    if quantizing:
        theirs.quantize(**quantizing)
    theirs.save_model(str(tmp_path / "model"))
    wv.load(tmp_path / "model").save(tmp_path / "native")
    for ours in (wv.load(tmp_path / "model"), wv.load(tmp_path / "native")):
        assert_agree(ours, theirs, UNSEEN if theirs.f.getArgs().maxn else ())
        np.testing.assert_allclose(ours.embed(texts), [theirs.get_sentence_vector(text) for text in texts], atol=2e-6)
        assert ours.counts.tolist() == theirs.get_words(include_freq=True)[1].tolist()


@pytest.mark.slow
def test_a_limit_keeps_the_unseen_words(train_fasttext, tmp_path):
    train_fasttext(False).save_model(str(tmp_path / "model"))
    whole = wv.load(tmp_path / "model")
    first = wv.load(tmp_path / "model", limit=3)
    assert first.words == whole.words[:3]
    np.testing.assert_array_equal(first[first.words + UNSEEN], whole[first.words + UNSEEN])


@pytest.mark.slow
def test_a_classifier_of_version_11_has_no_ngrams(train_fasttext, fasttext, tmp_path):
    train_fasttext(True, minn=2, maxn=4).save_model(str(path := tmp_path / "model"))
    path.write_bytes(path.read_bytes().replace(struct.pack("<i", 12), struct.pack("<i", 11), 1))
    assert_agree(wv.load(path), fasttext.load_model(str(path)), ())


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model,
        lambda model: model.using("sum", centre=True),
        lambda model: model.shrink(words=20, dim=4, precision="int8"),
    ],
    ids=["as trained", "centred sum", "shrunk"],
)
def test_fasttext_and_gensim_read_what_we_write(subword_model, fasttext, change, tmp_path):
    ours = change(subword_model)
    path = str(tmp_path / "model.bin")
    wv.export(ours, path, "fasttext-bin")
    assert_agree(ours, fasttext.load_model(path))
    for theirs in (load_facebook_vectors(path), load_facebook_model(path).wv, wv.load(path)):
        np.testing.assert_allclose(theirs[ours.words + UNSEEN], ours[ours.words + UNSEEN], atol=2e-6)


def test_plain_vectors_and_keys_with_spaces(fasttext, tmp_path):
    ours = wv.Embeddings(["new york", "房间", "</s>"], np.arange(6).reshape(3, 2))
    wv.export(ours, path := str(tmp_path / "model.bin"), "fasttext-bin")
    assert_agree(ours, fasttext.load_model(path), ())
    np.testing.assert_array_equal(load_facebook_vectors(path).vectors, ours.vectors)
    with pytest.raises(wv.OutputError, match="NUL"):
        wv.export(wv.Embeddings(["a\0b"], [[1]]), path, "fasttext-bin")


@pytest.mark.slow
def test_a_file_of_fasttext_comes_back_the_same(train_fasttext, fasttext, tmp_path):
    theirs = train_fasttext(False)
    theirs.save_model(str(tmp_path / "theirs"))
    wv.export(wv.load(tmp_path / "theirs"), tmp_path / "ours", "fasttext-bin")
    again = fasttext.load_model(str(tmp_path / "ours"))
    np.testing.assert_allclose(again.get_input_matrix(), theirs.get_input_matrix(), atol=1e-5)
    np.testing.assert_array_equal(again.get_output_matrix(), theirs.get_output_matrix())


@pytest.mark.slow
def test_words_keep_the_encoding_that_they_are_hashed_in(samples, tmp_path):
    model = wv.load(samples / "fasttext" / "cp852_fasttext.bin", encoding="cp852")
    model.save(tmp_path / "native")
    wv.export(model, tmp_path / "bin", "fasttext-bin")
    for again in (wv.load(tmp_path / "native"), wv.load(tmp_path / "bin", encoding="cp852")):
        np.testing.assert_allclose(again[["který", "kterýkoli"]], model[["který", "kterýkoli"]], atol=1e-5)


def header_of(path):
    """All settings, and the length of the corpus."""
    values = struct.unpack_from("<12id3iq", Path(path).read_bytes(), 8)
    return (*values[:13], values[-1])


def fasttext_settings(fasttext, path):
    args = fasttext.load_model(str(path)).f.getArgs()
    return args.model.name, args.loss.name, args.ws, args.epoch, args.minCount, args.neg, args.t


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"architecture": "cbow", "negatives": 7, "sample": 0}, ("cbow", "ns", 3, 2, 4, 7, 0)),
        ({"loss": "hierarchical", "sample": 0.25}, ("skipgram", "hs", 3, 2, 4, 0, 0.25)),
        ({"loss": "softmax", "sample": 0.5}, ("skipgram", "softmax", 3, 2, 4, 5, 0.5)),
    ],
)
def test_our_settings_are_written(lines, fasttext, settings, expected, tmp_path):
    ours = wv.train(lines, wv.FastText(dim=6, buckets=500, window=3, epochs=2, min_count=4, **settings), threads=1)
    wv.export(ours, path := tmp_path / "model.bin", "fasttext-bin")
    assert fasttext_settings(fasttext, path) == expected
    assert_agree(ours, fasttext.load_model(str(path)))
    assert load_facebook_model(path).corpus_total_words == sum(map(len, lines)) > ours.counts.sum()
    our_layer.save_facebook_model(our_layer.FastText.from_embeddings(ours), tmp_path / "again.bin")
    assert header_of(tmp_path / "again.bin") == header_of(path)


@pytest.mark.parametrize(
    "settings",
    [
        {"sg": 0, "window": 3, "negative": 7, "epochs": 2, "min_count": 0, "sample": 0},
        {"sg": 1, "hs": 1, "negative": 0, "min_n": 2, "max_n": 4, "sample": 0.01},
        {"hs": 1, "min_count": 4, "sample": 100},
    ],
)
def test_gensims_settings_are_written_as_gensim_writes_them(lines, settings, tmp_path):
    settings = settings | {"vector_size": 8, "bucket": 500, "workers": 1}
    theirs = FastText(lines, **settings)
    theirs.save(str(tmp_path / "pickle"))
    save_facebook_model(theirs, str(tmp_path / "theirs"))
    wv.export(wv.load(tmp_path / "pickle"), tmp_path / "converted", "fasttext-bin")
    our_layer.save_facebook_model(our_layer.FastText(lines, **settings), tmp_path / "ours")
    assert header_of(tmp_path / "ours") == header_of(tmp_path / "converted") == header_of(tmp_path / "theirs")

    del settings["workers"]
    loaded = our_layer.load_facebook_model(tmp_path / "ours")
    assert {name: getattr(loaded, name) for name in settings} == settings


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"model": "cbow", "loss": "hs", "ws": 2, "neg": 3, "t": 0.5, "lrUpdateRate": 7, "minCount": 4},
        {"loss": "ova", "wordNgrams": 2, "minn": 2, "maxn": 3},
        {"loss": "softmax", "maxn": 0},
    ],
)
def test_fasttexts_settings_come_back_the_same(train_fasttext, settings, tmp_path):
    train_fasttext(False, **settings).save_model(str(tmp_path / "theirs"))
    wv.load(tmp_path / "theirs").save(tmp_path / "native")
    wv.export(wv.load(tmp_path / "native"), tmp_path / "exported", "fasttext-bin")
    our_layer.save_facebook_model(our_layer.load_facebook_model(tmp_path / "theirs"), tmp_path / "saved")
    assert header_of(tmp_path / "exported") == header_of(tmp_path / "saved") == header_of(tmp_path / "theirs")
