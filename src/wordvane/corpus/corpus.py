"""A corpus, read once."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.encoder import Encoder
from wordvane.corpus.id_file import IdFile
from wordvane.corpus.summary import CorpusSummary, name_unit, write_notes
from wordvane.errors import InputError
from wordvane.frozen import FrozenList, read_only
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.text.sources import Reader, Source, Unit
from wordvane.text.tokenizer import Tokenizer, as_tokenizer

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
        tokenizer, progress = as_tokenizer(tokenizer), reporter(progress)
        reader, encoder = Reader(tokenizer, unit, encoding, encoding_errors), Encoder(tokenizer)
        with when_compiling(lambda: progress(Progress("compiling"))), IdFile() as file:
            for batch in encoder.encode(reader.passages(source)):
                file.append(batch, len(encoder.numbers))
                progress(Progress("reading", file.tokens))
            unsorted = list(encoder.numbers)
            if not unsorted:
                what = repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else "it"
                raise InputError(
                    f"The corpus is empty: {what} holds no words. Check the source, and that no iterator was used up."
                )
            if not set(map(type, unsorted)) <= {str, int}:
                unsorted = [_as_key(token) for token in unsorted]
            order, counts, ids, digest = file.finish()
        words = [unsorted[i] for i in order.tolist()]
        digest.update(json.dumps(words).encode())
        progress(Progress("reading", file.tokens))
        used = tokenizer if reader.seen["files"] or reader.seen["texts"] else None
        summary = CorpusSummary(
            files=reader.seen["files"],
            documents=file.documents,
            units=file.units,
            unit=name_unit(unit, reader.seen),
            tokens=file.tokens,
            distinct_words=len(words),
            fingerprint=digest.hexdigest()[:32],
            notes=write_notes(reader.seen, used, words),
        )
        return cls(FrozenList(words), read_only(counts), ids, used, summary)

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
    if isinstance(token, str | Integral) and not isinstance(token, bool):
        return str(token) if isinstance(token, str) else int(token)
    raise InputError(
        f"A token list holds {token!r:.60}, of type {type(token).__name__}. Tokens are strings or integers."
    )
