"""GloVe's settings."""

from wordvane._util.settings import Auto, setting, settings_class
from wordvane.training.settings import BY_CORPUS, CountMethod, Implementation


@settings_class
class GloVe(CountMethod):
    """GloVe (Pennington, Socher and Manning 2014): vectors whose products, with two biases, fit log co-occurrences.

    Settings that are left as None are chosen to suit the corpus, and `model.training.settings` then has their values.

    Raises:
        SettingsError: If a value is out of range.

    Example:
        >>> model = wv.train("corpus.txt", wv.GloVe(dim=20, epochs=3, x_max=10))
        >>> len(model.training.losses)
        3
    """

    name = "glove"
    implementation = Implementation(
        defaults="wordvane.training.glove.defaults:defaults_for",
        fit="wordvane.training.glove.fit:fit",
        engines={
            "hogwild": "wordvane.training.glove.hogwild:prepare",
            "lockstep": "wordvane.training.glove.lockstep:prepare",
            "dask": "wordvane.training.glove.dask.engine:prepare",
            "cuda": "wordvane.training.glove.cuda:prepare",
        },
    )

    epochs: int | Auto = setting(
        None, "How many passes training makes over the counts.", low=1, high=1_000_000, default_text=BY_CORPUS
    )
    lr: float = setting(
        0.1, "AdaGrad's learning rate, which falls to zero over the last quarter of the run.", low=1e-9, high=1e6
    )
    bias_lr: float | Auto = setting(
        None, "The biases' learning rate.", low=0, high=1e6, default_text="1; 0.02 on a small corpus"
    )
    x_max: float = setting(20.0, "The count from which a cell has its full weight of 1.", low=1e-3, high=1e12)
    alpha: float = setting(0.75, "A cell with a smaller count x weighs (x / x_max) to this power.", low=0, high=2)


METHODS = [GloVe]
