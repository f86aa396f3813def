"""The vocabulary of word pieces of a Transformer that is trained from scratch."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wordvane.text.chinese import has_dense_script
from wordvane.text.vocabulary import Key

SPECIAL = ("[UNK]", "[MASK]", "[SEP]")  # the first pieces of every vocabulary, with these ids:
UNKNOWN = 0
MASK = 1
SEPARATOR = 2

_WORD_START = " "  # marks a word's beginning. Chinese has no mark, so a character is one piece wherever it stands
_MAX_WORD_LENGTH = 40  # characters; a longer word is not split
_SAMPLE_TOKENS = 2_000_000  # from which the pieces are learnt
_DELIMITER = "\0"  # between the words of that sample


def _with_start_mark(word: Key) -> str:
    text = str(word)
    return text if has_dense_script(text[:1]) else _WORD_START + text


def _sample_words(words: Sequence[Key], counts: NDArray[np.int64]) -> dict[str, int]:
    """Return marked words with their counts, scaled down to a sample of the corpus."""
    # Rounding the running sum thins the rare words, and keeps their share of the text.
    share = min(1, _SAMPLE_TOKENS / counts.sum())
    sample_counts = np.diff(np.rint(np.cumsum(counts) * share), prepend=0)
    sample = {}
    for word, count in zip(words, sample_counts, strict=True):
        if count:
            encodable = re.sub(f"[{_DELIMITER}\ud800-\udfff]", "", str(word))
            sample[_with_start_mark(encodable)[:_MAX_WORD_LENGTH]] = int(count)
    return sample


def _commonest_letters(sample: dict[str, int], size: int) -> list[str]:
    """Return the alphabet. The trainer itself would break ties between rare letters differently in each run."""
    counts: Counter[str] = Counter()
    for word, count in sample.items():
        for letter in word:
            counts[letter] += count
    return sorted(counts, key=counts.__getitem__, reverse=True)[:size]


def _learn_byte_pair_encoding(sample: dict[str, int], size: int) -> list[str]:
    """Return pieces by joining the commonest pair until there are `size` (Sennrich et al. 2016)."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    alphabet = _commonest_letters(sample, size)
    chinese_characters = [letter for letter in alphabet if has_dense_script(letter)]  # they come on top of `size`
    trainer = trainers.BpeTrainer(
        vocab_size=size + len(chinese_characters),
        min_frequency=2,
        initial_alphabet=alphabet,
        limit_alphabet=len(alphabet),
        show_progress=False,
    )
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.CharDelimiterSplit(_DELIMITER)
    learner.train_from_iterator(((word + _DELIMITER) * count for word, count in sample.items()), trainer)
    return sorted(learner.get_vocab(), key=learner.token_to_id)


class Pieces:
    """A vocabulary of word pieces.

    Attributes:
        pieces: Their texts, by id. The special ones come first.
        whole: Whether words are never split, as item ids must not be.
    """

    def __init__(self, pieces: Sequence[str], whole: bool) -> None:
        self.pieces = list(pieces)
        self.whole = whole
        self._ids = {piece: piece_id for piece_id, piece in enumerate(pieces) if piece_id >= len(SPECIAL)}

    @classmethod
    def learn(cls, words: Sequence[Key], counts: NDArray[np.int64], size: int, whole: bool) -> Self:
        """Learn a vocabulary of `size` pieces from a corpus's words, which come commonest first."""
        size -= len(SPECIAL)
        if whole:
            pieces = [_with_start_mark(word) for word in words[:size]]
        else:
            pieces = _learn_byte_pair_encoding(_sample_words(words, counts), size)
        return cls([*SPECIAL, *pieces], whole)

    def __len__(self) -> int:
        return len(self.pieces)

    def split(self, word: Key) -> list[tuple[int, int]]:
        """Split a word from the left into the longest pieces that fit. Return each one's id and end in the word."""
        marked = _with_start_mark(word)
        mark_length = len(marked) - len(str(word))
        if self.whole or len(marked) > _MAX_WORD_LENGTH:
            return [(self._ids.get(marked, UNKNOWN), len(marked) - mark_length)]
        pieces = []
        start = 0
        while start < len(marked):
            end = len(marked)
            while end > start + 1 and marked[start:end] not in self._ids:
                end -= 1
            pieces.append((self._ids.get(marked[start:end], UNKNOWN), end - mark_length))
            start = end
        return pieces

    def spelling(self, piece_id: int) -> str:
        """Return the piece as BERT writes it: `bank` begins a word, and `##ing` goes on with one."""
        piece = self.pieces[piece_id]
        if piece_id < len(SPECIAL) or has_dense_script(piece[:1]):
            return piece
        if piece == _WORD_START:
            return "▁"
        if piece.startswith(_WORD_START):
            return piece.removeprefix(_WORD_START)
        return f"##{piece}"
