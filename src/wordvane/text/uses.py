"""Finding where a word is used in a sentence, for the models that answer in context."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from wordvane._util.validation import require_whole
from wordvane.errors import InputError, SettingsError, UnknownWordError
from wordvane.text.chinese import HAN, HANGUL, KANA, has_dense_script
from wordvane.text.tokenizer import BREAK, Tokenizer, as_token
from wordvane.text.unknown_words import explain_replacement
from wordvane.text.vocabulary import Key, is_key

Sentence = str | Iterable[Key]  # a text, or a list of tokens
Span = tuple[int, int]  # a start and an end, in characters

# A letter, digit or accent of the scripts that put spaces between words
_LETTER = rf"(?:[^\W_{HAN}{KANA}{HANGUL}]|[\u0300-\u036f])"
_MAX_QUOTED_CHARACTERS = 80  # of a sentence, in an error
_MAX_LISTED_POSITIONS = 10  # likewise


class Use(NamedTuple):
    """One occurrence of a word in a text.

    Attributes:
        word: The word that was looked for.
        text: The text. A list of tokens has been joined with spaces.
        start: The index of the occurrence's first character.
        end: The index after its last. `text[start:end]` may differ from `word` in case or inflection.
    """

    word: Key
    text: str
    start: int
    end: int

    @property
    def form(self) -> str:
        """The word as the text spells it."""
        return self.text[self.start : self.end]


class Tokens(str):
    """A list of tokens joined with spaces. It remembers where they lie, since a token can hold spaces itself."""

    tokens: list[Key]
    spans: list[Span]

    def __new__(cls, tokens: list[Key]) -> Self:
        spellings = list(map(str, tokens))
        text = super().__new__(cls, " ".join(spellings))
        text.tokens = tokens
        text.spans = []
        start = 0
        for spelling in spellings:
            text.spans.append((start, start + len(spelling)))
            start += len(spelling) + 1
        return text

    def __getnewargs__(self) -> tuple[Any]:
        """Tell pickle and copy to make it again from the tokens, and not from the text."""
        return (self.tokens,)


def as_text(sentence: Sentence) -> str:
    """Return a string as it is, and a list of tokens as `Tokens`."""
    if isinstance(sentence, str):
        return sentence
    if isinstance(sentence, Iterable) and not isinstance(sentence, bytes):
        tokens = list(sentence)
        if all(map(is_key, tokens)):
            return Tokens(tokens)
    raise SettingsError(f"A sentence is a string or a list of tokens, not {sentence!r:.60}.")


def require_word(word: object) -> None:
    """Raise unless this is a word that can be looked for."""
    if not is_key(word) or not str(word).strip():
        raise SettingsError(f"A word is a string that is not blank, or an integer id, not {word!r:.60}.")


def _normalize_keeping_length(text: str) -> str:
    """Narrow full-width letters and use one kind of apostrophe. Offsets into the result hold for the original too."""
    if text.isascii():
        return text
    normal_forms = {character: unicodedata.normalize("NFKC", character) for character in set(text)}
    replacements = {ord(character): form for character, form in normal_forms.items() if len(form) == 1}
    replacements[ord("\u2019")] = "'"
    return text.translate(replacements)


def spans_of(word: Key, text: str, tokenizer: Tokenizer | None = None) -> list[Span]:
    """Return the places in the text where a model with that tokenizer sees the word.

    A model that folds nothing prefers tokens that are spelt exactly so, and a model of items takes no others. A
    word is also seen where an alias of it stands.
    """
    if not tokenizer or not tokenizer.aliases:
        return _spans_of_spelling(word, text, tokenizer)
    found = {span for name in spellings_of(word, tokenizer) for span in _spans_of_spelling(name, text, tokenizer)}
    spans: list[Span] = []
    for start, end in sorted(found, key=lambda span: (span[0], -span[1])):
        if not spans or start >= spans[-1][1]:  # 黛玉 within 林黛玉 is not another use
            spans.append((start, end))
    return spans


def spellings_of(word: Key, tokenizer: Tokenizer) -> list[Key]:
    """Return the word, and all others that the tokenizer's aliases make the same token of."""
    token = as_token(tokenizer, str(word))
    token = tokenizer.replacements.get(token) or token
    aliases = [alias for alias, replacement in tokenizer.replacements.items() if replacement == token]
    return list(dict.fromkeys([word, token, *aliases])) if aliases else [word]


def _spans_of_spelling(word: Key, text: str, tokenizer: Tokenizer | None) -> list[Span]:
    """Return the places in the text where the word itself stands."""
    if tokenizer is None or not tokenizer.is_for_prose:
        exact = [(start, end) for start, end in _token_spans(text, tokenizer) if text[start:end] == str(word)]
        if exact or (tokenizer and tokenizer.kind == "items"):
            return exact
    spans = _search(word, text, match_case=bool(tokenizer and tokenizer.keep_case))
    if isinstance(text, Tokens):  # a match must consist of whole tokens
        starts = {start for start, _ in text.spans}
        ends = {end for _, end in text.spans}
        return [(start, end) for start, end in spans if start in starts and end in ends]
    return spans


def _token_spans(text: str, tokenizer: Tokenizer | None) -> list[Span]:
    """Return where the text's tokens lie, or nothing if that cannot be known."""
    if isinstance(text, Tokens):
        return text.spans
    return tokenizer.spans(text) if tokenizer else []


def _search(word: Key, text: str, *, match_case: bool) -> list[Span]:
    """Find the word whatever its width, the form of its accents, and the spaces or underscores within it.

    Chinese has no spaces, so there a word is found inside longer ones too.
    """
    wanted = _normalize_keeping_length(str(word).strip())
    spellings = dict.fromkeys(re.escape(unicodedata.normalize(form, wanted)) for form in ("NFC", "NFD"))
    # new_york also finds "New York". A Chinese phrase needs nothing between its words. The backslash is doubled
    # because this is a replacement for `re.sub`.
    gap = r"[\\s_]*" if has_dense_script(wanted) else r"[\\s_]+"
    pattern = re.sub(r"(?<=[^_])(?:_|\\ )(?=[^_])", gap, "|".join(spellings))
    pattern = f"(?:{pattern})"
    if re.fullmatch(_LETTER, wanted[:1]):
        pattern = f"(?<!{_LETTER}){pattern}"
    if re.fullmatch(_LETTER, wanted[-1:]):
        pattern += rf"(?!{_LETTER}|'[tT]\b)"  # "can" is not in "can't"
    flags = re.NOFLAG if match_case else re.IGNORECASE
    return [match.span() for match in re.finditer(pattern, _normalize_keeping_length(text), flags)]


def find_use(word: Key, sentence: Sentence, position: int | None = None, tokenizer: Tokenizer | None = None) -> Use:
    """Find the one use of a word in a sentence.

    Args:
        word: The word to find.
        sentence: A string, or a list of tokens.
        position: Which use is meant: the index of any of its characters in a string, or of its token in a list.
        tokenizer: That of the model.

    Raises:
        InputError: If the word is not there, or is there several times and `position` does not say which.
        UnknownWordError: If it is a stop word.
    """
    require_word(word)
    if isinstance(word, str):
        word = word.strip()
    if tokenizer and tokenizer.stop_words and tokenizer.replacements.get(as_token(tokenizer, str(word))) == BREAK:
        cause = explain_replacement(str(word), tokenizer)
        raise UnknownWordError(word, explain=lambda _: cause)
    text = as_text(sentence)
    spans = spans_of(word, text, tokenizer)
    if not spans:
        raise _not_in_sentence(word, text)

    if isinstance(text, Tokens):
        token_starting_at = {start: index for index, (start, _) in enumerate(text.spans)}
        span_at = {token_starting_at[start]: (start, end) for start, end in spans}
    else:
        span_at = {start: (start, end) for start, end in spans}

    if position is None:
        if len(span_at) > 1:
            raise InputError(
                f"{word!r} is in {_quote(text)} {len(span_at)} times. "
                f"Give its position: one of {_list_positions(list(span_at), text)}."
            )
        return Use(word, text, *span_at.popitem()[1])

    position = require_whole("position", position, 0)
    for first, (start, end) in span_at.items():
        if position == first or (not isinstance(text, Tokens) and start < position < end):
            return Use(word, text, start, end)
    raise InputError(
        f"{word!r} is not at position {position} of {_quote(text)}, but at {_list_positions(list(span_at), text)}."
    )


def _quote(text: str) -> str:
    """Quote a sentence for an error, shortened if it is long."""
    if len(text) <= _MAX_QUOTED_CHARACTERS:
        return repr(text)
    return repr(f"{text[: _MAX_QUOTED_CHARACTERS - 1]}…")


def _list_positions(positions: list[int], text: str) -> str:
    """List a word's positions for an error, and say what they count."""
    listed = ", ".join(map(str, positions[:_MAX_LISTED_POSITIONS]))
    if len(positions) > _MAX_LISTED_POSITIONS:
        listed += ", …"
    counted = "tokens" if isinstance(text, Tokens) else "characters"
    return f"{listed} (counting {counted} from 0)"


def _not_in_sentence(word: Key, text: str) -> InputError:
    """Return the error for a word that is not in the text, with the closest spelling that is."""
    text_words = set(re.findall(r"\w+(?:[-'.]\w+)*", text))
    closest = difflib.get_close_matches(str(word), text_words, n=1)
    advice = f"Did you mean {closest[0]!r}?" if closest else "Give the word as the sentence spells it."
    return InputError(f"{word!r} is not in the sentence {_quote(text)}. {advice}")
