"""Looking for damage in a file from before there were checksums, by what its writer could not have written.

A changed bit in a number's exponent can make it so large that it swamps every mean and every cosine. That is caught
here. One that changes a number a little cannot be.
"""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._io.storage.container import Contents, damaged
from wordvane._io.storage.kinds import COOCCURRENCES, SENSES, STABILITY, TRANSFORMER, Kind
from wordvane._io.storage.schemas import Positive, Share, Strict

_MAX_MAGNITUDE = 1e18  # the squares of larger numbers overflow float32
# How many times larger than all others one number of a table may be. Users' own vectors can be of any kind.
_OUTLIER_FACTOR_IF_TRAINED = 100
_OUTLIER_FACTOR_IF_IMPORTED = 1e9
_MIN_IMPORTED_NUMBERS = 1_000  # a smaller table may have been typed by hand, and may hold any outlier
_CELLS_PER_CHUNK = 1 << 22


class _Word2VecSettings(Strict):
    """The settings of skip-gram and CBOW, as all versions without checksums recorded them, once migrated."""

    dim: Positive
    min_count: Positive
    vectors: Literal["input", "output", "mean", "sum"]
    centre: bool
    window: Annotated[int, Meta(ge=1, le=10_000)]
    epochs: Positive
    lr: Annotated[float, Meta(gt=0, le=1e6)]
    final_lr: Annotated[float, Meta(ge=0, le=1e6)] | None
    loss: Literal["negative", "hierarchical", "softmax"]
    negatives: Annotated[int, Meta(ge=1, le=10_000)] | None
    noise_exponent: Annotated[float, Meta(ge=-10, le=10)] | None
    sample: Share
    sample_rule: Literal["paper", "word2vec"]
    dynamic_window: bool
    direction: Literal["both", "forward", "backward"]


class _FastTextSettings(_Word2VecSettings):
    """The settings of fastText in those versions."""

    architecture: Literal["skipgram", "cbow"]
    min_n: Positive
    max_n: Positive
    buckets: Positive


class _CountingSettings(msgspec.Struct):
    """The settings of GloVe and SVD that are used after loading."""

    min_count: Positive
    sample: Share | None


# The methods that those versions had. A later method or setting needs no entry, since its files have checksums.
_SETTINGS: dict[str, type[msgspec.Struct]] = {
    "skipgram": _Word2VecSettings,
    "cbow": _Word2VecSettings,
    "fasttext": _FastTextSettings,
    "glove": _CountingSettings,
    "svd": _CountingSettings,
}


def _outlier_factor(kind: Kind, training: dict[str, Any], table: NDArray[Any]) -> float:
    """Return how many times larger than all its others one number of the table may be."""
    if training.get("method") == "svd":  # of raw counts, one word's number can dwarf all others
        return np.inf
    was_trained_here = kind in (SENSES, STABILITY, TRANSFORMER) or training.get("updates") == 0
    if was_trained_here and table.ndim > 1:
        return _OUTLIER_FACTOR_IF_TRAINED
    return _OUTLIER_FACTOR_IF_IMPORTED if table.size >= _MIN_IMPORTED_NUMBERS else np.inf


def _has_wild_number(table: NDArray[Any], outlier_factor: float) -> bool:
    """Return whether a number is not finite, is huge in a table of ordinary ones, or is far above all the others."""
    largest = float(np.abs([table.min(initial=0), table.max(initial=0)]).max())
    if not np.isfinite(largest):
        return True
    if largest > _MAX_MAGNITUDE and np.median(np.abs(table)) < _MAX_MAGNITUDE / 1e6:
        return True
    return largest > outlier_factor and np.count_nonzero(np.abs(table) > largest / outlier_factor) == 1


def _cells_add_up(columns: NDArray[np.int32], values: NDArray[np.float64], totals: NDArray[np.float64]) -> bool:
    """Return whether each column of the sparse, symmetric matrix of counts has the total that is stored for its row."""
    sums = np.zeros(len(totals))
    for start in range(0, len(values), _CELLS_PER_CHUNK):
        chunk = slice(start, start + _CELLS_PER_CHUNK)
        sums += np.bincount(columns[chunk].clip(0, len(totals) - 1), values[chunk], len(totals))
    return bool(np.allclose(sums, totals, rtol=1e-6, atol=0))


def _counts_fit(counts: NDArray[Any], tokens: int) -> bool:
    """Return whether these can be the counts of a corpus's commonest words."""
    return bool((np.diff(counts) <= 0).all() and counts.min() > 0 and counts.sum(dtype=float) <= tokens)


def _find_damage(kind: Kind, contents: Contents) -> str | None:
    """Return what is wrong with the contents, or None if nothing shows. Malformed settings raise instead."""
    metadata, arrays = contents
    training = metadata.get("training") or {}
    if "method" in training:
        msgspec.convert(training["settings"], _SETTINGS[training["method"]])
    has_corpus_counts = "counts" in arrays and training and not training.get("updates")
    if has_corpus_counts and not _counts_fit(arrays["counts"], training["corpus"]["tokens"]):
        return "its counts do not fit its corpus"
    if kind is COOCCURRENCES:
        adds_up = _cells_add_up(arrays["columns"], arrays["values"], arrays["totals"])
        return None if adds_up else "its cells do not add up to its totals"
    for name, table in arrays.items():
        if name == "transitions":
            table = table[table != -np.inf]  # which marks a tag that cannot follow another
        if table.dtype.kind == "f" and _has_wild_number(table, _outlier_factor(kind, training, table)):
            return f"its array {name!r} holds NaN, infinity or a number far beyond the others"
    return None


def require_plausible(path: PathLike, kind: Kind, contents: Contents) -> None:
    """Raise if the contents, which are migrated and have the right types, show damage."""
    try:
        with np.errstate(all="ignore"):
            damage = _find_damage(kind, contents)
    except (LookupError, ValueError, msgspec.ValidationError) as error:
        raise damaged(path, f"its settings or arrays are not valid ({error})") from error
    if damage:
        raise damaged(path, damage)
