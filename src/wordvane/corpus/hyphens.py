"""Judging a hyphen at a line's end by the rest of the corpus: `exam-ple` is one word, and `well-known` is two.

A text is read once, so `text/layout.py` leaves `LINE_END_HYPHEN` in such a word, which is counted like any other.
When all counts are known, each marked word is respelt:

1. If the corpus has the word only without a hyphen, or only with one, it takes that form.
2. If the corpus has both forms, it takes the commoner.
3. If the corpus has neither, the text's habit decides. Where lines evidently break only at real hyphens, it keeps the
   hyphen. Otherwise it is one word, unless both parts are words and the corpus uses one of them in other compounds.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.id_file import spans
from wordvane.text.layout import LINE_END_HYPHEN, letters_around
from wordvane.text.tokenizer import Tokenizer, find_words_and_newlines, space_out
from wordvane.text.vocabulary import Key

Pair = tuple[str, str]  # the letters on both sides of a hyphen, in lower case
CountPairs = Callable[[list[Pair]], Sequence[int]]  # how often the first word of each comes just before the second

_MIN_JUDGED = 10  # hyphens, to show a text's habit
_MAX_JOINED_SHARE = 0.25  # of those, in a text that breaks no words. Where words are broken it is over 0.9
_MIN_PART_LENGTH = 3  # of a part that counts as a word. Shorter syllables are often words by chance
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder"])  # a hyphen may hang before these: "pre- and post-war"


class Hyphens(NamedTuple):
    """What becomes of the hyphens at the ends of lines.

    Attributes:
        spellings: For each marked word, the words that take its place.
        joined: How many hyphens in the text were removed.
        kept: How many were taken to belong to their words.
    """

    spellings: dict[str, list[str]]
    joined: int
    kept: int


def find_compounds(pretokens: str, tokenizer: Tokenizer) -> set[str]:
    """Return those lines of `pretokens` that have a hyphen. They are only taken apart if a hyphen must be judged."""
    if not tokenizer.is_for_prose:
        return set()
    pretokens = pretokens.replace("\u2010", "-").replace("\u2011", "-")
    if "-" not in pretokens:
        return set()
    return {pretoken for pretoken in pretokens.split("\n") if "-" in pretoken}


def judge_hyphens(
    words: Sequence[Key],
    counts: NDArray[np.int64],
    compounds: Iterable[str],
    tokenizer: Tokenizer,
    count: CountPairs,
) -> Hyphens:
    """Decide on the spelling of each word that has a `LINE_END_HYPHEN`.

    Args:
        words: All words of the corpus.
        counts: How often each occurs.
        compounds: All that `find_compounds` has found in it.
        tokenizer: What made the words.
        count: `count_pairs` for the whole corpus. It is called at most once, for the words that occur in both forms.
    """
    if not tokenizer.is_for_prose:
        return Hyphens({}, 0, 0)
    marked = {
        word: int(counts[word_id])
        for word_id, word in enumerate(words)
        if isinstance(word, str) and LINE_END_HYPHEN in word
    }
    if not marked:
        return Hyphens({}, 0, 0)

    hyphen_counts = Counter[Pair]()
    for word, occurrences in marked.items():
        for pair in _pairs_in(word):
            hyphen_counts[pair] += occurrences
    usage = _Usage(words, counts, compounds, tokenizer)
    is_kept = _judge_pairs(hyphen_counts, usage, count)

    texts = [_respell(word, is_kept) for word in marked]
    spellings = dict(zip(marked, _tokenize_each(texts, tokenizer), strict=True))
    kept = sum(hyphen_counts[pair] for pair, keeps in is_kept.items() if keeps)
    return Hyphens(spellings, hyphen_counts.total() - kept, kept)


def count_pairs(ids: NDArray[np.int32], words: Sequence[Key], pairs: list[Pair]) -> list[int]:
    """Return how often the first word of each pair comes just before the second, whatever their case."""
    numbers = {part: number for number, part in enumerate({part for pair in pairs for part in pair}, 1)}
    base = len(numbers) + 1
    # Any other word has the number 0. So do the ends of units and documents, -1 and -2, by the last two entries.
    number_of_id = np.array([*(numbers.get(str(word).lower(), 0) for word in words), 0, 0], np.int64)
    wanted = np.array([numbers[first] * base + numbers[last] for first, last in pairs], np.int64)
    totals = np.zeros(len(pairs), np.int64)
    for start, span in spans(ids):
        parts = number_of_id[ids[start : start + len(span) + 1]]  # with one more, for the pair at the span's end
        firsts = np.flatnonzero((parts[:-1] > 0) & (parts[1:] > 0))
        keys = np.sort(parts[firsts] * base + parts[firsts + 1])
        totals += np.searchsorted(keys, wanted, "right") - np.searchsorted(keys, wanted, "left")
    return list(totals.tolist())


class _Usage:
    """How the corpus spells words within its lines, whatever their case.

    Attributes:
        tokenizer: What made the words.
        word_counts: How often each word occurs.
        compounds: The pairs that occur with a hyphen.
        user_compounds: Those that have one in a user's word or an alias.
    """

    def __init__(
        self, words: Sequence[Key], counts: NDArray[np.int64], compounds: Iterable[str], tokenizer: Tokenizer
    ) -> None:
        self.tokenizer = tokenizer
        self.word_counts = Counter[str]()
        for word, count in zip(words, counts.tolist(), strict=True):
            self.word_counts[str(word).lower()] += count
        self.compounds = _hyphenated_pairs(compounds, tokenizer)
        self.user_compounds = _hyphenated_pairs(tokenizer.whole_words, tokenizer)
        self._first_parts = {first for first, _ in self.compounds}
        self._last_parts = {last for _, last in self.compounds}

    def looks_like_compound(self, pair: Pair) -> bool:
        """Return whether both parts are words, and one has the same place in another compound; or the hyphen hangs."""
        first, last = pair
        if last in _CONJUNCTIONS:
            return True
        are_words = all(len(part) >= _MIN_PART_LENGTH and self.word_counts[part] for part in pair)
        return are_words and (first in self._first_parts or last in self._last_parts)


def _hyphenated_pairs(texts: Iterable[str], tokenizer: Tokenizer) -> set[Pair]:
    """Return the folded letters around each hyphen in the texts that stands between letters."""
    folded = tokenizer.fold("\n".join(texts))
    pairs = (letters_around(folded, match.start()) for match in re.finditer("-", folded))
    return {pair for pair in pairs if all(pair)}


def _judge_pairs(hyphen_counts: Counter[Pair], usage: _Usage, count: CountPairs) -> dict[Pair, bool]:
    """Return whether each pair keeps its hyphen."""
    is_kept: dict[Pair, bool] = {}
    in_both_forms = []
    in_neither_form = []
    closed_forms = ["".join(pair) for pair in hyphen_counts]
    tokenized_forms = _tokenize_each(closed_forms, usage.tokenizer)
    for pair, closed, tokens in zip(hyphen_counts, closed_forms, tokenized_forms, strict=True):
        is_compound = pair in usage.compounds
        is_word = usage.word_counts[closed] > 0
        if pair in usage.user_compounds:
            is_kept[pair] = True
        elif tokens != [closed]:  # a stop word or an alias, which the counts cannot show
            is_kept[pair] = False
        elif is_compound and is_word:
            in_both_forms.append(pair)
        elif is_compound or is_word:
            is_kept[pair] = is_compound
        else:
            in_neither_form.append(pair)

    if in_both_forms:
        for pair, occurrences in zip(in_both_forms, count(in_both_forms), strict=True):
            is_kept[pair] = occurrences > usage.word_counts["".join(pair)]

    judged = sum(hyphen_counts[pair] for pair in is_kept)
    joined = sum(hyphen_counts[pair] for pair, keeps in is_kept.items() if not keeps)
    breaks_no_words = judged >= _MIN_JUDGED and joined <= _MAX_JOINED_SHARE * judged
    for pair in in_neither_form:
        is_kept[pair] = breaks_no_words or usage.looks_like_compound(pair)
    return is_kept


def _pairs_in(word: str) -> list[Pair]:
    """Return the letters around each marked hyphen of a word. So `vice-president's` is judged as `vice-president`."""
    return [letters_around(word, match.start()) for match in re.finditer(LINE_END_HYPHEN, word)]


def _respell(word: str, is_kept: dict[Pair, bool]) -> str:
    """Return the word with a hyphen or nothing in place of each mark."""
    first, *others = word.split(LINE_END_HYPHEN)
    hyphens = ["-" if is_kept[pair] else "" for pair in _pairs_in(word)]
    return first + "".join(hyphen + part for hyphen, part in zip(hyphens, others, strict=True))


def _tokenize_each(texts: list[str], tokenizer: Tokenizer) -> list[list[str]]:
    """Return the words of each text, none of which has a line feed, from one call of the tokenizer."""
    spaced = space_out(tokenizer, "\n".join(texts), is_raw=False)  # this marks the user's words, such as X-ray
    words_of_texts: list[list[str]] = [[]]
    for word in find_words_and_newlines(tokenizer, spaced):
        if word == "\n":
            words_of_texts.append([])
        else:
            words_of_texts[-1].append(word)
    return words_of_texts
