"""Turning whatever holds texts, but is no list of them, into batches that are read one at a time."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from wordvane.embeddings.texts.batches import batches_of
from wordvane.errors import SettingsError

_OWN_KEYWORDS = ("pooling", "normalize", "return_coverage", "tokenizer", "weights", "threads", "progress")


def needs_reader(source: Any) -> bool:
    """Return whether a source is files, a table, or a column that may have missing values."""
    from wordvane.sources.row_reader import is_streamed

    is_column = hasattr(source, "to_numpy") or hasattr(source, "to_pylist")
    return is_column or is_streamed(source)


def text_batches(source: Any, reading_options: dict[str, Any], *, are_ids: bool = False) -> Iterator[list[Any]]:
    """Yield a source's texts in lists: one text for each row, line, document or element.

    Args:
        source: Files, a table, a column, a `Corpus`, or any iterable of texts.
        reading_options: Those of `RowReader` that the user gave.
        are_ids: Whether a line or a cell is a sequence of items' ids, and not prose.
    """
    corpus_module = sys.modules.get("wordvane.corpus.corpus")  # which imports Numba
    is_corpus = corpus_module is not None and isinstance(source, corpus_module.Corpus)
    if is_corpus and reading_options:
        name = next(iter(reading_options))
        raise SettingsError(f"A Corpus has been read already, so `{name}` does not apply. Give it to Corpus.read.")
    if is_corpus:
        is_of_text_files = source.rows is None or source.summary.documents <= source.summary.files
        return batches_of(source if is_of_text_files else _documents_of(source))  # such a file is one document
    if isinstance(source, Mapping) and "column" not in reading_options:
        raise SettingsError(
            "`texts` is a dictionary. Pass its `.values()`; or if it is a table, name the `column` of the texts."
        )
    if isinstance(source, io.IOBase) and not reading_options:
        reading_options = {"plain": True}  # its lines, as iterating over it gives them
    is_for_reader = bool(reading_options) or needs_reader(source)
    if not is_for_reader and isinstance(source, Iterator):  # it may be of files or frames, as `folder.glob` gives
        first = list(islice(source, 1))
        is_for_reader = needs_reader(first)
        source = chain(first, source)
    if is_for_reader:
        from wordvane.sources.row_reader import RowReader

        return (batch.texts for batch in RowReader(**reading_options, are_ids=are_ids).read(source))
    if isinstance(source, bytes | bytearray) or not isinstance(source, Iterable):
        raise SettingsError(f"`texts` is a string, several texts, a pathlib.Path or a table, not {source!r:.60}.")
    return batches_of(source)


def bytes_of_files(source: Any) -> int:
    """Return the size of a source that is a file or a list of files. Anything else, such as a pipe, counts as 0."""
    parts = source if isinstance(source, list | tuple) else [source]
    paths = (os.path.expanduser(part) for part in parts if isinstance(part, os.PathLike))
    return sum(map(os.path.getsize, filter(os.path.isfile, paths)))


def check_reading_options(reading_options: dict[str, Any]) -> None:
    """Raise, with a hint, unless `RowReader` takes each of these further keywords of `embed`."""
    from wordvane._util.hints import refuse_unknown_keywords
    from wordvane.sources.row_reader import READING_OPTIONS

    refuse_unknown_keywords("embed", reading_options, (*_OWN_KEYWORDS, *READING_OPTIONS))


def _documents_of(corpus: Any) -> Iterator[list[Any]]:
    """Yield the words of each of a corpus's documents."""
    from wordvane.corpus.id_file import spans
    from wordvane.kernels.pretokens import DOCUMENT_END

    words = np.array(corpus.words, object)
    unfinished: list[Any] = []
    for _, ids in spans(corpus.ids):
        is_word = ids >= 0
        tokens = words[ids[is_word]].tolist()
        ends = [0, *is_word.cumsum()[ids == DOCUMENT_END].tolist()]
        for start, stop in pairwise(ends):
            yield unfinished + tokens[start:stop]
            unfinished = []
        unfinished += tokens[ends[-1] :]
