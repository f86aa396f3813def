"""What each release wrote opens whole, and can be used for all that a new file can."""

import json
import shutil

import numpy as np
import pytest
from command import run
from stored_files import STORED, TAGGED, TRANSFORMER, answers, lines, load, models_in

import wordvane as wv
from wordvane._io import storage
from wordvane.cli.app import app
from wordvane.gensim.models import FastText, KeyedVectors, Word2Vec

FILES = [path for folder in sorted(STORED.iterdir()) for path in models_in(folder)]
MODELS = [path for path in FILES if path.suffix == ".wv"]
NEW_TEXT = ["the ferry left the river bank for the water"] * 20


def name_of(path):
    return f"{path.parent.name}/{path.name}"


def flattened(value):
    if isinstance(value, dict):
        value = [[name, value[name]] for name in sorted(value)]
    return [leaf for part in value for leaf in flattened(part)] if isinstance(value, list) else [value]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("\n".join(lines()), "utf-8")
    (tmp_path / "new.txt").write_text("\n".join(NEW_TEXT))
    if "transformer" in request.node.name:
        pytest.importorskip("torch")


def command(*arguments):
    """In this process, which is quicker. An error is raised."""
    app(list(map(str, arguments)), standalone_mode=False)


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_it_gives_the_answers_that_it_gave_and_so_does_its_copy(path, tmp_path):
    expected = json.loads((path.parent / "answers.json").read_text())[path.name]
    close = [pytest.approx(one, rel=1e-4, abs=1e-5) if isinstance(one, float) else one for one in flattened(expected)]
    assert flattened(answers(path)) == close
    load(path).save(tmp_path / path.name)
    assert answers(tmp_path / path.name) == answers(path)


@pytest.mark.parametrize("path", [path for path in MODELS if path.parent.name in ("7aee74b", "8dfcea6")], ids=name_of)
def test_an_older_model_has_the_shape_of_a_later_one(path):
    older = wv.load(path).training
    later = wv.load(STORED / "43a84ce" / path.name).training
    assert (older is None) == (later is None)
    if older:
        assert (older.settings.keys(), older.corpus.keys()) == (later.settings.keys(), later.corpus.keys())


@pytest.mark.parametrize("path", MODELS, ids=name_of)
@pytest.mark.slow
def test_a_model_can_be_used_in_every_way(path, capsys):
    model = wv.load(path)
    assert "ferry" in wv.update(model, NEW_TEXT, epochs=1).model
    assert "bank" in wv.senses.train(lines(), model, threads=1)
    assert wv.senses.learn_atoms(model, atoms=2, per_word=1, rounds=2).senses("river")
    assert wv.hit_rate(model, [["river", "water"]]).covered == 1
    assert model.shrink(words=5, dim=2, precision="int8").words == model.words[:5]
    assert np.array_equal(wv.load(path, limit=5).vectors, model.vectors[:5])
    assert np.array_equal(wv.load(path, mmap=True).vectors, model.vectors)
    assert np.array_equal(KeyedVectors.load(path)["river"], model["river"])
    if model.training and not model.training.matrix:
        assert model.training_pairs("river water")
        assert 0 < model.keep_probability("river") <= 1
        theirs = (FastText if model.training.method == "fasttext" else Word2Vec).load(path)
        assert theirs.train([NEW_TEXT[0].split()], epochs=1)[0] > 0
    for file_format in ("word2vec-text", "word2vec-binary", "glove-text"):
        wv.export(model, "exported", file_format)
        assert np.array_equal(wv.load("exported").vectors, model.vectors)

    command("info", path)
    command("info", path, "river")
    command("info", path, "--json")
    command("similar", path, "river", "--corpus", "text.txt")
    command("analogy", path, "river", "water", "loan")
    command("convert", path, "-o", "board", "--format", "projector")
    command("update", path, "new.txt", "-o", "updated.wv", "--epochs", "1")
    assert "river" in capsys.readouterr().out
    assert "ferry" in wv.load("updated.wv")


@pytest.mark.parametrize(
    "arguments",
    [
        "cooccur given 7aee74b/text.counts river",
        "cooccur ratio 8dfcea6/text.counts loan money river",
        "tag predict 43a84ce/names.tagger river --json",
        "senses show 43a84ce/text.senses bank river --corpus text.txt",
        "senses pick 43a84ce/text.senses river river",
        "senses show 43a84ce/text.atoms river",
        "stability pair 43a84ce/text.runs water river",
        "stability similar 43a84ce/text.runs water",
        "stability axis 43a84ce/text.runs river --left water --right loan",
        "contextual attention 43a84ce/text.transformer river",
        "contextual nearest 43a84ce/text.transformer river river text.txt",
    ],
)
@pytest.mark.slow
def test_the_other_kinds_answer_their_commands(arguments, capsys):
    command(*(STORED / one if "/" in one else one for one in arguments.split()))
    assert ("entities" if arguments.startswith("tag") else "river") in capsys.readouterr().out


@pytest.mark.slow
def test_the_other_kinds_give_their_vectors_and_scores_with_a_transformer():
    folder = STORED / "43a84ce"
    assert wv.tagger.load(folder / "names.tagger").evaluate(TAGGED).f1 == 1
    command("senses", "export", folder / "text.senses", "-o", "senses.wv")
    command("contextual", "export", folder / "text.transformer", "-o", "pieces.wv")
    assert "bank#1" in wv.load("senses.wv")
    assert "bank" in wv.load("pieces.wv")


@pytest.mark.slow
def test_a_checkpoint_of_another_version_is_refused_until_it_is_discarded(tmp_path):
    checkpoint = shutil.copy(STORED / "43a84ce" / "skipgram.checkpoint", tmp_path / "model.wv.checkpoint")
    arguments = ["train", "text.txt", "-o", "model.wv", "--dim", "4", "--epochs", "30"]
    assert "another version of wordvane" in run(*arguments, "--resume", fails=True)[1]
    assert checkpoint.exists()
    assert "discards" in run(*arguments, "--force")[1]


@pytest.mark.slow
def test_a_transformer_checkpoint_of_another_version_is_refused(tmp_path):
    checkpoint = shutil.copy(STORED / "43a84ce" / "transformer.checkpoint", tmp_path)
    assert storage.kind_of(checkpoint) == storage.kinds.CHECKPOINT.name  # so the command's --force discards it
    with pytest.raises(wv.FormatError, match="another version of wordvane"):
        wv.contextual.train(lines(), wv.contextual.Settings(**TRANSFORMER), checkpoint=checkpoint, resume=True)
