"""One pass of learning phrases from a corpus's ids, and joining them. `Phrases` gives the scores and their papers.

A candidate is a word, up to three connectors, and another word, packed into one integer key (see `kernels.Roles`).
It spans no punctuation.

Candidates are counted as in an external sort, so that the counts are exact and memory is bounded:

1. The keys of each chunk of the corpus are sorted and counted. These counts wait on disk if there are many.
2. For each band of first words, the counts of all chunks are added up and scored.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import SpillingArray
from wordvane._util.frozen import read_only
from wordvane._util.parallel import for_each
from wordvane.corpus.id_file import Breaks, marked_spans, release_pages
from wordvane.corpus.phrase_settings import Phrases
from wordvane.corpus.pretoken_cache import Ids
from wordvane.errors import SettingsError
from wordvane.kernels import sequences as kernels
from wordvane.progress import OnProgress, Progress
from wordvane.text.phrases import MAX_CONNECTORS, PHRASE_DELIMITER, Phrase, PhraseJoiner
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key

Keys = NDArray[np.int64]
KeyCounts = NDArray[Any]  # records of `_KEY_COUNT`, by ascending key

_KEY_COUNT = np.dtype([("key", np.int64), ("count", np.int64)])
_CHUNK_TOKENS = 1 << 21  # whose candidates are sorted at a time
_BAND_TOKENS = 1 << 21  # that the first words of one band have between them
_JOIN_TOKENS = 1 << 18  # that are joined at a time
_MEMORY_BYTES = 200e6  # of the chunks' counts; more go to disk
_MAX_THREADS = 4


class LearntPhrases(NamedTuple):
    """The result of one pass."""

    phrases: tuple[Phrase, ...]
    words: list[Key]  # the old ones, and then the joined phrases
    ids: Iterator[Ids]  # the text with its phrases joined, as positions in `words`, and marks of punctuation


def joins_pairs_first(tokenizer: Tokenizer | None) -> bool:
    """Return the `pairs_first` for this tokenizer's text. Tokens are joined strictly from the left, as in gensim."""
    return tokenizer is not None and tokenizer.is_for_prose and tokenizer.rules >= 2


def learn_phrases(
    ids: Ids,
    words: Sequence[Key],
    counts: NDArray[np.int64],
    *,
    breaks: Breaks | None,
    pairs_first: bool,
    settings: Phrases,
    threads: int,
    progress: OnProgress,
) -> LearntPhrases:
    """Find the phrases of a corpus. They are joined only as the result's `ids` are iterated over.

    `breaks` is as in `Corpus`, and `pairs_first` as in `PhraseJoiner`.
    """
    if breaks is None:
        breaks = read_only(np.zeros(len(ids) // 8 + 1, np.uint8))  # pages that are never written cost no memory
    roles, connectors = _assign_roles(words, counts, settings)
    keys = _find_phrase_keys(ids, breaks, counts, roles, settings=settings, threads=threads, progress=progress)
    phrases = tuple(_decode_key(key, words, roles, connectors) for key in keys.tolist())

    # The text may have had new_york already, and then the phrase gets that id.
    word_ids = {word: word_id for word_id, word in enumerate(words)}
    phrase_ids = np.array(
        [word_ids.setdefault(PHRASE_DELIMITER.join(phrase), len(word_ids)) for phrase in phrases], np.int32
    )
    first_words = np.arange(len(roles.of_words) + 1)
    starts = np.searchsorted(keys, first_words * _keys_per_first_word(roles))
    phrase_table = kernels.Phrasebook(keys, starts, phrase_ids, pairs_first)
    return LearntPhrases(phrases, list(word_ids), _join_phrases(ids, breaks, roles, phrase_table))


def join_known_phrases(
    ids: Ids, words: Sequence[Key], *, breaks: Breaks | None, joiner: PhraseJoiner, is_known: Callable[[str], bool]
) -> tuple[Iterator[Ids], list[Key]]:
    """Join a model's phrases in another text, as `PhraseJoiner.join` does between any two marks of punctuation.

    Returns:
        What `Corpus.with_ids` takes: the new text in spans, and the words that its ids stand for.
    """
    phrases = [PHRASE_DELIMITER.join(phrase) for phrases in joiner.passes for phrase in phrases]
    new_words = list(dict.fromkeys([*words, *phrases]))
    id_of = {word: word_id for word_id, word in enumerate(new_words)}

    def joined_spans() -> Iterator[Ids]:
        stretch: list[Key] = []  # the words since the last mark. The text ends with one
        for span in marked_spans(ids, breaks):
            joined: list[int] = []
            for token in span.tolist():
                if token >= 0:
                    stretch.append(words[token])
                    continue
                joined += map(id_of.__getitem__, joiner.join(stretch, is_known))
                joined.append(token)
                stretch = []
            yield np.array(joined, np.int32)

    return joined_spans(), new_words


def _assign_roles(
    words: Sequence[Key], counts: NDArray[np.int64], settings: Phrases
) -> tuple[kernels.Roles, list[str]]:
    """Decide which words can end a phrase and which are connectors.

    Returns:
        The roles, and the connectors that occur. Connector number n, counted from 1, is at index n - 1.
    """
    frequent_words = words[: int((counts >= settings.min_count).sum())]  # a rarer word is in no frequent pair
    # An item's integer id is in no phrase.
    roles = np.array([kernels.PLAIN if isinstance(word, str) else kernels.OUTSIDE for word in frequent_words], np.int32)
    listed = set(settings.connectors)
    connector_ids = [
        word_id
        for word_id, word in enumerate(frequent_words)
        if isinstance(word, str) and (word in listed or word.lower() in listed)
    ]
    roles[connector_ids] = np.arange(1, len(connector_ids) + 1)

    base = len(connector_ids) + 1
    runs = base**MAX_CONNECTORS
    if runs * len(frequent_words) ** 2 >= 2**63:  # the keys would overflow
        raise SettingsError(
            f"{len(connector_ids):,} connector words are too many for {len(frequent_words):,} words. "
            "List fewer, or raise the phrases' minimum count."
        )
    connectors = [str(frequent_words[word_id]) for word_id in connector_ids]
    return kernels.Roles(roles, base, MAX_CONNECTORS, runs), connectors


def _keys_per_first_word(roles: kernels.Roles) -> int:
    """Return the step between the lowest keys of consecutive first words."""
    return roles.runs * len(roles.of_words)


def _count_sorted(keys: Keys, counts: NDArray[np.int64] | None = None) -> KeyCounts:
    """Add up the `counts` of equal keys, which are sorted. By default each counts 1."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    key_counts = np.empty(len(starts), _KEY_COUNT)
    key_counts["key"] = keys[starts]
    if counts is None:
        key_counts["count"] = np.diff(starts, append=len(keys))
    else:
        key_counts["count"] = np.add.reduceat(counts, starts)
    return key_counts


def _score(
    candidates: KeyCounts, word_counts: NDArray[np.int64], roles: kernels.Roles, settings: Phrases
) -> NDArray[np.float64]:
    """Score each candidate by its first and last word."""
    tokens = float(word_counts.sum())
    first_counts = word_counts[candidates["key"] // _keys_per_first_word(roles)]
    last_counts = word_counts[candidates["key"] % len(roles.of_words)]
    observed = candidates["count"].astype(float)
    expected = first_counts.astype(float) * last_counts / tokens  # if the two words were independent
    if settings.score == "npmi":
        return np.asarray(np.log(observed / expected) / np.log(tokens / observed))
    discount = settings.min_count - 1 if settings.discount is None else settings.discount
    return np.asarray((observed - discount) / expected)


def _find_phrase_keys(
    ids: Ids,
    breaks: Breaks,
    counts: NDArray[np.int64],
    roles: kernels.Roles,
    *,
    settings: Phrases,
    threads: int,
    progress: OnProgress,
) -> Keys:
    """Return the keys of the candidates that are frequent enough and score high enough, in ascending order."""
    assert settings.threshold is not None  # `Phrases` fills in the default
    threshold = settings.threshold
    threads = min(_MAX_THREADS, threads)
    words = len(roles.of_words)
    band_of_word = np.cumsum(counts[:words]) // _BAND_TOKENS
    band_first_words = np.flatnonzero(np.diff(band_of_word, prepend=-1))
    band_first_keys = np.append(band_first_words, words) * _keys_per_first_word(roles)

    chunk_offsets: list[Keys] = []  # for each chunk: where each of its bands starts in `stored`, and the last one stops
    phrase_keys = [np.empty(0, np.int64)]
    with closing(SpillingArray(_KEY_COUNT, len(ids), _MEMORY_BYTES)) as stored:

        def count_chunk(start: int) -> KeyCounts:
            stop = min(len(ids), start + _CHUNK_TOKENS)
            keys = np.empty(stop - start, np.int64)
            size = kernels.list_candidates(keys, ids, breaks, start, stop, roles)
            keys = keys[:size]
            keys.sort()
            return _count_sorted(keys)

        def store_chunk(start: int, key_counts: KeyCounts) -> None:
            chunk_offsets.append(len(stored) + np.searchsorted(key_counts["key"], band_first_keys))
            stored.append(key_counts)
            release_pages(ids)
            progress(Progress("phrases", min(len(ids), start + _CHUNK_TOKENS), len(ids)))

        def select_from_band(band: int) -> Keys:
            partial_counts = np.concatenate([stored[offsets[band] : offsets[band + 1]] for offsets in chunk_offsets])
            order = np.argsort(partial_counts["key"], kind="stable")  # this kind merges the sorted runs
            candidates = _count_sorted(partial_counts["key"][order], partial_counts["count"][order])
            candidates = candidates[candidates["count"] >= settings.min_count]
            return np.asarray(candidates["key"][_score(candidates, counts, roles, settings) > threshold])

        count_chunk(len(ids))  # an empty chunk compiles the kernel on this thread, where Ctrl-C reaches it
        for_each(range(0, len(ids), _CHUNK_TOKENS), count_chunk, store_chunk, threads)
        for_each(range(len(band_first_words)), select_from_band, lambda _, keys: phrase_keys.append(keys), threads)
    return np.concatenate(phrase_keys)


def _decode_key(key: int, words: Sequence[Key], roles: kernels.Roles, connectors: list[str]) -> Phrase:
    """Return the words of the candidate whose key is (first * runs + run) * words + last."""
    first_and_run, last = divmod(key, len(roles.of_words))
    first, run = divmod(first_and_run, roles.runs)
    between: list[str] = []
    while run:  # its digits are the connectors' numbers
        run, number = divmod(run, roles.base)
        between.insert(0, connectors[number - 1])
    return str(words[first]), *between, str(words[last])


def _join_phrases(ids: Ids, breaks: Breaks, roles: kernels.Roles, phrase_table: kernels.Phrasebook) -> Iterator[Ids]:
    """Yield the text in spans, with each phrase replaced by its id."""
    position = 0
    while position < len(ids):
        joined = np.empty(2 * _JOIN_TOKENS, np.int32)
        stop = min(len(ids), position + _JOIN_TOKENS)
        size, position = kernels.join_phrases(joined, ids, breaks, position, stop, roles, phrase_table)
        release_pages(ids)
        yield joined[:size]
