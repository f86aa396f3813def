"""gensim's readers of files whose words stand between spaces. Training reads those files directly."""

import io
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordvane.errors import SettingsError
from wordvane.sources.delimited import lines_of
from wordvane.sources.documents import Opener, TextFile

if TYPE_CHECKING:
    from wordvane.corpus.corpus import Corpus


class LineSentence:
    """A sentence on each line of a file, or of the files in a folder."""

    def __init__(self, source: Any, max_sentence_length: int = 10_000, limit: int | None = None) -> None:
        self.source, self.max_sentence_length, self.limit = source, max_sentence_length, limit

    def rewound(self) -> Any:
        if isinstance(self.source, io.IOBase):
            self.source.seek(0)
        return self.source

    def _runs(self) -> Iterator[list[str]]:
        files = (found for found in Opener(plain=True).documents(self.rewound()) if isinstance(found, TextFile))
        yield from map(str.split, islice((line for file in files for line in lines_of(*file)), self.limit))

    def __iter__(self) -> Iterator[list[str]]:
        for words in self._runs():
            for start in range(0, len(words), self.max_sentence_length):
                yield words[start : start + self.max_sentence_length]


class Text8Corpus(LineSentence):
    """A file as one stream of words, whatever its lines."""

    def _runs(self) -> Iterator[list[str]]:
        yield [word for words in super()._runs() for word in words]


def read_sentences(sentences: Any, corpus_file: Any, threads: int) -> "Corpus":
    from wordvane.corpus.corpus import Corpus

    if (sentences is None) == (corpus_file is None):
        raise SettingsError("Give either sentences or corpus_file.")
    if isinstance(sentences, str | os.PathLike):
        raise SettingsError(f"Sentences are lists of words, not {sentences!r:.60}. For a file, pass corpus_file.")
    unit: Any = "file" if type(sentences) is Text8Corpus else "line"
    if type(sentences) in (LineSentence, Text8Corpus) and sentences.limit is None:
        sentences, corpus_file = None, sentences.rewound()
    source = Path(corpus_file) if isinstance(corpus_file, str) else corpus_file if sentences is None else sentences
    return Corpus.read(source, tokenizer="whitespace", unit=unit, plain=True, threads=threads)
