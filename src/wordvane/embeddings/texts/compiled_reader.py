"""Turning texts into ids with the tables and the kernels of `Corpus.read`. A word's id is its row in the vocabulary.

The table of pre-tokens starts with the vocabulary's keys. So Python sees only the pre-tokens that are no keys, each
once. With a tokenizer, it only segments those that need it. Then a second table, which is like that of `Corpus.read`,
finds their words.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from wordvane.corpus.encoder import AT_SPACES, ListEncoder, as_padded, decode, splitting_for
from wordvane.corpus.pretoken_cache import Bytes, Ids, LookedUp, PretokenCache
from wordvane.kernels.pretokens import SLACK, Splitting, byte_set
from wordvane.sources.sampling import Sequences
from wordvane.text.splitter import FastTextSplitter, Splitter, TokenizerSplitter
from wordvane.text.tokenizer import find_words_and_breaks
from wordvane.text.vocabulary import Key

MAX_PRELOADED_KEYS = 1 << 19  # the first ones, which are the commonest. Python finds any others as they come

_FASTTEXT_SPLITTING = AT_SPACES._replace(is_separator=byte_set(b"\0\t\n\v\f\r "))
_PLAIN_PRETOKEN = r'["(\[]?[A-Za-z]{1,12}[,.;:!?")\]]?'  # as `Splitting` has it


class CompiledReader(ListEncoder):
    """Gives a splitter's tokens their ids. Any thread may look texts up, and one at a time complete them.

    Args:
        splitter: Whose tokens they are.
        words: The vocabulary's keys, in the order of their rows.
        number_tokens: It returns the ids of distinct tokens.
    """

    def __init__(self, splitter: Splitter, words: Any, number_tokens: Callable[[list[Key]], Ids]) -> None:
        super().__init__()
        self._splitter = splitter
        self._number_tokens = number_tokens
        rows, keys = _spell_keys(words)
        self._texts = PretokenCache(_splitting_of(splitter, keys), self._ids_of_pretokens)
        self._spaced_splitting = splitting_for(splitter.tokenizer) if splitter.tokenizer else None
        self._spaced = PretokenCache(self._spaced_splitting or AT_SPACES, self._ids_of_spaced)

        rows = rows[:MAX_PRELOADED_KEYS]
        self._has_all_keys = len(words) <= MAX_PRELOADED_KEYS
        if not self._has_all_keys:
            keys = " ".join(keys.split(" ", len(rows))[: len(rows)])
        if len(rows):
            self._texts.preload(as_padded([keys.encode("utf-8"), b""]), rows)

    def look_up(self, texts: Any) -> LookedUp | None:
        """Find the known pre-tokens of strings, lists or a matrix. Return None if the lists' tokens are not plain."""
        if not isinstance(texts[0], str):
            found = self.look_up_lists(Sequences(texts, tokens=0))
            return found if isinstance(found, LookedUp) else None
        joined = "\0".join(self._splitter.prepare(texts)).encode("utf-8", "surrogatepass")
        return self._texts.look_up(as_padded([joined, b"\0"]))

    def _ids_of_words(self, words: list[Key], are_new: bool) -> Ids:
        return self._number_tokens(words)

    def _ids_of_pretokens(self, pretokens: Bytes) -> Ids:
        """Return the ids and marks of pre-tokens that stand one to a line, with UNIT_END after those of each."""
        text = decode(pretokens)
        spaced = None
        if isinstance(self._splitter, TokenizerSplitter):
            spaced = self._splitter.space_lines(text, may_be_keys=not self._has_all_keys or self._texts.has_forgotten)
        if spaced is None:
            return self._ids_of_word_list(self._splitter.words_of_lines(text))
        found = self._spaced.look_up(as_padded([spaced.encode("utf-8", "surrogatepass")]))
        return self._spaced.complete(found).to_ids()

    def _ids_of_spaced(self, pretokens: Bytes) -> Ids:
        """Do likewise for pre-tokens that are left to the tokenizer."""
        tokenizer = self._splitter.tokenizer
        assert tokenizer
        tokenize = partial(find_words_and_breaks, tokenizer)
        if self._spaced_splitting is None or tokenizer.replacements:
            return self._ids_of_word_list(tokenize(decode(pretokens)))
        return self._ids_with_simple_words(pretokens, self._spaced_splitting, not tokenizer.simplify, tokenize)

    def _ids_of_word_list(self, words: list[str]) -> Ids:
        """Return the ids and marks of words, breaks and line feeds."""
        text = "\t".join([word or "\0" for word in words]).encode("utf-8", "surrogatepass")
        return self._ids_of_tabbed_words(np.frombuffer(text + bytes(SLACK), np.uint8))


def _spell_keys(words: Any) -> tuple[Ids, str]:
    """Return the rows of the keys that are surely one pre-token each, and those keys with a space between each two."""
    if set(map(type, words)) == {str}:
        keys = " ".join(words)
        if keys.isprintable() and keys.count(" ") == len(words) - 1 and all(words):  # no other space is printable
            return np.arange(len(words), dtype=np.int32), keys
    plain = {row: word for row, word in enumerate(words) if isinstance(word, str) and word.isprintable()}
    plain = {row: word for row, word in plain.items() if word and " " not in word}
    return np.fromiter(plain, np.int32, len(plain)), " ".join(plain.values())


def _splitting_of(splitter: Splitter, keys: str) -> Splitting:
    """Return how compiled code is to cut a splitter's texts, given the keys with spaces between them.

    `The`, `(the` and `the,` can be one entry of its table only if the tokenizer decides about all of them. It does not
    if such a form is a key, or a key is a stop word or an alias, since a key wins over the tokenizer.
    """
    if isinstance(splitter, FastTextSplitter):
        return _FASTTEXT_SPLITTING
    tokenizer = splitter.tokenizer
    splitting = splitting_for(tokenizer) if tokenizer else None
    if tokenizer is None or splitting is None or any(word in splitter.rows for word in tokenizer.replacements):
        return AT_SPACES
    letters = "a-z" if splitting.folds_case else "A-Za-z"
    has_such_key = re.search(f" (?![{letters}]++ ){_PLAIN_PRETOKEN} ", f" {keys} ")
    return AT_SPACES if has_such_key else splitting
