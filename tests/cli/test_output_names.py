"""The ending of an output's name is honoured, or refused before the work."""

import gzip
import zipfile

import numpy as np
import pytest
from command import all_commands, files, invoke
from typer.testing import CliRunner

import wordvane as wv
from wordvane._io.storage import is_container
from wordvane.cli.app import app
from wordvane.gensim.models import KeyedVectors, Word2Vec

# Their inputs do not exist, so any other error shows that the work had begun.
MODEL_COMMANDS = [
    "train missing -o",
    "update missing missing -o",
    "convert missing -o",
    "demo -o",
    "align missing missing --save",
    "senses export missing -o",
    "contextual export ./missing -o",
]
OTHER_COMMANDS = [
    "cooccur count missing -o",
    "stability train missing -o",
    "senses train missing -o",
    "senses atoms missing -o",
    "tag train missing --dev missing --vectors missing -o",
    "contextual train missing -o",
    "compare missing absent --html",
]
ARRAYS = ["v.parquet", "v.npy", "v.NPZ"]  # which only word vectors are written as
FOREIGN = ["v.csv", "v.json", "v.kv", "v.csv.gz", "v.tar.gz", "v.npy.gz", "v.parquet.zip"]


@pytest.mark.parametrize("command", MODEL_COMMANDS + OTHER_COMMANDS)
def test_a_command_refuses_a_name_that_promises_another_format(command, folder):
    before = files(folder)
    for name in FOREIGN + ([*ARRAYS, "v.txt", "v.gz", "v.zip"] if command in OTHER_COMMANDS else ["v.bin"]):
        error = CliRunner().invoke(app, [*command.split(), name]).exception
        assert isinstance(error, wv.SettingsError), (name, error)
        assert f"Cannot write {name}: the ending" in str(error)
    assert files(folder) == before


def test_every_command_that_writes_a_model_is_among_those():
    writers = [
        name
        for name, command in all_commands().items()
        if any(option.help == "The file to write." for option in command.params if "-o" in option.opts)
    ]
    assert "cooccur count" in writers
    tested = MODEL_COMMANDS + OTHER_COMMANDS
    assert [name for name in writers if not any(command.startswith(name) for command in tested)] == []


def test_a_format_that_is_named_is_written_under_any_name(folder, model):
    invoke("convert", "model.wv", "-o", "v.bin", "--format", "wordvane")
    assert (folder / "v.bin").read_bytes() == (folder / "model.wv").read_bytes()
    wv.export(model, "v.csv", "glove-text")
    assert wv.load("v.csv").words == model.words


def test_compression_is_honoured(folder, model):
    for name in ("v.wv.gz", "v.zip", "v.txt.zip"):
        assert CliRunner().invoke(app, ["convert", "model.wv", "-o", name]).exit_code == 0
        np.testing.assert_array_equal(wv.load(name).vectors, model.vectors)
    model.save("saved.gz")
    native = gzip.decompress((folder / "v.wv.gz").read_bytes())
    assert is_container(native)
    assert zipfile.Path("v.zip", "v").read_bytes() == native
    assert gzip.decompress((folder / "saved.gz").read_bytes()) == native
    assert zipfile.Path("v.txt.zip", "v.txt").read_bytes().startswith(b"%d %d\n" % model.vectors.shape)


def test_an_aligned_model_is_saved_as_text_if_its_name_says_so(folder, model):
    invoke("align", "model.wv", "model.wv", "--min-count", "1", "--save", "turned.vec")
    assert (folder / "turned.vec").read_bytes().startswith(b"%d %d\n" % model.vectors.shape)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["model", "prototypes", "atoms", "transformer", "counts", "runs"])
def test_save_refuses_a_name_that_promises_another_format(kind, topic_corpus, request, folder):
    if kind == "counts":
        saved = wv.Cooccurrence.count(topic_corpus)
    elif kind == "runs":
        saved = wv.stability.train(topic_corpus, wv.SkipGram(dim=4, epochs=1), runs=3, threads=1)
    else:
        saved = request.getfixturevalue(kind)
    for name in [*FOREIGN, *ARRAYS, "v.txt", *([] if kind == "model" else ["v.wv.gz", "v.zip"])]:
        with pytest.raises(wv.SettingsError, match="promises"):
            saved.save(name)
    for name in ("plain", "v.model", "v.bin", "v1.2", "v.safetensors"):
        saved.save(name)
    assert set(files(folder)) == {"corpus.txt", "model.wv", "plain", "v.model", "v.bin", "v1.2", "v.safetensors"}


def test_a_checkpoint_is_refused_such_a_name(topic_corpus):
    with pytest.raises(wv.SettingsError, match=r"promises.*\.checkpoint"):
        wv.train(topic_corpus, checkpoint="run.json")


@pytest.mark.parametrize("kind", [KeyedVectors, Word2Vec])
def test_the_gensim_layer_keeps_the_names_of_gensims_scripts(kind, model, folder):
    saved = kind.from_embeddings(model)
    for name in ("v.kv", "v.bin", "v.model.gz"):
        saved.save(name)
        assert kind.load(name).wv.index_to_key == model.words
    assert is_container(gzip.decompress((folder / "v.model.gz").read_bytes()))
    with pytest.raises(wv.SettingsError, match="promises a NumPy array"):
        saved.save("v.npy")
    saved.wv.save_word2vec_format("v.txt", fvocab="counts.gz")
    assert gzip.decompress((folder / "counts.gz").read_bytes()).decode().split()[0] == model.words[0]
