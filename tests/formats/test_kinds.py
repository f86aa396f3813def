"""`wordvane.load` opens every kind of model that wordvane saves."""

import json
import re
import shutil
from unittest import mock

import numpy as np
import pytest
import stored_files
from stored_files import STORED, answers, models_in

import wordvane as wv
from wordvane._io import storage
from wordvane._io.storage import container
from wordvane.formats.loading import load_embeddings

LATEST = STORED / "43a84ce"


def as_cases(paths):
    """Return the paths as parameters. A Transformer's is slow, since it imports PyTorch."""
    cases = []
    for path in paths:
        marks = [pytest.mark.slow] if path.suffix == ".transformer" else []
        cases.append(pytest.param(path, id=f"{path.parent.name}/{path.name}", marks=marks))
    return cases


OTHER_KINDS = [path for folder in sorted(STORED.iterdir()) for path in models_in(folder) if path.suffix != ".wv"]


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("path", as_cases([LATEST / "fasttext.wv", *OTHER_KINDS]))
def test_it_gives_what_the_kinds_own_loader_gives(path, mmap, tmp_path, monkeypatch):
    expected = answers(path)
    expected_type = type(stored_files.load(path))
    nameless = shutil.copy(path, tmp_path / "model")
    with mock.patch.object(container, "read_arrays", wraps=container.read_arrays) as read_arrays:
        model = wv.load(nameless, mmap=mmap)
    assert type(model) is expected_type
    assert read_arrays.call_args.kwargs["mmap"] == mmap
    monkeypatch.setattr(stored_files, "load", lambda _: model)
    assert answers(path) == expected


@pytest.mark.parametrize("path", OTHER_KINDS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_what_is_only_for_word_vectors_refuses_other_kinds(path):
    for option in ({"limit": 5}, {"encoding": "latin-1"}):
        with pytest.raises(wv.SettingsError, match="`encoding` and `limit` apply only to word vectors"):
            wv.load(path, **option)
    kind = storage.kinds.KINDS[storage.kind_of(path)]
    with pytest.raises(wv.FormatError, match=f"holds '{kind.name}'.*{re.escape(kind.use)}"):
        load_embeddings(path)


@pytest.mark.parametrize("name", ["skipgram.checkpoint", "transformer.checkpoint"])
def test_a_checkpoint_is_not_a_model(name):
    with pytest.raises(wv.FormatError, match=r"checkpoint', which is not a model\..*resum"):
        wv.load(LATEST / name)


def test_mmap_is_checked_for_every_kind():
    with pytest.raises(wv.SettingsError, match="mmap"):
        wv.load(LATEST / "text.counts", mmap="w+")


def test_mmap_may_be_spelt_as_in_gensim():
    assert container.is_mapped(wv.load(LATEST / "skipgram.wv", mmap="r").input_vectors)


@pytest.mark.parametrize("mmap", [False, True])
def test_a_model_of_items_says_that_a_limit_changes_its_recommendations(mmap, tmp_path):
    histories = [[(user + step) % 30 for step in range(6)] for user in range(200)]
    wv.train(histories, dim=4, epochs=1, threads=1).save(tmp_path / "items.wv")
    assert "go by the cosine" in " ".join(wv.load(tmp_path / "items.wv", limit=29, mmap=mmap).notes)
    assert not wv.load(tmp_path / "items.wv", limit=30, mmap=mmap).notes
    assert "cosine" not in " ".join(wv.load(LATEST / "skipgram.wv", limit=3, mmap=mmap).notes)


@pytest.mark.parametrize("options", [{}, {"limit": 3}, {"mmap": True}])
def test_the_header_is_read_no_more_often_than_needed(options):
    with mock.patch.object(container, "read_header", wraps=container.read_header) as read_header:
        load_embeddings(LATEST / "skipgram.wv", **options)
        assert read_header.call_count == 1
        read_header.reset_mock()
        wv.load(LATEST / "skipgram.wv", **options)
        assert read_header.call_count == 2  # the first time is for its kind


@pytest.mark.parametrize("config", [{}, {"normalize": True}, {"model_type": "model2vec"}])
def test_a_folder_that_is_no_transformer_is_refused(config, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "tokenizer_config.json").write_text("{}")
    with pytest.raises(wv.FormatError, match="It is not read"):
        wv.load(tmp_path)


def test_a_transformers_folder_has_no_word_vectors(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(wv.FormatError, match=r"is a Hugging Face model.*Use it with `wv.contextual.load`"):
        load_embeddings(tmp_path)
    with pytest.raises(wv.SettingsError, match="apply only to word vectors"):
        wv.load(tmp_path, limit=5)


@pytest.mark.slow
@pytest.mark.parametrize("mmap", [False, True])
def test_a_transformers_folder_opens(mmap, tmp_path):
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "river", "bank"]
    (tmp_path / "vocab.txt").write_text("\n".join(pieces))
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(tmp_path)
    expected = wv.contextual.load(tmp_path).vector_in_context("bank", "the river bank")
    np.testing.assert_array_equal(wv.load(tmp_path, mmap=mmap).vector_in_context("bank", "the river bank"), expected)
