"""Turning text into words, in three steps.

1. `space_out` puts spaces between Chinese words, on the lines that `group_lines_to_segment` picks.
2. `Tokenizer.fold` gives the text the form in which words are kept: plain letters, and usually lower case.
3. `find_words` matches the words.

After the first step, whatever stands between two spaces can be tokenized on its own. `corpus/encoder.py` relies on
that to tokenize each distinct run only once.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, Literal

from wordvane._util.validation import require_choice
from wordvane.errors import SettingsError
from wordvane.text import chinese
from wordvane.text.letter_case import caseless

# These patterns are for the `regex` package, in verbose mode.

# Letters and digits that are not emoji, with their accents
_LETTERS = r"[[\p{L}\p{N}]--\p{Extended_Pictographic}][[\p{L}\p{N}\p{M}]--\p{Extended_Pictographic}]*+"
_WORD_OR_NEWLINE = rf"""
    \n
  | [a-z0-9]++ (?=\n)                           # a short cut for the commonest case
  | {_LETTERS}
    (?: (?: _++ | ['\u200c\u200d\u05f4]          # new_york, don't; joiners of Persian and Indic, Hebrew acronyms
          | (?<=\d) \. (?=\d)                    # usb3.0
          | (?<=\d) , (?=\d{{3}}(?!\d))          # 1,000
          | (?<=l) · (?=l)                       # Catalan l·l
        ) {_LETTERS} )*+
    (?: (?<=[A-Za-z]) \+\+ \d* (?![+\p{{L}}]) | (?<=\b[A-Ga-gJj]) \# (?!\w) )?   # c++, c#
  | \p{{Regional_Indicator}}{{2}}                # a flag
  | (?! [©®™] (?!\ufe0f) ) (?= \p{{Extended_Pictographic}} | [\#*] \ufe0f ) \X   # an emoji
"""
_INVISIBLE = "[\u00ad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"  # soft hyphens, direction marks, joiners
_NON_SPACES_OR_NEWLINE = r"[^\s\x1c-\x1f]+|\n"  # as `str.split` cuts
_ITEM = r"[^\s,;|]+"
_APOSTROPHE = "[\u2019\u02bc\u00b4]"  # NFKC would make a space of the last, ´, which is often typed for one

# Text is normalized in the parts between these characters. NFKC would make 102 of 10², and spell out ™ and ‼. The
# Chinese full stop is here for speed: NFKC is much quicker on parts that need no change, as most sentences do once
# their punctuation has been narrowed.
_KEPT_FROM_NFKC = "([²³¹⁰-₉¼-¾⅐-⅟™℠‼⁉ℹⓂ㊗㊙🈁-🉑。])"
_NARROW_PUNCTUATION = dict(zip("，：；（）！？", ",:;()!?", strict=True))


@cache
def _pattern(source: str) -> Any:
    """Compile a pattern on first use, so that loading a model does not import `regex`."""
    import regex

    return regex.compile(source, regex.VERSION1 | regex.VERBOSE)


def _normalize(text: str) -> str:
    """Give full-width letters, ligatures and split accents their plain form (NFKC), and use one kind of apostrophe."""
    if text.isascii():
        return text
    text = _pattern(_INVISIBLE).sub("", text)
    for wide, narrow in _NARROW_PUNCTUATION.items():
        text = text.replace(wide, narrow)
    text = _pattern(_APOSTROPHE).sub("'", text)
    parts = _pattern(_KEPT_FROM_NFKC).split(text)  # the kept characters are at the odd indexes
    parts[::2] = [unicodedata.normalize("NFKC", part) for part in parts[::2]]
    return "".join(parts)


@dataclass(frozen=True)
class Tokenizer:
    """How text becomes words. It is saved with a model, so that queries are treated as the corpus was.

    Args:
        kind: `words` suits raw prose; `whitespace` splits at spaces and changes nothing; `items` is that for
            sequences of ids, which may also stand between commas, semicolons, bars or tabs.
        keep_case: Do not fold to lower case.
        segment: Whether to cut Chinese into words. By default, yes, unless it is already.
        simplify: Fold traditional Chinese characters to simplified ones.
        user_words: Words that the Chinese segmenter should keep whole.

    Raises:
        SettingsError: If the kind is unknown, or an option could have no effect.

    Example:
        >>> tokenizer = wv.Tokenizer(keep_case=True)
        >>> list(wv.Corpus.read(["Apple sells no apple."], tokenizer=tokenizer))
        [['Apple', 'sells', 'no', 'apple']]
    """

    kind: Literal["words", "whitespace", "items"] = "words"
    keep_case: bool = False
    segment: bool | None = None
    simplify: bool = False
    user_words: Iterable[str] = ()

    def __post_init__(self) -> None:
        require_choice("tokenizer", self.kind, ("words", "whitespace", "items"))
        object.__setattr__(self, "user_words", _check_user_words(self.user_words))  # the class is frozen
        if self.kind != "words" and (self.keep_case or self.segment or self.simplify or self.user_words):
            raise SettingsError(
                f"The {self.kind} tokenizer changes nothing, so the options for case and Chinese do not apply to it."
            )
        if self.user_words and self.segment is False:
            raise SettingsError("A user dictionary has no effect when segmenting is turned off.")

    def __call__(self, text: str) -> list[str]:
        """Split a text into words.

        Args:
            text: Any string.

        Returns:
            Its words, in the form in which a model keeps them.

        Raises:
            SettingsError: If it is not a string.

        Example:
            >>> wv.Tokenizer()("Don't pay $1,000 for C++!")
            ["don't", 'pay', '1,000', 'for', 'c++']
        """
        if not isinstance(text, str):
            raise SettingsError(f"A tokenizer takes a string, not {text!r:.60}.")
        parts = group_lines_to_segment(self, text, mostly_segmented=chinese.judge_spacing(text).is_segmented)
        spaced = "".join(space_out(self, part) if is_raw else part for is_raw, part in parts)
        return find_words(self, spaced)

    def fold(self, text: str) -> str:
        """Give a word, or any text, the form in which a model keeps words. It is not split.

        Args:
            text: Any string.

        Returns:
            It with plain letters, in lower case unless `keep_case`, and simplified if `simplify`. Only the kind
            `words` changes anything.

        Example:
            >>> wv.Tokenizer().fold("Ｔｈｅ Oﬃce")
            'the office'
        """
        if self.kind != "words":
            return text
        text = _normalize(text)
        if self.simplify:
            text = chinese.simplify(text)
        return text if self.keep_case else caseless(text)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Find where the words lie in a text as it was written.

        Args:
            text: Any string.

        Returns:
            The start and end of each word, so that it is `text[start:end]`.

        Example:
            >>> wv.Tokenizer().spans("Hello, world!")
            [(0, 5), (7, 12)]
        """
        if self.kind != "words":
            pattern = _ITEM if self.kind == "items" else r"\S+"
            return [match.span() for match in _pattern(pattern).finditer(text)]
        spans: list[tuple[int, int]] = []
        for match in _pattern(_WORD_OR_NEWLINE).finditer(text.replace("\u2019", "'")):
            spaced = match[0]
            if self.segment is not False and chinese.needs_spaces(spaced):
                spaced = chinese.segment(spaced, tuple(self.user_words))
            boundaries = accumulate(map(len, spaced.split()), initial=match.start())
            spans += pairwise(boundaries)
        return spans


def _check_user_words(user_words: object) -> tuple[str, ...]:
    """Return the distinct words, normalized as the text that they are to be found in will be."""
    if isinstance(user_words, str) or not isinstance(user_words, Iterable):
        raise SettingsError("user_words is a list of words. For a file, pass wordvane.read_user_words(path).")
    words = tuple(user_words)
    if not all(isinstance(word, str) and word.strip() for word in words):
        raise SettingsError("user_words must be strings, and not blank.")
    return tuple(dict.fromkeys(_normalize(word.strip()) for word in words))


def as_tokenizer(tokenizer: Any) -> Tokenizer:
    """Return a tokenizer as it is, and make one from the name of a kind."""
    return tokenizer if isinstance(tokenizer, Tokenizer) else Tokenizer(tokenizer)


def group_lines_to_segment(tokenizer: Tokenizer, text: str, *, mostly_segmented: bool) -> Iterable[tuple[bool, str]]:
    """Return the text in parts of whole lines, each after whether it is to be spaced out."""
    if tokenizer.kind != "words" or tokenizer.segment is not None:  # there is nothing to judge
        return [(bool(tokenizer.segment), text)]
    return chinese.group_raw_lines(text, mostly_segmented)


def space_out(tokenizer: Tokenizer, text: str) -> str:
    """Put spaces between the text's Chinese words, and around its runs of kana."""
    if tokenizer.kind != "words" or text.isascii() or not chinese.needs_spaces(text):
        return text
    return chinese.segment(_normalize(text), tuple(tokenizer.user_words))


def find_words(tokenizer: Tokenizer, text: str) -> list[str]:
    """Return the folded words of text that has been spaced out."""
    return [word for word in find_words_and_newlines(tokenizer, text) if word != "\n"]


def find_words_and_newlines(tokenizer: Tokenizer, text: str) -> list[str]:
    """Return the folded words of text that has been spaced out, with each line feed as a word of its own."""
    pattern = _WORD_OR_NEWLINE if tokenizer.kind == "words" else _NON_SPACES_OR_NEWLINE
    words: list[str] = _pattern(pattern).findall(tokenizer.fold(text))
    return words
