"""Spearman's correlation on similarity sets, and accuracy on analogies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from wordvane import metrics
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import AnalogyMethod, Floats, Index, unit
from wordvane.evaluation.reading import AnalogySet, SimilaritySet
from wordvane.text.vocabulary import Key


@dataclass(frozen=True)
class Score:
    """One set's, or one section's, result.

    Attributes:
        value: Spearman's rho or the share of right answers; None if too few items are covered to give one.
        interval: Its 95% confidence interval, over the choice of items.
        covered: The items whose words all have vectors.
        total: All items.
        composed: Those of the covered items that have an unseen word, whose vector a subword model composed.
    """

    name: str
    metric: Literal["spearman", "accuracy"]
    value: float | None
    interval: tuple[float, float] | None
    covered: int
    total: int
    pearson: float | None = None
    composed: int = 0
    sections: tuple["Score", ...] = field(default=(), repr=False)

    @property
    def coverage(self) -> float:
        return self.covered / self.total


class Matcher:
    """Finds a set's words among a model's first ones. As in gensim, the first spelling in any case stands for all."""

    def __init__(self, model: Embeddings, restrict: int | None, match_case: bool, compose: bool) -> None:
        self._model, self._match_case, self._compose = model, match_case, compose
        self.vectors = model.vectors[:restrict]
        self._spellings: defaultdict[str, list[int]] = defaultdict(list)
        for row, word in enumerate(model.words[:restrict]):
            self._spellings[self._key(str(word))].append(row)

    def _key(self, word: str) -> str:
        return word if self._match_case else word.upper()

    def rows(self, word: str) -> list[int]:
        found = self._spellings.get(self._key(word))
        if not found and self._model.tokenizer:
            found = self._spellings.get(self._key(self._model.tokenizer.fold(word)))
        return found or []

    def vectors_of(self, words: Iterable[str]) -> dict[Key, Floats]:
        """For those that have one. Only unseen words are composed, and not known ones that `restrict` cuts off."""
        rows = {word: self.rows(word) for word in words}
        composed = self._model.composed([word for word, found in rows.items() if not found]) if self._compose else {}
        return composed | {word: self.vectors[found[0]] for word, found in rows.items() if found}


def score_pairs(name: str, pairs: SimilaritySet, matcher: Matcher, count_unknown: bool) -> Score:
    vectors = matcher.vectors_of(word for pair in pairs.pairs for word in pair[:2])
    human, cosines, covered, composed = [], [], 0, 0
    for a, b, score in pairs.pairs:
        if known := a in vectors and b in vectors:
            covered, composed = covered + 1, composed + (not matcher.rows(a) or not matcher.rows(b))
        if known or count_unknown:
            human.append(score)
            cosines.append(float(unit(vectors[a]) @ unit(vectors[b])) if known else 0.0)
    rho = metrics.spearman(human, cosines)
    interval = None if rho is None else metrics.spearman_interval(rho, len(human))
    return Score(name, "spearman", rho, interval, covered, len(pairs.pairs), metrics.pearson(human, cosines), composed)


def _accuracy(name: str, tally: Sequence[int], count_unknown: bool, sections: Sequence[Score] = ()) -> Score:
    right, covered, total, composed = tally
    asked = total if count_unknown else covered
    value, interval = (right / asked, metrics.proportion_interval(right, asked)) if asked else (None, None)
    return Score(name, "accuracy", value, interval, covered, total, composed=composed, sections=tuple(sections))


def score_analogies(
    name: str, analogies: AnalogySet, matcher: Matcher, count_unknown: bool, method: AnalogyMethod
) -> Score:
    """A question's three words may be composed, but its answer must be among the candidates."""
    index, tallies = Index(matcher.vectors), {}
    for section, questions in analogies.sections.items():
        vectors = matcher.vectors_of(word for question in questions for word in question[:3])
        known = [words for words in questions if matcher.rows(words[3]) and all(word in vectors for word in words[:3])]
        rows = [[matcher.rows(word) for word in words] for words in known]
        asked = np.array([[vectors[word] for word in words[:3]] for words in known], np.float32)
        answers = index.best(partial(index.analogy_scores, method=method), asked, [a + b + c for a, b, c, _ in rows], 1)
        right = sum(
            bool(len(best)) and int(best[0]) in found[3] for (best, _), found in zip(answers, rows, strict=True)
        )
        tallies[section] = right, len(known), len(questions), sum(not all(found) for found in rows)
    sections = [_accuracy(section, tally, count_unknown) for section, tally in tallies.items()]
    return _accuracy(name, [sum(column) for column in zip(*tallies.values(), strict=True)], count_unknown, sections)
