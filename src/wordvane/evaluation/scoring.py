"""Spearman's correlation on similarity sets, and accuracy on analogies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from wordvane import metrics
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import AnalogyMethod, Index, unit
from wordvane.evaluation.reading import AnalogySet, SimilaritySet


@dataclass(frozen=True)
class Score:
    """One set's, or one section's, result.

    Attributes:
        value: Spearman's rho or the share of right answers; None if too few items are covered to give one.
        interval: Its 95% confidence interval, over the choice of items.
        covered: The items whose words the model all knows.
        total: All items.
    """

    name: str
    metric: Literal["spearman", "accuracy"]
    value: float | None
    interval: tuple[float, float] | None
    covered: int
    total: int
    pearson: float | None = None
    sections: tuple["Score", ...] = field(default=(), repr=False)

    @property
    def coverage(self) -> float:
        return self.covered / self.total


class Matcher:
    """Finds a set's words among a model's first ones. As in gensim, the first spelling in any case stands for all."""

    def __init__(self, model: Embeddings, restrict: int | None, match_case: bool) -> None:
        self._tokenizer, self._match_case = model.tokenizer, match_case
        self.vectors = model.vectors[:restrict]
        self._spellings: defaultdict[str, list[int]] = defaultdict(list)
        for row, word in enumerate(model.words[:restrict]):
            self._spellings[self._key(str(word))].append(row)

    def _key(self, word: str) -> str:
        return word if self._match_case else word.upper()

    def rows(self, word: str) -> list[int]:
        found = self._spellings.get(self._key(word))
        if not found and self._tokenizer:
            found = self._spellings.get(self._key(self._tokenizer.fold(word)))
        return found or []


def score_pairs(name: str, pairs: SimilaritySet, matcher: Matcher, count_unknown: bool) -> Score:
    human, cosines, covered = [], [], 0
    for a, b, score in pairs.pairs:
        rows = matcher.rows(a)[:1] + matcher.rows(b)[:1]
        covered += len(rows) == 2
        if len(rows) == 2 or count_unknown:
            human.append(score)
            cosines.append(float(np.dot(*unit(matcher.vectors[rows]))) if len(rows) == 2 else 0.0)
    rho = metrics.spearman(human, cosines)
    interval = None if rho is None else metrics.spearman_interval(rho, len(human))
    return Score(name, "spearman", rho, interval, covered, len(pairs.pairs), metrics.pearson(human, cosines))


def _accuracy(
    name: str, right: int, covered: int, total: int, count_unknown: bool, sections: Sequence[Score] = ()
) -> Score:
    asked = total if count_unknown else covered
    if not asked:
        return Score(name, "accuracy", None, None, covered, total, sections=tuple(sections))
    return Score(
        name,
        "accuracy",
        right / asked,
        metrics.proportion_interval(right, asked),
        covered,
        total,
        sections=tuple(sections),
    )


def score_analogies(
    name: str, analogies: AnalogySet, matcher: Matcher, count_unknown: bool, method: AnalogyMethod
) -> Score:
    index, sections, all_right = Index(matcher.vectors), [], 0
    for section, questions in analogies.sections.items():
        known = [found for question in questions if all(found := [matcher.rows(word) for word in question])]
        asked = matcher.vectors[np.array([[a[0], b[0], c[0]] for a, b, c, _ in known], np.intp).reshape(-1, 3)]
        answers = index.best(
            partial(index.analogy_scores, method=method), asked, [a + b + c for a, b, c, _ in known], 1
        )
        right = sum(
            bool(len(rows)) and int(rows[0]) in question[3] for (rows, _), question in zip(answers, known, strict=True)
        )
        sections.append(_accuracy(section, right, len(known), len(questions), count_unknown))
        all_right += right
    covered, total = sum(part.covered for part in sections), sum(part.total for part in sections)
    return _accuracy(name, all_right, covered, total, count_unknown, sections)
