"""fastText's settings."""

from typing import Literal

from wordvane._util.limits import MAX_BUCKETS, MAX_NGRAM
from wordvane._util.settings import Auto, setting, settings_class
from wordvane.errors import SettingsError
from wordvane.training.settings import Implementation, centre_setting
from wordvane.training.word2vec.settings import Word2Vec


@settings_class
class FastText(Word2Vec):
    """fastText (Bojanowski et al. 2017): word2vec in which a word is the mean of its own row and its n-grams' rows.

    So a word that training never saw gets a vector too. Settings that are left as None are chosen to suit the corpus.

    Raises:
        SettingsError: If a value is out of range, or does not apply with the others.

    Example:
        >>> model = wv.train("corpus.txt", wv.FastText(dim=20, epochs=2, min_n=3, max_n=5))
        >>> model["unwatered"].shape
        (20,)
    """

    name = "fasttext"
    implementation = Implementation(
        defaults="wordvane.training.fasttext.defaults:defaults_for",
        fit="wordvane.training.word2vec.fit:fit",
        engines={
            "hogwild": "wordvane.training.fasttext.threads:prepare_hogwild",
            "lockstep": "wordvane.training.fasttext.threads:prepare_lockstep",
            "dask": "wordvane.training.fasttext.dask.engine:prepare",
            "cuda": "wordvane.training.fasttext.cuda:prepare",
        },
        extra_rows="wordvane.training.fasttext.layout:count_rows",
    )

    centre: bool = centre_setting(False)
    architecture: Literal["skipgram", "cbow"] = setting(
        "skipgram", "A word predicts its context (skipgram), or the context predicts the word (cbow)."
    )
    min_n: int | Auto = setting(
        None, "The length of the shortest character n-grams.", low=1, high=MAX_NGRAM, default_text="3; 1 for Chinese"
    )
    max_n: int | Auto = setting(
        None, "The length of the longest character n-grams.", low=1, high=MAX_NGRAM, default_text="6; 3 for Chinese"
    )
    buckets: int = setting(
        2_000_000, "N-grams are hashed to this many numbers. Only those that occur get a row.", low=1, high=MAX_BUCKETS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_n and self.max_n and self.min_n > self.max_n:
            raise SettingsError(f"min_n ({self.min_n}) must not exceed `max_n` ({self.max_n}).")


METHODS = [FastText]
