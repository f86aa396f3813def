"""How words are split into senses."""

from wordvane._util.settings import BaseSettings, setting, settings_class

MAX_EXAMPLES = 20  # for one sense


@settings_class
class Settings(BaseSettings):
    """How `wordvane.senses.train` splits words into senses. The defaults were tuned on English Wikipedia.

    Raises:
        SettingsError: A value has the wrong type, or is out of range.

    Example:
        >>> settings = wv.senses.Settings(threshold=0.5, examples=3)
        >>> settings.threshold, settings.max_senses
        (0.5, 10)
    """

    words: int = setting(20_000, "Examine only so many of the commonest content words.", low=1)
    min_uses: int = setting(50, "A word with fewer uses keeps its one vector.", low=10)
    max_senses: int = setting(
        10, "A word's uses are cut into so many clusters, which are then merged into senses.", low=1, high=50
    )
    threshold: float = setting(
        0.37,
        "Clusters whose implied vectors have at least this cosine are one sense. Higher splits more.",
        low=-1,
        high=1,
    )
    window: int = setting(10, "How many words on each side are the local context.", low=1, high=100)
    global_weight: float = setting(
        0.8,
        "The weight of the whole line or paragraph, beside the window's weight of 1. With 0 it is left out.",
        low=0,
        high=100,
    )
    examples: int = setting(
        0,
        "How many excerpts of the corpus to store for each sense. Whoever gets the file can read them.",
        low=0,
        high=MAX_EXAMPLES,
    )
