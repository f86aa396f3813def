"""Giving text its plain form, in which words that only look different are equal.

The basis is Unicode's compatibility normalization, NFKC, which narrows full-width letters, spells out ligatures and
joins split accents. It also rewrites some characters that belong to a word's spelling, and those are kept from it.
"""

import unicodedata
from functools import cache

from wordvane._util.patterns import compile_once

_ASCII = bytes(range(128))
_NARROW_PUNCTUATION = dict(zip("，：；（）！？", ",:;()!?", strict=True))

# The constants up to the first function are the insides of character classes, or patterns for `re`.

_INVISIBLE = "\u00ad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"  # soft hyphens, direction marks, joiners
_NOT_SPELLING = (
    _INVISIBLE
    + "\u0640\u07fa\u180a"  # strokes that stretch a word to fill its line, in Arabic, N'Ko and Mongolian
    + "\u061c\u206a-\u206f"  # Arabic's own marks of direction and shaping
    + "\u055b\u055c\u055e"  # Armenian's marks of emphasis, exclamation and question, which stand inside a word
    + "\ufe00-\ufe0d\U000e0100-\U000e01ef"  # selectors of a glyph, but for the two that emoji use
)

# NFKC would make 102 of 10², and spell out ™ and ‼. The Chinese full stop is here for speed: NFKC is much quicker on
# parts that need no change, as most sentences do once their punctuation has been narrowed.
_KEPT_SIGNS = "²³¹⁰-₉¼-¾⅐-⅟™℠‼⁉ℹⓂ㊗㊙🈁-🉑。"
_KEPT_SPELLINGS = (
    _KEPT_SIGNS
    + "№℡℻₨"  # as letters, they would join the number after them
    + "\u3131-\u318e"  # Korean letters that stand alone: ㅋㅋㅠㅠ would fuse into a syllable
    + "\u0e33\u0eb3\u0edc\u0edd"  # the vowel am of Thai and Lao, and Lao's ໜ and ໝ, would each become two characters
    + "\u0587\u0675-\u0678\u0149"  # so would Armenian և, Kazakh's vowels with a high hamza, and Afrikaans ŉ
    + "ªº\u02b0-\u02b8\u02e0-\u02e4\u10fc\u1d2c-\u1dbf\u2090-\u209c\u2d6f"  # raised letters: nº is not no, nor kʷ kw
)

_ADDRESS_BEFORE_WIDE_MARK = f"(?:://|\\.(?i:(?<=www.)))[!-~]{{1,2000}}+(?=[{''.join(_NARROW_PUNCTUATION)}])"
_RAISED_COMMAS = "\u02bc\u2018"  # apostrophes inside a word. Elsewhere the first is a letter, and the second a quote
_CIRCLED_NUMBERS = "①-⑳⓪㉑-㉟㊱-㊿"
_HALF_WIDTH_JAMO = "\uffa1-\uffdc"
_BLANK_JAMO = "\u3164\uffa0"
_SHAPED_ARABIC_VOWELS = "\ufe70-\ufe72\ufe74\ufe76-\ufe7f\ufc5e-\ufc63\ufcf2-\ufcf4"
_MISTREATED = _NOT_SPELLING + _CIRCLED_NUMBERS + _HALF_WIDTH_JAMO + _BLANK_JAMO + _SHAPED_ARABIC_VOWELS

# The vowel am as it is often typed: its ring, perhaps a tone mark, and its stem. Each is (ring, pattern, replacement).
_SPLIT_AM = (
    ("\u0e4d", "\u0e4d([\u0e48-\u0e4b]?)\u0e32", "\\1\u0e33"),  # Thai
    ("\u0ecd", "\u0ecd([\u0ec8-\u0ecb]?)\u0eb2", "\\1\u0eb3"),  # Lao
)
_ALPHABETS = "A-Za-z\u00c0-\u024f\u0300-\u052f\u1e00-\u1fff"  # Latin, Greek and Cyrillic, with their accents


def normalize(text: str, rules: int) -> str:
    """Return the text in its plain form, by that version of the tokenizer's rules. Letter case is left as it is."""
    if text.isascii():
        return text
    if rules >= 2 and any(mark in text for mark in _NARROW_PUNCTUATION):
        text = compile_once(_ADDRESS_BEFORE_WIDE_MARK).sub(
            r"\g<0> ", text
        )  # once narrowed, the mark could belong to it
    for wide, narrow in _NARROW_PUNCTUATION.items():
        text = text.replace(wide, narrow)
    text = text.replace("\u2019", "'")
    text = text.replace("\u00b4", "'")  # ´ is often typed for an apostrophe, and NFKC would make a space of it
    if rules == 1:
        text = compile_once(f"[{_INVISIBLE}]").sub("", text)
        return _nfkc_except(_KEPT_SIGNS, text.replace("\u02bc", "'"))

    if compile_once(f"[{_MISTREATED}]").search(without_ascii(text)):
        text = compile_once(f"[{_MISTREATED}]").sub(lambda match: _plain_form(match[0]), text)
    for ring, split_am, whole_am in _SPLIT_AM:
        if ring in text:
            text = compile_once(split_am).sub(whole_am, text)
    text = _nfkc_except(_KEPT_SPELLINGS, text)
    for comma in _RAISED_COMMAS:
        if comma in text:
            text = compile_once(f"{comma}(?<=[{_ALPHABETS}].)(?=[{_ALPHABETS}])").sub("'", text)
    return text


def without_ascii(text: str) -> str:
    """Return the text's other characters. In most prose they are few, and a search of them alone is far quicker."""
    encoded = text.encode("utf-8", "surrogatepass")
    return encoded.translate(None, _ASCII).decode("utf-8", "surrogatepass")


def needs_normalizing_to_cut(text: str) -> bool:
    """Return whether the text has invisible characters or half-width kana, which would mislead a segmenter."""
    return bool(compile_once(f"[{_NOT_SPELLING}\uff66-\uff9f]").search(text))


def _nfkc_except(kept: str, text: str) -> str:
    """Apply NFKC to the parts of the text between the characters of the class `kept`."""
    parts = compile_once(f"([{kept}])").split(text)  # the kept characters are at the odd indexes
    parts[::2] = [unicodedata.normalize("NFKC", part) for part in parts[::2]]
    return "".join(parts)


@cache
def _plain_form(character: str) -> str:
    """Return what is to stand for a character that NFKC would leave, or change wrongly."""
    by_nfkc = unicodedata.normalize("NFKC", character)
    if compile_once(f"[{_CIRCLED_NUMBERS}]").match(character):
        return f"({by_nfkc})"  # it marks a note or an item, and bare digits would join the word beside it
    if compile_once(f"[{_HALF_WIDTH_JAMO}]").match(character):
        full_width = unicodedata.decomposition(character).removeprefix("<narrow> ")
        return chr(int(full_width, 16)) if full_width else character  # the range has unassigned places
    if compile_once(f"[{_SHAPED_ARABIC_VOWELS}]").match(character):
        return by_nfkc[1:]  # without the space or the stroke on which NFKC sets it
    return " " if character in _BLANK_JAMO else ""
