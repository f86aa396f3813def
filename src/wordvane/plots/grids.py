"""Heat maps: similarities, and attention."""

from collections.abc import Iterable, Sequence

import numpy as np

from wordvane.contextual.model import Contextual
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import several
from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError, require_real
from wordvane.plots.plot import INK, Plot, drawing, label
from wordvane.text.uses import Sentence
from wordvane.text.vocabulary import Key

_MOST_WORDS = 150


def _heat_map(
    values: Floats,
    down: Sequence[Key],
    across: Sequence[Key],
    meaning: str,
    title: str | None,
    width: float,
    font: str | None,
) -> Plot:
    if not 0 < min(values.shape) <= max(values.shape) <= _MOST_WORDS:
        raise SettingsError(
            f"A heat map takes from 1 to {_MOST_WORDS} words a side, not {max(values.shape) * bool(values.size):,}."
        )
    rows, columns = list(map(label, down)), list(map(label, across))
    cell = 72 * 0.7 * require_real("width", width, 2, 30) / max(values.shape)  # in points
    size, shape = min(9, max(2.5, 0.75 * cell)), float(np.clip(0.72 * len(rows) / len(columns), 0.1, 0.9)) + 0.13
    is_cosine = meaning == "Cosine"
    low, high = (-1, 1) if is_cosine else (0, float(values.max()))
    with drawing([*rows, *columns], width, shape, title, font) as plot:
        axes = plot.axes
        cells = axes.pcolormesh(
            values,
            cmap="RdBu" if is_cosine else "Blues",
            vmin=low,
            vmax=high,
            edgecolors="white",
            linewidth=0.5 * (cell > 8),
        )
        axes.set_xticks(
            np.arange(len(columns)) + 0.5, columns, rotation=45, ha="right", rotation_mode="anchor", size=size
        )
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows, size=size)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        plot.figure.colorbar(cells, label=meaning, shrink=0.7, aspect=25).outline.set_visible(False)
        for (i, j), value in np.ndenumerate(values) if cell >= 20 else ():
            ink = "white" if abs(value) > 0.6 * high else INK
            axes.text(j + 0.5, i + 0.5, f"{value:z.2f}", ha="center", va="center", size=min(8, 0.32 * cell), color=ink)
    plot.header, plot.rows = (
        ("Word", *map(str, across)),
        [(str(word), *row) for word, row in zip(down, values.tolist(), strict=True)],
    )
    return plot


def similarities(
    model: Embeddings,
    words: Iterable[Key],
    others: Iterable[Key] | None = None,
    *,
    title: str | None = None,
    width: float = 6.5,
    font: str | None = None,
) -> Plot:
    """The cosines of the words with each other, or with the others, in the order given."""
    require_model(model)
    down = list(map(model.spelling, several(words)))
    across = down if others is None else list(map(model.spelling, several(others)))
    values = model.similarities(down[: _MOST_WORDS + 1], across[: _MOST_WORDS + 1])
    return _heat_map(values, down, across, "Cosine", title, width, font)


def attention(
    model: Contextual,
    sentence: Sentence,
    *,
    layer: int = -1,
    head: int | None = None,
    title: str | None = None,
    width: float = 6.5,
    font: str | None = None,
) -> Plot:
    """How much each word, down the side, takes from each word along the bottom. By default, the mean of the heads."""
    if not isinstance(model, Contextual):
        raise SettingsError(
            f"Attention needs a Transformer, from wordvane.contextual.load, not a {type(model).__name__}."
        )
    found = model.attention(sentence, layer=layer)
    return _heat_map(found.of(head), found.words, found.sources, "Attention", title, width, font)
