"""Why a word is not in a vocabulary, where the cause is neither its spelling nor its rarity."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wordvane.text.tokenizer import BREAK, Tokenizer, as_token

_MAX_PARTS_LISTED = 8

# What other tools put around the word in a key
_PREFIX = r"""
    (?: /? (?: [A-Za-z_-]{1,12} [/:] ){1,3}      # /c/en/fork, ENTITY/Paris, en:fork
      | \#\# | ▁ | Ġ                             # the marks of word pieces
    )
"""
_TAG = r"""
    (?: _ (?: [A-Z][A-Z$]{0,5} | noun | verb | adj | adv | [nvar] )   # boat_NOUN; but boat_race is a phrase
      | [|/] [A-Za-z_]{1,12}                     # boat|NOUN, 北京/ns
      | -[nvjar] | \.[nvasr]\.\d+ | [\#%]\d[\d:]*  # boat-n, boat.n.01, bank#1
    )
"""


def find_marked_keys(word: str, keys: Iterable[Any]) -> Iterator[str]:
    """Yield the keys that are the word, in any case, with a prefix or a tag."""
    wanted = "_".join(word.lower().split())
    if not wanted:
        return
    marked = re.compile(f"{_PREFIX}? (?i: {re.escape(wanted)} ) {_TAG}?", re.VERBOSE)
    for key in keys:
        if isinstance(key, str) and len(key) > len(wanted) and wanted in key.lower() and marked.fullmatch(key):
            yield key


def explain_replacement(word: str, tokenizer: Tokenizer) -> str:
    """Return a sentence if the word is a stop word or an alias, and otherwise the empty string."""
    replacement = tokenizer.replacements.get(as_token(tokenizer, word))
    if replacement == BREAK:
        return "It is a stop word, so it was dropped from the corpus. To query it, train without dropping it."
    if replacement:
        return f"It is an alias of {replacement!r}, which is absent from the corpus, or below the minimum count."
    return ""


def explain_split(word: str, parts: Sequence[Any], tokenizer: Tokenizer | None, *, by_character: bool) -> str:
    """Return a sentence if the model reads the word as other tokens, `parts`, and otherwise the empty string."""
    if not word.strip() or list(parts) in ([word], [tokenizer.fold(word) if tokenizer else word]):
        return ""
    if not parts:
        dropped = (
            "punctuation, symbols and stop words" if tokenizer and tokenizer.stop_words else "punctuation and symbols"
        )
        return f"The tokenizer drops {dropped}, which leaves nothing of it."
    if len(parts) == 1:
        return f"The tokenizer reads it as {parts[0]!r}." if tokenizer else ""

    listed = ", ".join(map(repr, parts[:_MAX_PARTS_LISTED]))
    if len(parts) > _MAX_PARTS_LISTED:
        listed += ", …"
    if by_character:
        return f"The model's words are single characters, so it is split into {listed}. Ask for one of those."
    if tokenizer is None:
        return f"It is several words: {listed}. Ask for one of those."
    if tokenizer.is_for_prose:
        return f"The tokenizer splits it into {listed}. Ask for one of those, or train with it in a user dictionary."
    return f"The tokenizer splits it into {listed}. Ask for one of those."
