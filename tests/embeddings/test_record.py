"""What a model's record says, and that a method or a setting that this code has never heard of needs no change here."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from stored_files import STORED

import wordvane as wv
from wordvane.formats.exporting import Format


def with_record(model, **changes):
    return wv.Embeddings.from_data(model.data._replace(training=replace(model.training, **changes)))


@pytest.mark.parametrize(
    ("name", "architecture"),
    [("skipgram", "skipgram"), ("cbow-tree", "cbow"), ("fasttext", "skipgram"), ("glove", None), ("svd", None)],
)
def test_the_architecture_of_each_method(name, architecture):
    model = wv.load(STORED / "43a84ce" / f"{name}.wv")
    assert model.training.architecture == model.data.architecture == architecture


def test_a_setting_decides_the_architecture_where_there_is_one(model):
    assert with_record(model, method="fasttext", settings={"architecture": "cbow"}).data.architecture == "cbow"


@pytest.mark.parametrize(
    ("imported", "architecture"), [({"sg": 1}, "skipgram"), ({"sg": 0}, "cbow"), ({"window": 5}, None), (None, None)]
)
def test_the_architecture_of_another_tools_model(animals, imported, architecture):
    assert animals.data._replace(imported=imported).architecture == architecture


def test_the_summary_shows_every_setting_that_is_in_effect(model):
    settings = model.training.settings | {"novel": True, "inapplicable": None, "off": False, "zero": 0}
    lines = dict(with_record(model, settings=settings).summary())
    assert lines["  novel"] == "True"
    assert lines["  zero"] == "0"
    assert "  inapplicable" not in lines
    assert "  off" not in lines


@pytest.fixture
def novel(model, tmp_path):
    """A loaded model of a method with no epochs, and with settings of its own."""
    settings = {"dim": 20, "loss": "contrastive", "window": "adaptive", "temperature": 0.5}
    with_record(model, method="novel", settings=settings, losses=()).save(tmp_path / "novel.wv")
    return wv.load(tmp_path / "novel.wv")


def test_an_unknown_method_describes_itself(novel):
    lines = dict(novel.summary())
    assert repr(novel).endswith("novel>")
    assert lines["Method"].startswith("novel")
    assert lines["  temperature"] == "0.5"
    assert "Loss by epoch" not in lines


@pytest.mark.parametrize("file_format", get_args(Format))
def test_an_unknown_method_is_exported(novel, file_format, tmp_path):
    wv.export(novel, tmp_path / "exported", file_format)
    assert bool(wv.lost_in(novel, file_format)) == (file_format != "wordvane")
    if file_format != "projector":
        np.testing.assert_array_equal(wv.load(tmp_path / "exported").vectors, novel.vectors)


def test_an_unknown_method_answers_what_its_record_allows(novel):
    assert novel.keep_probability("t0w1") == 1
    assert novel.noise_probability("t0w1") == 0
    assert novel.predict_context("t0w1") == novel.predict_context("t0w1", raw=True)
    with pytest.raises(wv.SettingsError, match="Only skip-gram and CBOW"):
        novel.training_pairs("t0w1 t0w2")
