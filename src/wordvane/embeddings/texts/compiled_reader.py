"""Turning texts into ids with the tables and the kernels of `Corpus.read`. A word's id is its row in the vocabulary.

The table of pre-tokens starts with the vocabulary's keys. So only the pre-tokens that are no keys are cut into words,
each once. Kernels cut the simple ones, and find the words that are keys or plainly unknown. Python sees the rest.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from wordvane.corpus.encoder import AT_SPACES, ListEncoder, as_padded, decode, encode, splitting_for
from wordvane.corpus.pretoken_cache import Bytes, Ids, LookedUp, PretokenCache
from wordvane.embeddings.texts.compiled_prose import CompiledProse
from wordvane.embeddings.texts.compiled_tokens import TokenTable
from wordvane.embeddings.texts.lines import ids_with_clauses_apart
from wordvane.kernels.pretokens import byte_set
from wordvane.kernels.simple_words import UNDECIDED, find_keys
from wordvane.sources.sampling import Sequences
from wordvane.text.prose_splitter import ProseSplitter
from wordvane.text.splitter import FastTextSplitter, Splitter, TokenizerSplitter, has_other_spaces, with_plain_spaces
from wordvane.text.tokenizer import find_words_and_breaks
from wordvane.text.vocabulary import Key

_FASTTEXT_SPLITTING = AT_SPACES._replace(is_separator=byte_set(b"\0\t\n\v\f\r "))
_LINE_FEED = 10
_TO_BE_NUMBERED = UNDECIDED - 1  # in place of the id of an unknown word that gets one of its own


class CompiledReader(ListEncoder):
    """Gives a splitter's tokens their ids. Any thread may look texts up, and one at a time complete them.

    Args:
        splitter: Whose tokens they are.
        words: The vocabulary's keys, in the order of their rows.
        tokens: What numbers the tokens that kernels cannot.
    """

    def __init__(self, splitter: Splitter, words: Sequence[Key], tokens: TokenTable) -> None:
        super().__init__()
        self._splitter = splitter
        self._tokens = tokens
        self._spaced_splitting = splitting_for(splitter.tokenizer) if splitter.tokenizer else None
        self._spaced = PretokenCache(self._spaced_splitting or AT_SPACES, self._ids_of_spaced)

        keys, rows = _spell_keys(words)
        has_all_keys = len(rows) == len(words)  # or else "301" may find an integer, which is not in the table
        self._unknown_id = UNDECIDED  # of the words that are plainly unknown
        if has_all_keys and tokens.finds_only_by_folding:
            self._unknown_id = _TO_BE_NUMBERED if tokens.blank_id is None else tokens.blank_id
        self._texts = self._cache_of_keys(keys, rows)
        self._prose = None
        if isinstance(splitter, ProseSplitter) and splitter.is_of_words and len(rows):
            self._prose = CompiledProse(splitter, self._texts.keys, self._ids_of_tabbed_words)

    @property
    def size(self) -> int:
        """About how many bytes it has grown by."""
        return sum(
            part.size for part in (self._texts, self._spaced, self._strings, self._integers, self._prose) if part
        )

    def _cache_of_keys(self, keys: bytes, rows: Ids) -> PretokenCache:
        """Return the cache for texts, with the keys in it.

        `The`, `(the` and `the,` can be one entry only if the tokenizer decides about all of them. It does not if such
        a form is a key, or a key is a stop word or an alias, since a key wins over the tokenizer.
        """
        splitter = self._splitter
        replacements = splitter.tokenizer.replacements if splitter.tokenizer else ()
        may_change_small_words = replacements or isinstance(splitter, ProseSplitter)
        unknown_id = None if may_change_small_words or self._unknown_id < 0 else self._unknown_id
        if self._spaced_splitting and not any(word in splitter.rows for word in replacements):
            cache = PretokenCache(self._spaced_splitting, self._ids_of_pretokens)
            if cache.preload(keys, rows, unknown_id):
                return cache
        splitting = _FASTTEXT_SPLITTING if isinstance(splitter, FastTextSplitter) else AT_SPACES
        cache = PretokenCache(splitting, self._ids_of_pretokens)
        cache.preload(keys, rows, unknown_id)
        return cache

    def look_up(self, texts: Any) -> LookedUp | None:
        """Find the known pre-tokens of strings, lists or a matrix. Return None if the lists' tokens are not plain."""
        if not isinstance(texts[0], str):
            found = self.look_up_lists(Sequences(texts, tokens=0))
            return found if isinstance(found, LookedUp) else None
        return self._texts.look_up(encode("\0".join([*self._splitter.prepare(texts), ""])))

    def _ids_of_words(self, words: list[Key], are_new: bool) -> Ids:
        return self._tokens.number(words)

    def _ids_of_strings(self, spellings: Bytes) -> Ids:
        """Return the ids of distinct words that stand one to a line."""
        ids = np.empty(np.count_nonzero(spellings == _LINE_FEED), np.int32)
        others = np.empty_like(spellings)
        size = find_keys(ids, others, as_padded([spellings.tobytes()]), self._texts.keys, self._unknown_id)
        if size:
            places = np.flatnonzero(ids < 0)
            words: list[Any] = decode(others[: size - 1]).split("\n")
            ids[places] = self._tokens.number(words, doubtful=np.flatnonzero(ids[places] == UNDECIDED))
        return ids

    def _ids_of_pretokens(self, pretokens: Bytes) -> Ids:
        """Return the ids and marks of pre-tokens that are no keys, and stand one to a line, as the cache wants them."""
        splitter = self._splitter
        if isinstance(splitter, FastTextSplitter):
            return self._ids_of_strings(pretokens)
        text = decode(pretokens)
        if isinstance(splitter, TokenizerSplitter) and splitter.cuts_clauses_simply and not text.isascii():
            return ids_with_clauses_apart(text, partial(self._ids_of_clauses, splitter), self._ids_of_lines)
        return self._ids_of_lines(text)

    def _ids_of_clauses(self, splitter: TokenizerSplitter, text: str) -> Ids:
        """Return the ids of lines of the usual Chinese characters, with UNIT_END after those of each."""
        return self._ids_of_tabbed_words(encode(splitter.space_clauses(text).replace(" ", "\t")))

    def _ids_of_lines(self, text: str) -> Ids:
        """Do likewise for any pre-tokens."""
        spaced = None
        if self._prose:
            spaced = with_plain_spaces(text)
        elif isinstance(self._splitter, TokenizerSplitter):
            spaced = self._splitter.space_lines(text)
        if spaced is None:
            return self._ids_of_word_list(self._splitter.words_of_lines(text))
        if " " not in spaced:
            return self._ids_of_spaced(np.frombuffer(bytearray(spaced, "utf-8", "surrogatepass"), np.uint8))
        return self._spaced.complete(self._spaced.look_up(encode(spaced))).to_ids()

    def _ids_of_spaced(self, pretokens: Bytes) -> Ids:
        """Do likewise for pre-tokens that hold no space, and need no segmenting."""
        if self._prose:
            return self._prose.ids_of(pretokens)
        tokenizer = self._splitter.tokenizer
        assert tokenizer
        tokenize = partial(find_words_and_breaks, tokenizer)
        if self._spaced_splitting is None or tokenizer.replacements:
            return self._ids_of_word_list(tokenize(decode(pretokens)))
        return self._ids_with_simple_words(pretokens, self._spaced_splitting, not tokenizer.simplify, tokenize)

    def _ids_of_word_list(self, words: list[str]) -> Ids:
        """Return the ids and marks of words, breaks and line feeds."""
        return self._ids_of_tabbed_words(encode("\t".join([word or "\0" for word in words])))


def _spell_keys(words: Sequence[Any]) -> tuple[bytes, Ids]:
    """Return the keys that the table can hold, each with a line feed after it, and their rows.

    Those are the strings with no NUL, and no space but ASCII's own, since a text is cut at any other after its look-up.
    """
    with suppress(TypeError):  # of an integer
        keys = "\n".join(words) + "\n"
        spellings = keys.encode("utf-8", "surrogatepass")
        is_end = np.frombuffer(spellings, np.uint8) == _LINE_FEED
        has_empty_key = is_end[0] or (is_end[1:] & is_end[:-1]).any()
        if np.count_nonzero(is_end) == len(words) and not has_empty_key and not _has_odd_space(keys):
            return spellings, np.arange(len(words), dtype=np.int32)
    plain = {row: word for row, word in enumerate(words) if isinstance(word, str) and word and "\n" not in word}
    plain = {row: word for row, word in plain.items() if word.isprintable() or not _has_odd_space(word)}
    return "\n".join([*plain.values(), ""]).encode("utf-8", "surrogatepass"), np.fromiter(plain, np.int32, len(plain))


def _has_odd_space(text: str) -> bool:
    return "\0" in text or has_other_spaces(text)
