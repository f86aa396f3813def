"""Finding a word in a sentence."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple, Self

from wordvane._util.validation import require_whole
from wordvane.errors import InputError, SettingsError
from wordvane.text.chinese import HAN, has_dense_script
from wordvane.text.tokenizer import Tokenizer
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


class Tokens(str):
    """A list of tokens as a text that remembers where they lie, since a token can hold spaces."""

    tokens: list[Key]
    spans: list[tuple[int, int]]

    def __new__(cls, tokens: list[Key]) -> Self:
        text, sizes = super().__new__(cls, " ".join(map(str, tokens))), [len(str(token)) for token in tokens]
        starts = accumulate((size + 1 for size in sizes), initial=0)
        text.tokens, text.spans = tokens, [(start, start + size) for start, size in zip(starts, sizes, strict=False)]
        return text

    def __getnewargs__(self) -> tuple[Any]:
        return (self.tokens,)


def as_text(sentence: Sentence) -> str:
    if isinstance(sentence, str):
        return sentence
    given = list(sentence) if isinstance(sentence, Iterable) and not isinstance(sentence, bytes) else None
    if given is None or not all(map(is_key, given)):
        raise SettingsError(f"A sentence is a string or a list of tokens, not {sentence!r:.60}.")
    return Tokens(given)


def _plain(text: str) -> str:
    """Of the same length, so that offsets hold: full-width letters narrowed, and one kind of apostrophe."""
    if text.isascii():
        return text
    narrow = {ord(c): plain for c in set(text) if len(plain := unicodedata.normalize("NFKC", c)) == 1}
    return text.translate(narrow | {0x2019: "'"})


def spans_of(word: Key, text: str, tokenizer: Tokenizer | None = None) -> list[tuple[int, int]]:
    """Where a model with that tokenizer sees the word. One that folds nothing prefers the very token; ids need it."""
    if tokenizer is None or tokenizer.kind != "words":
        tokens = text.spans if isinstance(text, Tokens) else tokenizer.spans(text) if tokenizer else []
        exact = [(start, end) for start, end in tokens if text[start:end] == str(word)]
        if exact or (tokenizer and tokenizer.kind == "items"):
            return exact
    spans = _loose_spans(word, text, match_case=bool(tokenizer and tokenizer.keep_case))
    if isinstance(text, Tokens):
        starts, ends = ({span[side] for span in text.spans} for side in (0, 1))
        return [(start, end) for start, end in spans if start in starts and end in ends]
    return spans


def _loose_spans(word: Key, text: str, match_case: bool) -> list[tuple[int, int]]:
    """Chinese has no spaces, so there a word is found inside longer ones too."""
    wanted = _plain(str(word).strip())
    spellings = (re.escape(unicodedata.normalize(form, wanted)) for form in ("NFC", "NFD"))
    between = r"[\\s_]*" if has_dense_script(wanted) else r"[\\s_]+"
    letters = re.sub(r"(?<=[^_])(?:_|\\ )(?=[^_])", between, "|".join(dict.fromkeys(spellings)))
    before, after = (re.fullmatch(_LETTER, end) for end in (wanted[:1], wanted[-1:]))
    pattern = f"(?<!{_LETTER})" * bool(before) + f"(?:{letters})" + rf"(?!{_LETTER}|'[tT]\b)" * bool(after)
    return [found.span() for found in re.finditer(pattern, _plain(text), 0 if match_case else re.IGNORECASE)]


def require_word(word: object) -> None:
    if not is_key(word) or not str(word).strip():
        raise SettingsError(f"A word is a string that is not blank, or an integer id, not {word!r:.60}.")


def find_use(word: Key, sentence: Sentence, position: int | None = None, tokenizer: Tokenizer | None = None) -> Use:
    """`position` is an index into the sentence: of a character in a string, or of a token in a list."""
    require_word(word)
    word, text = word.strip() if isinstance(word, str) else word, as_text(sentence)
    tokens = {start: i for i, (start, _) in enumerate(text.spans)} if isinstance(text, Tokens) else None
    places = {span[0] if tokens is None else tokens[span[0]]: span for span in spans_of(word, text, tokenizer)}
    shown = repr(text if len(text) <= 80 else f"{text[:79]}…")
    if not places:
        near = difflib.get_close_matches(str(word), set(re.findall(r"\w+(?:[-'.]\w+)*", text)), 1)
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
