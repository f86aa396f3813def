"""Learning a Chinese corpus's own words."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from wordvane.text.chinese import simplify
from wordvane.text.segmenter import LearntWords

SAMPLE_CHARACTERS = 1_000_000


def learn_words(sample: str, user_words: tuple[str, ...] = (), *, is_raw: bool = False) -> LearntWords:
    """Return the changes to jieba's dictionary that the sample calls for."""
    return ()


def count_learnt(learnt_words: LearntWords) -> int:
    """Return how many of the learnt words jieba's dictionary lacks."""
    return len(_new_words(learnt_words))


def commonest_learnt(learnt_words: LearntWords, words: Sequence[Any], limit: int = 10) -> list[str]:
    """Return the first of a corpus's words that were learnt, and that jieba's dictionary lacks."""
    new_words = _new_words(learnt_words)
    if not new_words:
        return []
    spelt = (word for word in words if isinstance(word, str))
    return list(islice((word for word in spelt if word in new_words or simplify(word) in new_words), limit))


def _new_words(learnt_words: LearntWords) -> set[str]:
    """Return the learnt words that jieba's dictionary lacks."""
    if not learnt_words:
        return set()
    import rjieba

    return {word for word, count in learnt_words if count and not rjieba.has_word(word)}
