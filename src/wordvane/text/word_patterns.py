"""What counts as a word, in each version of the tokenizer's rules.

The patterns are for the `regex` package, in verbose mode. None of them looks past a space, so whatever stands between
two spaces can be tokenized on its own. Each also matches a line feed.
"""

from functools import cache
from typing import Any

# Letters and digits that are not emoji, with their accents
_LETTERS = r"[[\p{L}\p{N}]--\p{Extended_Pictographic}][[\p{L}\p{N}\p{M}]--\p{Extended_Pictographic}]*+"
_JOINERS = r"""
    _++ | ['\u200c\u200d\u05f4]                  # new_york, don't; joiners of Persian and Indic, Hebrew acronyms
  | (?<=\d) \. (?=\d)                            # usb3.0
  | (?<=\d) , (?=\d{3}(?!\d))                    # 1,000
  | (?<=l) · (?=l)                               # Catalan l·l
"""
_PLUSES_OR_SHARP = r"(?: (?<=[A-Za-z]) \+\+ \d* (?![+\p{L}]) | (?<=\b[A-Ga-gJj]) \# (?!\w) )"  # c++, c#
_EMOJI = r"""
    \p{Regional_Indicator}{2}                    # a flag
  | (?! [©®™] (?!\ufe0f) ) (?= \p{Extended_Pictographic} | [\#*] \ufe0f ) \X
"""

_RULES_1 = rf"""
    \n
  | [a-z0-9]++ (?=\n)                            # a short cut for the commonest case
  | {_LETTERS} (?: (?: {_JOINERS} ) {_LETTERS} )*+ {_PLUSES_OR_SHARP}?
  | {_EMOJI}
"""

# An address has the letters of alphabets only, since Chinese, Japanese or Thai may follow it without a space. The
# lengths of its parts are bounded, or a long run of dots or hyphens would be scanned again from each of its words.
_ALPHANUMERIC = r"\p{LC}0-9"
_LABEL = rf"(?: [{_ALPHANUMERIC}] -? ){{1,63}}+"  # two hyphens are a dash
_PATH_CHARACTER = rf"[{_ALPHANUMERIC}/\-_~%=+\#&@$]"
# Punctuation belongs to an address only if more of the address follows, and brackets only in pairs. An ellipsis
# ends it, and so does a comma or a semicolon before another address.
_END_OF_ADDRESS = r"\.\.\. | [,;] (?i: https?:// | www\. )"
_PATH = rf"""(?:
    (?! {_END_OF_ADDRESS} ) [.,:;!?'*]{{0,3}}+ {_PATH_CHARACTER}++
  | \( [{_ALPHANUMERIC}\-_.,%]{{0,99}}+ \) (?<!/\(\))
)"""
_USUAL_ENDING = r"(?: com | org | net | edu | gov ) (?: \.[a-z][a-z] )? | (?: co | ac ) \.[a-z][a-z] | io"
_ADDRESS = rf"""
    (?: (?i: https? | s?ftp ) :// | (?i: www ) \. (?=[{_ALPHANUMERIC}]) ) {_PATH}++
  | [{_ALPHANUMERIC}] (?: [{_ALPHANUMERIC}_%+'] | [.\-] (?![.\-]) ){{0,63}}+ @ {_LABEL} (?: \. {_LABEL} ){{1,8}}+
    # Without www, only the usual endings tell an address from two sentences that lack a space.
  | (?: {_LABEL} \. ){{1,5}} (?i: {_USUAL_ENDING} )
    (?![{_ALPHANUMERIC}]) (?: (?=/) {_PATH}++ | '[sS] (?!\p{{L}}) )?
"""
_ABBREVIATION = r"""
    (?: \p{LC} (?: \.\p{LC} (?!\p{LC}|\d) )++ \.?     # U.S., e.g., a.m
      | \p{LC}{2} \. \p{LC} \. | \p{LC} \. \p{LC}{2} \.   # Ph.D., B.Sc.
    ) (?: '[sS] (?!\p{L}) )?
"""
_MORE_JOINERS = r"""
    [\u05f3\u180e]                               # Hebrew's geresh, and Mongolian's vowel separator
  | \ufdd0                                       # `layout.LINE_END_HYPHEN`
  | (?<=[A-Za-z]) & (?=[A-Za-z]{1,2}(?![A-Za-z])) (?![lg]t;)   # AT&T, R&D; but not cats&dogs, or HTML's &lt;
"""
# `\K` drops what has been matched so far, so punctuation gives an empty match. That is quicker than a group.
_RULES_2 = rf"""
    \n
  | [a-z0-9]++ (?= \n | [,.;:!?")]++ \n )        # short cuts for the commonest cases
  | [,.;:!?"()]++ \K
  | [\u4e00-\u9fff]++ (?=\n)
  | (?= [{_ALPHANUMERIC}] [{_ALPHANUMERIC}_%+\-']{{0,63}}+ [.@:] [{_ALPHANUMERIC}/] ) (?: {_ADDRESS} | {_ABBREVIATION} )
  | {_LETTERS} (?: (?: {_JOINERS} | {_MORE_JOINERS} ) {_LETTERS} )*+ {_PLUSES_OR_SHARP}?
  | {_EMOJI}
    # Any other character but a space is punctuation, except for a hyphen that joins two words.
  | (?! (?<=[\p{{L}}\p{{N}}\p{{M}}.]) [\-\u2010] [\p{{L}}\p{{N}}] ) [^\s\u200b] \K
"""
_USER_WORD = r"\ufdd1 \K \S++"  # after `segmenter.USER_WORD_MARK`, whatever it holds

NON_SPACES = r"[^\s\x1c-\x1f]+ | \n"  # as `str.split` cuts
ITEM = r"[^\s,;|]+"


@cache
def compiled(source: str) -> Any:
    """Compile a pattern on first use, so that loading a model does not import `regex`."""
    import regex

    return regex.compile(source, regex.VERSION1 | regex.VERBOSE)


def prose_pattern(rules: int, *, has_user_words: bool = False) -> str:
    """Return the pattern that matches each word. From rules 2 on, it also gives an empty match after punctuation."""
    if rules == 1:
        return _RULES_1
    return f"{_USER_WORD} | {_RULES_2}" if has_user_words else _RULES_2
