"""Turning documents into passages, which are ready to be cut into words at their spaces."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Literal, get_args

from wordvane._util.validation import require_choice
from wordvane.errors import InputError
from wordvane.sources.documents import DocumentReader, Source, TextFile
from wordvane.sources.file_names import find_listed_file
from wordvane.text import layout
from wordvane.text.chinese import NO_CHINESE, judge_spacing
from wordvane.text.tokenizer import Tokenizer, group_lines_to_segment, space_out

Unit = Literal["auto", "line", "paragraph", "file"]

# Text with its Chinese spaced out, in which a line feed ends a unit and a NUL a document; or one document's tokens.
Passage = str | list[Any]

_MIN_RUNS_TO_OVERRULE = 200  # runs of Chinese characters, for a block to be judged otherwise than the ones before it


class PassageReader:
    """Decides on each document's units, marks their ends, and segments Chinese. It adds to the opener's `stats`."""

    def __init__(self, opener: DocumentReader, tokenizer: Tokenizer, unit: Unit = "auto") -> None:
        require_choice("unit", unit, get_args(Unit))
        self.opener = opener
        self.tokenizer = tokenizer
        self.unit = unit
        self.stats = opener.stats

    def passages(self, source: Source) -> Iterator[Passage]:
        """Yield the whole source, in order."""
        short_texts: list[str] = []  # they wait here, to be judged and segmented together
        waiting_characters = 0
        for number, document in enumerate(self.opener.documents(source), 1):
            is_short_text = isinstance(document, str) and len(document) < layout.BLOCK_SIZE
            if short_texts and (not is_short_text or waiting_characters > layout.BLOCK_SIZE):
                yield from self._segment(["".join(short_texts)])
                short_texts = []
                waiting_characters = 0
            if isinstance(document, str):
                self.stats.texts += 1
                text = document.replace("\0", " ").replace("\r\n", "\n").replace("\r", "\n")
                if is_short_text:
                    short_texts.append(self._mark_units(text, self._choose_unit(text)).rstrip("\n") + "\0")
                    waiting_characters += len(text) + 1
                else:
                    yield from self._long_document(f"Text {number}", [text])
            elif isinstance(document, TextFile):
                yield from self._long_document(document.name, document.parts)
            else:
                self.stats.token_lists += 1
                yield document
        yield from self._segment(["".join(short_texts)])

    def _long_document(self, name: str, parts: Iterable[str]) -> Iterator[str]:
        """Yield a file or a long text block by block. Its first block decides its unit."""
        blocks = layout.cut_into_blocks(name, parts, at_punctuation=self.tokenizer.kind == "words")
        first_block = next(blocks)
        if self.tokenizer.kind != "items":
            _refuse_list_of_files(name, first_block)
        unit = self._choose_unit(first_block)
        yield from self._segment(self._mark_units(block, unit) for block in chain([first_block], blocks))
        yield "\n\0"

    def _choose_unit(self, text: str) -> Unit:
        """Return the unit that was asked for; or for `auto`, the paragraph in hard-wrapped prose and else the line."""
        if self.unit != "auto":
            return self.unit
        has_several_lines = text.find("\n", 0, -1) >= 0
        if has_several_lines and self.tokenizer.kind != "items" and layout.is_hard_wrapped(text):
            self.stats.hard_wrapped += 1
            return "paragraph"
        return "line"

    def _mark_units(self, text: str, unit: Unit) -> str:
        """Leave a line feed only where a unit ends, and remove fastText's labels."""
        if self.opener.encoding_errors == "replace":
            self.stats.replaced_characters += text.count("\ufffd")
        if self.tokenizer.kind == "words" and "__label__" in text:
            text, labels = re.subn(r"(?<!\S)__label__\S+", "", text)
            self.stats.fasttext_labels += labels
        if unit == "line":
            return text
        return layout.join_lines(text, keep_paragraphs=unit == "paragraph", mend_words=self.tokenizer.kind == "words")

    def _segment(self, blocks: Iterable[str]) -> Iterator[str]:
        """Yield each block with its raw Chinese spaced out. One that has little is judged like those before it."""
        is_segmented: bool | None = None  # until a block has Chinese
        for block in blocks:
            spacing = judge_spacing(block) if self.tokenizer.kind == "words" else NO_CHINESE
            if spacing.runs >= _MIN_RUNS_TO_OVERRULE or (spacing.runs and is_segmented is None):
                is_segmented = spacing.is_segmented
            parts = list(group_lines_to_segment(self.tokenizer, block, mostly_segmented=bool(is_segmented)))
            if spacing.runs:
                self.stats.raw_chinese += sum(len(part) for is_raw, part in parts if is_raw)
                self.stats.segmented_chinese += sum(len(part) for is_raw, part in parts if not is_raw)
            yield "".join(space_out(self.tokenizer, part) if is_raw else part for is_raw, part in parts)


def _refuse_list_of_files(name: str, text: str) -> None:
    """Raise if the text's first lines are the names of files."""
    listed_file = find_listed_file(text[:4000].split("\n")[:64])
    if listed_file:
        raise InputError(
            f"{name} looks like a list of file names, such as {listed_file!r}, and not like text. "
            "Name the files themselves, or their folder without this list."
        )
