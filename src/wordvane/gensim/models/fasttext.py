"""`FastText` and the functions for fastText's own files, where `gensim.models.fasttext` has them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats
from wordvane.embeddings.subwords import Subwords
from wordvane.formats.exporting import export
from wordvane.formats.loading import load_embeddings
from wordvane.gensim.models.keyedvectors import KeyedVectors
from wordvane.gensim.models.word2vec import Word2Vec
from wordvane.text.vocabulary import Key
from wordvane.training.fasttext.settings import FastText as FastTextSettings
from wordvane.training.word2vec.settings import Word2Vec as Word2VecSettings

if TYPE_CHECKING:  # it would import Numba
    from wordvane.corpus.corpus import Corpus

__all__ = ["FastText", "FastTextKeyedVectors", "load_facebook_model", "load_facebook_vectors", "save_facebook_model"]

FastTextKeyedVectors = KeyedVectors  # which holds n-grams too


@dataclass(eq=False, repr=False, init=False)
class FastText(Word2Vec):
    """fastText (Bojanowski et al. 2017), with gensim's interface: even an unseen word has a vector, from its n-grams.

    With `max_n` below `min_n`, or no buckets, it is plain `Word2Vec`, as in gensim.

    Args:
        sentences: Lists of words. They are read once, so a generator is enough. A string is split at spaces.
        corpus_file: In their place, a file with a sentence on each line.
        callbacks: What to tell when this first training, and each of its epochs, begins and ends.
        **arguments: Any of `Word2Vec`'s and of the following, by keyword. Each becomes an attribute.
        min_n: The characters in the shortest n-grams; 3.
        max_n: The characters in the longest; 6.
        bucket: How many buckets the n-grams are hashed to; 2,000,000. Only those that are used take memory.
        word_ngrams: It must be 1.

    Raises:
        SettingsError: If an argument is unknown, out of range or refused, or no word reaches `min_count`.
        InputError: If the text cannot be read, or no sentence has two words.
        TrainingError: If the model does not fit in memory, or training diverges.

    Example:
        >>> from wordvane.gensim.models import FastText
        >>> model = FastText([["the", "kitten", "sat"], ["the", "puppy", "sat"]], vector_size=10, min_count=1)
        >>> "kittens" in model.wv.key_to_index, model.wv["kittens"].shape
        (False, (10,))
    """

    min_n: int = 3
    max_n: int = 6
    bucket: int = 2_000_000
    word_ngrams: int = 1

    def _has_ngrams(self) -> bool:
        """Whether the arguments leave any n-grams. It raises `SettingsError` for a `word_ngrams` other than 1."""
        require_choice("word_ngrams", self.word_ngrams, (1,))
        return bool(self.bucket) and self.max_n >= max(1, self.min_n)

    def _make_method(self, **settings: Any) -> Word2VecSettings:
        if not self._has_ngrams():
            return super()._make_method(**settings)
        return FastTextSettings(
            architecture="skipgram" if self.sg else "cbow",
            min_n=max(1, self.min_n),
            max_n=self.max_n,
            buckets=self.bucket,
            **settings,
        )

    def _add_words(self, corpus: "Corpus") -> None:
        if self._has_ngrams() and not len(self.wv):  # no bucket has a row until training gives it one
            self.wv.subwords = Subwords(
                min_n=max(1, self.min_n),
                max_n=self.max_n,
                buckets=self.bucket,
                used_buckets=np.empty(0, np.int32),
                bucket_rows=np.empty(0, np.int32),
                rows=np.empty((0, self.vector_size), np.float32),
            )
        super()._add_words(corpus)

    def _take(self, data: ModelData, vectors: Floats, rows: dict[Key, int]) -> None:
        super()._take(data, vectors, rows)
        if subwords := data.tables.subwords:
            self.min_n = subwords.min_n
            self.max_n = subwords.max_n
            self.bucket = subwords.buckets
        else:
            self.max_n = 0
            self.bucket = 0


def load_facebook_model(path: PathLike, encoding: str | None = None) -> FastText:
    """Open fastText's own file as a whole model, whose training can go on.

    Args:
        path: A .bin file, which may be compressed.
        encoding: That of its words, if it is not UTF-8.

    Returns:
        The model, with the arguments that it was trained with.

    Raises:
        InputError: If the file cannot be read, or holds no word vectors.

    Example:
        >>> from wordvane.gensim.models.fasttext import FastText, load_facebook_model, save_facebook_model
        >>> save_facebook_model(FastText([["the", "cat", "sat"]], min_count=1, bucket=100), "model.bin")
        >>> load_facebook_model("model.bin").bucket
        100
    """
    return FastText._from_loaded(load_embeddings(path, encoding=encoding))


def load_facebook_vectors(path: PathLike, encoding: str | None = None) -> KeyedVectors:
    """Open fastText's own file for queries only.

    Args:
        path: A .bin file, which may be compressed.
        encoding: That of its words, if it is not UTF-8.

    Returns:
        The words' vectors, with the n-grams that give unseen words theirs.

    Raises:
        InputError: If the file cannot be read, or holds no word vectors.

    Example:
        >>> from wordvane.gensim.models.fasttext import FastText, load_facebook_vectors, save_facebook_model
        >>> save_facebook_model(FastText([["the", "cat", "sat"]], min_count=1, bucket=100), "model.bin")
        >>> load_facebook_vectors("model.bin")["cats"].shape
        (100,)
    """
    return KeyedVectors._from_loaded(load_embeddings(path, encoding=encoding))


def save_facebook_model(model: FastText, path: PathLike) -> None:
    """Write a model as fastText's own .bin file, which fastText and gensim both open.

    Args:
        model: The model.
        path: Where to write it. The file has a row for every bucket, so it can be large.

    Raises:
        OutputError: If the file cannot be written.
        SettingsError: If the model has no words.

    Example:
        >>> from wordvane.gensim.models.fasttext import FastText, save_facebook_model
        >>> save_facebook_model(FastText([["the", "cat", "sat"]], min_count=1, bucket=100), "model.bin")
    """
    export(model.to_embeddings(), path, "fasttext-bin")
