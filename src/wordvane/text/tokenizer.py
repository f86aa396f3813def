"""Text to words."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, Literal

from wordvane._util.validation import require_choice
from wordvane.errors import SettingsError
from wordvane.text import chinese

_LETTERS = r"[[\p{L}\p{N}]--\p{Extended_Pictographic}][[\p{L}\p{N}\p{M}]--\p{Extended_Pictographic}]*+"
_WORD = rf"""
    \n
  | [a-z0-9]++ (?=\n)                           # only a short cut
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


@cache
def _pattern(source: str) -> Any:
    import regex

    return regex.compile(source, regex.VERSION1 | regex.VERBOSE)


def _fold_width(text: str) -> str:
    """Full-width letters, ligatures and split accents in their plain form (NFKC), and one kind of apostrophe."""
    if text.isascii():
        return text
    text = _pattern(_INVISIBLE).sub("", text)
    # NFKC would make 102 of 10², spell out ™ and ‼, and make a space of the ´ that is typed for an apostrophe.
    # It is also much quicker on parts that need no change, so Chinese is handed over by the sentence, its marks done.
    for wide, narrow in zip("，：；（）！？", ",:;()!?", strict=True):
        text = text.replace(wide, narrow)
    parts = _pattern("([²³¹⁰-₉¼-¾⅐-⅟™℠‼⁉ℹⓂ㊗㊙🈁-🉑。])").split(_pattern("[\u2019\u02bc\u00b4]").sub("'", text))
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
    """

    kind: Literal["words", "whitespace", "items"] = "words"
    keep_case: bool = False
    segment: bool | None = None
    simplify: bool = False
    user_words: Iterable[str] = ()

    def __post_init__(self) -> None:
        require_choice("tokenizer", self.kind, ("words", "whitespace", "items"))
        if isinstance(self.user_words, str) or not isinstance(self.user_words, Iterable):
            raise SettingsError("user_words is a list of words. For a file, pass wordvane.read_user_words(path).")
        words = tuple(self.user_words)
        if not all(isinstance(word, str) and word.strip() for word in words):
            raise SettingsError("user_words must be strings, and not blank.")
        object.__setattr__(self, "user_words", tuple(dict.fromkeys(_fold_width(word.strip()) for word in words)))
        if self.kind != "words" and (self.keep_case or self.segment or self.simplify or words):
            raise SettingsError(
                f"The {self.kind} tokenizer changes nothing, so the options for case and Chinese do not apply to it."
            )
        if words and self.segment is False:
            raise SettingsError("A user dictionary has no effect when segmenting is turned off.")

    def __call__(self, text: str) -> list[str]:
        """The words of `text`."""
        if not isinstance(text, str):
            raise SettingsError(f"A tokenizer takes a string, not {text!r:.60}.")
        parts = self.parts_to_cut(text, chinese.judge_spacing(text)[0])
        return self.words("".join(self.space_out(part) if cut else part for cut, part in parts))

    def parts_to_cut(self, text: str, mostly_segmented: bool) -> Iterable[tuple[bool, str]]:
        """`text` in parts of whole lines, each with whether it is to be spaced out."""
        if self.kind != "words" or self.segment is not None:
            return [(bool(self.segment), text)]
        return chinese.raw_parts(text, mostly_segmented)

    def fold(self, text: str) -> str:
        """The form in which a word is kept."""
        if self.kind != "words":
            return text
        text = _fold_width(text)
        if self.simplify:
            text = chinese.simplify(text)
        return text if self.keep_case else text.replace("İ", "i").lower()

    def space_out(self, text: str) -> str:
        """Put spaces between Chinese words. After this, each piece between spaces can be tokenized on its own."""
        if self.kind != "words" or text.isascii() or not chinese.needs_spaces(text):
            return text
        return chinese.segment(_fold_width(text), tuple(self.user_words))

    def words(self, text: str) -> list[str]:
        """The words of spaced-out text."""
        return [word for word in self.words_and_newlines(text) if word != "\n"]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the words lie in the text as it was written."""
        if self.kind != "words":
            return [found.span() for found in _pattern(r"[^\s,;|]+" if self.kind == "items" else r"\S+").finditer(text)]
        spans = list[tuple[int, int]]()
        for found in _pattern(_WORD).finditer(text.replace("\u2019", "'")):
            parts = found[0].split()
            if self.segment is not False and chinese.needs_spaces(found[0]):
                parts = chinese.segment(found[0], tuple(self.user_words)).split()
            spans += pairwise(accumulate(map(len, parts), initial=found.start()))
        return spans

    def words_and_newlines(self, text: str) -> list[str]:
        found: list[str] = _pattern(r"[^\s\x1c-\x1f]+|\n" if self.kind != "words" else _WORD).findall(self.fold(text))
        return found


def as_tokenizer(given: Any) -> Tokenizer:
    """A tokenizer, or the name of a kind."""
    return given if isinstance(given, Tokenizer) else Tokenizer(given)
