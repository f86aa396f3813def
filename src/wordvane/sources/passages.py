"""Turning documents into passages: pieces of about equal size, which threads can encode side by side."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from typing import Any, Literal, get_args

import numpy as np

from wordvane._util.validation import require_choice
from wordvane.sources.batches import IdMatrix, Rows, TextBatch, TextFile, TokenBatch
from wordvane.sources.documents import DocumentReader, Source
from wordvane.sources.fasttext_labels import without_labels
from wordvane.sources.items import refuse_ids_as_prose
from wordvane.sources.rows import RowLog
from wordvane.sources.sampling import MarkedText, Piece, Sequences, take_sample
from wordvane.sources.spacing import Spacer, TextBlock
from wordvane.text import layout
from wordvane.text.adapting import adapt_to_corpus, needs_sample
from wordvane.text.tokenizer import Tokenizer

Unit = Literal["auto", "line", "paragraph", "file"]
Passage = list[TextBlock] | Sequences

_PASSAGE_TOKENS = 1 << 17  # of token lists, in one passage


class PassageReader:
    """Decides on each document's units, marks their ends, and lets the tokenizer learn from the text.

    Attributes:
        opener: What gives the documents.
        tokenizer: Once `passages` has begun, the one that has learnt.
        unit: As in `Corpus.read`.
        stats: The opener's, which this adds to.
        rows: Where each document so far came from.
    """

    def __init__(self, opener: DocumentReader, tokenizer: Tokenizer, unit: Unit = "auto") -> None:
        require_choice("unit", unit, get_args(Unit))
        self.opener = opener
        self.tokenizer = tokenizer
        self.unit = unit
        self.stats = opener.stats
        self.rows = RowLog()

    @contextmanager
    def passages(self, source: Source) -> Iterator[Iterator[Passage]]:
        """Settle the tokenizer, and provide the whole source, in order, for the length of the block."""
        with ExitStack() as cleanup:
            pieces = self._pieces(source)
            if needs_sample(self.tokenizer):
                tokenizer = self.tokenizer
                learns_words = tokenizer.kind == "words" and tokenizer.learn_words and tokenizer.segment is not False
                sample, pieces = take_sample(pieces, source, cleanup, may_spread=learns_words)
                if not self.opener.plain and tokenizer.kind == "words":
                    refuse_ids_as_prose(sample, tokenizer)
                self.tokenizer = adapt_to_corpus(tokenizer, sample)
            yield self._gather(pieces)

    def _gather(self, pieces: Iterable[Piece]) -> Iterator[Passage]:
        """Judge each text, and put short ones together, as those of many small files."""
        spacer = Spacer(self.tokenizer, self.stats)
        blocks: list[TextBlock] = []
        characters = 0
        for piece in pieces:
            if isinstance(piece, MarkedText):
                blocks.append(spacer.judge(piece))
                characters += len(piece.text)
            if blocks and (isinstance(piece, Sequences) or 2 * characters > layout.BLOCK_SIZE):
                yield blocks
                blocks = []
                characters = 0
            if isinstance(piece, Sequences):
                yield piece
        if blocks:
            yield blocks

    def _pieces(self, source: Source) -> Iterator[Piece]:
        """Yield the whole source, in order. Every document gets one end, and one entry of `rows`."""
        for batch in self.opener.batches(source):
            self.rows.add(Rows([len(self.rows) + 1], {}) if isinstance(batch, TextFile) else batch.rows)
            match batch:
                case TextFile():
                    yield from self._long_document(batch)
                case TextBatch():
                    self.stats.texts += len(batch.texts)
                    yield from self._texts(batch)
                case TokenBatch():
                    self.stats.token_lists += len(batch.lists)
                    yield from _cut_sequences(batch.lists, np.fromiter(map(len, batch.lists), np.int64))
                case IdMatrix():
                    self.stats.token_lists += len(batch.ids)
                    yield from _cut_sequences(batch.ids, np.full(len(batch.ids), batch.ids.shape[1]))

    def _texts(self, batch: TextBatch) -> Iterator[MarkedText]:
        """Yield the short texts of a batch together, and the long ones block by block."""
        if max(map(len, batch.texts)) < layout.BLOCK_SIZE:
            yield self._short_texts(batch.texts)
            return
        numbered_texts = zip(batch.rows.numbers, batch.texts, strict=True)
        for are_short, group in groupby(numbered_texts, lambda pair: len(pair[1]) < layout.BLOCK_SIZE):
            if are_short:
                yield self._short_texts([text for _, text in group])
            else:
                for number, text in group:
                    yield from self._long_document(TextFile(f"Text {number}", [_with_line_feeds(text)]))

    def _short_texts(self, texts: list[str]) -> MarkedText:
        """Return the texts as one. Only those of several lines take a step of their own."""
        marked = [self._short_text(text) if "\n" in text or "\r" in text or "\0" in text else text for text in texts]
        marked.append("")
        return MarkedText(self._without_labels("\0".join(marked)), is_first=True)

    def _short_text(self, text: str) -> str:
        """Return the text with a line feed only where a unit ends within it."""
        text = _with_line_feeds(text)
        unit = self._choose_unit(text)
        self.stats.hard_wrapped += self.unit == "auto" and unit == "paragraph"
        return self._mark_units(text, unit).rstrip("\n")

    def _long_document(self, file: TextFile) -> Iterator[MarkedText]:
        """Yield a file or a long text block by block. The start of the file decides its unit."""
        blocks = layout.cut_into_blocks(file.name, file.parts, at_punctuation=self.tokenizer.is_for_prose)
        first_block = next(blocks)
        head = file.head[: layout.BLOCK_SIZE]
        unit = self._choose_unit(head or first_block)
        self.stats.hard_wrapped += self.unit == "auto" and unit == "paragraph" and file.is_first
        for number, block in enumerate(chain([first_block], blocks)):
            text = self._mark_units(self._without_labels(block), unit)
            yield MarkedText(text, is_first=number == 0, head="" if number or file.is_first else head)
        yield MarkedText("\n\0", is_first=False)

    def _choose_unit(self, text: str) -> Unit:
        """Return the unit that was asked for; or for `auto`, the paragraph in hard-wrapped prose and else the line."""
        if self.unit != "auto":
            return self.unit
        has_several_lines = text.find("\n", 0, -1) >= 0
        if has_several_lines and self.tokenizer.kind != "items" and layout.is_hard_wrapped(text):
            return "paragraph"
        return "line"

    def _without_labels(self, text: str) -> str:
        """Remove fastText's labels, and count the characters that could not be decoded."""
        if self.opener.encoding_errors == "replace":
            self.stats.replaced_characters += text.count("\ufffd")
        return without_labels(text, self.stats) if self.tokenizer.is_for_prose else text

    def _mark_units(self, text: str, unit: Unit) -> str:
        """Leave a line feed only where a unit ends."""
        if unit == "line":
            return text
        return layout.join_lines(
            text,
            keep_paragraphs=unit == "paragraph",
            mend_words=self.tokenizer.is_for_prose,
            mark_hyphens=self.tokenizer.is_for_prose and self.tokenizer.rules >= 2,
        )


def _with_line_feeds(text: str) -> str:
    """Return the text as decoding gives that of a file: every line ends in a line feed, and there is no NUL."""
    return text.replace("\0", " ").replace("\r\n", "\n").replace("\r", "\n")


def _cut_sequences(lists: Any, lengths: Any) -> Iterator[Sequences]:
    """Yield token lists, or the rows of an array, in passages. A list that is longer than a passage is cut too."""
    ends = np.cumsum(lengths)
    first = 0
    while first < len(lists):
        tokens_before = int(ends[first] - lengths[first])
        stop = int(np.searchsorted(ends, tokens_before + _PASSAGE_TOKENS, "right"))
        if stop > first:
            yield Sequences(lists[first:stop], int(ends[stop - 1]) - tokens_before)
            first = stop
            continue
        for start in range(0, lengths[first], _PASSAGE_TOKENS):
            part = lists[first][start : start + _PASSAGE_TOKENS]
            as_lists = part[None] if isinstance(part, np.ndarray) else [part]
            yield Sequences(as_lists, len(part), is_unfinished=bool(start + len(part) < lengths[first]))
        first += 1
