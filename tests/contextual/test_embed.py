"""A Transformer's vectors for texts, against those of sentence-transformers."""

import numpy as np
import pytest
from static_folders import TEXTS, TOKENIZERS, tokenizers, write_json, write_modules

import wordvane as wv

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

pytestmark = pytest.mark.slow

MODES = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
PROMPT = {"prompts": {"query": "the bank "}, "default_prompt_name": "query"}


def build(folder, family="Bert"):
    """Write a tiny model whose folder says nothing of texts, and whose tokenizer keeps case."""
    backend = TOKENIZERS["bert-cased"]()
    backend.add_special_tokens(["[CLS]", "[SEP]"])
    marks = [(mark, backend.token_to_id(mark)) for mark in ("[CLS]", "[SEP]")]
    backend.post_processor = tokenizers.processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=marks)
    special = {"unk_token": "[UNK]", "pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = getattr(transformers, f"{family}Config")(
        vocab_size=backend.get_vocab_size(), max_position_embeddings=24, pad_token_id=1, initializer_range=0.5, **sizes
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        getattr(transformers, family + ("ForCausalLM" if family == "Llama" else "Model"))(config).save_pretrained(
            folder
        )
    return folder


def with_pooling(folder, pooling, *later_modules, settings=None, **config):
    """Write the files of an older sentence-transformers."""
    write_modules(build(folder), ("Transformer", ""), ("Pooling", "1_Pooling"), *later_modules)
    write_json(folder / "1_Pooling/config.json", {"word_embedding_dimension": 8} | pooling)
    write_json(folder / "sentence_bert_config.json", config)
    write_json(folder / "config_sentence_transformers.json", settings or {})
    return folder


def assert_as_peer(folder):
    peer = pytest.importorskip("sentence_transformers").SentenceTransformer(str(folder), device="cpu")
    np.testing.assert_allclose(wv.load(folder).embed(TEXTS), peer.encode(TEXTS), atol=2e-5)


@pytest.mark.parametrize("family", ["Bert", "Llama"])
def test_a_folder_that_says_nothing(family, tmp_path):
    assert_as_peer(build(tmp_path, family))


@pytest.mark.parametrize("include_prompt", [True, False])
def test_every_pooling_after_a_prompt(include_prompt, tmp_path):
    assert_as_peer(
        with_pooling(tmp_path, {"pooling_mode": MODES[::-1], "include_prompt": include_prompt}, settings=PROMPT)
    )


def test_an_older_folder_with_a_limit_and_lower_case(tmp_path):
    switches = {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True, "pooling_mode_max_tokens": False}
    assert_as_peer(with_pooling(tmp_path, switches, ("Normalize", "2_Normalize"), max_seq_length=6, do_lower_case=True))


def test_later_modules_are_followed_and_saved(tmp_path):
    library = pytest.importorskip("sentence_transformers")
    from sentence_transformers.sentence_transformer import modules

    steps = [modules.Transformer(str(build(tmp_path / "base")), max_seq_length=9), modules.Pooling(8, "cls")]
    steps += [modules.Dense(8, 5), modules.Dropout(), modules.Normalize(), modules.Dense(5, 5, use_residual=True)]
    peer = library.SentenceTransformer(modules=steps, device="cpu", truncate_dim=4)
    peer.save(str(tmp_path / "theirs"), create_model_card=False)
    model = wv.load(tmp_path / "theirs")
    model.vector_in_context("cat", "the cat")
    model.save(tmp_path / "ours")
    for each in (model, wv.load(tmp_path / "ours")):
        np.testing.assert_allclose(each.embed(TEXTS), peer.encode(TEXTS), atol=2e-5)
    assert model.embed(TEXTS, pooling="mean").shape == (len(TEXTS), 8)


@pytest.mark.parametrize(
    ("pooling", "later_modules", "config", "message"),
    [
        ({}, [("LayerNorm", "2")], {}, "Transformer, Pooling, LayerNorm"),
        ({"pooling_mode": "median"}, [], {}, "the pooling 'median'"),
        ({}, [], {"model_args": {"add_pooling_layer": True}}, "the setting model_args"),
    ],
)
def test_an_unknown_step_stops_only_embed(pooling, later_modules, config, message, tmp_path):
    model = wv.load(with_pooling(tmp_path / "model", pooling, *later_modules, **config))
    assert model.vector_in_context("cat", "the cat").any()
    model.save(tmp_path / "copy")
    for each in (model, wv.load(tmp_path / "copy")):
        with pytest.raises(wv.FormatError, match=message):
            each.embed("the cat")


def test_the_keywords_of_word_vectors(tmp_path):
    model = wv.load(build(tmp_path / "model", "Roberta"))
    texts = ["the ☃ cat sat", "", "the " * 50, "cat \ud800"]
    vectors, coverage = model.embed(texts, normalize=True, return_coverage=True, threads=1)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 0, 1, 1], atol=1e-6)
    assert coverage.tolist() == [0.75, 0, 1, 1]
    np.testing.assert_allclose(model.embed(texts[0], normalize=True), vectors[0], atol=1e-5)
    np.testing.assert_allclose(model.embed([texts[0].split()], normalize=True), vectors[:1], atol=1e-5)
    (tmp_path / "texts.csv").write_text(f"id,text\n1,{texts[0]}\n2,\n", "utf-8")
    np.testing.assert_allclose(
        model.embed(tmp_path / "texts.csv", column="text", normalize=True), vectors[:2], atol=1e-5
    )
    np.testing.assert_allclose(model.using(-1).embed(texts), model.embed(texts), atol=1e-5)
    assert not np.allclose(model.using(1).embed(texts), model.embed(texts), atol=0.01)
    for name, value in {"pooling": "frequency", "tokenizer": wv.Tokenizer(), "weights": [1]}.items():
        with pytest.raises(wv.SettingsError, match=f"`{name}.*a Transformer"):
            model.embed(texts, **{name: value})


def test_our_own_transformer_takes_the_mean_of_a_whole_text():
    settings = wv.contextual.Settings(dim=8, layers=1, heads=2, window=8, epochs=0.2)
    model = wv.contextual.train(["a b c d e f g h"] * 200, settings)
    text = "a b c d e f g h " * 4  # in several windows, and of one piece a word
    vectors, coverage = model.embed([text, "", "a ж"], return_coverage=True)
    np.testing.assert_allclose(vectors[0], model.word_vectors(text).vectors.mean(axis=0), atol=1e-5)
    assert not vectors[1].any()
    assert coverage.tolist() == pytest.approx([1, 0, 2 / 3])  # the start of a word is a piece too


def test_a_step_without_settings_needs_no_network(tmp_path):
    from wordvane.contextual.text_recipe import Normalize, read_recipe

    write_modules(tmp_path, ("Transformer", ""), ("Pooling", "1_Pooling"), ("Normalize", "2_Normalize"))
    write_json(tmp_path / "1_Pooling" / "config.json", {"pooling_mode": "mean"})

    def find_offline(file):
        if file.startswith("2_Normalize"):  # which a model lacks, so that it is in no cache
            raise wv.InputError("Hugging Face cannot be reached.")
        return tmp_path / file if (tmp_path / file).exists() else None

    assert read_recipe(find_offline, "model", 8, "cls").steps == (Normalize(),)
