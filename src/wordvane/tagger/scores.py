"""Entity-level precision, recall and F1. An entity is right only with its exact tokens and its type."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from wordvane._util import metrics, notebook
from wordvane._util.wording import percent
from wordvane.tagger.schemes import Span


@dataclass(frozen=True)
class EntityScore:
    """Over all entities, with the same for each type in `types`. A share of nothing is 0."""

    precision: float
    recall: float
    f1: float
    entities: int  # in the data
    predicted: int
    types: dict[str, "EntityScore"] = field(default_factory=dict, repr=False)

    def _repr_html_(self) -> str:
        scores = (*self.types.items(), ("All", self))
        rows = ((name, *map(percent, (one.precision, one.recall, one.f1)), one.entities) for name, one in scores)
        return notebook.table("", ("Type", "Precision", "Recall", "F1", "Entities"), rows)


def _score(right: int, predicted: int, true: int, types: dict[str, EntityScore]) -> EntityScore:
    f1 = float(metrics.f1(right, predicted, true))
    return EntityScore(right / max(1, predicted), right / max(1, true), f1, true, predicted, types)


def score_entities(true: Iterable[Sequence[Span]], predicted: Iterable[Sequence[Span]]) -> EntityScore:
    tallies = Counter[str](), Counter[str](), Counter[str]()
    for wanted, found in zip(true, predicted, strict=True):
        for tally, spans in zip(tallies, (set(wanted) & set(found), found, wanted), strict=True):
            tally.update(span.type for span in spans)
    right, made, given = tallies
    types = {kind: _score(right[kind], made[kind], given[kind], {}) for kind in sorted(made | given)}
    return _score(right.total(), made.total(), given.total(), types)
