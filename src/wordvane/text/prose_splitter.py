"""Splitting prose for another tool's vectors, whose tokenizer is not known.

The vocabulary shows how its text was split: GloVe has "n't", "," and "u.s.", and other tools' have "don't" and no
punctuation. So a pre-token that is no key is cut into *parts*, which are its words, its marks, and the characters of a
script without spaces; and the parts are put together again into as few keys as possible.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, chain, islice

from wordvane._util.patterns import compile_once
from wordvane.text.chinese import HAN, simplify
from wordvane.text.folding import needs_normalizing_to_cut, normalize
from wordvane.text.letter_case import caseless
from wordvane.text.splitter import BETWEEN_CHINESE_SENTENCES, Splitter, Words
from wordvane.text.unspaced import KANA_LETTERS, THAI_LETTERS
from wordvane.text.word_patterns import compiled, prose_pattern

_RULES = 2  # of the tokenizer, for its words and their plain form. It is fixed, since stored models rely on it
_SAMPLE_KEYS = 1_000  # from which the vocabulary is judged
_COMMONEST_IN_CAPITALS = ("THE", "OF", "AND", "THAT")  # as the words of speech corpora are. No list of ids has them all
MAX_PARTS = 10  # in one key
_KEYS_PER_PART = 4  # that `_longest_keys` goes through, in the time that it saves on one part
_MAX_APOSTROPHES = 2  # in a word that is split at them, as shouldn't've is

UNSPACED_LETTERS = f"{HAN}{KANA_LETTERS}{THAI_LETTERS}々"
_NOT_IN_WORDS = r"[\d_:/|#@=]"
_ENGLISH_ENDING = r"(?i)(.+?)(n't|'s|'re|'ve|'ll|'d|'m)"  # as the Penn Treebank splits them off
CLOSERS = frozenset(',.;:!?")')

# What each token of a split costs. The cheapest split wins, and of two with as many tokens, that of commoner keys.
KEY_COST = 1.0
COST_OF_RARITY = 0.01  # times the logarithm of the key's rank
UNKNOWN_MARK_COST = 0.9
UNKNOWN_WORD_COST = 3.0


class ProseSplitter(Splitter):
    """Finds a vocabulary's keys in prose, whatever their case and the punctuation around them.

    A mark of punctuation is a token only if it is a key. A vocabulary of ids has its texts split at spaces alone.
    """

    _parts_so_far = 0

    @cached_property
    def _longest_keys(self) -> dict[str, int]:
        """The length of the longest key with each first two characters. It only saves time, once much has been cut."""
        keys = sorted((key for key in self.rows if isinstance(key, str)), key=len)
        return {key[:2]: len(key) for key in keys}

    def _samples(self) -> Iterator[list[str]]:
        """Yield the first keys, which are the commonest unless they are sorted, and then some from all over."""
        yield list(map(str, islice(self.rows, _SAMPLE_KEYS)))
        if len(self.rows) > _SAMPLE_KEYS:
            yield list(map(str, islice(self.rows, 0, None, math.ceil(len(self.rows) / _SAMPLE_KEYS))))

    @cached_property
    def is_of_words(self) -> bool:
        """Whether the keys are mostly words, and not ids such as 301, sku_a or AAPL."""
        is_in_capitals = all(word in self.rows for word in _COMMONEST_IN_CAPITALS)
        return is_in_capitals or any(map(_are_mostly_words, self._samples()))

    @cached_property
    def is_lower_case(self) -> bool:
        """Whether the words have no capitals. Special keys, such as <UNK> and -LRB-, do not count."""
        return not any(key.isalpha() and key.istitle() for key in chain.from_iterable(self._samples()))

    def _cutting_patterns(self) -> list[str]:
        patterns = super()._cutting_patterns()
        return [*patterns, BETWEEN_CHINESE_SENTENCES] if self.is_of_words else patterns

    def _cut_each(self, pretokens: list[str]) -> list[Words]:
        return list(map(self._cut, pretokens)) if self.is_of_words else super()._cut_each(pretokens)

    def _cut(self, pretoken: str) -> Words:
        """Return the tokens of a pre-token that is no key."""
        if pretoken.isascii():  # short cuts for the commonest cases
            if key := self._key_in_any_case(pretoken):
                return (key,)
            if pretoken.isalpha():
                return (self._as_unknown(pretoken),)
            word = pretoken[:-1]
            mark = pretoken[-1]
            if mark in CLOSERS and word.isalpha():
                token = self._key_in_any_case(word) or self._as_unknown(word)
                return (token, mark) if mark in self.rows else (token,)
        return [token for piece in pieces_of(pretoken) for token in self._assemble(_cut_into_parts(piece))]

    def _assemble(self, parts: list[str]) -> list[str]:
        """Return the tokens of the cheapest split of these parts."""
        keys, stops = self._cheapest_split(parts)
        tokens: list[str] = []
        unknown_characters = ""  # of a script without spaces. Those in a row count as one word
        start = 0
        while start < len(parts):
            key = keys[start]
            if key is None and compile_once(f"[{UNSPACED_LETTERS}]").match(parts[start]):
                unknown_characters += parts[start]
            else:
                tokens += [unknown_characters, key] if key else [unknown_characters, *self.split_unknown(parts[start])]
                unknown_characters = ""
            start = stops[start]
        return list(filter(None, [*tokens, unknown_characters]))

    def _cheapest_split(self, parts: list[str]) -> tuple[list[str | None], list[int]]:
        """Return the first token of the best split from each part on: its key if it has one, and the part after it.

        This is the Viterbi algorithm, from the right.
        """
        rows = self.rows
        distinct_forms = [form.split("\n") for form in dict.fromkeys(forms_of(parts))]
        spellings = [("".join(form), [0, *accumulate(map(len, form))]) for form in distinct_forms]
        count = len(parts)
        self._parts_so_far += count
        longest = self._longest_keys if self._parts_so_far * _KEYS_PER_PART > len(rows) else None
        costs = [0.0] * (count + 1)
        keys: list[str | None] = [None] * count
        stops = list(range(1, count + 1))
        for start in reversed(range(count)):
            part = parts[start]
            is_word = part[0].isalnum()
            best = costs[start + 1] + (UNKNOWN_WORD_COST if is_word else UNKNOWN_MARK_COST)
            found: set[int] = set()  # the stops that have a key. The first spelling to have one wins
            for text, offsets in spellings:
                offset = offsets[start]
                max_length = longest.get(text[offset : offset + 2], 1) if longest else len(text)
                for stop in range(start + 1, count + 1):
                    key = text[offset : offsets[stop]]
                    if len(key) > max_length or stop - start > MAX_PARTS:
                        break
                    if key in rows and stop not in found:
                        found.add(stop)
                        cost = costs[stop] + KEY_COST + COST_OF_RARITY * math.log(rows[key] + 1)
                        if cost < best or keys[start] is None:
                            best = cost
                            keys[start] = key
                            stops[start] = stop
            costs[start] = best
        return keys, stops

    def split_unknown(self, part: str) -> list[str]:
        """Return the tokens of a part that is no key in its plain form or in lower case. A mark has none."""
        word = normalize(part, _RULES)
        if not any(map(str.isalnum, word)):
            is_emoji = compiled(prose_pattern(_RULES)).findall(word) == [word]
            return [word] if is_emoji else []
        if key := self._key_in_any_case(word):
            return [key]
        if 0 < word.count("'") <= _MAX_APOSTROPHES:
            return self._split_at_apostrophe(word)
        if "." in word:  # U.S. may be u.s. or u.s
            key = self._key_in_any_case(word[:-1] if word.endswith(".") else word + ".")
        return [key or self._as_unknown(word)]

    def _split_at_apostrophe(self, word: str) -> list[str]:
        """Return "don't" as do n't, "l'eau" as l' eau, or either around its apostrophe, as the vocabulary has them."""
        match = compile_once(_ENGLISH_ENDING).fullmatch(word)
        if match and (ending := self._key_in_any_case(match[2])):
            return [*self.split_unknown(match[1]), ending]
        left, _, right = word.rpartition("'")
        if "'" in left:
            return [self._as_unknown(word)]
        if ending := self._key_in_any_case("'" + right):
            return [*self.split_unknown(left), ending]
        if article := self._key_in_any_case(left + "'"):
            return [article, *self.split_unknown(right)]
        apostrophe = ["'"] if "'" in self.rows else []
        is_idle_ending = right in ("s", "S") and "s" not in self.rows
        return [*self.split_unknown(left), *apostrophe, *([] if is_idle_ending else self.split_unknown(right))]

    def _key_in_any_case(self, word: str) -> str | None:
        """Return the key that is the word as written, in lower case, with a first capital, or in capitals."""
        if word in self.rows:
            return word
        for in_case in (caseless, str.capitalize, str.upper):
            if (form := in_case(word)) in self.rows:
                return form
        return None

    def _as_unknown(self, word: str) -> str:
        """Return an unknown word as the vocabulary would spell it, so that n-grams can give it a vector."""
        return caseless(word) if self.is_lower_case else word


def _are_mostly_words(keys: list[str]) -> bool:
    """Return whether at least half of some keys are words. Marks do not count."""
    keys = [key for key in keys if any(map(str.isalnum, key))]
    words = [key for key in keys if not compile_once(_NOT_IN_WORDS).search(key) and key[1:] == key[1:].lower()]
    return 2 * len(words) >= len(keys)


def pieces_of(pretoken: str) -> list[str]:
    """Return a pre-token without what would mislead the cutting. That may leave spaces in it, and so several pieces."""
    if pretoken.isascii() or not needs_normalizing_to_cut(pretoken):
        return [pretoken]
    return normalize(pretoken, _RULES).split()


def _cut_into_parts(pretoken: str) -> list[str]:
    """Return the words, the marks and the unspaced characters that add up to a pre-token."""
    parts: list[str] = []
    for i, run in enumerate(compile_once(f"([{UNSPACED_LETTERS}]+)").split(pretoken)):
        is_spaced_script = i % 2 == 0
        parts += cut_spaced_run(run) if is_spaced_script and len(run) > 1 else run
    return parts


def cut_spaced_run(run: str) -> list[str]:
    """Return the words, and the other characters one by one, that add up to a text in a script with spaces."""
    parts: list[str] = []
    position = 0
    for match in compiled(prose_pattern(_RULES)).finditer(run.replace("\u2019", "'")):
        start, end = match.span()
        if end > start:
            parts += run[position:start]
            parts.append(run[start:end])
            position = end
    parts += run[position:]
    return parts


def forms_of(parts: list[str]) -> list[str]:
    """Return the parts, one to a line: as written, in their plain form, in lower case, and simplified."""
    lines = "\n".join(parts)
    plain = normalize(lines, _RULES)
    lower = caseless(plain)
    return [lines, plain, lower, simplify(lower)]
