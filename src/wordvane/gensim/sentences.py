"""gensim's readers of files whose words stand between spaces, and how a script's sentences become a `Corpus`."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordvane.errors import InputError, SettingsError
from wordvane.sources.batches import TextFile
from wordvane.sources.decoding import UndecodableError
from wordvane.sources.documents import DocumentReader
from wordvane.sources.table import blocks_of, lines_of

if TYPE_CHECKING:
    from wordvane.corpus.corpus import Corpus

_CHARACTERS_AT_A_TIME = 8_192  # that Text8Corpus splits in one call


class LineSentence:
    r"""The lines of a file, or of the files in a folder, each as a list of words. It can be iterated again and again.

    Args:
        source: The path of a file, which may be compressed, or of a folder; or an open file.
        max_sentence_length: When it is iterated, a longer line comes in parts of so many words.
            Training reads the file itself and cuts nothing, unless there is a `limit`.
        limit: Read only so many of the first lines.

    Example:
        >>> from pathlib import Path
        >>> from wordvane.gensim.models.word2vec import LineSentence
        >>> _ = Path("lines.txt").write_text("the cat sat\nthe dog ran")
        >>> list(LineSentence("lines.txt"))
        [['the', 'cat', 'sat'], ['the', 'dog', 'ran']]
    """

    def __init__(self, source: Any, max_sentence_length: int = 10_000, limit: int | None = None) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def __iter__(self) -> Iterator[list[str]]:
        for words in map(str.split, self._lines()):
            if len(words) > self.max_sentence_length:
                yield from self._in_parts(words)
            elif words:
                yield words

    def _in_parts(self, words: list[str]) -> Iterator[list[str]]:
        """The words, `max_sentence_length` at a time."""
        for start in range(0, len(words), self.max_sentence_length):
            yield words[start : start + self.max_sentence_length]

    def _files(self) -> Iterator[TextFile]:
        documents = DocumentReader(plain=True).documents(_rewind(self.source))
        return (document for document in documents if isinstance(document, TextFile))

    def _lines(self) -> Iterator[str]:
        """The lines of all files, up to the limit."""
        lines = chain.from_iterable(lines_of(file.name, file.parts) for file in self._files())
        with _advising_utf8():
            yield from islice(lines, self.limit)


class Text8Corpus(LineSentence):
    r"""A file as one stream of words, whatever its lines.

    Args:
        source: The path of a file, which may be compressed, or of a folder; or an open file.
        max_sentence_length: When it is iterated, the stream comes in lists of so many words.
            Training reads the file itself and cuts nothing, unless there is a `limit`.
        limit: Read only so many of the first lines.

    Example:
        >>> from pathlib import Path
        >>> from wordvane.gensim.models.word2vec import Text8Corpus
        >>> _ = Path("lines.txt").write_text("the cat sat\nthe dog ran")
        >>> list(Text8Corpus("lines.txt", max_sentence_length=4))
        [['the', 'cat', 'sat', 'the'], ['dog', 'ran']]
    """

    def __iter__(self) -> Iterator[list[str]]:
        words: list[str] = []
        for text in self._blocks() if self.limit is None else self._lines():
            words += text.split()
            if len(words) > self.max_sentence_length:
                *full_parts, words = self._in_parts(words)
                yield from full_parts
        if words:
            yield words

    def _blocks(self) -> Iterator[str]:
        """The text of all files, in blocks that end between two words."""
        with _advising_utf8():
            for file in self._files():
                # The file may be one long line, so each part's last space is made to end one.
                parts = ("\n".join(part.rsplit(" ", 1)) for part in file.parts)
                for block in blocks_of(file.name, parts):
                    yield from _cut_at_spaces(block)


def _cut_at_spaces(text: str) -> Iterator[str]:
    """Yield the text in pieces whose words stay in the processor's cache."""
    start = 0
    while (end := text.find(" ", start + _CHARACTERS_AT_A_TIME)) >= 0:
        yield text[start:end]
        start = end
    yield text[start:]


@contextmanager
def _advising_utf8() -> Iterator[None]:
    """Replace the usual advice on undecodable text, since gensim's calls have no argument for an encoding."""
    try:
        yield
    except UndecodableError as error:
        advice = "Save it as UTF-8, or give LineSentence a file that was opened with its encoding."
        raise InputError(f"{error.problem} {advice}") from None


def _rewind(source: Any) -> Any:
    """Return the source, at its start if it is an open file."""
    if isinstance(source, io.IOBase):
        source.seek(0)
    return source


def read_sentences(sentences: Any, corpus_file: Any, threads: int) -> "Corpus":
    """Read whichever of the two a script has given. The words stay exactly as they are spelt."""
    from wordvane.corpus.corpus import Corpus

    if (sentences is None) == (corpus_file is None):
        raise SettingsError("Give either sentences or corpus_file.")
    if isinstance(sentences, str | os.PathLike):
        raise SettingsError(f"Sentences are lists of words, not {sentences!r:.60}. For a file, pass corpus_file.")

    unit: Any = "file" if type(sentences) is Text8Corpus else "line"
    # Reading a reader's file directly is much faster. A script's own subclass may give other words, so it is iterated.
    if type(sentences) in (LineSentence, Text8Corpus) and sentences.limit is None:
        corpus_file = _rewind(sentences.source)
        sentences = None
    if isinstance(corpus_file, str):
        corpus_file = Path(corpus_file)
    source = corpus_file if sentences is None else sentences
    with _advising_utf8():
        return Corpus.read(source, tokenizer="whitespace", unit=unit, plain=True, threads=threads)
