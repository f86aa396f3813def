"""Documents to passages: text with its units marked and its Chinese spaced out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

from wordvane._util.validation import require_choice
from wordvane.errors import InputError
from wordvane.sources.documents import Opener, Source, TextFile
from wordvane.sources.file_names import listed_file
from wordvane.text import layout
from wordvane.text.chinese import judge_spacing
from wordvane.text.tokenizer import Tokenizer

Unit = Literal["auto", "line", "paragraph", "file"]
# Spaced-out text, in which a line feed ends a unit and a NUL ends a document; or one document's tokens.
Passage = str | list[Any]

_ENOUGH_RUNS = 200  # of Chinese characters, to overrule what the same document showed before


@dataclass
class Reader:
    opener: Opener
    tokenizer: Tokenizer
    unit: Unit = "auto"

    def __post_init__(self) -> None:
        require_choice("unit", self.unit, ("auto", "line", "paragraph", "file"))
        self.seen: Counter[str] = self.opener.seen

    def passages(self, source: Source) -> Iterator[Passage]:
        texts: list[str] = []  # short ones wait here, to be judged and segmented together
        waiting = 0
        for number, item in enumerate(self.opener.documents(source), 1):
            short = isinstance(item, str) and len(item) < layout.BLOCK
            if texts and (not short or waiting > layout.BLOCK):
                yield from self._spaced(["".join(texts)])
                texts, waiting = [], 0
            if isinstance(item, str):
                self.seen["texts"] += 1
                text = item.replace("\0", " ").replace("\r\n", "\n").replace("\r", "\n")
                if short:
                    texts.append(self._join(text, self._unit_of(text)).rstrip("\n") + "\0")
                    waiting += len(text) + 1
                else:
                    yield from self._document(f"Text {number}", [text])
            elif isinstance(item, TextFile):
                yield from self._document(*item)
            else:
                self.seen["token lists"] += 1
                yield item
        yield from self._spaced(["".join(texts)])

    def _document(self, name: str, parts: Iterable[str]) -> Iterator[str]:
        blocks = layout.blocks(name, parts, at_punctuation=self.tokenizer.kind == "words")
        first = next(blocks)
        if self.tokenizer.kind != "items" and (listed := listed_file(first[:4000].split("\n")[:64])):
            raise InputError(
                f"{name} looks like a list of file names, such as {listed!r}, and not like text. "
                "Name the files themselves, or their folder without this list."
            )
        unit = self._unit_of(first)
        yield from self._spaced(self._join(block, unit) for block in chain([first], blocks))
        yield "\n\0"

    def _unit_of(self, text: str) -> Unit:
        if self.unit != "auto":
            return self.unit
        if self.tokenizer.kind != "items" and text.find("\n", 0, -1) >= 0 and layout.is_hard_wrapped(text):
            self.seen["hard-wrapped"] += 1
            return "paragraph"
        return "line"

    def _join(self, text: str, unit: Unit) -> str:
        if self.opener.encoding_errors == "replace":
            self.seen["replaced"] += text.count("\ufffd")
        if self.tokenizer.kind == "words" and "__label__" in text:
            text, labels = re.subn(r"(?<!\S)__label__\S+", "", text)
            self.seen["labels"] += labels
        if unit == "line":
            return text
        return layout.join_lines(text, keep_paragraphs=unit == "paragraph", mend_words=self.tokenizer.kind == "words")

    def _spaced(self, blocks: Iterable[str]) -> Iterator[str]:
        segmented: bool | None = None
        for block in blocks:
            verdict, runs = judge_spacing(block) if self.tokenizer.kind == "words" else (False, 0)
            if runs >= _ENOUGH_RUNS or (runs and segmented is None):
                segmented = verdict
            parts = list(self.tokenizer.parts_to_cut(block, bool(segmented)))
            for cut, part in parts if runs else ():
                self.seen["chinese cut" if cut else "chinese kept"] += len(part)
            yield "".join(self.tokenizer.space_out(part) if cut else part for cut, part in parts)
