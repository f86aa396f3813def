"""Finding another tool's keys in prose, with kernels. `ProseSplitter` has the rule, and is the plain form.

A *run* is one character of a script without spaces, or all that lies between two such. Python cuts each distinct run
into parts and spells their forms, once. A kernel then puts the parts together into keys.
"""

import re
from collections.abc import Callable
from itertools import chain, filterfalse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.encoder import VERBATIM, as_padded, decode, encode
from wordvane.corpus.pretoken_cache import Bytes, Ids, PretokenCache, at_least, weakly
from wordvane.embeddings.texts.lines import merge_lines
from wordvane.kernels import prose as kernels
from wordvane.kernels.pretokens import SLACK, UNIT_END, Keys, byte_set
from wordvane.kernels.prose import FORMS, IS_UNSPACED, IS_WORD, SPELLINGS
from wordvane.text import prose_splitter as rule
from wordvane.text.code_points import CharacterTable, to_codes, to_text
from wordvane.text.folding import needs_normalizing_to_cut
from wordvane.text.prose_splitter import ProseSplitter

_BYTES_PER_PART = 150  # besides its spellings
_PREFIX_BYTES_PER_KEY = 4  # at least. Then about one bit in eight is set
_TAB = 9
_LINE_FEED = 10
_IS_CLOSER = byte_set("".join(rule.CLOSERS).encode())

_is_unspaced = re.compile(f"[{rule.UNSPACED_LETTERS}]").match
_SPACED = 1
_UNSPACED = 2
_scripts = CharacterTable(lambda characters: [_UNSPACED if _is_unspaced(one) else _SPACED for one in characters])


class CompiledProse:
    """Cuts pre-tokens as a `ProseSplitter` of words does. One thread at a time may use it.

    Args:
        splitter: The rule.
        keys: Its vocabulary.
        ids_of_words: Its owner's method, which gives the ids and marks of a padded text of words from the kernels.
    """

    def __init__(self, splitter: ProseSplitter, keys: Keys, ids_of_words: Callable[[Bytes], Ids]) -> None:
        self._splitter = splitter
        self._keys = keys
        self._ids_of_words = weakly(ids_of_words)
        count = len(keys.rows)
        self._costs = kernels.Costs(
            key=rule.KEY_COST,
            rarities=np.empty(count),
            unknown_word=rule.UNKNOWN_WORD_COST,
            unknown_mark=rule.UNKNOWN_MARK_COST,
            max_parts=rule.MAX_PARTS,
            prefixes=np.zeros(_PREFIX_BYTES_PER_KEY << count.bit_length(), np.uint8),
        )
        kernels.measure_keys(self._costs, keys, rule.COST_OF_RARITY)
        self._window = np.empty(np.diff(keys.table.starts[: count + 1]).max() + SLACK, np.uint8)
        self._runs = PretokenCache(VERBATIM, self._parts_of_runs)
        self._numbers = {"\n": UNIT_END}  # of the parts
        self._parts = kernels.Parts(np.empty(0, np.uint8), np.zeros(1, np.int32), np.empty(0, np.uint8))
        self._part_bytes = 0

    @property
    def size(self) -> int:
        """About how many bytes it has grown by."""
        return self._runs.size + _BYTES_PER_PART * len(self._numbers) + self._part_bytes

    def ids_of(self, pretokens: Bytes) -> Ids:
        """Return the ids of pre-tokens that stand one to a line, with UNIT_END after those of each."""
        words = np.empty(2 * len(pretokens) + SLACK, np.uint8)
        others = np.empty(len(pretokens) + SLACK, np.uint8)
        is_plain = np.empty(np.count_nonzero(pretokens == _LINE_FEED), bool)
        text = as_padded([pretokens.tobytes()])
        size, others_size = kernels.write_plain_words(
            words, others, is_plain, text, self._keys, _IS_CLOSER, self._splitter.is_lower_case
        )
        ids = self._ids_of_written(words, size)
        return merge_lines(is_plain, ids, self._ids_of_splits(decode(others[:others_size]))) if others_size else ids

    def _ids_of_splits(self, lines: str) -> Ids:
        """Do likewise for pre-tokens that have to be cut into parts."""
        if needs_normalizing_to_cut(lines):  # a NUL gives a mark, which keeps the pieces apart
            lines = "\n".join(["\0".join(rule.pieces_of(line)) for line in lines.split("\n")])
        text = self._runs.complete(self._runs.look_up(encode(_with_tabs_between_runs(lines)))).to_ids()

        places = text[text >= 0] * SPELLINGS
        room = (self._parts.starts[places + SPELLINGS] - self._parts.starts[places]).sum() + len(text) + SLACK
        words = np.empty(room, np.uint8)
        splits = kernels.Splits(np.empty(len(text)), np.empty_like(text), np.empty_like(text), self._window)
        size = kernels.write_cheapest_splits(words, splits, text, self._parts, self._keys, self._costs)
        return self._ids_of_written(words, size)

    def _ids_of_written(self, words: Bytes, size: int) -> Ids:
        """Return the ids and marks of what a kernel has written."""
        words.flags.writeable = False
        return self._ids_of_words(words[: size + SLACK])

    def _parts_of_runs(self, runs: Bytes) -> Ids:
        """Return the numbers of the parts of runs that stand one to a line, with UNIT_END after those of each."""
        parts = rule.cut_spaced_run(decode(runs))  # no word of its pattern goes beyond a line
        if new := list(filterfalse(self._numbers.__contains__, dict.fromkeys(parts))):
            self._add_parts(new)
        return np.fromiter(map(self._numbers.__getitem__, parts), np.int32, len(parts))

    def _add_parts(self, new: list[str]) -> None:
        """Number and describe parts that have not come before."""
        forms = [form.split("\n") for form in rule.forms_of(new)]
        flags = np.array(list(map(self._flags_of, new)), np.uint8)
        for n in range(1, FORMS):
            if forms[n] != forms[n - 1]:
                flags |= np.fromiter(map(str.__ne__, forms[n], forms[n - 1]), np.uint8, len(new)) << n
        is_key = self._splitter.rows.__contains__
        unknown = [
            part
            if is_key(part) or is_key(lower) or _is_unspaced(part)
            else "\t".join(self._splitter.split_unknown(part))
            for part, lower in zip(new, forms[2], strict=True)
        ]
        spellings = encode("\n".join([*chain.from_iterable(zip(*forms, unknown, strict=True)), ""]))
        ends = self._part_bytes + np.flatnonzero(spellings == _LINE_FEED) + 1

        first = len(self._numbers) - 1
        self._parts = kernels.Parts(
            _extended(self._parts.spellings, self._part_bytes, spellings),
            _extended(self._parts.starts, first * SPELLINGS + 1, ends),
            _extended(self._parts.flags, first, flags),
        )
        self._part_bytes += len(spellings) - SLACK
        self._numbers.update(zip(new, range(first, first + len(new)), strict=True))

    @staticmethod
    def _flags_of(part: str) -> int:
        """Return a part's flags, but for those of its later forms."""
        return 1 + IS_WORD * part[0].isalnum() + IS_UNSPACED * bool(_is_unspaced(part))


def _with_tabs_between_runs(text: str) -> str:
    """Return the text with a tab on each side of every character of a script without spaces."""
    if text.isascii():
        return text
    codes = to_codes(text)
    is_unspaced = _scripts(codes) == _UNSPACED
    places = np.arange(len(codes))
    places[1:] += (is_unspaced[1:] | is_unspaced[:-1]).cumsum()
    spaced = np.full(places[-1] + 1, _TAB, np.uint32)
    spaced[places] = codes
    return to_text(spaced)


def _extended(array: NDArray[Any], used: int, more: NDArray[Any]) -> NDArray[Any]:
    """Return the array or a larger copy, with more items after those that are used."""
    array = at_least(array, used + len(more))
    array[used : used + len(more)] = more
    return array
