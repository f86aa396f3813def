"""The results that `wordvane.evaluate` returns."""

from dataclasses import dataclass, field
from typing import Literal

from wordvane._util import notebook
from wordvane._util.wording import percent

_SECTION_INDENT = "\u2003"  # an em space, since HTML drops ordinary ones


@dataclass(frozen=True)
class Score:
    """A model's result on one set, or on one section of a set.

    Attributes:
        name: The name or the path of the set, or the name of the section.
        metric: What `value` is: Spearman's rho, the share of right answers, or the adjusted Rand index.
        value: The score; None if too few items are covered.
        interval: Its 95% confidence interval, over the choice of words or, for analogies, of word pairs.
        covered: The number of items whose words all have vectors.
        total: The number of all items.
        pearson: On a similarity set, Pearson's correlation.
        composed: How many of the covered items have an unseen word, whose vector a subword model composed.
        sections: The score of each section of an analogy set, or of each word of a set that is tagged with senses.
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
        """The share of the items that are covered."""
        return self.covered / self.total

    def _repr_html_(self) -> str:
        return Scores({self.name: self})._repr_html_()


class Scores(dict[str, Score]):
    """A dictionary from each set's name to its `Score`. A notebook shows it as a table."""

    def _repr_html_(self) -> str:
        has_control = any(score.control is not None for score in self.values())
        header = ["Set", "Metric", "Score"]
        if has_control:
            header.append("Single vector")
        header += ["95% interval", "Covered"]

        rows = []
        for score in self.values():
            rows.append(_table_row(score.name, score, has_control))
            if len(score.sections) > 1:
                rows += [_table_row(_SECTION_INDENT + section.name, section, has_control) for section in score.sections]
        return notebook.table("", header, rows)


def _table_row(title: str, score: Score, has_control: bool) -> list[str]:
    """Return the cells of a score's row in the notebook's table."""
    cells = [title, score.metric, percent(score.value)]
    if has_control:
        cells.append(percent(score.control))
    cells.append(" to ".join(map(percent, score.interval or ())))
    cells.append(f"{score.covered:,} of {score.total:,}")
    return cells
