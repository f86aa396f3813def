"""Telling sequences of items from text, since they get other defaults."""

import re
from collections.abc import Sequence

from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key

_SAMPLE_SIZE = 1_000  # of the commonest words
_MIN_SHARE_OF_IDS = 0.8

# Spellings that no language's words have. A short code such as b12 or mp3 may be a word, and does not count.
_ID = re.compile(
    r"""
      [^a-z\x80-\U0010ffff]* [0-9] [^a-z\x80-\U0010ffff]*    # a number, or a code in capitals: 301, B00X4WHP5E
    | .* [0-9]{4} .*                                         # a long number: tt0111161
    | .* [-_:/\#] [0-9] .*                                   # a number with a prefix: shoe-17
    | (?i: item|product|sku|song|track|movie|page|node ) [0-9]+
    | (?=.*[0-9]) [-0-9a-f]{16,}                             # a hash or a UUID
    """,
    re.VERBOSE,
)
_MAX_ID_LENGTH = 100  # characters that are looked at


def are_items(words: Sequence[Key], tokenizer: Tokenizer | None) -> bool:
    """Return whether a corpus's words, commonest first, are items: by its tokenizer, or as most are spelt like ids."""
    if tokenizer is not None and tokenizer.kind == "items":
        return True
    commonest = words[:_SAMPLE_SIZE]
    ids = sum(isinstance(word, int) or bool(_ID.fullmatch(word[:_MAX_ID_LENGTH])) for word in commonest)
    return ids > _MIN_SHARE_OF_IDS * len(commonest)
