"""Spearman's correlation on similarity sets, and accuracy on analogies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

import numpy as np

from wordvane._util import metrics, notebook
from wordvane._util.wording import percent
from wordvane.embeddings.directions import is_answerable
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import AnalogyMethod, Floats, Index, normalized
from wordvane.evaluation import intervals
from wordvane.evaluation.reading import AnalogySet, SimilaritySet
from wordvane.text.letter_case import caseless, is_capitalized_form
from wordvane.text.vocabulary import Key


@dataclass(frozen=True)
class Score:
    """One set's, or one section's, result.

    Attributes:
        value: Spearman's rho, the share of right answers or the adjusted Rand index; None if too few are covered.
        interval: Its 95% confidence interval, over the choice of words or, for analogies, of word pairs.
        covered: The items whose words all have vectors.
        total: All items.
        composed: Those of the covered items that have an unseen word, whose vector a subword model composed.
        control: On a set of words in context, what their single vectors score.
    """

    name: str
    metric: Literal["spearman", "accuracy", "adjusted-rand"]
    value: float | None
    interval: tuple[float, float] | None
    covered: int
    total: int
    pearson: float | None = None
    composed: int = 0
    sections: tuple["Score", ...] = field(default=(), repr=False)
    control: float | None = None

    @property
    def coverage(self) -> float:
        return self.covered / self.total

    def _repr_html_(self) -> str:
        return Scores({self.name: self})._repr_html_()


class Scores(dict[str, Score]):
    """Each set's score, under its name."""

    def _repr_html_(self) -> str:
        controlled = any(score.control is not None for score in self.values())
        rows = (
            (
                part.name if part is score else f"\u2003{part.name}",
                part.metric,
                percent(part.value),
                *[percent(part.control)] * controlled,
                " to ".join(map(percent, part.interval or ())),
                f"{part.covered:,} of {part.total:,}",
            )
            for score in self.values()
            for part in (score, *(score.sections if len(score.sections) > 1 else ()))
        )
        return notebook.table(
            "", ("Set", "Metric", "Score", *["Single vector"] * controlled, "95% interval", "Covered"), rows
        )


class Matcher:
    """Finds a set's words among a model's first ones. As in gensim, the first spelling in any case stands for all."""

    def __init__(self, model: Embeddings, restrict: int | None, match_case: bool, compose: bool) -> None:
        self._model, self._match_case, self._compose = model, match_case, compose
        self.index = Index(model.vectors[:restrict])
        self._spellings: defaultdict[str, list[int]] = defaultdict(list)
        for row, word in enumerate(model.words[:restrict]):
            self._spellings[self._key(str(word))].append(row)

    def within(self, matchers: Sequence["Matcher"]) -> "Matcher":
        """With only the words that all of those have."""
        spelt = self._model.words
        shared = [rows for rows in self._spellings.values() if all(one.rows(str(spelt[rows[0]])) for one in matchers)]
        rows = sorted(row for spellings in shared for row in spellings)
        words = [self._model.words[row] for row in rows]
        return Matcher(
            Embeddings(words, self.index.vectors[rows], tokenizer=self._model.tokenizer), None, self._match_case, False
        )

    def _key(self, word: str) -> str:
        return word if self._match_case else caseless(word)

    def rows(self, word: str) -> list[int]:
        """The rows of the word's spellings, in the model's order; none if it is unknown."""
        found = self._spellings.get(self._key(word))
        if not found and self._model.tokenizer:
            found = self._spellings.get(self._key(self._model.tokenizer.fold(word)))
        if not found and not self._match_case:
            found = self._rows_by_capitals(word)
        return found or []

    def _rows_by_capitals(self, word: str) -> list[int]:
        """Lower case does not lead back from all capitals: STRASSE may be straße, and IRMAK may be ırmak."""
        key = caseless(word.upper())
        alike = self._spellings.get(key, []) + self._irregular.get(key, [])
        return sorted(row for row in alike if is_capitalized_form(word, str(self._model.words[row])))

    @cached_property
    def _irregular(self) -> dict[str, list[int]]:
        """The rows of the words that come back from capitals as another spelling, under that spelling."""
        irregular = defaultdict[str, list[int]](list)
        for key, rows in self._spellings.items():
            if not key.isascii() and (returned := caseless(key.upper())) != key:
                irregular[returned] += rows
        return irregular

    def vectors_of(self, words: Iterable[str]) -> dict[Key, Floats]:
        """For those that have one. Only unseen words are composed, and not known ones that `restrict` cuts off."""
        rows = {word: self.rows(word) for word in words}
        composed = self._model.composed([word for word, found in rows.items() if not found]) if self._compose else {}
        return composed | {word: self.index.vectors[found[0]] for word, found in rows.items() if found}


def pair_cosines(pairs: SimilaritySet, matcher: Matcher) -> list[float | None]:
    """None for a pair with an unknown word."""
    vectors = matcher.vectors_of(word for pair in pairs.pairs for word in pair[:2])
    return [
        float(normalized(vectors[a]) @ normalized(vectors[b])) if a in vectors and b in vectors else None
        for a, b, _ in pairs.pairs
    ]


def score_pairs(name: str, pairs: SimilaritySet, matcher: Matcher, count_unknown: bool) -> Score:
    """Spearman's correlation between people's ratings and the cosines."""
    all_cosines = pair_cosines(pairs, matcher)
    covered = [pair for pair, cosine in zip(pairs.pairs, all_cosines, strict=True) if cosine is not None]
    counted = pairs.pairs if count_unknown else covered
    cosines = [cosine or 0.0 for cosine in all_cosines if cosine is not None or count_unknown]
    human = [rating for _, _, rating in counted]
    rho = metrics.spearman(human, cosines)
    clusters = intervals.word_clusters(counted)
    interval = None if rho is None else intervals.spearman_interval(rho, human, cosines, clusters)
    composed = sum(not matcher.rows(a) or not matcher.rows(b) for a, b, _ in covered)
    pearson = metrics.pearson(human, cosines)
    return Score(name, "spearman", rho, interval, len(covered), len(pairs.pairs), pearson, composed)


def mark_analogies(
    questions: Sequence[tuple[str, ...]], matcher: Matcher, method: AnalogyMethod
) -> list[tuple[tuple[str, ...], bool]]:
    """The covered questions, with whether each was answered right.

    A question's three words may be composed, but its answer must be among the candidates. A question with no
    direction, as when a word's vector is all zeros, is answered wrong.
    """
    vectors = matcher.vectors_of(word for question in questions for word in question[:3])
    known = [words for words in questions if matcher.rows(words[3]) and all(word in vectors for word in words[:3])]
    if not known:
        return []
    asked = np.array([[vectors[word] for word in words[:3]] for words in known], np.float32)
    excluded = [[row for word in words[:3] for row in matcher.rows(word)] for words in known]
    answers = matcher.index.best(partial(Index.analogy_scores, method=method), asked, excluded, 1)
    return [
        (words, answerable and bool(len(best)) and int(best[0]) in matcher.rows(words[3]))
        for words, answerable, (best, _) in zip(known, is_answerable(asked, method).tolist(), answers, strict=True)
    ]


def score_analogies(
    name: str, analogies: AnalogySet, matcher: Matcher, count_unknown: bool, method: AnalogyMethod
) -> Score:
    """The accuracy over all questions, with that of each section."""
    sections = []
    all_asked: list[tuple[str, ...]] = []
    all_marks: list[bool] = []
    section_numbers: list[int] = []
    for number, (section, questions) in enumerate(analogies.sections.items()):
        marked = mark_analogies(questions, matcher, method)
        is_right = dict(marked)
        asked = questions if count_unknown else [words for words, _ in marked]
        marks = [is_right.get(words, False) for words in asked]
        value, interval = _accuracy(asked, marks, None)
        composed = sum(not all(map(matcher.rows, words)) for words, _ in marked)
        sections.append(Score(section, "accuracy", value, interval, len(marked), len(questions), composed=composed))
        all_asked += asked
        all_marks += marks
        section_numbers += [number] * len(asked)

    value, interval = _accuracy(all_asked, all_marks, section_numbers)
    covered = sum(section.covered for section in sections)
    total = sum(section.total for section in sections)
    composed = sum(section.composed for section in sections)
    return Score(name, "accuracy", value, interval, covered, total, composed=composed, sections=tuple(sections))


def _accuracy(
    questions: Sequence[tuple[str, ...]], marks: Sequence[bool], sections: Sequence[int] | None
) -> tuple[float | None, tuple[float, float] | None]:
    """The share of the questions that are marked right, and its interval; None for both if there are no questions."""
    if not questions:
        return None, None
    return sum(marks) / len(marks), intervals.accuracy_interval(marks, intervals.pair_clusters(questions), sections)
