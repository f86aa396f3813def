"""Raw text to sentences of tokens with their offsets, cut as the CoNLL and Chinese corpora are."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise

from wordvane.text import chinese, layout
from wordvane.text.chinese import HAN

Offsets = tuple[int, int]  # a token's start and stop, in characters

_LETTER = rf"(?:[^\W_{HAN}]|[\u0300-\u036f])"  # also a digit or a combining accent, but not Chinese
_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Lt|Col|Inc|Corp|Ltd|Co|No|vs"
_TOKEN = rf"""
    (?P<chinese> [{HAN}]+ )
  | https?://[!-~]+(?<![.,;:!?)"']) | [@\#]{_LETTER}\w*                       # links, mentions and hashtags
  | (?:[A-Za-z]\.){{2,}} | [A-Z]\.(?=\s) | (?:{_TITLES})\.                       # U.S., initials and titles
  | n['’]t(?!\w) | (?<=\w)['’](?:s|re|ve|ll|d|m)(?!\w)                           # do n't, John 's
  | (?: (?!n['’]t(?!\w)) {_LETTER}                                               # words, with AT&T, O'Neil and 1,000.50
      | (?<=\w) (?: [-&] | ['’](?!(?:s|re|ve|ll|d|m)(?!\w)) ) (?={_LETTER}) | (?<=\d)[.,:/](?=\d) )+
  | \.\.\. | -- | \S
"""
_SENTENCE_ENDS = frozenset(".!?。！？")
_CLOSERS = frozenset("\"'”’)）」』")  # quotes and brackets that may follow a sentence's end


@cache
def _token_pattern() -> re.Pattern[str]:
    """Compile the pattern when it is first needed, so that importing stays quick."""
    return re.compile(_TOKEN, re.VERBOSE)


def _tokens(text: str, by_character: bool) -> Iterator[Offsets]:
    """Yield where each token starts and stops. Together the tokens are all of the text but its spaces."""
    if by_character:
        yield from (match.span() for match in re.finditer(r"\S", text))
        return
    for match in _token_pattern().finditer(text):
        if match["chinese"]:
            word_lengths = map(len, chinese.cut(match[0]))
            yield from pairwise(accumulate(word_lengths, initial=match.start()))
        else:
            yield match.span()


def split_sentences(text: str, by_character: bool) -> list[list[Offsets]]:
    """Return each sentence's tokens. A line's end ends a sentence too, but in hard-wrapped prose only an empty line."""
    newlines_to_end = 2 if "\n" in text and layout.is_hard_wrapped(text) else 1
    sentences: list[list[Offsets]] = []
    has_ended = True
    previous_stop = 0
    for start, stop in _tokens(text, by_character):
        token = text[start:stop]
        # What touches a sentence's end still belongs to it, as in `?!`, `."` and `example.com`.
        is_attached = start == previous_stop and (
            token in _SENTENCE_ENDS or token in _CLOSERS or (token.isascii() and text[start - 1] == ".")
        )
        is_after_break = text.count("\n", previous_stop, start) >= newlines_to_end
        if not sentences or (has_ended and not is_attached) or is_after_break:
            sentences.append([])
            has_ended = False
        sentences[-1].append((start, stop))
        has_ended = token in _SENTENCE_ENDS or (has_ended and token in _CLOSERS)
        previous_stop = stop
    return sentences
