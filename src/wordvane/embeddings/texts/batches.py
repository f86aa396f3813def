"""Checking the texts of a call, and cutting them into batches of about equal work."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import SettingsError
from wordvane.text.splitter import Splitter
from wordvane.text.vocabulary import PLAIN_KEY_TYPES, Key, is_key

Texts = list[Any] | NDArray[np.integer[Any]]  # strings and lists of tokens, or a row of ids for each text

# Work is counted in characters.
BATCH_SIZE = 1 << 18  # whose arrays stay in the processor's cache
_PER_TOKEN = 5
_PER_TEXT = 16  # so that the vectors of a batch of empty texts take little memory

_SAMPLE_TEXTS = 8  # that are looked at for signs of being a table's rows
_MAX_CELLS = 20  # in such a row
_SIGN_OF_SENTENCE = re.compile(r"\S\s+\S|\w[，。！？]")

_PLAIN_TEXT_TYPES = frozenset({str, list, tuple})


def as_texts(texts: list[Any], first_position: int = 0) -> list[Any]:
    """Return the texts as strings, lists and tuples. The tokens are left to `as_keys`."""
    if _PLAIN_TEXT_TYPES.issuperset(map(type, texts)):
        return texts
    return [_as_text(text, position) for position, text in enumerate(texts, first_position)]


def _as_text(text: Any, position: int) -> str | list[Any]:
    if isinstance(text, str):
        return text
    if isinstance(text, Mapping):
        raise SettingsError(
            f"texts[{position}] is a dictionary, with the keys {list(text)!r:.60}. If the texts are a table's rows, "
            "name the `column` that holds the text."
        )
    if isinstance(text, np.ndarray) and text.ndim == 1:
        return list(text.tolist())
    if isinstance(text, Iterable) and not isinstance(text, bytes | bytearray | np.ndarray):
        return list(text)
    advice = ""
    if _is_missing(text):
        advice = ' Put "" in place of a missing text, which gives zeros.'
    elif is_key(text):
        advice = " Put the ids of one text in a list of their own, as in [[301, 302]]."
    raise SettingsError(f"A text is a string or a list of tokens, but texts[{position}] is {text!r:.60}.{advice}")


def as_keys(tokens: Iterable[Any], position: int) -> list[Key]:
    """Return a text's tokens as plain strings and integers, without missing values, which pad ragged rows."""
    keys = list(tokens)
    if PLAIN_KEY_TYPES.issuperset(map(type, keys)):
        return keys
    return [_as_key(token, position) for token in keys if not _is_missing(token)]


def _as_key(token: Any, position: int) -> Key:
    if isinstance(token, str):
        return str(token)
    is_whole_float = isinstance(token, float) and token.is_integer() and abs(token) < 2**53  # as pandas pads ids
    if is_key(token) or is_whole_float:
        return int(token)
    raise SettingsError(
        f"A token is a string or an integer id, but texts[{position}] holds {token!r:.60}. If that text is a list of "
        "sentences, join them."
    )


def _is_missing(value: Any) -> bool:
    if is_key(value):
        return False
    from wordvane.sources.table.cells import is_missing  # here, since it brings in all the readers of tables

    return is_missing(value)


def warn_of_texts_as_tokens(texts: Texts, coverage: NDArray[np.float32]) -> None:
    """Warn if most of the first lists hold a whole text as an unknown token, as the rows of a query or a frame do."""
    if not isinstance(texts, list) or not texts or isinstance(texts[0], str):
        return
    examples = []
    for tokens, share in zip(texts[:_SAMPLE_TEXTS], coverage[:_SAMPLE_TEXTS].tolist(), strict=True):
        if share == 1 or isinstance(tokens, str) or len(tokens) > _MAX_CELLS:
            continue
        sentences = [token for token in tokens if isinstance(token, str) and _SIGN_OF_SENTENCE.search(token)]
        if sentences and round(share * len(tokens)) <= len(tokens) - len(sentences):  # none of them need be known
            examples.append(sentences[0])
    if 2 * len(examples) > min(len(texts), _SAMPLE_TEXTS):
        warnings.warn(
            f"A list is taken for one text's tokens, and the model has no token such as {examples[0]!r:.60}. If the "
            "lists are a table's rows, pass only the strings of one column, or give its number as `column`.",
            stacklevel=1,
        )


def sizes_of(texts: Texts) -> NDArray[np.int64]:
    """Return the work that each text takes."""
    if isinstance(texts, np.ndarray):
        return np.full(len(texts), _PER_TOKEN * texts.shape[1] + _PER_TEXT)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return lengths * (1 if texts and isinstance(texts[0], str) else _PER_TOKEN) + _PER_TEXT


def size_of(text: str | list[Any]) -> int:
    """Return the work that one text takes."""
    return len(text) * (1 if isinstance(text, str) else _PER_TOKEN) + _PER_TEXT


def batch_spans(sizes: NDArray[np.int64]) -> list[slice]:
    """Return the spans of the batches. A text that would fill one has it to itself."""
    ends = sizes.cumsum()
    if not len(sizes) or ends[-1] <= BATCH_SIZE:
        return [slice(0, len(sizes))] if len(sizes) else []
    long_texts = np.flatnonzero(sizes > BATCH_SIZE)
    even_cuts = np.searchsorted(ends, np.arange(BATCH_SIZE, ends[-1], BATCH_SIZE))
    cuts = {0, *even_cuts.tolist(), *long_texts.tolist(), *(long_texts + 1).tolist(), len(sizes)}
    return [slice(start, stop) for start, stop in pairwise(sorted(cuts))]


def reported_spans(spans: list[slice], report: Callable[[int], object] | None) -> Iterator[slice]:
    """Yield the spans. Before each, tell `report` how many texts have been started on."""
    for span in spans:
        if report:
            report(span.start)
        yield span


def batches_of(texts: Iterable[Any]) -> Iterator[list[Any]]:
    """Yield the texts of an iterator in batches, taking no more of them than that needs."""
    batch: list[Any] = []
    size = 0
    for position, text in enumerate(texts):
        batch.append(text if type(text) is str else _as_text(text, position))  # a copy, as a list may be used again
        size += size_of(batch[-1])
        if size >= BATCH_SIZE:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def pieces_of(text: str | list[Any], splitter: Splitter) -> list[slice]:
    """Return the spans of a long text's pieces, of about a batch each. Their tokens together are the text's."""
    if isinstance(text, str):
        cuts = splitter.find_cuts(text, BATCH_SIZE)
    else:
        step = BATCH_SIZE // _PER_TOKEN
        cuts = [] if splitter.phrases else list(range(step, len(text), step))
    return [slice(start, stop) for start, stop in pairwise([0, *cuts, len(text)])]
