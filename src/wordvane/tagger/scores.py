"""Entity-level precision, recall and F1. An entity is correct only with its exact tokens and its type."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from wordvane._util import metrics, notebook
from wordvane._util.wording import percent
from wordvane.tagger.schemes import Span


@dataclass(frozen=True)
class EntityScore:
    """How well a tagger finds entities. A share of nothing counts as 0.

    Attributes:
        precision: The share of the predicted entities that are correct.
        recall: The share of the data's entities that were predicted.
        f1: The harmonic mean of those two.
        entities: How many the data has.
        predicted: How many the tagger found.
        types: The same score for each type of entity alone.
    """

    precision: float
    recall: float
    f1: float
    entities: int
    predicted: int
    types: dict[str, "EntityScore"] = field(default_factory=dict, repr=False)

    def _repr_html_(self) -> str:
        rows = [
            (name, percent(score.precision), percent(score.recall), percent(score.f1), score.entities)
            for name, score in (*self.types.items(), ("All", self))
        ]
        return notebook.table("", ("Type", "Precision", "Recall", "F1", "Entities"), rows)


def _score_from_counts(correct: int, predicted: int, true: int) -> EntityScore:
    return EntityScore(
        precision=correct / max(1, predicted),
        recall=correct / max(1, true),
        f1=float(metrics.f1(correct, predicted, true)),
        entities=true,
        predicted=predicted,
    )


def score_entities(true: Iterable[Sequence[Span]], predicted: Iterable[Sequence[Span]]) -> EntityScore:
    """Score each sentence's predicted entities against its true ones."""
    true_counts: Counter[str] = Counter()
    predicted_counts: Counter[str] = Counter()
    correct_counts: Counter[str] = Counter()
    for true_spans, predicted_spans in zip(true, predicted, strict=True):
        true_counts.update(span.type for span in true_spans)
        predicted_counts.update(span.type for span in predicted_spans)
        correct_counts.update(span.type for span in set(true_spans) & set(predicted_spans))
    by_type = {
        name: _score_from_counts(correct_counts[name], predicted_counts[name], true_counts[name])
        for name in sorted(predicted_counts | true_counts)
    }
    overall = _score_from_counts(correct_counts.total(), predicted_counts.total(), true_counts.total())
    return replace(overall, types=by_type)
