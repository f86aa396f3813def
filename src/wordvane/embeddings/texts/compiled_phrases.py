"""Joining a model's phrases among ids, with the kernel that joined them in its corpus.

`PhraseJoiner.join` is the plain form. It also serves the rare texts and models that this cannot.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from wordvane._util.frozen import read_only
from wordvane.corpus.pretoken_cache import Ids
from wordvane.embeddings.texts.compiled_tokens import TokenTable
from wordvane.kernels import sequences as kernels
from wordvane.kernels.pretokens import UNIT_END
from wordvane.text.phrases import MAX_CONNECTORS, PHRASE_DELIMITER, Phrase
from wordvane.text.splitter import Splitter


class CompiledPhrases:
    """Joins phrases pass by pass, and then splits those that are not in the vocabulary into their words again.

    Args:
        splitter: It has the phrases and the vocabulary's keys.
        tokens: Where those of the phrases' words that are no keys get their ids.
    """

    def __init__(self, splitter: Splitter, tokens: TokenTable) -> None:
        assert splitter.phrases
        self._ends_at_lines = splitter.ends_phrases_at_lines
        self._parts: dict[int, list[int]] = {}  # the ids of the words of each phrase that is not in the vocabulary

        passes = splitter.phrases.passes
        words = list(dict.fromkeys(chain.from_iterable(chain.from_iterable(passes))))
        id_of = dict(zip(words, tokens.number(list(words)).tolist(), strict=True))
        tokens.reserved.update((word, number) for word, number in id_of.items() if word not in splitter.rows)
        own_ids = iter(tokens.new_ids(sum(map(len, passes))).tolist())
        joined_ids = []
        self._is_exact = True
        for phrases in passes:
            ids = []
            for phrase in phrases:
                parts = [id_of[word] for word in phrase]
                joined = PHRASE_DELIMITER.join(phrase)
                # An id of its own tells a phrase that is to be split from the same token in a text, which is not.
                row = splitter.rows.get(joined)
                ids.append(id_of.get(joined, next(own_ids)) if row is None else row)
                if row is None:
                    self._is_exact &= self._parts.setdefault(ids[-1], parts) == parts
            joined_ids.append(np.array(ids, np.int32))

        self._words = int(tokens.new_ids(1)[0])  # above every id so far
        self._is_to_split = np.zeros(self._words + 2, bool)  # at id + 1: marks and later ids are clipped to a False
        self._is_to_split[np.fromiter(self._parts, np.intp) + 1] = True
        self._passes = [
            self._index(phrases, ids, id_of, splitter.phrases.pairs_first)
            for phrases, ids in zip(passes, joined_ids, strict=True)
            if phrases
        ]

    def _index(
        self, phrases: tuple[Phrase, ...], joined_ids: Ids, id_of: dict[Any, int], pairs_first: bool
    ) -> tuple[kernels.Roles, kernels.Phrasebook]:
        """Return the phrases of one pass as the kernel takes them."""
        firsts = np.array([id_of[phrase[0]] for phrase in phrases], np.int64)
        lasts = np.array([id_of[phrase[-1]] for phrase in phrases], np.int64)
        connectors = dict.fromkeys(chain.from_iterable(phrase[1:-1] for phrase in phrases))
        number_of = {word: number for number, word in enumerate(connectors, 1)}
        base = len(number_of) + 1
        runs = base**MAX_CONNECTORS
        words = self._words

        role_of = np.full(words, kernels.OUTSIDE, np.int32)
        role_of[firsts] = kernels.PLAIN
        role_of[lasts] = kernels.PLAIN
        connector_ids = [id_of[word] for word in number_of]
        role_of[connector_ids] = list(number_of.values())
        self._is_exact &= runs * words**2 < 2**63 and not role_of[firsts].any() and not role_of[lasts].any()

        run_numbers = np.zeros(len(phrases), np.int64)
        for i, phrase in enumerate(phrases if self._is_exact else ()):
            for word in phrase[1:-1]:
                run_numbers[i] = run_numbers[i] * base + number_of[word]
        keys = (firsts * runs + run_numbers) * words + lasts
        order = keys.argsort()
        starts = np.searchsorted(firsts[order], np.arange(words + 1))
        book = kernels.Phrasebook(keys[order], starts, joined_ids[order], pairs_first)
        return kernels.Roles(role_of, base, MAX_CONNECTORS, runs), book

    def join(self, ids: Ids) -> Ids | None:
        """Return the ids and marks with the phrases joined, or None if the plain form would give anything else."""
        if not self._is_exact or len(self._places_to_split(ids)):
            return None
        if not self._ends_at_lines:
            ids = ids[ids != UNIT_END]
        no_breaks = read_only(np.zeros(len(ids) // 8 + 1, np.uint8))  # the marks of punctuation are among the ids
        for roles, book in self._passes:
            joined = np.empty(len(ids), np.int32)
            size, _ = kernels.join_phrases(joined, read_only(ids), no_breaks, 0, len(ids), roles, book)
            ids = joined[:size]

        places = self._places_to_split(ids)
        if not len(places):
            return ids
        parts = [list(self._split(phrase)) for phrase in ids[places].tolist()]
        ids[places] = [words[0] for words in parts]
        later_words = list(chain.from_iterable(words[1:] for words in parts))
        return np.insert(ids, np.repeat(places + 1, [len(words) - 1 for words in parts]), later_words)

    def _places_to_split(self, ids: Ids) -> np.ndarray[Any, Any]:
        """Return where the ids have phrases that are not in the vocabulary."""
        return np.flatnonzero(self._is_to_split.take(ids + 1, mode="clip") if self._parts else ())

    def _split(self, token: int) -> Iterator[int]:
        """Yield the ids of an unknown phrase's words and known phrases."""
        for part in self._parts[token]:
            yield from self._split(part) if part in self._parts else (part,)
