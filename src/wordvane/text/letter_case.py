"""Matching words without regard to their letter case.

`str.upper` and `str.casefold` will not do, as they also merge different words: German maße (measures) with masse
(mass), and, in capitals, Turkish kır (countryside) with kir (dirt).
"""


def caseless(word: str) -> str:
    """The word in lower case. Words that differ only in case give the same, and lower-case words stay distinct."""
    return word.replace("İ", "i").lower()  # `lower` alone would leave İ's dot behind as a character of its own


def is_capitalized_form(first: str, second: str) -> bool:
    """Whether one word is the other in capitals, or with a first capital, as STRASSE is straße and Irmak is ırmak."""
    return first in (second.upper(), second.capitalize()) or second in (first.upper(), first.capitalize())
