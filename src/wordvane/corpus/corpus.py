"""A corpus, read once."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.encoder import Encoder
from wordvane.corpus.summary import CorpusSummary, name_unit, write_notes
from wordvane.errors import InputError, OutputError, SettingsError
from wordvane.kernels.jit import when_compiling
from wordvane.kernels.pieces import DOCUMENT_END, count_ids
from wordvane.progress import OnProgress, Progress, ignore
from wordvane.text.sources import Reader, Source, Unit
from wordvane.text.tokenizer import Tokenizer

_SPAN = 1 << 18  # ids handled at a time


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text as token ids in a memory-mapped temporary file. It keeps every word: `min_count` applies at training.

    Attributes:
        words: Every distinct word, commonest first; ties in order of first appearance.
        counts: How often each occurs.
        ids: The text, as positions in `words`; -1 ends a unit, and -2 a document too.
        tokenizer: What made the words, or None if all came from token lists.
    """

    words: list[str | int]
    counts: NDArray[np.int64]
    ids: NDArray[np.int32]
    tokenizer: Tokenizer | None
    summary: CorpusSummary

    @classmethod
    def read(
        cls,
        source: Source,
        *,
        tokenizer: Tokenizer | str = "words",
        unit: Unit = "auto",
        encoding: str | None = None,
        encoding_errors: str = "strict",
        progress: OnProgress | None = None,
    ) -> Self:
        """Read a file, a folder, standard input (`-`), or an iterable of Paths, texts or token lists.

        Args:
            tokenizer: A `Tokenizer`, or the name of its kind. Token lists are taken as they are.
            unit: What windows stay inside. `auto` is the line, or the paragraph in hard-wrapped prose.
            encoding: Of files that have no byte-order mark; UTF-8 by default.
            encoding_errors: `strict`, or `replace` to read on past undecodable bytes.
        """
        if not isinstance(tokenizer, Tokenizer):
            tokenizer = Tokenizer(tokenizer)  # type: ignore[arg-type]  # it checks the name
        if not callable(progress := progress or ignore):
            raise SettingsError(f"progress must be a function that takes a Progress, not {progress!r}.")
        reader, encoder = Reader(tokenizer, unit, encoding, encoding_errors), Encoder(tokenizer)
        counts, previous = np.zeros(1 << 16, np.int64), DOCUMENT_END
        stored = units = documents = 0
        with _scratch_file() as file, when_compiling(lambda: progress(Progress("compiling"))):
            for ids in encoder.encode(reader.passages(source)):
                if len(encoder.numbers) > len(counts):
                    counts = np.pad(counts, (0, len(encoder.numbers)))
                size, new_units, new_documents = count_ids(ids, counts, previous)
                stored, units, documents = stored + size, units + new_units, documents + new_documents
                previous = int(ids[size - 1]) if size else previous
                _write(file, ids[:size])
                progress(Progress("reading", stored - units))
            if not encoder.numbers:
                what = repr(str(source)) if isinstance(source, str) or hasattr(source, "__fspath__") else "it"
                raise InputError(f"The corpus is empty: {what} holds no words. Check the source, and that no iterator was used up.")
            order = np.argsort(-counts[: len(encoder.numbers)], kind="stable")
            unsorted = list(encoder.numbers)
            words = [_as_key(unsorted[i]) for i in order.tolist()]
            fingerprint = _renumber(file, order, words)
            ids = np.asarray(np.memmap(file, np.int32, "r"))
        used = tokenizer if reader.seen["files"] or reader.seen["texts"] else None
        summary = CorpusSummary(
            files=reader.seen["files"],
            documents=documents,
            units=units,
            unit=name_unit(unit, reader.seen),
            tokens=int(counts.sum()),
            distinct_words=len(words),
            fingerprint=fingerprint,
            notes=write_notes(reader.seen, used, words),
        )
        return cls(words, counts[order], ids, used, summary)

    def __len__(self) -> int:
        """The number of tokens."""
        return self.summary.tokens

    def __iter__(self) -> Iterator[list[str | int]]:
        """The words of each unit."""
        unit: list[str | int] = []
        for start in range(0, len(self.ids), _SPAN):
            for token in self.ids[start : start + _SPAN].tolist():
                if token >= 0:
                    unit.append(self.words[token])
                elif unit:
                    yield unit
                    unit = []

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} tokens, {len(self.words):,} distinct words>"


def _as_key(token: Any) -> str | int:
    if type(token) is str:
        return token
    if isinstance(token, str | Integral) and not isinstance(token, bool):
        return str(token) if isinstance(token, str) else int(token)
    raise InputError(f"A token list holds {token!r:.60}, of type {type(token).__name__}. Tokens are strings or integers.")


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot store the corpus in the temporary folder {tempfile.tempdir or ''}: {error.strerror}. "
            "It needs 4 bytes a token; free space, or set TMPDIR to another folder."
        ) from error


def _scratch_file() -> IO[bytes]:
    """It has no name, so nothing is left behind, however the process ends."""
    with _disk_errors():
        return tempfile.TemporaryFile(prefix="wordvane-", buffering=0)


def _write(file: IO[bytes], ids: NDArray[np.int32]) -> None:
    rest = ids.view(np.uint8)
    with _disk_errors():
        while len(rest):
            rest = rest[file.write(rest.data) :]


def _renumber(file: IO[bytes], order: NDArray[np.intp], words: Sequence[str | int]) -> str:
    """Rewrite the ids by rank, so that a minimum count is one comparison. Gives the fingerprint."""
    rank = np.arange(len(order) + 2, dtype=np.int32)
    rank[order], rank[-2:] = rank[:-2].copy(), (-2, -1)  # the ends index from the back, and stay as they are
    digest = hashlib.sha256(ascii(words).encode())
    file.seek(0)
    while data := file.read(4 * _SPAN):
        ids = rank.take(np.frombuffer(data, np.int32))
        digest.update(ids.data)
        file.seek(-len(data), 1)
        _write(file, ids)
    return digest.hexdigest()[:32]
