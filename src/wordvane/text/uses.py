"""Finding a word in a sentence."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from wordvane.errors import InputError, SettingsError, require_whole
from wordvane.text.chinese import HAN, has_dense_script
from wordvane.text.vocabulary import Key, is_key

Sentence = str | Iterable[Key]

_LETTER = rf"(?:[^\W_{HAN}\u3041-\u30ff\uac00-\ud7a3]|[\u0300-\u036f])"  # of scripts that put spaces between words


class Use(NamedTuple):
    """`text[start:end]` is a use of `word`, perhaps inflected."""

    word: Key
    text: str
    start: int
    end: int

    @property
    def form(self) -> str:
        return self.text[self.start : self.end]


def joined(sentence: Sentence) -> tuple[str, list[tuple[int, int]] | None]:
    """The sentence as a string and, if it was a list, where its tokens lie."""
    if isinstance(sentence, str):
        return sentence, None
    given = list(sentence) if isinstance(sentence, Iterable) and not isinstance(sentence, bytes) else None
    if given is None or not all(map(is_key, given)):
        raise SettingsError(f"A sentence is a string or a list of tokens, not {sentence!r:.60}.")
    tokens = list(map(str, given))
    starts = accumulate((len(token) + 1 for token in tokens), initial=0)
    return " ".join(tokens), [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]


def _plain(text: str) -> str:
    """Of the same length, so that offsets hold: full-width letters narrowed, and one kind of apostrophe."""
    if text.isascii():
        return text
    narrow = {ord(c): plain for c in set(text) if len(plain := unicodedata.normalize("NFKC", c)) == 1}
    return text.translate(narrow | {0x2019: "'"})


def spans_of(word: Key, text: str) -> list[tuple[int, int]]:
    """In any letter case. Chinese has no spaces, so there a word is found inside longer ones too."""
    wanted = _plain(str(word).strip())
    spellings = (re.escape(unicodedata.normalize(form, wanted)) for form in ("NFC", "NFD"))
    between = r"[\\s_]*" if has_dense_script(wanted) else r"[\\s_]+"
    letters = re.sub(r"(?<=[^_])(?:_|\\ )(?=[^_])", between, "|".join(dict.fromkeys(spellings)))
    before, after = (re.fullmatch(_LETTER, end) for end in (wanted[:1], wanted[-1:]))
    pattern = f"{f'(?<!{_LETTER})' if before else ''}(?:{letters}){f'(?!{_LETTER})' if after else ''}"
    return [found.span() for found in re.finditer(pattern, _plain(text), re.IGNORECASE)]


def require_word(word: object) -> None:
    if not is_key(word) or not str(word).strip():
        raise SettingsError(f"A word is a string that is not blank, or an integer id, not {word!r:.60}.")


def find_use(word: Key, sentence: Sentence, position: int | None = None) -> Use:
    """`position` is an index into the sentence: of a character in a string, or of a token in a list."""
    require_word(word)
    text, tokens = joined(sentence)
    spans, shown = spans_of(word, text), repr(text if len(text) <= 80 else f"{text[:79]}…")
    places = {start: (start, end) for start, end in spans}
    if tokens is not None:
        firsts, ends = {start: i for i, (start, _) in enumerate(tokens)}, {end for _, end in tokens}
        places = {firsts[start]: (start, end) for start, end in spans if start in firsts and end in ends}
    if not places:
        near = difflib.get_close_matches(str(word).lower(), set(re.findall(r"\w+", text.lower())), 1)
        advice = f"Did you mean {near[0]!r}?" if near else "Give the word as the sentence spells it."
        raise InputError(f"{word!r} is not in the sentence {shown}. {advice}")
    listed = ", ".join(map(str, list(places)[:10])) + ", …" * (len(places) > 10)
    counted = f"counting {'characters' if tokens is None else 'tokens'} from 0"
    if position is not None:
        at = require_whole("position", position, 0)
        places = {i: span for i, span in places.items() if i == at or (tokens is None and i < at < span[1])}
        if not places:
            raise InputError(f"{word!r} is not at position {at} of {shown}, but at {listed} ({counted}).")
    if len(places) > 1:
        raise InputError(f"{word!r} is in {shown} {len(places)} times. Give its position: one of {listed} ({counted}).")
    return Use(word, text, *places.popitem()[1])
