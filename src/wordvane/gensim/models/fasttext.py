"""As `gensim.models.fasttext`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.subwords import Subwords
from wordvane.formats.exporting import export
from wordvane.formats.loading import load_embeddings
from wordvane.gensim.models.keyedvectors import KeyedVectors
from wordvane.gensim.models.word2vec import Word2Vec

if TYPE_CHECKING:
    from wordvane.corpus.corpus import Corpus
    from wordvane.training.settings import Word2Vec as Settings

FastTextKeyedVectors = KeyedVectors


@dataclass(eq=False, repr=False, init=False)
class FastText(Word2Vec):
    """With `max_n` below `min_n`, or no buckets, it is `Word2Vec`, as in gensim."""

    min_n: int = 3
    max_n: int = 6
    bucket: int = 2_000_000
    word_ngrams: int = 1

    def _has_ngrams(self) -> bool:
        require_choice("word_ngrams", self.word_ngrams, (1,))
        return bool(self.bucket) and self.max_n >= max(1, self.min_n)

    def _settings(self, **settings: Any) -> "Settings":
        from wordvane.training.settings import FastText as Settings

        if not self._has_ngrams():
            return super()._settings(**settings)
        architecture: Any = "skipgram" if self.sg else "cbow"
        return Settings(
            architecture=architecture, min_n=max(1, self.min_n), max_n=self.max_n, buckets=self.bucket, **settings
        )

    def _add_words(self, corpus: "Corpus") -> None:
        if self._has_ngrams() and not len(self.wv):
            none, rows = np.empty(0, np.int32), np.empty((0, self.vector_size), np.float32)
            self.wv.subwords = Subwords(max(1, self.min_n), self.max_n, self.bucket, none, none, rows)
        super()._add_words(corpus)

    def _adopt(self, parts: ModelData, is_trained: bool) -> None:
        super()._adopt(parts, is_trained)
        found = parts.tables.subwords
        self.min_n, self.max_n, self.bucket = (found.min_n, found.max_n, found.buckets) if found else (self.min_n, 0, 0)


def load_facebook_model(path: PathLike, encoding: str | None = None) -> FastText:
    return FastText.from_embeddings(load_embeddings(path, encoding=encoding))


def load_facebook_vectors(path: PathLike, encoding: str | None = None) -> KeyedVectors:
    return KeyedVectors.from_embeddings(load_embeddings(path, encoding=encoding))


def save_facebook_model(model: FastText, path: PathLike) -> None:
    export(model.to_embeddings(), path, "fasttext-bin")
