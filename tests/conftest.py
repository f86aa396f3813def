import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from planted import ambiguous_lines, topic_lines
from threads_in_turn import take_turns

import wordvane as wv

if not shutil.which("nvidia-smi"):
    os.environ.setdefault("TRITON_INTERPRET", "1")  # before anything, PyTorch included, imports Triton

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs, and their children, ignore it
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # as those of nohup do this one

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def _folder_from(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder of {what}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data():
    return _folder_from("WORDVANE_DATA", "corpora and evaluation sets")


@pytest.fixture(scope="session")
def samples():
    return _folder_from("WORDVANE_SAMPLES", "other tools' model files")


@pytest.fixture
def threads_in_turn(monkeypatch):
    take_turns(monkeypatch)


@pytest.fixture(scope="session")
def topic_corpus():
    return wv.Corpus.read(topic_lines(40))


@pytest.fixture(scope="session")
def model(topic_corpus):
    return wv.train(topic_corpus, wv.SkipGram(dim=20, epochs=5), threads=1)


@pytest.fixture
def animals():
    return wv.Embeddings(["cat", "dog", "apple"], [[0.2, -0.4, 0.7], [0.6, 0.1, 0.5], [0.8, -0.2, -0.3]])


@pytest.fixture(scope="session")
def ambiguous_corpus():
    return wv.Corpus.read(ambiguous_lines())


@pytest.fixture(scope="session")
def ambiguous_model(ambiguous_corpus):
    return wv.train(ambiguous_corpus, wv.SkipGram(dim=20, epochs=10), threads=1)


@pytest.fixture(scope="session")
def prototypes(ambiguous_corpus, ambiguous_model):
    return wv.senses.train(ambiguous_corpus, ambiguous_model, threads=1)


@pytest.fixture(scope="session")
def atoms(ambiguous_model):
    return wv.senses.learn_atoms(ambiguous_model, atoms=4, per_word=2)


@pytest.fixture(scope="session")
def transformer(ambiguous_corpus):
    pytest.importorskip("torch")
    settings = wv.contextual.Settings(dim=32, layers=2, window=16, batch=32, epochs=2)
    return wv.contextual.train(ambiguous_corpus, settings, device="cpu", threads=1)
