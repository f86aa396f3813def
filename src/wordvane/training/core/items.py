"""Telling sequences of items from text, since they get other defaults."""

from collections.abc import Sequence

from wordvane.sources.items import are_spelt_like_ids
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key


def are_items(words: Sequence[Key], tokenizer: Tokenizer | None) -> bool:
    """Return whether a corpus's words, commonest first, are items: by its tokenizer, or as most are spelt like ids."""
    return (tokenizer is not None and tokenizer.kind == "items") or are_spelt_like_ids(words)
