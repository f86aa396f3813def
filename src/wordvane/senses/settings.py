"""How words are split into senses."""

from dataclasses import dataclass

from wordvane._util.validation import require_real, require_whole

MOST_EXAMPLES = 20


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults were tuned on English Wikipedia.

    Args:
        words: Examine only so many of the commonest content words.
        min_uses: A rarer word keeps its one vector.
        max_senses: A word's uses are cut into so many clusters, which are then merged into senses.
        threshold: Clusters are one sense if the vectors that they imply have at least this cosine. Higher splits more.
        window: The words on each side that are the local context.
        global_weight: Of the whole sentence or document, beside the window's 1. With 0 it is left out.
        examples: Excerpts of the corpus to store for each sense. Whoever gets the file can read them.
    """

    words: int = 20_000
    min_uses: int = 50
    max_senses: int = 10
    threshold: float = 0.37
    window: int = 10
    global_weight: float = 0.8
    examples: int = 0

    def __post_init__(self) -> None:
        for name, least, most in (
            ("words", 1, None),
            ("min_uses", 10, None),
            ("max_senses", 1, 50),
            ("window", 1, 100),
            ("examples", 0, MOST_EXAMPLES),
        ):
            object.__setattr__(self, name, require_whole(name, getattr(self, name), least, most))
        for name, low, high in (("threshold", -1, 1), ("global_weight", 0, 100)):
            object.__setattr__(self, name, require_real(name, getattr(self, name), low, high))
