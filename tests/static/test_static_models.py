"""Opening and using the static models of model2vec and sentence-transformers."""

import json
import subprocess
import sys

import numpy as np
import pytest
from command import invoke
from static_folders import (
    TEXTS,
    TOKENIZERS,
    odd_texts,
    random_table,
    safetensors_numpy,
    write_json,
    write_model2vec,
    write_modules,
)

import wordvane as wv

FAMILIES = ["bert", "unigram", "bytes"]


@pytest.fixture
def model(tmp_path):
    return wv.load(write_model2vec(tmp_path / "static", normalize=True))


def unit(vector):
    return vector / np.linalg.norm(vector)


def write_dense(folder, activation="torch.nn.modules.linear.Identity", inputs=6):
    write_json(folder / "config.json", {"in_features": 6, "out_features": 2, "activation_function": activation})
    safetensors_numpy.save_file({"linear.weight": np.ones((2, inputs), np.float32)}, folder / "model.safetensors")


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*FAMILIES, "whitespace", "unigram-whole", "digits"])
@pytest.mark.parametrize("form", ["float32", "float16", "int8", "mapped"])
def test_the_vectors_are_model2vecs(kind, form, tmp_path):
    model2vec = pytest.importorskip("model2vec")
    tokenizer = TOKENIZERS[kind]()
    table = random_table(tokenizer)
    options = {"normalize": form != "float32", "max_length": {"float16": None, "int8": 512}.get(form, 7)}
    if form == "mapped":
        options |= {"token_mapping": np.arange(len(table)) % 11, "weights": np.linspace(0.1, 2, len(table))}
    table = table[:11] if form == "mapped" else (30 * table).astype(form)
    model2vec.StaticModel(table, tokenizer, **options).save_pretrained(tmp_path)
    texts = TEXTS + odd_texts(100)
    expected = model2vec.StaticModel.from_pretrained(tmp_path).encode(texts)
    np.testing.assert_allclose(wv.load(tmp_path).embed(texts), expected, atol=1e-3 if form == "float16" else 2e-5)


@pytest.mark.slow
@pytest.mark.parametrize("kind", FAMILIES)
@pytest.mark.parametrize("form", ["plain", "subfolder", "left", "dense", "prompt", "bfloat16"])
def test_the_vectors_are_sentence_transformers(kind, form, tmp_path):
    library = pytest.importorskip("sentence_transformers")
    from sentence_transformers.sentence_transformer import modules

    tokenizer = TOKENIZERS[kind]()
    if form in ("left", "prompt"):
        tokenizer.enable_truncation(5, direction="left" if form == "left" else "right")
    steps = [modules.StaticEmbedding(tokenizer, random_table(tokenizer))]
    if form == "dense":
        steps += [modules.Dense(6, 4, activation_function=None, use_residual=True), modules.Normalize()]
    options = {"prompts": {"q": "the bank "}, "default_prompt_name": "q", "truncate_dim": 3} if form == "prompt" else {}
    peer = library.SentenceTransformer(modules=steps, device="cpu", **options)
    (peer.bfloat16() if form == "bfloat16" else peer).save(str(tmp_path), create_model_card=False)
    if form == "subfolder":
        write_modules(tmp_path, ("StaticEmbedding", "0_StaticEmbedding"))
        (tmp_path / "0_StaticEmbedding").mkdir()
        for name in ("model.safetensors", "tokenizer.json"):
            (tmp_path / name).rename(tmp_path / "0_StaticEmbedding" / name)
    expected = library.SentenceTransformer(str(tmp_path), device="cpu").float().encode(TEXTS)
    np.testing.assert_allclose(wv.load(tmp_path).embed(TEXTS), expected, atol=1e-5)


def test_a_text_is_the_mean_of_its_known_pieces(model):
    assert model.tokenize("The cats ☃") == ["the", "cat", "##s", "[UNK]"]
    mean = model[["the", "cat", "##s"]].mean(axis=0)
    vectors, coverage = model.embed(["The cats ☃", ["The", "cats", "☃"], "☃", ""], return_coverage=True)
    np.testing.assert_allclose(vectors, [unit(mean), unit(mean), [0] * 6, [0] * 6], atol=1e-6)
    assert coverage.tolist() == [0.75, 0.75, 0, 0]
    np.testing.assert_allclose(model.embed("The cats ☃", pooling="mean"), mean, atol=1e-6)
    weights = 3 * model.one_hot("cat") + model.one_hot("the")
    np.testing.assert_allclose(model.embed("The cats", weights=weights), weights @ model.vectors / 4, atol=1e-6)


@pytest.mark.parametrize("kind", FAMILIES)
def test_queries_take_words_as_people_write_them(kind, tmp_path):
    model = wv.load(write_model2vec(tmp_path, kind))
    word = model.spelling("King")
    assert word == ("King" if kind == "bytes" else "king")
    assert model.most_similar("King") == model.most_similar(word)
    assert model.tokenize("the king")[-1] == "king"  # and not the piece that ends "walking"
    assert "walking" not in model
    np.testing.assert_allclose(model["walking"], model[["walk", "##ing"]].mean(axis=0), atol=1e-6)
    assert model.most_similar("walking").composed == ("walking",)
    assert model.similarity("walking", "Cats") == pytest.approx(unit(model["walking"]) @ unit(model["Cats"]), abs=1e-6)
    np.testing.assert_allclose(model.embed([model.tokenize(TEXTS[0])]), model.embed(TEXTS[:1]), atol=1e-6)


def test_a_word_with_an_unknown_part_has_no_vector(model):
    for word in ("cat ☃", "☃"):
        with pytest.raises(wv.UnknownWordError, match="no pieces for a part of it"):
            model[word]
    with pytest.raises(wv.UnknownWordError, match="cuts it into pieces: cat ##s"):
        model.index("cats")
    with pytest.raises(wv.UnknownWordError):
        model[" "]


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("kind", FAMILIES)
def test_a_saved_model_keeps_its_tokenizer_and_its_rule(kind, mmap, tmp_path):
    model = wv.load(write_model2vec(tmp_path / "static", kind, normalize=True, max_length=5))
    model.save(tmp_path / "static.wv")
    again = wv.load(tmp_path / "static.wv", mmap=mmap)
    np.testing.assert_allclose(again.embed(TEXTS), model.embed(TEXTS), atol=1e-6)
    assert again.most_similar("Walking") == model.most_similar("Walking")
    assert again.summary() == model.summary()


def test_shrinking_keeps_every_piece(model, tmp_path):
    np.testing.assert_allclose(model.shrink(precision="int8").embed(TEXTS), model.embed(TEXTS), atol=0.02)
    smaller = model.shrink(dim=3)
    np.testing.assert_allclose(smaller.embed("Cats"), unit(smaller[["cat", "##s"]].sum(axis=0)), atol=1e-6)
    with pytest.raises(wv.SettingsError, match="needs all its"):
        model.shrink(words=10)
    with pytest.raises(wv.SettingsError, match="needs all its"):
        wv.load(tmp_path / "static", limit=10)


def test_info_names_the_rule(model, tmp_path):
    assert "among the first 512, at length 1" in " ".join(invoke("info", tmp_path / "static")[0].split())
    assert json.loads(invoke("info", tmp_path / "static", "--json")[0])["pieces"]["origin"] == "model2vec"
    [word] = json.loads(invoke("info", tmp_path / "static", "cats", "--json")[0])
    assert word["pieces"] == ["cat", "##s"]


@pytest.mark.parametrize("options", [{"pooling": "frequency"}, {"tokenizer": wv.Tokenizer()}])
def test_options_for_words_are_refused(model, options):
    with pytest.raises(wv.SettingsError, match=f"Leave out `{next(iter(options))}`"):
        model.embed(TEXTS, **options)


@pytest.mark.parametrize(
    ("modules", "dense", "message"),
    [
        ([("Dense", "1")], {"activation": "torch.nn.modules.activation.Tanh"}, "Dense with the activation Tanh"),
        ([("Normalize", "2"), ("Dense", "1")], {}, "Dense after Normalize"),
        ([("Dense", "1")], {"inputs": 5}, "layer for vectors of 6 numbers"),
        ([("Dense", "2")], {}, "no 2/model.safetensors"),
        ([("Dense", "../1")], {}, "outside the model"),
        ([("LayerNorm", "2")], {}, "a module LayerNorm"),
    ],
)
def test_a_module_is_never_passed_over(modules, dense, message, tmp_path):
    write_model2vec(tmp_path)
    write_dense(tmp_path / "1", **dense)
    write_modules(tmp_path, ("StaticEmbedding", "."), *modules)
    with pytest.raises(wv.FormatError, match=message):
        wv.load(tmp_path)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("tokenizer.json", b"{}", "is no tokenizer"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", b"\x40" + bytes(20), "damaged or cut off"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("config.json", None, "has no config.json"),
        ("config.json", b"{", "not valid JSON"),
        ("config.json", b'{"max_length": "all"}', "max_length as 'all'"),
        ("config.json", b'{"normalize": "false"}', "normalize as 'false'"),
        ("modules.json", b"[7]", "without its type"),
        ("config_sentence_transformers.json", b'{"default_prompt_name": "q"}', "no such text"),
    ],
)
def test_a_damaged_folder_is_explained(file, content, message, tmp_path):
    write_model2vec(tmp_path)
    write_modules(tmp_path, ("StaticEmbedding", "."))
    (tmp_path / file).write_bytes(content) if content else (tmp_path / file).unlink()
    with pytest.raises(wv.FormatError, match=message):
        wv.load(tmp_path)


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"embeddings": np.ones((3, 2), np.float32)}, "has vectors for 3"),
        ({"embeddings": np.full((200, 2), np.nan, np.float32)}, "NaN"),
        ({"mapping": np.full(200, 999)}, "mapping does not lead"),
        ({"weights": np.ones(3)}, "3 weights for"),
        ({"scales": np.ones(3)}, "'scales' beside its table"),
    ],
)
def test_tables_that_do_not_fit_are_refused(tensors, message, tmp_path):
    with pytest.raises(wv.FormatError, match=message):
        wv.load(write_model2vec(tmp_path, tensors=tensors))


def test_a_missing_extra_is_named(model, tmp_path, monkeypatch):
    model.save(tmp_path / "static.wv")
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(wv.WordvaneError, match=r"needs tokenizers.*pip install.*\[static\]"):
        wv.load(tmp_path / "static")
    saved = wv.load(tmp_path / "static.wv")
    assert len(saved.most_similar("king")) == 10
    with pytest.raises(wv.WordvaneError, match=r"pip install.*\[static\]"):
        saved.embed("the king")


@pytest.mark.slow
def test_a_few_texts_need_neither_numba_nor_pytorch(tmp_path):
    program = "import sys, wordvane; wordvane.load(sys.argv[1]).embed(['The cats'] * 50); print(*sys.modules)"
    command = [sys.executable, "-c", program, write_model2vec(tmp_path)]
    modules = subprocess.run(command, capture_output=True, check=True, text=True).stdout.split()
    assert not {"numba", "torch", "transformers"} & set(modules)


def test_exporting_says_that_the_tokenizer_is_lost(model, tmp_path):
    assert "word pieces" in " ".join(wv.lost_in(model, "word2vec-text"))
    wv.export(model, tmp_path / "pieces.txt", "word2vec-text")
    np.testing.assert_allclose(wv.load(tmp_path / "pieces.txt")["##s"], model["##s"], atol=1e-6)


def test_the_vectorizer_gives_the_models_own_vectors(model):
    vectorizer = wv.TextVectorizer(model).fit(TEXTS)
    np.testing.assert_allclose(vectorizer.transform(TEXTS), model.embed(TEXTS), atol=1e-6)


def test_a_set_of_word_pairs_is_scored_with_words_of_several_pieces(model, tmp_path):
    path = tmp_path / "pairs.txt"
    path.write_text("cat king 1\ncats cat 9\nking queen 8\nthe cat 2\n")
    assert "cats" not in model
    [score] = wv.evaluate(model, path).values()
    assert (score.coverage, score.composed) == (1, 1)
