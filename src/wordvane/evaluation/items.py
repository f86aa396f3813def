"""What the readers make of a set of words."""

from dataclasses import dataclass

Question = tuple[str, ...]  # four words: a is to b as c is to d


@dataclass(frozen=True)
class SimilaritySet:
    """Pairs of words, each with people's rating of how alike they are."""

    pairs: list[tuple[str, str, float]]


@dataclass(frozen=True)
class AnalogySet:
    """Analogy questions, under the names of their sections."""

    sections: dict[str, list[Question]]
