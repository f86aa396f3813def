"""What the readers and writers of word-and-vector files share."""

import re
from collections.abc import Sequence

import numpy as np

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import Parts
from wordvane.embeddings.search import Floats
from wordvane.embeddings.tables import Tables
from wordvane.errors import FormatError, OutputError
from wordvane.text.vocabulary import Key, Vocabulary

HEADER = re.compile(r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t\r]*")  # words, then dimension
_RAW_BYTE = re.compile("[\udc80-\udcff]")


class Rows:
    """Collects rows as they come, so a header's promise never decides an allocation."""

    def __init__(self, name: str, dim: int, promised: int | None) -> None:
        if dim < 1:
            raise FormatError(f"{name} has no vectors: its header gives a dimension of 0.")
        self.name, self.dim, self.promised = name, dim, promised
        self.words: list[str] = []
        self.notes: list[str] = []
        self._numbers = bytearray()

    def add(self, words: Sequence[str], vectors: Floats) -> None:
        finite = np.isfinite(vectors).all(axis=1)
        if not finite.all():
            row = int(finite.argmin())
            raise FormatError(
                f"{self.name}: the vector of {words[row]!r} (word {len(self.words) + row + 1:,}) is NaN or infinite. "
                "The file is damaged, or its training diverged."
            )
        self.words += words
        self._numbers += vectors.tobytes()

    def cut_off(self) -> FormatError:
        promise = f"of the {self.promised:,} that its header promises" if self.promised else "and part of another"
        return FormatError(
            f"{self.name} is cut off: it has {len(self.words):,} whole vectors {promise}. Copy it again."
        )

    def finish(self) -> Embeddings:
        words, vectors = self.words, np.frombuffer(self._numbers, np.float32).reshape(-1, self.dim)
        if len(words) < (self.promised or 0):
            raise self.cut_off()
        if not words:
            raise FormatError(f"{self.name} holds no vectors.")
        if self.promised is not None and len(words) > self.promised:
            self.notes.append(f"The header promises {self.promised:,} vectors; all {len(words):,} were read.")
        if raw := sum(bool(_RAW_BYTE.search(word)) for word in words if not word.isascii()):
            self.notes.append(
                f"Words that are not valid text, and keep their bytes: {raw:,}. If that is many, pass --encoding."
            )
        first_rows = dict(zip(reversed(words), reversed(range(len(words))), strict=True))
        if len(first_rows) < len(words):
            self.notes.append(
                f"Repeated words keep their first vector; rows dropped: {len(words) - len(first_rows):,}."
            )
            rows = sorted(first_rows.values())
            words, vectors = [words[row] for row in rows], vectors[rows]
        return Embeddings.from_parts(Parts(Vocabulary(words, None), Tables(vectors)), self.notes)


def encode_words(words: Sequence[Key]) -> list[bytes]:
    """The keys as these formats spell them, or an error if one cannot be read back."""
    unfit = re.compile("[ \t\r\n\0\ud800-\udc7f\udd00-\udfff]|^$")  # the other surrogates stand for raw bytes
    spelt = [str(word) for word in words]
    if bad := [word for word in spelt if unfit.search(word)]:
        raise OutputError(
            f"This format cannot hold keys that are empty or have spaces or line ends, such as {bad[0]!r} "
            f"({len(bad):,} in all). Save the native file, or rename those keys."
        )
    if len(set(spelt)) < len(spelt):
        raise OutputError(
            "This format cannot tell the id 7 from the word '7', and the model has such keys. Save the native file."
        )
    return [word.encode("utf-8", "surrogateescape") for word in spelt]
