"""The results that `wordvane.evaluate` returns."""

from dataclasses import dataclass, field
from typing import Literal

from wordvane._util import notebook
from wordvane._util.wording import percent

_SECTION_INDENT = "\u2003"  # an em space, since HTML drops ordinary ones
_BASELINES = {"control": "Single vector", "tfidf": "tf-idf"}  # the headings of the fields that only some sets have


@dataclass(frozen=True)
class Score:
    """A model's result on one set, or on one section of a set.

    Attributes:
        name: The name or the path of the set, or the name of the section.
        metric: What `value` is: Spearman's rho, the share of right answers, or the adjusted Rand index.
        value: The score; None if too few items are covered.
        interval: Its 95% confidence interval, over the choice of words or, for analogies, of word pairs.
        covered: The number of items whose words, or whose sentences, all have vectors.
        total: The number of all items.
        pearson: On a similarity set, Pearson's correlation.
        composed: How many of the covered items have an unseen word, whose vector a subword model composed.
        sections: The score of each section of an analogy set, or of each word of a set that is tagged with senses.
        control: On a set of words in context, what their single vectors score.
        tfidf: On pairs of sentences, what tf-idf of their words scores on the same pairs.
        pooling: On pairs of sentences, how the model made their vectors: "frequency", "mean" or its "own" rule.
        token_coverage: On pairs of sentences, the share of a sentence's tokens that the model knows, on average.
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
    tfidf: float | None = None
    pooling: str | None = None
    token_coverage: float | None = None

    @property
    def coverage(self) -> float:
        """The share of the items that are covered."""
        return self.covered / self.total

    def _repr_html_(self) -> str:
        return Scores({self.name: self})._repr_html_()


class Scores(dict[str, Score]):
    """A dictionary from each set's name to its `Score`. A notebook shows it as a table."""

    def _repr_html_(self) -> str:
        baselines = [name for name in _BASELINES if any(getattr(score, name) is not None for score in self.values())]
        header = ["Set", "Metric", "Score", *(_BASELINES[name] for name in baselines), "95% interval", "Covered"]

        rows = []
        for score in self.values():
            rows.append(_table_row(score.name, score, baselines))
            if len(score.sections) > 1:
                rows += [_table_row(_SECTION_INDENT + section.name, section, baselines) for section in score.sections]
        return notebook.table("", header, rows)


def _table_row(title: str, score: Score, baselines: list[str]) -> list[str]:
    """Return the cells of a score's row in the notebook's table."""
    metric = f"{score.metric}, {score.pooling} pooling" if score.pooling else score.metric
    cells = [title, metric, percent(score.value)]
    cells += [percent(getattr(score, name)) for name in baselines]
    cells.append(" to ".join(map(percent, score.interval or ())))
    cells.append(f"{score.covered:,} of {score.total:,}")
    return cells
