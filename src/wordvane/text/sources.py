"""One stream of passages from whatever a user gives as a corpus."""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Literal

from wordvane.errors import InputError, SettingsError, require_choice
from wordvane.outputs import PathLike
from wordvane.text import layout
from wordvane.text.chinese import judge_spacing
from wordvane.text.decoding import decode, find_encoding
from wordvane.text.file_names import listed_file
from wordvane.text.files import find_files, open_contents, read_stream
from wordvane.text.tokenizer import Tokenizer

Unit = Literal["auto", "line", "paragraph", "file"]
Source = PathLike | Iterable[Any]
# Spaced-out text, in which a line feed ends a unit and a NUL ends a document; or one document's tokens.
Passage = str | list[Any]

_ENOUGH_RUNS = 200  # of Chinese characters, to overrule what the same document showed before


@dataclass
class Reader:
    """Reads sources, and counts in `seen` what it met and decided."""

    tokenizer: Tokenizer
    unit: Unit = "auto"
    encoding: str | None = None
    encoding_errors: str = "strict"
    seen: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        require_choice("unit", self.unit, ("auto", "line", "paragraph", "file"))
        require_choice("encoding_errors", self.encoding_errors, ("strict", "replace"))
        find_encoding(self.encoding)

    def passages(self, source: Source) -> Iterator[Passage]:
        texts: list[str] = []  # short ones wait here, to be judged and segmented together
        waiting = 0
        for number, item in enumerate(_items(source), 1):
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
            elif isinstance(item, os.PathLike):
                for path in find_files(item):
                    for name, chunks in open_contents(path):
                        self.seen["files"] += 1
                        yield from self._document(name, decode(name, chunks, self.encoding, self.encoding_errors))
            elif isinstance(item, io.IOBase):
                self.seen["files"] += 1
                name = str(getattr(item, "name", f"File {number}"))
                encoding = "utf-8" if isinstance(item, io.TextIOBase) else self.encoding
                yield from self._document(name, decode(name, read_stream(name, item), encoding, self.encoding_errors))
            elif isinstance(item, Iterable) and not isinstance(item, bytes | bytearray | Mapping):
                self.seen["token lists"] += 1
                yield item.tolist() if hasattr(item, "tolist") else list(item)
            else:
                raise InputError(
                    f"Item {number} of the corpus is {item!r:.60}, of type {type(item).__name__}. Each item must be "
                    "a text, a list of tokens or a Path: drop missing values, and decode bytes."
                )
        yield from self._spaced(["".join(texts)])

    def _document(self, name: str, parts: Iterable[str]) -> Iterator[str]:
        blocks = layout.blocks(name, parts, at_punctuation=self.tokenizer.kind == "words")
        first = next(blocks)
        if listed := listed_file(first[:4000].split("\n")[:64]):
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
        if text.find("\n", 0, -1) >= 0 and layout.is_hard_wrapped(text):
            self.seen["hard-wrapped"] += 1
            return "paragraph"
        return "line"

    def _join(self, text: str, unit: Unit) -> str:
        if self.encoding_errors == "replace":
            self.seen["replaced"] += text.count("\ufffd")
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


def _items(source: Source) -> Iterator[Any]:
    if isinstance(source, str | os.PathLike):
        return iter(find_files(source))
    if isinstance(source, io.IOBase):
        return iter([source])
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping) or hasattr(source, "columns"):
        raise SettingsError(
            "A corpus is a file, a folder, or an iterable of Paths, texts or token lists (such as one column of a "
            f"table), not a {type(source).__name__}."
        )
    items = iter(sorted(source, key=str) if isinstance(source, Set) else source)  # a set's order changes between runs
    # A generator may hand out one list again and again, so looking ahead stops at the first item that is not a text.
    first = []
    for item in islice(items, 64):
        first.append(item)
        if not isinstance(item, str):
            break
    if name := listed_file([item for item in first if isinstance(item, str)]):
        raise InputError(
            f"The corpus looks like a list of file names, such as {name!r}, but a string in a list is a text. "
            "To read the files, pass Paths: [pathlib.Path(name) for name in names]."
        )
    return chain(first, items)
