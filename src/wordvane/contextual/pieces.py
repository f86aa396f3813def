"""The vocabulary of word pieces of a Transformer that is trained from scratch."""

import re
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wordvane.text.chinese import has_dense_script
from wordvane.text.vocabulary import Key

SPECIAL = ("[UNK]", "[MASK]", "[SEP]")
UNKNOWN, MASK, EDGE = range(len(SPECIAL))

_START = " "  # marks a word's beginning. Chinese has no marks, so a character is one piece wherever it stands
_LONGEST, _WORDS_TO_LEARN_FROM = 40, 2_000_000


def _marked(word: Key) -> str:
    return str(word) if has_dense_script(str(word)[:1]) else f"{_START}{word}"


class Pieces:
    """A word is cut from the left, into the longest pieces that fit. With `whole`, as for ids, it is never cut."""

    def __init__(self, pieces: Sequence[str], whole: bool) -> None:
        self.pieces, self.whole = list(pieces), whole
        self._ids = {piece: number for number, piece in enumerate(pieces) if number >= len(SPECIAL)}

    @classmethod
    def learn(cls, words: Sequence[Key], counts: NDArray[np.int64], size: int, whole: bool) -> Self:
        """By byte-pair encoding: the commonest pair of pieces is joined until there are `size`."""
        size -= len(SPECIAL)
        if whole:
            return cls([*SPECIAL, *map(_marked, words[:size])], whole)
        from tokenizers import Tokenizer, models, pre_tokenizers, trainers

        learner = Tokenizer(models.BPE())
        learner.pre_tokenizer = pre_tokenizers.CharDelimiterSplit("\0")
        # Rounding the running sum thins the rare words, and keeps their share of the text.
        repeats = np.diff(np.rint(np.cumsum(counts) * min(1, _WORDS_TO_LEARN_FROM / counts.sum())), prepend=0)
        sample = {
            _marked(re.sub("[\0\ud800-\udfff]", "", str(word)))[:_LONGEST]: int(times)
            for word, times in zip(words, repeats, strict=True)
            if times
        }
        letters = dict[str, int]()
        for word, times in sample.items():
            for letter in word:
                letters[letter] = letters.get(letter, 0) + times
        # The trainer would break ties between rare letters differently in each run.
        alphabet = sorted(letters, key=letters.__getitem__, reverse=True)[:size]
        size += sum(map(has_dense_script, alphabet))
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            min_frequency=2,
            initial_alphabet=alphabet,
            limit_alphabet=len(alphabet),
            show_progress=False,
        )
        learner.train_from_iterator((f"{word}\0" * times for word, times in sample.items()), trainer)
        return cls([*SPECIAL, *sorted(learner.get_vocab(), key=learner.token_to_id)], whole)

    def __len__(self) -> int:
        return len(self.pieces)

    def cut(self, word: Key) -> list[tuple[int, int]]:
        """Each piece's id, and where in the word it ends."""
        marked, found, at = _marked(word), list[tuple[int, int]](), 0
        mark = len(marked) - len(str(word))
        if self.whole or len(marked) > _LONGEST:
            return [(self._ids.get(marked, UNKNOWN), len(marked) - mark)]
        while at < len(marked):
            end = next((end for end in range(len(marked), at, -1) if marked[at:end] in self._ids), at + 1)
            found.append((self._ids.get(marked[at:end], UNKNOWN), end - mark))
            at = end
        return found

    def spelling(self, number: int) -> str:
        """As BERT writes pieces: `##ing` goes on with a word."""
        piece = self.pieces[number]
        if number < len(SPECIAL) or has_dense_script(piece[:1]):
            return piece
        return (piece[1:] or "▁") if piece.startswith(_START) else f"##{piece}"
