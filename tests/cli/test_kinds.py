"""Commands that take any kind of model open it as `wordvane.load` does."""

import json

import entities
import pytest
from command import invoke

import wordvane as wv


@pytest.fixture
def counts(topic_corpus):
    return wv.Cooccurrence.count(topic_corpus)


@pytest.fixture
def runs(topic_corpus):
    return wv.stability.train(topic_corpus, wv.SkipGram(dim=4, epochs=1), runs=3, threads=1)


@pytest.fixture
def tagger():
    settings = wv.tagger.Settings(hidden=4, epochs=1)
    return wv.tagger.train(entities.sentences(20, 0), entities.sentences(5, 1), None, settings, threads=1)


SLOW_KINDS = ["prototypes", "atoms", "transformer", "runs", "tagger"]


@pytest.mark.parametrize("kind", ["counts", *(pytest.param(kind, marks=pytest.mark.slow) for kind in SLOW_KINDS)])
def test_info_describes_every_kind(kind, request):
    request.getfixturevalue(kind).save("saved")
    summary = wv.load("saved").summary()
    lines = invoke("info", "saved")[0].splitlines()
    assert [line.split() for line in lines] == [f"{label} {text}".split() for label, text in summary]
    assert json.loads(invoke("info", "saved", "--json")[0]) == {label.strip(): text for label, text in summary}


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate saved",
        "info saved t0w0",
        pytest.param("plot loss saved -o loss.svg", marks=pytest.mark.slow),
        pytest.param("explore saved --port 0 --no-browser", marks=pytest.mark.slow),
    ],
)
def test_a_kind_that_a_command_has_no_use_for_is_refused_with_advice(counts, arguments):
    counts.save("saved")
    with pytest.raises(wv.FormatError, match=r"`wv.Cooccurrence.load`"):
        invoke(*arguments.split())
