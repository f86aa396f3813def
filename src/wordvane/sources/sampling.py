"""Holding back a stream of text, to take a sample of it before any of it is tokenized.

The source is read once, so a pipe gives the same sample as a file. The sample is the text's start. If that is Chinese,
whose words are learnt from the sample, all the text waits in a temporary file, and the sample is spread over it.
"""

import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import IO, Any, NamedTuple

from numpy.typing import NDArray

from wordvane._io.spill import temporary_disk_errors
from wordvane.text.chinese import find_han

SAMPLE_CHARACTERS = 1_000_000
_EXCERPTS = 500  # that a sample of the whole text is made of
_PROBES = 1_000  # characters that tell whether a text is Chinese
_MIN_CHINESE_SHARE = 0.05  # of those

_disk_errors = partial(temporary_disk_errors, "the text", "It needs as much room as the text")


class MarkedText(NamedTuple):
    """Text in which a line feed ends a unit, and a NUL a document.

    Attributes:
        text: A block of a long document, or some short ones.
        is_first: It does not continue the text before it, and so is judged on its own.
        head: The start of its file, if it is the first block of a range of that file.
    """

    text: str
    is_first: bool
    head: str = ""


class Sequences(NamedTuple):
    """Token lists, or the rows of an array of integers. Each is a document.

    Attributes:
        lists: The documents.
        tokens: How many they hold.
        is_unfinished: The last goes on in the next `Sequences`.
    """

    lists: list[list[Any]] | NDArray[Any]
    tokens: int
    is_unfinished: bool = False


Piece = MarkedText | Sequences


def take_sample(pieces: Iterator[Piece], cleanup: ExitStack) -> tuple[str, Iterator[Piece]]:
    """Return a sample of the text, with a line for each unit; and all the pieces again.

    Args:
        pieces: The source.
        cleanup: It is given the temporary file to close, if there is one.
    """
    held: deque[Piece] = deque()
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece.text) if isinstance(piece, MarkedText) else piece.tokens
        if size > SAMPLE_CHARACTERS:
            break
    start = "".join(piece.text for piece in held if isinstance(piece, MarkedText))
    everything = chain((held.popleft() for _ in range(len(held))), pieces)
    is_all_text = all(isinstance(piece, MarkedText) for piece in held)
    if size <= SAMPLE_CHARACTERS or not is_all_text or not _is_chinese(start):
        return start[:SAMPLE_CHARACTERS].replace("\0", "\n"), everything

    with _disk_errors():
        spool = _Spool(cleanup.enter_context(tempfile.TemporaryFile(prefix="wordvane-")))  # noqa: SIM115
    for piece in everything:
        if isinstance(piece, Sequences):
            return spool.sample(), chain(spool.replay(), [piece], everything)
        spool.add(piece)
    return spool.sample(), spool.replay()


def _is_chinese(text: str) -> bool:
    """Return whether a fair share of the text is Chinese characters."""
    probes = text[:: len(text) // _PROBES + 1]
    return sum(find_han(character) == 0 for character in probes) > _MIN_CHINESE_SHARE * len(probes)


class _Spool:
    """Texts that wait in a file, as UTF-8."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._pieces: list[tuple[int, MarkedText]] = []  # the bytes that each takes, and itself without its text
        self._characters = 0

    def add(self, piece: MarkedText) -> None:
        """Store the next text."""
        with _disk_errors():
            size = self._file.write(piece.text.encode("utf-8", "surrogatepass"))
        self._pieces.append((size, piece._replace(text="")))
        self._characters += len(piece.text)

    def sample(self) -> str:
        """Return excerpts from evenly spaced places, of about `SAMPLE_CHARACTERS` together."""
        total_bytes = sum(size for size, _ in self._pieces)
        excerpt_bytes = total_bytes * SAMPLE_CHARACTERS // self._characters // _EXCERPTS
        excerpts = []
        with _disk_errors():
            for number in range(_EXCERPTS):
                self._file.seek(total_bytes // _EXCERPTS * number)
                excerpts.append(self._file.read(excerpt_bytes))
        # An excerpt may begin or end within a character.
        return b"\n".join(excerpts).decode("utf-8", "ignore").replace("\0", "\n")

    def replay(self) -> Iterator[MarkedText]:
        """Yield the texts again, in order."""
        self._file.seek(0)
        for size, piece in self._pieces:
            with _disk_errors():
                data = self._file.read(size)
            yield piece._replace(text=data.decode("utf-8", "surrogatepass"))
