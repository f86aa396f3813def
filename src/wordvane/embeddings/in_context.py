"""The question that senses, atoms and Transformers all answer: what is this word's vector in this sentence?"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from wordvane._util import notebook
from wordvane._util.hints import hints_in_methods
from wordvane.embeddings.search import Floats
from wordvane.errors import UnknownWordError
from wordvane.progress import OnProgress
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.uses import Sentence, Use, find_use
from wordvane.text.vocabulary import Key


@hints_in_methods
class InContext(ABC):
    """A model whose vector for a word depends on the text around it.

    A subclass gives `vectors_of` and `single_vectors`. `wordvane.evaluate` can then score it.

    Attributes:
        tokenizer: How words are found in a sentence, or None.
    """

    tokenizer: Tokenizer | None = None

    def find(self, word: Key, sentence: Sentence, position: int | None = None) -> Use:
        """Find a word in a sentence. `vectors_of` takes many such uses at once.

        Args:
            word: The word, as the sentence spells it, in any letter case unless the model keeps case.
            sentence: A string, or a list of tokens.
            position: Needed if the word is there twice: the index of its character in a string, or token in a list.

        Returns:
            The use: the word, the text, and where in the text the word starts and ends.

        Raises:
            InputError: If the word is not in the sentence or at `position`, or is there twice and has no `position`.
            SettingsError: If the word is blank, or the sentence is neither a string nor a list of tokens.

        Example:
            >>> use = wv.load("corpus.senses").find("water", "Water the plants with salt water.", position=27)
            >>> use.start, use.end
            (27, 32)
        """
        return find_use(word, sentence, position, self.tokenizer)

    def vector_in_context(self, word: Key, sentence: Sentence, position: int | None = None) -> Floats:
        """Return a word's vector in a sentence, which may be a whole document.

        Args:
            word: The word, as the sentence spells it.
            sentence: A string, or a list of tokens.
            position: Needed if the word is there twice: the index of its character in a string, or token in a list.

        Returns:
            The vector.

        Raises:
            UnknownWordError: If the model has no vector for the word.
            InputError: If the word is not in the sentence or at `position`, or is there twice and has no `position`.

        Example:
            >>> wv.load("corpus.senses").vector_in_context("water", "a large body of salt water").shape
            (20,)
        """
        use = self.find(word, sentence, position)
        vector: Floats = self.vectors_of([use])[0]
        if not vector.any():
            self._refuse(use.word)
        return vector

    @abstractmethod
    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        """Return a row for each use, with zeros where the model does not know the word."""

    @abstractmethod
    def single_vectors(self, words: Sequence[Key]) -> Floats:
        """Return each word's one vector, whatever the sentence, or zeros. Evaluation takes these as its control."""

    def senses_of(self, uses: Sequence[Use]) -> NDArray[np.int64] | None:
        """Return which sense each use has, in a model that divides words into senses.

        Args:
            uses: Uses of words, as `find` returns them.

        Returns:
            The number of each use's sense; or None if the model has no separate senses, as a Transformer has none.

        Example:
            >>> model = wv.load("corpus.senses")
            >>> model.senses_of([model.find("water", "a large body of salt water")]).shape
            (1,)
        """
        return None

    def summary(self) -> list[tuple[str, str]]:
        """Return the (label, text) lines that `wordvane info` and notebooks show."""
        return []

    def _repr_html_(self) -> str:
        return notebook.table(type(self).__name__, (), self.summary())

    def _refuse(self, word: Key) -> NoReturn:
        """Raise the error that says why the word has no vector."""
        raise UnknownWordError(word)
