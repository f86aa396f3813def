"""The question that senses, atoms and Transformers all answer: what is this word's vector in this sentence?"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from wordvane._util import notebook
from wordvane.embeddings.search import Floats
from wordvane.errors import UnknownWordError
from wordvane.progress import OnProgress
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.uses import Sentence, Use, find_use
from wordvane.text.vocabulary import Key


class InContext(ABC):
    """A model whose vector for a word depends on the text around it."""

    tokenizer: Tokenizer | None = None

    def find(self, word: Key, sentence: Sentence, position: int | None = None) -> Use:
        """The word's use in the sentence, as `vectors_of` takes it."""
        return find_use(word, sentence, position, self.tokenizer)

    def vector_in_context(self, word: Key, sentence: Sentence, position: int | None = None) -> Floats:
        """The word's vector in the sentence, which may be a whole document.

        Args:
            sentence: A string, or a list of tokens.
            position: Needed if the word is there twice: the index of its character in a string, or token in a list.
        """
        vector: Floats = self.vectors_of([use := self.find(word, sentence, position)])[0]
        if not vector.any():
            self._refuse(use.word)
        return vector

    @abstractmethod
    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        """A row for each use; zeros where the model does not know the word."""

    @abstractmethod
    def single_vectors(self, words: Sequence[Key]) -> Floats:
        """The control: each word's one vector, whatever the sentence; zeros where it has none."""

    def senses_of(self, uses: Sequence[Use]) -> NDArray[np.int64] | None:
        """The number of each use's sense, if the model counts senses."""
        return None

    def summary(self) -> list[tuple[str, str]]:
        """The lines that `wordvane info` shows."""
        return []

    def _repr_html_(self) -> str:
        return notebook.table(type(self).__name__, (), self.summary())

    def _refuse(self, word: Key) -> NoReturn:
        """Raise the error that says why the word has no vector."""
        raise UnknownWordError(word)
