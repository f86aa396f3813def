"""Changing a stored file, and seeing what comes of it."""

import signal
import warnings
from collections import Counter
from contextlib import contextmanager

from stored_files import TRANSFORMER, answers, lines

import wordvane as wv

HANG_SECONDS = 60


class HangError(BaseException):
    pass


@contextmanager
def time_limit():
    def ring(*_):
        raise HangError

    previous_handler = signal.signal(signal.SIGALRM, ring)
    signal.alarm(HANG_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous_handler)


def results(path, corpus=None, **options):
    """A model's answers; or, for a checkpoint, what the run that goes on from it ends with."""
    if path.suffix != ".checkpoint":
        return answers(path, **options)
    options = {"checkpoint": path, "resume": True, "threads": 1}
    corpus = corpus or wv.Corpus.read(lines())
    if path.stem == "skipgram":
        return wv.train(corpus, wv.SkipGram(dim=4, epochs=30), **options).vectors.tolist()
    settings = wv.contextual.Settings(**TRANSFORMER)
    return wv.contextual.train(corpus, settings, device="cpu", **options).embeddings.vectors.tolist()


def flipped(content, bit):
    changed = bytearray(content)
    changed[bit // 8] ^= 1 << bit % 8
    return changed


def outcomes(original, versions, folder, **options):
    """How many of the changed versions of a file are refused, give the same, give something else, crash or hang."""
    path = folder / original.name
    corpus = wv.Corpus.read(lines())

    def results_of(content):
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        with time_limit(), warnings.catch_warnings(action="ignore"):
            return results(path, corpus, **options)

    expected = results_of(original.read_bytes())
    counts = Counter()
    for content in versions:
        try:
            counts["the same" if results_of(content) == expected else "another answer"] += 1
        except wv.WordvaneError:
            counts["refused"] += 1
        except (Exception, HangError) as error:
            counts[f"{type(error).__name__}: {error}"] += 1
    return counts
