"""Finding a Chinese text's own words, such as the names in a novel, as changes to jieba's dictionary.

A string is one of the text's own words if it passes three tests:

- It is free: many different characters come before it and after it (Jin and Tanaka-Ishii 2006).
- It coheres: wherever it is split, its two parts meet far more often than by chance (Church and Hanks 1990).
- It is typical: the text has it far more often than jieba's dictionary predicts.

Such a word gets the count that its rate in the text implies. The dictionary also has entries like 孔明曰, "Kongming
said". An entry that is one of the text's own words and something that does not cohere with it is undone.
"""

from collections import Counter
from itertools import islice
from typing import NamedTuple

import numpy as np
import rjieba
from numpy.typing import NDArray

from wordvane.text.code_points import Codes, to_text
from wordvane.text.ngrams import MAX_LENGTH, Keys, Neighbours, Ngrams, find_among, split_keys

_MIN_COUNT = 8

# A rate is a count in this many characters, which is about the text behind jieba's counts of 60 million words.
_RATE_CHARACTERS = 100_000_000
_COMMON_RATE = _RATE_CHARACTERS // 10_000  # as of a novel's minor figures
_VERY_COMMON_RATE = _RATE_CHARACTERS // 3_000  # as of its main ones

# Being free
_MIN_ENTROPY = 1.5  # in nats: as of 4.5 neighbours that are equally likely
_MIN_EDGE_SHARE = 0.12  # syllables of foreign names, such as 阿尔, have varied neighbours too, but seldom end a word
_AMPLE_ENTROPY = 3.5  # more than such a syllable has, so that the edges need not show

# Cohering: a lift is how many times as often as by chance two parts meet.
_MIN_LIFT = 50
_MIN_ENTRY_LIFT = 20  # for what the dictionary knows as a word
_MIN_COMPOUND_LIFT = 300  # for a word and one more character
# A very common string cannot have a high lift. It coheres if it takes up this much of its parts' occurrences:
_MIN_SHARE_OF_ONE = 0.8
_MIN_SHARE_OF_BOTH = 0.45  # as a geometric mean
_MIN_SHARE_OF_NAME = 0.1  # for an entry with an own word in it to be a name of its own, as 邢夫人 is beside 夫人
# A character is no part of a name that it follows, if it follows this many own words, this often each:
_MIN_WORDS_FOLLOWED = 4
_MIN_FOLLOWER_COUNT = 3

# Being typical: the text's rate over the dictionary's
_MIN_EXCESS = 300
_MIN_ENTRY_EXCESS = 10

_MIN_SOUND_ENTRY_COUNT = 100  # in jieba's dictionary, where most mistakes are rarer

# Words longer than the n-grams, which are mostly foreign names
_MAX_LONG_WORDS = 30
_MAX_WORD_LENGTH = 12
_LONG_WORD_EXAMPLES = 200

# jieba's tags for parts of speech
_PERSON_TAGS = ("nr", "nrfg")
_NUMBER_TAGS = ("m", "mq")
_PHRASE_TAGS = ("u", "r", "d", "p", "c", "f", "v")  # particle, pronoun, adverb, preposition, conjunction, place, verb

# The commonest surnames, but for those that are far more often words, such as 于, 何 and 向. jieba's tags miss many.
_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭林罗高郑梁谢宋唐许韩冯邓曹彭肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆汪范金"
    "石廖贾夏韦傅白邹孟熊秦邱江尹薛阎段雷侯龙史陶黎贺顾毛郝龚邵钱严覃武戴孔汤康易乔赖文施洪辛柯庄温牛樊葛邢安齐伍庞颜"
    "倪聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮纪梅童凌毕季裴霍涂苗谷盛曲翁冉骆蓝路游靳管柴蒙鲍华喻祁蒲房滕萧"
)


class _Cohesion(NamedTuple):
    """How the two parts of each of some n-grams hold together."""

    lift: NDArray[np.float64]
    is_bound: NDArray[np.bool_]  # whether they seldom occur apart


class OwnWordFinder:
    """Finds the own words of a text, given its code points in their plain form, with 0 for all that is not Chinese."""

    def __init__(self, codes: Codes) -> None:
        self._codes = codes
        self._ngrams = Ngrams(codes)
        self._counts: dict[str, int] = {}
        self._own_keys: dict[int, Keys] = {}  # by length
        self._followers: set[str] = set()  # characters that come after many own words, as "said" does after names

    def find(self) -> dict[str, int]:
        """Return the counts that jieba's dictionary should have: of the own words, and of entries that hold one."""
        for length in range(2, MAX_LENGTH + 1):
            self._recount_entries(length)
            self._add_words(length)
        self._add_long_words()
        return self._counts

    def _add_words(self, length: int) -> None:
        """Add the own words of one length. The shorter ones are known."""
        keys, counts = self._ngrams.of_length(length, _MIN_COUNT)
        splits = [self._cohesion(keys, length, at) for at in range(1, length)]
        may_cohere = [(split.lift >= _MIN_ENTRY_LIFT) | split.is_bound for split in splits]
        rows = np.flatnonzero(np.all(may_cohere, axis=0))
        rows = rows[_ends_word(self._ngrams.after(keys[rows], length))]
        rows = rows[_ends_word(self._ngrams.before(keys[rows], length))]

        chosen = []
        for row, word in zip(rows.tolist(), self._ngrams.spell(keys[rows], length), strict=True):
            rate = self._rate(counts[row])
            if rjieba.has_word(word):
                is_own = self._counts.get(word) != 0 and _is_typical_entry(word, rate)
            else:
                is_own = self._is_new_word(word, rate, [(split.lift[row], split.is_bound[row]) for split in splits])
            if is_own:
                chosen.append(row)
                self._counts[word] = rate
        self._own_keys[length] = keys[chosen]

    def _is_new_word(self, word: str, rate: int, splits: list[tuple[float, bool]]) -> bool:
        """Return whether a free string that the dictionary lacks is a word, given the cohesion at each split."""
        if rate < _MIN_EXCESS * rjieba.suggest_freq(word):
            return False
        if word[-1] in self._followers and self._counts.get(word[:-1]):
            return False
        is_very_common = rate >= _VERY_COMMON_RATE  # then it may be a name, however it reads
        for at, (lift, is_bound) in enumerate(splits, 1):
            head = word[:at]
            tail = word[at:]
            shorter, longer = sorted((head, tail), key=len)
            if self._is_word(head) and self._is_word(tail):
                coheres = is_bound and is_very_common
            elif len(shorter) == 1 and self._is_word(longer):
                # An everyday word keeps its occurrences, as in 每小时, unless the whole is common in this text.
                may_absorb = rate >= _COMMON_RATE or rjieba.suggest_freq(longer) < _MIN_SOUND_ENTRY_COUNT
                coheres = (lift >= _MIN_COMPOUND_LIFT and may_absorb) or (is_bound and is_very_common)
            elif is_very_common and head in _SURNAMES:
                coheres = lift >= _MIN_ENTRY_LIFT or is_bound
            else:
                coheres = lift >= _MIN_LIFT or is_bound
            if not coheres:
                return False
        return is_very_common or not _reads_as_phrase(word)

    def _is_word(self, part: str) -> bool:
        """Return whether a string is a word of several characters, in the dictionary as it has been changed so far."""
        return len(part) > 1 and bool(self._counts.get(part, rjieba.has_word(part)))

    def _recount_entries(self, length: int) -> None:
        """Undo or strengthen the dictionary's entries of one length that begin or end with a shorter own word.

        Those that are not undone need their rate in the text, or the own word's new count would break them up.
        """
        all_keys, _ = self._ngrams.of_length(length)
        for own_length, own_keys in self._own_keys.items():
            for side, at in enumerate((own_length, length - own_length)):  # the own word is the head, then the tail
                keys = all_keys[find_among(split_keys(all_keys, length, at)[side], own_keys)]
                if side == 0 and (length, at) == (3, 2):
                    self._find_followers(keys)
                is_entry = np.fromiter(map(rjieba.has_word, self._ngrams.spell(keys, length)), bool)
                self._recount(keys[is_entry], length, at, side)

    def _find_followers(self, keys: Keys) -> None:
        """Note the characters that follow many own words, given the 3-grams that start with one."""
        _, last_characters = split_keys(keys[self._ngrams.count(keys, 3) >= _MIN_FOLLOWER_COUNT], 3, 2)
        characters, words_followed = np.unique(last_characters, return_counts=True)
        self._followers = set(self._ngrams.spell(characters[words_followed >= _MIN_WORDS_FOLLOWED], 1))

    def _recount(self, keys: Keys, length: int, at: int, side: int) -> None:
        """Give counts to entries whose own word is their first `at` characters if `side` is 0, and else the rest."""
        counts = self._ngrams.count(keys, length)
        own_counts = self._ngrams.count_parts(keys, length, at)[side]
        coheres = _is_longer_name(self._cohesion(keys, length, at).lift, counts / own_counts)
        for row, entry in enumerate(self._ngrams.spell(keys, length)):
            is_loose = not coheres[row] and self._rate(own_counts[row]) >= _COMMON_RATE
            if (is_loose or (side == 0 and entry[at:] in self._followers)) and _is_name_and_more(entry, at, side):
                self._counts[entry] = 0
            else:
                self._counts.setdefault(entry, max(self._rate(counts[row]), rjieba.suggest_freq(entry)))

    def _add_long_words(self) -> None:
        """Add common words that are longer than the n-grams. Each is grown from an n-gram that only starts a word."""
        min_count = max(_MIN_COUNT, _COMMON_RATE * self._ngrams.size // _RATE_CHARACTERS)
        keys, counts = self._ngrams.of_length(MAX_LENGTH, min_count)
        keys = keys[np.argsort(-counts, kind="stable")]
        keys = keys[_ends_word(self._ngrams.before(keys, MAX_LENGTH))]
        keys = keys[self._ngrams.after(keys, MAX_LENGTH).entropy < _MIN_ENTROPY]
        beginnings = (word for word in self._ngrams.spell(keys, MAX_LENGTH) if not self._starts_with_own_word(word))

        text = to_text(self._codes)
        for beginning in islice(beginnings, _MAX_LONG_WORDS):
            word = _grow(beginning, text)
            ends_in_own_word = any(self._counts.get(word[start:]) for start in range(1, len(word) - 2))
            if len(word) > MAX_LENGTH and not ends_in_own_word and _reads_as_name(word):
                self._counts[word] = max(self._rate(text.count(word)), rjieba.suggest_freq(word))

    def _starts_with_own_word(self, string: str) -> bool:
        """Return whether a string starts with a word that has been given a count."""
        return any(self._counts.get(string[:length]) for length in range(2, len(string) + 1))

    def _cohesion(self, keys: Keys, length: int, at: int) -> _Cohesion:
        """Measure how each n-gram's first `at` characters hold together with the rest."""
        counts = self._ngrams.count(keys, length)
        heads, tails = self._ngrams.count_parts(keys, length, at)
        binds_one = counts >= _MIN_SHARE_OF_ONE * np.minimum(heads, tails)
        binds_both = counts >= _MIN_SHARE_OF_BOTH * np.sqrt(heads * tails)
        return _Cohesion(counts * self._ngrams.size / (heads * tails), binds_one | binds_both)

    def _rate(self, count: int) -> int:
        """Return the count in jieba's dictionary that stands for the same rate as this count in the text."""
        return int(count) * _RATE_CHARACTERS // self._ngrams.size


def _ends_word(neighbours: Neighbours) -> NDArray[np.bool_]:
    """Return for each n-gram whether its neighbours on one side are those of a word."""
    shows_edge = (neighbours.entropy >= _MIN_ENTROPY) & (neighbours.edge_share >= _MIN_EDGE_SHARE)
    return shows_edge | (neighbours.entropy >= _AMPLE_ENTROPY)


def _tag(word: str) -> str:
    """Return jieba's part of speech for a word of its dictionary, or for the first word of any other string."""
    return str(rjieba.tag(word)[0][1])


def _is_longer_name(lifts: NDArray[np.float64], shares: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return whether entries cohere with the own word in them, given how much of its occurrences they take up."""
    is_usual_form = (lifts >= _MIN_LIFT) & (shares >= _MIN_SHARE_OF_NAME)
    return (lifts >= _MIN_COMPOUND_LIFT) | is_usual_form | (shares >= _MIN_SHARE_OF_ONE)


def _is_name_and_more(entry: str, at: int, side: int) -> bool:
    """Return whether an entry holds a name and something that is no part of it, so that neither 游戏机 nor 刘玄德 does.

    The own word is the entry's first `at` characters if `side` is 0, and the rest if it is 1.
    """
    parts = (entry[:at], entry[at:])
    if side == 1 and parts[0] in _SURNAMES:
        return False
    own_word = parts[side]
    if not rjieba.has_word(own_word) or _tag(own_word) in _PERSON_TAGS:
        return True
    # Many names have other tags. The entries that were made from them by mistake are rare ones, tagged as persons.
    return _tag(entry) in _PERSON_TAGS and rjieba.suggest_freq(entry) < _MIN_SOUND_ENTRY_COUNT


def _is_typical_entry(entry: str, rate: int) -> bool:
    """Return whether an entry of the dictionary is common enough in the text to be counted anew."""
    if rate < _COMMON_RATE or rate < _MIN_ENTRY_EXCESS * rjieba.suggest_freq(entry):
        return False
    tag = _tag(entry)
    return tag in _PERSON_TAGS or (rate >= _VERY_COMMON_RATE and tag not in _NUMBER_TAGS)


def _reads_as_phrase(string: str) -> bool:
    """Return whether jieba takes three or more characters for a phrase, such as 想了一想 or 被认为是."""
    if len(string) < 3:
        return False
    tags = [tag for _, tag in rjieba.tag(string)]
    return len(tags) > 2 or (len(tags) == 2 and any(tag.startswith(_PHRASE_TAGS) for tag in tags))


def _reads_as_name(string: str) -> bool:
    """Return whether jieba finds a person's name in a string, or a word that its dictionary lacks."""
    return any(tag.startswith("nr") or not rjieba.has_word(word) for word, tag in rjieba.tag(string))


def _grow(beginning: str, text: str) -> str:
    """Return a string with the characters added that nearly always follow it in a text, in which NUL is a gap."""
    examples: list[str] = []
    start = text.find(beginning)
    while start >= 0 and len(examples) < _LONG_WORD_EXAMPLES:
        examples.append(text[start : start + _MAX_WORD_LENGTH])
        start = text.find(beginning, start + 1)

    for length in range(_MAX_WORD_LENGTH, len(beginning), -1):
        [(word, count)] = Counter(example[:length] for example in examples).most_common(1)
        if count >= _MIN_SHARE_OF_ONE * len(examples) and "\0" not in word:
            return word
    return beginning
