"""Deciding which lines of a block need spaces put between their words, and putting them there on any thread."""

import threading
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordvane.sources.reading_stats import ReadingStats
from wordvane.sources.sampling import MarkedText
from wordvane.text.chinese import NO_CHINESE, judge_spacing
from wordvane.text.tokenizer import Tokenizer, group_lines_to_segment, may_need_spaces, space_out

_MIN_RUNS_TO_OVERRULE = 200  # runs of Chinese characters, for a block to be judged otherwise than the ones before it
_PROBES = 100  # characters of a block, which show at once if it is full of Chinese
_MAX_STRAY_LINES = 200  # of a block, that are spaced out one by one. With more, all of it is
_FIRST_WIDE_BYTE = 0xE3  # in UTF-8, no Chinese character or kana begins with a lower one. Curly quotes and dashes do


class TextBlock(NamedTuple):
    """A `MarkedText` that has been judged.

    Attributes:
        spacer: What judged it.
        parts: Its text. Those that are ready are in UTF-8; strings are yet to be spaced out.
        is_segmented: Whether its Chinese mostly is.
        has_chinese: Whether it has any that was judged.
    """

    spacer: "Spacer"
    parts: list[bytes | str]
    is_segmented: bool
    has_chinese: bool

    def spaced_out(self) -> bytes:
        """Return it in UTF-8, with spaces between all words. Any thread may call this."""
        return b"".join(part if isinstance(part, bytes) else self.spacer.space_out(part, self) for part in self.parts)


class Spacer:
    """Judges the blocks of a source in order, and counts in `stats` how much Chinese it segments."""

    def __init__(self, tokenizer: Tokenizer, stats: ReadingStats) -> None:
        self._tokenizer = tokenizer
        self._stats = stats
        self._stats_lock = threading.Lock()
        self._is_segmented: bool | None = None  # until a block of the document has Chinese

    def judge(self, block: MarkedText) -> TextBlock:
        """Judge the next block. One that has little Chinese is taken to be like those before it."""
        if block.is_first:
            self._is_segmented = None
            self._judge_chinese(block.head)
        parts = self._set_apart(block.text)
        has_chinese = self._judge_chinese("\n".join(part for part in parts if isinstance(part, str)))
        return TextBlock(self, parts, bool(self._is_segmented), has_chinese)

    def _judge_chinese(self, text: str) -> bool:
        """Update the judgement of whether the document is segmented, and return whether the text has Chinese."""
        has_chinese_words = self._tokenizer.kind == "words" and self._tokenizer.language != "japanese"
        spacing = judge_spacing(text) if has_chinese_words else NO_CHINESE
        if spacing.runs >= _MIN_RUNS_TO_OVERRULE or (spacing.runs and self._is_segmented is None):
            self._is_segmented = spacing.is_segmented
        return spacing.runs > 0

    def _set_apart(self, text: str) -> list[bytes | str]:
        """Return the text as the `parts` of a `TextBlock`.

        A regular expression would take as long to search English prose as all the rest of reading does. So this looks
        at the bytes, and a Chinese name in such prose costs only the time for its own line.
        """
        tokenizer = self._tokenizer
        if may_need_spaces(tokenizer, text[:: len(text) // _PROBES + 1]):
            return [text]
        encoded = _encode(text)
        if text.isascii() or not tokenizer.is_for_prose:
            return [encoded]
        if may_need_spaces(tokenizer, "é"):  # as in Thai, whose letters are not wide
            return [text]
        data = np.frombuffer(encoded, np.uint8)
        if data.max() < _FIRST_WIDE_BYTE or not may_need_spaces(tokenizer, _decode(data[data >= 0x80].tobytes())):
            return [encoded]

        line_starts = np.concatenate([[0], np.flatnonzero((data == ord("\n")) | (data == 0)) + 1, [len(data)]])
        lines = np.unique(np.searchsorted(line_starts, np.flatnonzero(data >= _FIRST_WIDE_BYTE), "right"))
        if len(lines) > _MAX_STRAY_LINES:
            return [text]
        cuts = [0, *line_starts[np.column_stack([lines - 1, lines])].ravel().tolist(), len(data)]
        parts: list[bytes | str] = [encoded[start:stop] for start, stop in pairwise(cuts)]
        parts[1::2] = [_decode(encoded[start:stop]) for start, stop in zip(cuts[1::2], cuts[2::2], strict=False)]
        return parts

    def space_out(self, text: str, block: TextBlock) -> bytes:
        """Return a part of the block in UTF-8, with spaces between its words."""
        groups = list(group_lines_to_segment(self._tokenizer, text, mostly_segmented=block.is_segmented))
        if block.has_chinese:
            with self._stats_lock:
                self._stats.raw_chinese += sum(len(lines) for is_raw, lines in groups if is_raw)
                self._stats.segmented_chinese += sum(len(lines) for is_raw, lines in groups if not is_raw)
        return b"".join(_encode(space_out(self._tokenizer, lines, is_raw=is_raw)) for is_raw, lines in groups)


def _encode(text: str) -> bytes:
    """Return the text in UTF-8, even if it has lone surrogates, as a string from Python may."""
    return text.encode("utf-8", "surrogatepass")


def _decode(data: bytes) -> str:
    """Undo `_encode`."""
    return data.decode("utf-8", "surrogatepass")
