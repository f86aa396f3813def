"""Matching words without regard to their letter case.

`str.upper` and `str.casefold` will not do, as they also merge different words: German maße (measures) with masse
(mass), and, in capitals, Turkish kır (countryside) with kir (dirt).
"""

import re

from wordvane.text.folding import without_ascii

_SMALL_CHEROKEE = "[\u13f8-\u13fd\uab70-\uabbf]"


def caseless(word: str) -> str:
    """Return the word in lower case. Words that differ only in case become equal, and lower-case ones stay distinct."""
    return word.replace("İ", "i").lower()  # `lower` alone would leave İ's dot behind as a character of its own


def fold_case(text: str, *, is_turkish: bool) -> str:
    """Return the text without case, as its language spells it.

    In Turkish, I is the capital of ı. Cherokee is written in the letters that Unicode calls capitals, so it keeps them.
    """
    if is_turkish:
        text = text.replace("I", "ı")
    text = caseless(text)
    if text.isascii() or not re.search(_SMALL_CHEROKEE, without_ascii(text)):
        return text
    return re.sub(_SMALL_CHEROKEE, lambda match: match[0].upper(), text)


def is_capitalized_form(first: str, second: str) -> bool:
    """Return whether one word is the other in capitals or with a first capital: STRASSE and straße, Irmak and ırmak."""
    return first in (second.upper(), second.capitalize()) or second in (first.upper(), first.capitalize())
