"""The settings of skip-gram and CBOW."""

from typing import ClassVar, Literal

from wordvane._util.settings import Auto, setting, settings_class
from wordvane.errors import SettingsError
from wordvane.training.settings import BY_CORPUS, EngineName, Implementation, Method

Direction = Literal["both", "forward", "backward"]


@settings_class
class Word2Vec(Method):
    """The base of the methods that learn by predicting nearby words: skip-gram, CBOW and fastText."""

    implementation = Implementation(
        defaults="wordvane.training.word2vec.defaults:defaults_for",
        fit="wordvane.training.word2vec.fit:fit",
        engines={
            "hogwild": "wordvane.training.word2vec.hogwild:prepare",
            "lockstep": "wordvane.training.word2vec.lockstep:prepare",
            "dask": "wordvane.training.word2vec.dask.engine:prepare",
            "cuda": "wordvane.training.word2vec.cuda:prepare",
        },
    )
    architecture = "skipgram"  # what predicts what: a key of `architectures.ARCHITECTURES`
    tied = False  # only `WholeWords` offers the choice

    # The settings that say what the model's tables mean, and so are kept when its training is continued.
    kept_when_continued: ClassVar[tuple[str, ...]] = (
        "window",
        "negatives",
        "noise_exponent",
        "sample",
        "sample_rule",
        "dynamic_window",
        "direction",
    )

    epochs: int | Auto = setting(
        None, "How many passes training makes over the corpus.", low=1, high=1_000_000, default_text=BY_CORPUS
    )
    lr: float | Auto = setting(
        None, "The first learning rate, which falls in a straight line.", low=1e-9, high=1e6, default_text=BY_CORPUS
    )
    final_lr: float | Auto = setting(None, "The last learning rate.", low=0, high=1e6, default_text="0")
    loss: Literal["negative", "hierarchical", "softmax"] = setting(
        "negative", "The objective: negative sampling, hierarchical softmax, or the full softmax for few words."
    )
    negatives: int | Auto = setting(
        None,
        "How many noise words negative sampling draws for each example.",
        low=1,
        high=10_000,
        default_text="5; for items, up to 30",
    )
    noise_exponent: float | Auto = setting(
        None,
        "Noise words are drawn in proportion to their counts to this power.",
        low=-10,
        high=10,
        default_text="0.75",
    )
    sample_rule: Literal["paper", "word2vec"] = setting(
        "paper", "Subsampling keeps a word of frequency f with chance sqrt(t/f) (paper), or sqrt(t/f) + t/f (word2vec)."
    )
    dynamic_window: bool | Auto = setting(
        None,
        "Draw each window's reach at random, so that near words count more.",
        default_text="on, unless the window is 'all'",
        flags=("--dynamic-window/--fixed-window",),
    )
    direction: Direction = setting(
        "both", "Words predict those on both sides, only later ones (forward), or only earlier ones (backward)."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.loss != "negative":
            self._require_unset(("negatives", "noise_exponent"), f"negative sampling, not to the {self.loss} loss")
        if self.loss == "hierarchical":
            self._require_input_vectors("With the hierarchical loss, output rows belong to the tree's nodes")

    @property
    def unsupported_engines(self) -> dict[EngineName, str]:
        """The method's engines that cannot train with these settings, each with the reason."""
        if self.loss != "negative":
            return {"cuda": f"The GPU trains by negative sampling only, not with `loss={self.loss!r}`"}
        return {}


@settings_class
class WholeWords(Word2Vec):
    """The base of skip-gram and CBOW, in which a word's input vector is one row and is not composed from subwords."""

    tied: bool = setting(
        False,
        "Use one table for both inputs and outputs. The vectors are worse; it is there to show why word2vec has two.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tied and self.loss == "hierarchical":
            raise SettingsError(
                "With the hierarchical loss, output rows belong to the tree's nodes, so they cannot be tied to the "
                "words' input rows. Leave out `tied`, or change `loss`."
            )

    @property
    def unsupported_engines(self) -> dict[EngineName, str]:
        """The method's engines that cannot train with these settings, each with the reason."""
        if self.tied:  # these engines copy and merge the two tables apart
            return dict.fromkeys(("lockstep", "dask", "cuda"), "`tied` tables train only on one machine's processor")
        return super().unsupported_engines


@settings_class
class SkipGram(WholeWords):
    """Word2vec's skip-gram (Mikolov et al. 2013): each word predicts the words around it.

    Settings that are left as None are chosen to suit the corpus, and `model.training.settings` then has their values.

    Raises:
        SettingsError: If a value is out of range, or does not apply with the others.

    Example:
        >>> model = wv.train("corpus.txt", wv.SkipGram(dim=50, window=5, epochs=2))
        >>> model.dim
        50
    """

    name = "skipgram"


@settings_class
class CBOW(WholeWords):
    """Word2vec's continuous bag of words (Mikolov et al. 2013): the mean of a context predicts the word at its centre.

    Settings that are left as None are chosen to suit the corpus, and `model.training.settings` then has their values.

    Raises:
        SettingsError: If a value is out of range, or does not apply with the others.

    Example:
        >>> model = wv.train("corpus.txt", wv.CBOW(dim=50, negatives=10, epochs=2))
        >>> model.training.settings["negatives"]
        10
    """

    name = "cbow"
    architecture = "cbow"


METHODS = [SkipGram, CBOW]
