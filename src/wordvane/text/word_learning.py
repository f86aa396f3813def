"""Learning a Chinese corpus's own words from a sample of it, and telling which they are."""

from collections.abc import Sequence
from itertools import islice
from math import ceil
from typing import Any

import numpy as np

from wordvane.text import chinese
from wordvane.text.code_points import to_codes
from wordvane.text.plain_form import plain_form
from wordvane.text.segmenter import LearntWords, get_segmenter

SAMPLE_CHARACTERS = 1_000_000  # a long novel
MIN_CHARACTERS = 20_000  # of Chinese, in distinct lines; fewer teach nothing

_THINNING_CHARACTERS = 2_000  # in each of the stretches that are taken from too long a sample


def learn_words(sample: str, user_words: tuple[str, ...] = (), *, is_raw: bool = False) -> LearntWords:
    """Return the changes to jieba's dictionary that a sample of a corpus calls for, the commonest word first.

    The user's words are passed over. So are lines that are segmented already, unless `is_raw` says that none are.
    """
    if len(sample) < MIN_CHARACTERS or chinese.find_han(sample) < 0:
        return ()
    text = _choose_text(sample, is_raw)
    plain, is_han = plain_form(to_codes(text))
    for start, end in get_segmenter(user_words).find_user_words(text):
        is_han[start:end] = False
    if np.count_nonzero(is_han) < MIN_CHARACTERS:
        return ()

    from wordvane.text.own_words import OwnWordFinder  # which loads jieba

    counts = OwnWordFinder(plain * is_han).find()
    return tuple(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _choose_text(sample: str, is_raw: bool) -> str:
    """Return the sample's raw lines, each once, since the neighbours in a repeated line say nothing new."""
    if len(sample) > SAMPLE_CHARACTERS:
        step = ceil(len(sample) / SAMPLE_CHARACTERS * _THINNING_CHARACTERS)
        sample = "\n".join(sample[start : start + _THINNING_CHARACTERS] for start in range(0, len(sample), step))
    text = "\n".join(dict.fromkeys(sample.replace("\0", "\n").split("\n")))
    if is_raw:
        return text
    parts = chinese.group_raw_lines(text, chinese.judge_spacing(text).is_segmented)
    return "".join(part for is_raw_part, part in parts if is_raw_part)


def count_learnt(learnt_words: LearntWords) -> int:
    """Return how many of the learnt words jieba's dictionary lacks."""
    return len(_new_words(learnt_words))


def commonest_learnt(learnt_words: LearntWords, words: Sequence[Any], limit: int = 10) -> list[str]:
    """Return the first of a corpus's words that were learnt, and that jieba's dictionary lacks."""
    new_words = _new_words(learnt_words)
    if not new_words:
        return []
    spelt = (word for word in words if isinstance(word, str))
    return list(islice((word for word in spelt if word in new_words or chinese.simplify(word) in new_words), limit))


def _new_words(learnt_words: LearntWords) -> set[str]:
    """Return the learnt words that jieba's dictionary lacks."""
    if not learnt_words:
        return set()
    import rjieba

    return {word for word, count in learnt_words if count and not rjieba.has_word(word)}
