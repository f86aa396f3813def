"""Both kinds of Transformer, behind their one interface."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.contextual.windows import cover
from wordvane.embeddings.search import normalized
from wordvane.text.uses import find_use

ENGLISH = "distilbert-base-uncased"
CHINESE = "bert-base-multilingual-cased"
RIVER = "t0w1 t0w2 we fished from the bank of the river"
MONEY = "t1w1 t1w2 she asked her bank for a loan t1w3"


@pytest.fixture(params=["own", "pretrained"])
def model(request):
    if request.param == "own":
        return request.getfixturevalue("transformer")
    return request.getfixturevalue("pretrained")(ENGLISH)


def weights_of(model):
    network = model._encoder._network
    return {name: weight.clone() for name, weight in network.state_dict().items()}


@pytest.mark.slow
def test_bank_has_one_looked_up_vector_and_two_hidden_states(model):
    texts = (model._encoder.tokenize(sentence) for sentence in (RIVER, MONEY))
    spans = (find_use("bank", sentence)[2:] for sentence in (RIVER, MONEY))
    looked_up = [
        model._encoder.embedding_matrix()[text.ids[text.pieces_within(*span)]]
        for text, span in zip(texts, spans, strict=True)
    ]
    assert looked_up[0].tolist() == looked_up[1].tolist() == [model.embeddings["Bank"].tolist()]
    assert np.array_equal(model.single_vectors(["bank"]), looked_up[0])
    for layer in range(1, model.layers + 1):
        river, money = (
            normalized(model.vector_in_context("bank", sentence, layer=layer)) for sentence in (RIVER, MONEY)
        )
        assert river @ money < 0.999


@pytest.mark.slow
def test_inference_changes_no_weight_and_repeats(model):
    before = weights_of(model)
    first = model.vector_in_context("bank", RIVER)
    model.attention(MONEY)
    model.word_vectors(MONEY)
    model.nearest("bank", RIVER, [MONEY])
    assert all(weight.equal(before[name]) for name, weight in weights_of(model).items())
    assert np.array_equal(model.vector_in_context("bank", RIVER), first)


@pytest.mark.slow
def test_padding_and_batching_change_no_result(model):
    sentences = ["bank", RIVER, "a bank", f"{MONEY} {'and so on ' * 30}", "the bank"]
    alone = [model.vector_in_context("bank", sentence) for sentence in sentences]
    assert model.vectors_of([find_use("bank", sentence) for sentence in sentences]) == pytest.approx(
        np.array(alone), abs=1e-4
    )


@pytest.mark.slow
def test_a_long_text_is_covered_to_its_end(model):
    filler = "solo " * (model.window + 40)
    words, _, vectors = model.word_vectors(f"{filler}t0w1 bank")
    assert len(words) == model.window + 42
    assert vectors.any(axis=1).all()
    last_window = " ".join(words[-(model.window - 1 - len(model._encoder.tokenize("t0w1 bank").ids)) - 1 :])
    assert vectors[-1] == pytest.approx(model.vector_in_context("bank", last_window), abs=1e-4)
    weights = model.attention(f"{filler}t0w1 bank").weights
    assert weights.sum(axis=2) == pytest.approx(np.ones(weights.shape[:2]), abs=1e-4)
    assert weights[:, -1, 0].max() == 0 < weights[:, -1, -4].min()


@pytest.mark.slow
def test_attention_is_between_words(model):
    words, sources, weights = model.attention("t0w1 solobank bank", layer=1)
    assert (words, sources[3:], weights.shape) == (
        ["t0w1", "solobank", "bank"],
        ["[start]", "[end]"],
        (model.heads, 3, 5),
    )
    assert weights.sum(axis=2) == pytest.approx(np.ones((model.heads, 3)), abs=1e-5)
    assert not np.allclose(weights, model.attention("t0w1 solobank bank").weights)


@pytest.mark.slow
def test_the_nearest_uses_have_the_same_sense(model):
    corpus = [f"No match here. {MONEY.capitalize()}. T0w3 t0w4 grass grew on the bank of a stream.", MONEY, MONEY]
    best, *others = model.nearest("bank", RIVER, corpus)
    assert (best.sentence[best.start : best.end], best.sentence[-7:], len(others)) == ("bank", "stream.", 2)
    assert best.cosine > others[0].cosine >= others[1].cosine
    itself, other = model.nearest("bank", RIVER, [RIVER], 2, any_word=True)
    assert (itself.word, itself.cosine) == ("bank", pytest.approx(1, abs=1e-5))
    assert other.word != "bank"
    with pytest.raises(wv.InputError, match=r"never uses 'bank'. Try `any_word=True`"):
        model.nearest("bank", RIVER, ["nothing of the kind"])


@pytest.mark.slow
def test_layers_are_numbered(model):
    assert [model.using(layer).layer for layer in (0, -1, -2)] == [0, model.layers, model.layers - 1]
    with pytest.raises(wv.SettingsError, match="layer must be"):
        model.vector_in_context("bank", RIVER, layer=model.layers + 1)
    with pytest.raises(wv.SettingsError, match="layer must be"):
        model.attention(RIVER, layer=0)


@given(st.integers(0, 200), st.integers(1, 30))
def test_windows_answer_for_each_piece_once_and_far_from_their_edges(pieces, size):
    windows = cover(pieces, size)
    assert [piece for window in windows for piece in range(window.own_start, window.own_stop)] == list(range(pieces))
    for start, stop, first, last in windows:
        assert stop - start == min(size, pieces)
        assert first == 0 or first - start >= size // 4
        assert last == pieces or stop - last >= size // 4


@pytest.mark.slow
def test_a_word_is_the_mean_of_its_pieces_in_transformers_itself(pretrained):
    import torch
    from transformers import AutoModel, AutoTokenizer

    model = pretrained(ENGLISH)
    text = "An Unbankable idea, no?"
    pieces = AutoTokenizer.from_pretrained(ENGLISH)(text, return_tensors="pt")
    own = [i for i, word in enumerate(pieces.word_ids()) if word == 1]
    with torch.no_grad():
        states = AutoModel.from_pretrained(ENGLISH)(**pieces, output_hidden_states=True).hidden_states
    assert len(own) > 1
    assert model.vector_in_context("unbankable", text, layer=3) == pytest.approx(
        states[3][0, own].mean(0).numpy(), abs=1e-4
    )
    assert model.word_vectors(text).words == ["An", "Unbankable", "idea", ",", "no", "?"]


@pytest.mark.slow
def test_a_special_piece_in_a_text_stays_text(pretrained):
    encoder = pretrained(ENGLISH)._encoder
    assert not set(encoder.tokenize("a [SEP] b [CLS]").ids) & {*encoder.prefix_ids, *encoder.suffix_ids}


@pytest.mark.slow
def test_chinese_words_come_back_from_characters(pretrained):
    model = pretrained(CHINESE)
    sentences = "我每天吃一个苹果。", "这种苹果又甜又脆。", "苹果发布了新款手机。"
    fruit, other_fruit, firm = (normalized(model.vector_in_context("苹果", sentence)) for sentence in sentences)
    assert fruit @ other_fruit > fruit @ firm
    assert model.attention(sentences[0]).words == ["我", "每天", "吃", "一个", "苹果", "。"]
    assert {"银", "Paris", "##ing"} <= set(model.embeddings.words)


@pytest.mark.slow
def test_a_pretrained_model_is_saved_without_a_pickle_and_never_loaded_from_one(pretrained, tmp_path):
    import torch

    model = pretrained(ENGLISH)
    folder = tmp_path / "saved"
    model.save(folder)
    assert {path.suffix for path in folder.iterdir()} <= {".json", ".safetensors", ".txt"}
    loaded = wv.contextual.load(folder, device="cpu")
    assert np.array_equal(loaded.vector_in_context("bank", RIVER), model.vector_in_context("bank", RIVER))
    with pytest.raises(wv.OutputError, match="new or empty"):
        model.save(folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"n_layers": 7}))
    with pytest.raises(wv.InputError, match="lacks weights"):
        wv.contextual.load(folder)
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")
    with pytest.raises(wv.InputError, match=r"Cannot load the model.*safetensors"):
        wv.contextual.load(folder)
    shutil.rmtree(folder)


@pytest.mark.slow
def test_code_in_a_models_folder_is_not_run(tmp_path):
    pytest.importorskip("transformers")
    config = {"model_type": "home-made", "auto_map": {"AutoConfig": "code.Config", "AutoModel": "code.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(wv.InputError, match="Cannot load the model"):
        wv.contextual.load(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["missing.wvt", "./missing", "/no/such/folder", "模型"])
def test_a_missing_file_is_not_asked_for_on_the_network(name):
    with pytest.raises(FileNotFoundError, match="There is no file or folder"):
        wv.contextual.load(name)


@pytest.mark.slow
def test_full_width_letters_are_plain_ones(pretrained):
    model = pretrained(ENGLISH)
    assert np.array_equal(model.vector_in_context("bank", "a ｂａｎｋ"), model.vector_in_context("bank", "a bank"))


@pytest.mark.slow
def test_a_model_that_marks_no_start_is_given_one(tmp_path):
    transformers = pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models, pre_tokenizers

    pieces = Tokenizer(models.WordLevel({"<s>": 0, "a": 1, "bank": 2}, "<s>"))
    pieces.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, bos_token="<s>").save_pretrained(tmp_path)
    config = transformers.LlamaConfig(
        vocab_size=3, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=2
    )
    transformers.LlamaModel(config).save_pretrained(tmp_path)
    _, sources, weights = wv.contextual.load(tmp_path).attention("bank a")
    assert weights[:, 0, sources.index("[start]")].min() > 0.1
