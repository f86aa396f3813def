"""Holding back a stream of text, to take a sample of it before any of it is tokenized.

The sample is usually the text's start. Much more depends on it where a script has no spaces, as Chinese words are
learnt from it. Such text therefore waits in a temporary file, and the sample is spread over all of it. So the source
is still decoded and parsed only once, and a pipe gives the same sample as a file.
"""

import os
import re
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from numpy.typing import NDArray

from wordvane._io.spill import temporary_disk_errors
from wordvane.errors import InputError
from wordvane.sources.files import find_files
from wordvane.text.chinese import HAN, KANA
from wordvane.text.unspaced import THAI

SAMPLE_CHARACTERS = 1_000_000
_EXCERPTS = 500  # that a sample of the whole text is made of
_MAX_SPOOLED_CHARACTERS = 1 << 28  # a sample of more would be no better, and all threads wait for it

_PROBES = 2_000  # characters that tell whether a text has a script without spaces
_MIN_UNSPACED_SHARE = 0.02  # of those
_GLIMPSES = 100  # of the source, for such a script beyond its start
_GLIMPSE_SIZE = 60  # bytes of a file, or characters of a text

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


def take_sample(
    pieces: Iterator[Piece], source: object, cleanup: ExitStack, *, may_spread: bool
) -> tuple[str, Iterator[Piece]]:
    """Return a sample of the text, with a line for each unit; and all the pieces again.

    Args:
        pieces: The text.
        source: Where it comes from, as `Corpus.read` takes it.
        cleanup: It is given the temporary file to close, if there is one.
        may_spread: Whether words are to be learnt, so that a spread sample is worth its cost.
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
    is_long_text = is_all_text and size > SAMPLE_CHARACTERS
    if not (may_spread and is_long_text and (_lacks_spaces(start) or _lacks_spaces(_glimpse(source)))):
        return start[:SAMPLE_CHARACTERS].replace("\0", "\n"), everything

    with _disk_errors():
        spool = _Spool(cleanup.enter_context(tempfile.TemporaryFile(prefix="wordvane-")))  # noqa: SIM115
    for piece in everything:
        if isinstance(piece, Sequences) or spool.characters > _MAX_SPOOLED_CHARACTERS:
            return spool.sample(), chain(spool.replay(), [piece], everything)
        spool.add(piece)
    return spool.sample(), spool.replay()


def _lacks_spaces(text: str) -> bool:
    """Return whether a fair share of the text is Chinese, Japanese or Thai."""
    probes = text[:: len(text) // _PROBES + 1]
    if probes.isascii():
        return False
    return len(re.findall(f"[{HAN}{KANA}{THAI.letters}]", probes)) > _MIN_UNSPACED_SHARE * len(probes)


def _glimpse(source: object) -> str:
    """Return scraps from all over the source, if it is files or a list of texts. They are no part of the sample."""
    elements = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    if isinstance(elements[0], str) and elements is source:
        some = elements[:: len(elements) // _GLIMPSES + 1]
        return "".join(text[len(text) // 2 :][:_GLIMPSE_SIZE] for text in some if isinstance(text, str))
    with suppress(OSError, InputError):  # reading will say what is wrong
        paths = [source] if isinstance(source, str) else [path for path in elements if isinstance(path, os.PathLike)]
        return _glimpse_files([file for path in paths for file in find_files(path) if os.path.isfile(file)])
    return ""


def _glimpse_files(files: list[Path]) -> str:
    """Return scraps from evenly spaced places in the files' bytes, but for those that are not UTF-8."""
    sizes = [file.stat().st_size for file in files]
    step = sum(sizes) // _GLIMPSES + 1
    scraps = []
    position = 0  # of the next scrap, from the start of this file
    for path, size in zip(files, sizes, strict=True):
        while position < size:
            with path.open("rb") as file:
                file.seek(position)
                scraps.append(file.read(_GLIMPSE_SIZE).decode("utf-8", "replace").strip("\ufffd"))
            position += step
        position -= size
    return "".join(scrap for scrap in scraps if "\ufffd" not in scrap)


class _Spool:
    """Texts that wait in a file, as UTF-8.

    Attributes:
        characters: How many they have.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._pieces: list[tuple[int, MarkedText]] = []  # the bytes that each takes, and itself without its text
        self.characters = 0

    def add(self, piece: MarkedText) -> None:
        """Store the next text."""
        with _disk_errors():
            size = self._file.write(piece.text.encode("utf-8", "surrogatepass"))
        self._pieces.append((size, piece._replace(text="")))
        self.characters += len(piece.text)

    def sample(self) -> str:
        """Return excerpts from evenly spaced places, of about `SAMPLE_CHARACTERS` together."""
        total_bytes = sum(size for size, _ in self._pieces)
        excerpt_bytes = total_bytes * SAMPLE_CHARACTERS // self.characters // _EXCERPTS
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
