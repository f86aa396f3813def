"""What every method declares, and the settings that several methods share."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple

from wordvane._util.limits import MAX_WINDOW, Table, Weights
from wordvane._util.machine import memory_budget
from wordvane._util.settings import Auto, BaseSettings, setting, settings_class
from wordvane._util.validation import require_real
from wordvane.errors import SettingsError

# The ways to run a method's updates: lock-free threads, deterministic threads, a cluster, and a GPU.
EngineName = Literal["hogwild", "lockstep", "dask", "cuda"]

BY_CORPUS = "to suit the corpus"
_MIN_SAMPLE = 1e-8  # but for 0, which turns subsampling off


class Implementation(NamedTuple):
    """Where a method's code is. Each entry is "module:function", and is imported only when training starts.

    Attributes:
        defaults: `(settings, statistics)` gives a value for each setting that may be left as None.
        fit: `(settings, job)` trains, and gives a `FitResult`.
        engines: For each engine that the method supports, the function with which `fit` sets it up.
            A method that is solved in one go has none.
        extra_rows: `(settings, words)` gives the number of rows that the model will have besides its words'.
    """

    defaults: str
    fit: str
    engines: Mapping[EngineName, str]
    extra_rows: str | None = None


def _checked_sample(value: object) -> float:
    threshold = require_real("sample", value, 0, 1)
    if 0 < threshold < _MIN_SAMPLE:
        raise SettingsError(f"sample {threshold:g} would discard nearly every token. Usual values are 1e-5 to 1e-3.")
    return threshold


def centre_setting(default: bool) -> Any:
    """The declaration of `centre`, whose default differs between methods."""
    return setting(
        default,
        "Subtract the mean vector from the vectors that the model answers from.",
        default_text="on, but off for fasttext and svd",
        flags=("--centre/--no-centre", "--center/--no-center"),
    )


@settings_class
class Method(BaseSettings):
    """The base of every method's settings. Those left as None are chosen to suit the method and the corpus."""

    name: ClassVar[str]  # as `--method` and a model's record have it
    implementation: ClassVar[Implementation]
    unrecorded: ClassVar[tuple[str, ...]] = ()  # settings that change no result, so a model does not record them

    dim: int = setting(100, "How many numbers a vector has.", low=1, high=100_000)
    window: int | Literal["all"] | Auto = setting(
        None,
        "How far a context reaches on each side. With 'all', every word of a unit counts the same.",
        low=1,
        high=MAX_WINDOW,
        default_text="to suit the method and the corpus",
        metavar="N|all",
    )
    min_count: int | Auto = setting(None, "Words that occur less often are left out.", low=1, default_text=BY_CORPUS)
    sample: float | Auto = setting(
        None,
        "The threshold t for subsampling: words more frequent than this are thinned out. 0 turns it off.",
        low=0,
        high=1,
        default_text=BY_CORPUS,
        parse=_checked_sample,
        metavar="T",
    )
    vectors: Table | Auto = setting(
        None,
        "What the model answers from: the input (word) table, the output (context) table, or their mean or sum.",
        default_text="input, but mean for cbow and for items, and sum for glove",
    )
    centre: bool = centre_setting(True)

    @property
    def has_checkpoints(self) -> bool:
        """Whether a run can be kept in a checkpoint. One that is solved in one go cannot."""
        return bool(self.implementation.engines)

    @property
    def unsupported_engines(self) -> dict[EngineName, str]:
        """The method's engines that cannot train with these settings, each with the reason."""
        return {}

    def _require_unset(self, names: tuple[str, ...], scope: str) -> None:
        """Raise if any of those settings was given. `scope` says what they do apply to."""
        for name in names:
            if getattr(self, name) is not None:
                raise SettingsError(f"{name} applies only to {scope}. Leave it out.")

    def _require_input_vectors(self, reason: str) -> None:
        """Raise if the model is to answer from output vectors, which for that reason it will not have."""
        if self.vectors not in (None, "input"):
            raise SettingsError(f"{reason}, so `vectors` must be 'input'.")


@settings_class
class CountMethod(Method):
    """The base of the methods that count co-occurrences first, and then fit the counts."""

    unrecorded = ("memory",)

    weights: Weights | Auto = setting(
        None,
        "What a pair at distance d counts: 1 (flat), 1/d (distance) or (window - d + 1) / window (linear).",
        default_text="linear for glove, distance for svd",
    )
    memory: int | str | Auto = setting(
        None,
        "The budget for co-occurrence counts, in bytes or such as 256MB. The rest goes to disk.",
        default_text="a quarter of memory",
        parse=memory_budget,
        metavar="SIZE",
    )
