"""One pass of learning phrases from a corpus's ids, and joining them.

Chunks of candidates are sorted and tallied, and wait on disk if there are many. Bands of first words are then summed
over the chunks, so counts are exact and memory is bounded.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import SpillingArray
from wordvane._util.parallel import for_each
from wordvane.corpus.encoder import Ids
from wordvane.corpus.id_file import release
from wordvane.corpus.phrase_settings import Phrases
from wordvane.errors import SettingsError
from wordvane.kernels import sequences as kernels
from wordvane.progress import OnProgress, Progress
from wordvane.text.phrases import JOINT, MOST_CONNECTORS, Phrase
from wordvane.text.vocabulary import Key

Keys = NDArray[np.int64]

_TALLY = np.dtype([("key", np.int64), ("count", np.int64)])
_CHUNK, _BAND, _SPAN = 1 << 21, 1 << 21, 1 << 18  # tokens that are sorted, summed and joined at a time
_ALLOWANCE = 200e6  # bytes of tallies that stay in memory
_MOST_THREADS = 4


class Pass(NamedTuple):
    phrases: tuple[Phrase, ...]
    words: list[Key]  # the old ones, and then the new
    ids: Iterator[Ids]


def _roles(words: Sequence[Key], counts: NDArray[np.int64], settings: Phrases) -> tuple[kernels.Roles, list[str]]:
    """And the connectors that occur, in the order of their numbers."""
    frequent, listed = words[: int((counts >= settings.min_count).sum())], set(settings.connectors)
    roles = np.array([kernels.PLAIN if isinstance(word, str) else kernels.OUTSIDE for word in frequent], np.int32)
    rows = [row for row, word in enumerate(frequent) if isinstance(word, str) and listed & {word, word.lower()}]
    roles[rows] = np.arange(1, len(rows) + 1)
    runs = (len(rows) + 1) ** MOST_CONNECTORS
    if runs * len(frequent) ** 2 >= 2**63:
        raise SettingsError(
            f"{len(rows):,} connector words are too many for {len(frequent):,} words. "
            "List fewer, or raise the phrases' minimum count."
        )
    return kernels.Roles(roles, len(rows) + 1, MOST_CONNECTORS, runs), [str(frequent[row]) for row in rows]


def _tallied(keys: Keys, counts: Keys | None = None) -> NDArray[Any]:
    """Of sorted keys."""
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    tally = np.empty(len(firsts), _TALLY)
    tally["key"] = keys[firsts]
    tally["count"] = np.diff(firsts, append=len(keys)) if counts is None else np.add.reduceat(counts, firsts)
    return tally


def _scores(
    tally: NDArray[Any], counts: NDArray[np.int64], roles: kernels.Roles, settings: Phrases
) -> NDArray[np.float64]:
    words, tokens, together = len(roles.of_words), float(counts.sum()), tally["count"].astype(float)
    chance = counts[tally["key"] // (roles.runs * words)].astype(float) * counts[tally["key"] % words] / tokens
    if settings.score == "npmi":
        return np.asarray(np.log(together / chance) / np.log(tokens / together))
    return np.asarray(
        (together - (settings.min_count - 1 if settings.discount is None else settings.discount)) / chance
    )


def _find_keys(
    ids: Ids, counts: NDArray[np.int64], roles: kernels.Roles, settings: Phrases, threads: int, progress: OnProgress
) -> Keys:
    """Those of the candidates that score high enough, rising."""
    words = len(roles.of_words)
    threads = min(_MOST_THREADS, threads)
    first_words = np.flatnonzero(np.diff(np.cumsum(counts[:words]) // _BAND, prepend=-1))
    edges, pieces, found = np.append(first_words, words) * roles.runs * words, list[Keys](), [np.empty(0, np.int64)]

    def tally_chunk(start: int) -> NDArray[Any]:
        stop = min(len(ids), start + _CHUNK)
        keys = np.empty(stop - start, np.int64)
        keys = keys[: kernels.list_candidates(keys, ids, start, stop, roles)]
        keys.sort()
        return _tallied(keys)

    with closing(SpillingArray(_TALLY, len(ids), _ALLOWANCE)) as stored:

        def store(start: int, tally: NDArray[Any]) -> None:
            pieces.append(len(stored) + np.searchsorted(tally["key"], edges))
            stored.append(tally)
            release(ids)
            progress(Progress("phrases", min(len(ids), start + _CHUNK), len(ids)))

        def choose(band: int) -> Keys:
            parts = np.concatenate([stored[bounds[band] : bounds[band + 1]] for bounds in pieces])
            order = np.argsort(parts["key"], kind="stable")  # which merges the sorted runs
            tally = _tallied(parts["key"][order], parts["count"][order])
            tally = tally[tally["count"] >= settings.min_count]
            return np.asarray(tally["key"][_scores(tally, counts, roles, settings) > float(settings.threshold or 0)])

        tally_chunk(len(ids))  # compiles on this thread, where Ctrl-C reaches it
        for_each(range(0, len(ids), _CHUNK), tally_chunk, store, threads)
        for_each(range(len(first_words)), choose, lambda _, keys: found.append(keys), threads)
    return np.concatenate(found)


def _phrase(key: int, words: Sequence[Key], roles: kernels.Roles, connectors: list[str]) -> Phrase:
    rest, last = divmod(key, len(roles.of_words))
    first, run = divmod(rest, roles.runs)
    between: list[str] = []
    while run:
        run, number = divmod(run, roles.base)
        between.insert(0, connectors[number - 1])
    return str(words[first]), *between, str(words[last])


def learn(
    ids: Ids, words: Sequence[Key], counts: NDArray[np.int64], settings: Phrases, threads: int, progress: OnProgress
) -> Pass:
    roles, connectors = _roles(words, counts, settings)
    keys, size = _find_keys(ids, counts, roles, settings, threads, progress), len(roles.of_words)
    phrases = tuple(_phrase(key, words, roles, connectors) for key in keys.tolist())
    numbers = {word: number for number, word in enumerate(words)}  # the text may have had new_york already
    new_ids = np.array([numbers.setdefault(JOINT.join(phrase), len(numbers)) for phrase in phrases], np.int32)
    book = kernels.Phrasebook(keys, np.searchsorted(keys, np.arange(size + 1) * roles.runs * size), new_ids)

    def joined() -> Iterator[Ids]:
        position = 0
        while position < len(ids):
            span = np.empty(_SPAN, np.int32)
            count, position = kernels.join_phrases(span, ids, position, min(len(ids), position + _SPAN), roles, book)
            release(ids)
            yield span[:count]

    return Pass(phrases, list(numbers), joined())
