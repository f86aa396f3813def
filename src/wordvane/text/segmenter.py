"""Cutting raw Chinese into words: the user's words first, and the rest by jieba, which is taught the corpus's own.

jieba sees a text's plain form, and the text itself is cut at the same places. A cut depends only on the clause around
it, so a text gives the same words however it is divided at line ends, and a query the same as a corpus.
"""

import re
import threading
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.text import chinese
from wordvane.text.code_points import SPACE, Codes, to_codes, to_text
from wordvane.text.plain_form import is_plain_chinese, plain_form
from wordvane.text.user_words import UserWords, get_user_words

# Changes to jieba's dictionary: each word in simplified characters, with its count there. A count of 0 undoes an entry.
LearntWords = tuple[tuple[str, int], ...]
Spans = list[tuple[int, int]]
Positions = NDArray[np.intp]

USER_WORD_MARK = "\ufdd1"  # a noncharacter. It tells the tokenizer that all up to the next space is one word

_SLICE_CHARACTERS = 1 << 13  # that jieba cuts in one call; so few that their words stay in the processor's cache
_MAX_SHORT_LENGTH = 300  # characters
_CLAUSE_END = re.compile("[ ,\n]")  # in what jieba is given


class Segmenter:
    """Cuts text into words. Threads may share one. It loads jieba only when it meets Chinese."""

    def __init__(self, user_words: tuple[str, ...] = (), learnt_words: LearntWords = ()) -> None:
        self._user_words = user_words
        self._learnt_words = learnt_words
        self._loading = threading.Lock()
        self._jieba: Any = None

    def space_out(self, text: str) -> str:
        """Put a space at each word boundary next to a Chinese character, and mark the user's words."""
        if not self._user_words and chinese.find_han(text) < 0:
            return text
        if not self._user_words and len(text) <= _MAX_SHORT_LENGTH and is_plain_chinese(text):
            return " ".join(self._load_jieba().cut(text))  # the same, without the fixed cost of NumPy's calls
        codes = to_codes(text)
        plain, is_han = plain_form(codes)
        spans = self._trie.find(plain, is_raw=True)
        cuts = self._find_cuts(plain, is_han, spans) if is_han.any() else np.empty(0, np.intp)
        # jieba also cuts `don't` and `café`, which are for the tokenizer to judge.
        return self._insert_spaces(codes, cuts[is_han[cuts - 1] | is_han[cuts]], spans)

    def mark_user_words(self, text: str) -> str:
        """Mark the user's words in text that needs no segmenting: a space and USER_WORD_MARK before, a space after."""
        if not self._user_words:
            return text
        return self._insert_spaces(to_codes(text), np.empty(0, np.intp), self.find_user_words(text, is_raw=False))

    def find_user_words(self, text: str, is_raw: bool = True) -> Spans:
        """Return the start and end of each of the user's words in the text."""
        if not self._user_words:
            return []
        plain, _ = plain_form(to_codes(text))
        return self._trie.find(plain, is_raw=is_raw)

    def cut(self, text: str) -> list[str]:
        """Cut text into parts that add up to it: words, and what lies between."""
        if not text:
            return []
        plain, is_han = plain_form(to_codes(text))
        cuts = self._find_cuts(plain, is_han, self._trie.find(plain, is_raw=True))
        return [text[start:end] for start, end in pairwise([0, *cuts.tolist(), len(text)])]

    def _find_cuts(self, plain: Codes, is_han: NDArray[np.bool_], spans: Spans) -> Positions:
        """Return the position of each part of a text but the first, where each of the spans is one part."""
        # To jieba, all that is neither Chinese nor ASCII is like a comma, for which Python need not make a string.
        is_other = ~is_han & (plain > 127)
        shown = plain * ~is_other + is_other * np.uint32(ord(","))  # several times as fast as `np.where`
        is_user_word = _cover(spans, len(plain))
        if spans:
            shown[is_user_word] = SPACE

        jieba = self._load_jieba()
        # Joining the words with NULs, which a plain form lacks, takes half as long as asking each for its length.
        joined = "\0".join("\0".join(jieba.cut(part)) for part in _slices(to_text(shown)))
        cuts: Positions = (to_codes(joined) == 0).nonzero()[0]
        cuts -= np.arange(len(cuts))
        if not spans:
            return cuts

        is_cut = np.zeros(len(plain) + 1, bool)
        is_cut[cuts[~is_user_word[cuts]]] = True
        is_cut[np.ravel(spans)] = True
        return np.flatnonzero(is_cut[1:-1]) + 1

    def _insert_spaces(self, codes: Codes, cuts: Positions, spans: Spans) -> str:
        """Return the text with a space at each cut, and with the user's words, which lie at the spans, marked."""
        steps = np.ones(len(codes) + 1, np.intp)  # from each character's place in the result to the next one's
        steps[cuts] = 2
        edges = np.array(spans, np.intp).reshape(-1, 2)
        starts = edges[:, 0]
        if self._user_words:
            codes = _prepare_for_marks(codes, spans)
            steps[edges] = 2
            steps[starts] = 3
        steps[0] -= 1
        places = steps.cumsum(out=steps)
        spaced = np.full(places[-1], SPACE, np.uint32)
        spaced[places[:-1]] = codes
        if spans:
            spaced[places[starts] - 1] = ord(USER_WORD_MARK)
        return to_text(spaced)

    @cached_property
    def _trie(self) -> UserWords:
        """The user's words, ready to be searched for."""
        return get_user_words(self._user_words)

    def _load_jieba(self) -> Any:
        """Return jieba with the learnt words in its dictionary."""
        import rjieba

        if not self._learnt_words:
            return rjieba  # the module has `cut` too
        with self._loading:
            if self._jieba is None:
                jieba = rjieba.Jieba()
                for word, count in self._learnt_words:
                    jieba.add_word(word, count, None)
                self._jieba = jieba
        return self._jieba


class FirstRulesSegmenter(Segmenter):
    """Cuts text as the first version of the rules did, in which the user's words are only hints to jieba."""

    def space_out(self, text: str) -> str:
        """Put a space at each word boundary next to a Chinese character, and around each run of kana."""
        return chinese.segment(text, self._user_words)

    def mark_user_words(self, text: str) -> str:
        """Return the text as it is."""
        return text

    def find_user_words(self, text: str, is_raw: bool = True) -> Spans:
        """Return no spans, since no word is sure to be kept whole."""
        return []

    def cut(self, text: str) -> list[str]:
        """Cut text into parts that add up to it. Lone surrogates become spaces."""
        return chinese.cut(text, self._user_words)


@lru_cache(maxsize=4)
def get_segmenter(user_words: tuple[str, ...] = (), learnt_words: LearntWords = (), rules: int = 2) -> Segmenter:
    """Return the segmenter for these words and this version of the rules."""
    return FirstRulesSegmenter(user_words) if rules == 1 else Segmenter(user_words, learnt_words)


def _prepare_for_marks(codes: Codes, spans: Spans) -> Codes:
    """Return the text with no mark of its own, and with an underscore for each space within the spans."""
    codes = np.where(codes == ord(USER_WORD_MARK), np.uint32(SPACE), codes)
    inside = np.flatnonzero(_cover(spans, len(codes)))
    spaces = [ord(character) for character in set(to_text(codes[inside])) if character.isspace()]
    if spaces:
        codes[inside[np.isin(codes[inside], spaces)]] = ord("_")
    return codes


def _cover(spans: Spans, length: int) -> NDArray[np.bool_]:
    """Return for each position whether it lies in one of the spans, which do not overlap."""
    if not spans:
        return np.zeros(length, bool)
    stretches = np.diff(np.ravel(spans), prepend=0, append=length)  # outside a span and inside one, by turns
    return np.repeat(np.arange(len(stretches)) % 2 == 1, stretches)


def _slices(text: str) -> Iterator[str]:
    """Yield the text in slices that end with a clause."""
    start = 0
    while start < len(text):
        clause_end = _CLAUSE_END.search(text, start + _SLICE_CHARACTERS)
        end = clause_end.end() if clause_end else len(text)
        yield text[start:end]
        start = end
