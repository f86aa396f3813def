"""Raw text to sentences of tokens with their offsets, cut as the CoNLL and Chinese corpora are."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise

from wordvane.text import chinese, layout
from wordvane.text.chinese import HAN

Offsets = tuple[int, int]

_LETTER = rf"(?:[^\W_{HAN}]|[\u0300-\u036f])"
_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Lt|Col|Inc|Corp|Ltd|Co|No|vs"
_TOKEN = rf"""
    (?P<chinese> [{HAN}]+ )
  | https?://[!-~]+(?<![.,;:!?)"']) | [@\#]{_LETTER}\w*
  | (?:[A-Za-z]\.){{2,}} | [A-Z]\.(?=\s) | (?:{_TITLES})\.                       # U.S., initials and titles
  | n['’]t(?!\w) | (?<=\w)['’](?:s|re|ve|ll|d|m)(?!\w)                           # do n't, John 's
  | (?: (?!n['’]t(?!\w)) {_LETTER}
      | (?<=\w) (?: [-&] | ['’](?!(?:s|re|ve|ll|d|m)(?!\w)) ) (?={_LETTER}) | (?<=\d)[.,:/](?=\d) )+
  | \.\.\. | -- | \S
"""
_STOPS, _CLOSERS = frozenset(".!?。！？"), frozenset("\"'”’)）」』")


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_TOKEN, re.VERBOSE)


def _tokens(text: str, by_character: bool) -> Iterator[Offsets]:
    if by_character:
        yield from (found.span() for found in re.finditer(r"\S", text))
        return
    for found in _pattern().finditer(text):
        if found["chinese"]:
            yield from pairwise(accumulate(map(len, chinese.cut(found[0])), initial=found.start()))
        else:
            yield found.span()


def split_sentences(text: str, by_character: bool) -> list[list[Offsets]]:
    """A line ends a sentence too, but in hard-wrapped prose only an empty one does."""
    line_ends = 2 if "\n" in text and layout.is_hard_wrapped(text) else 1
    sentences, has_ended, last = list[list[Offsets]](), True, 0
    for start, stop in _tokens(text, by_character):
        token = text[start:stop]
        trails = start == last and (
            token in _STOPS or token in _CLOSERS or (token.isascii() and text[start - 1] == ".")
        )
        if not sentences or (has_ended and not trails) or text.count("\n", last, start) >= line_ends:
            sentences.append([])
            has_ended = False
        sentences[-1].append((start, stop))
        has_ended, last = token in _STOPS or (has_ended and token in _CLOSERS), stop
    return sentences
