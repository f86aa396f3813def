"""Heat maps: similarities, and attention."""

from collections.abc import Iterable, Sequence

import numpy as np

from wordvane._util.validation import require_real
from wordvane.contextual.model import Contextual
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import several
from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError
from wordvane.plots.plot import INK, Plot, drawing, label
from wordvane.text.uses import Sentence
from wordvane.text.vocabulary import Key

_LEAST_CELL, _NUMBERED_CELL = 4, 21  # in points: for a label that can be read, and for a number in the cell
_BESIDE = 1.9  # inches for the labels and the colour bar


def _require_room(down: int, across: int, width: float) -> None:
    most = max(down, across)
    if not min(down, across):
        raise SettingsError("A heat map needs at least one word a side.")
    if (needed := _BESIDE + most * _LEAST_CELL / 72) > require_real("width", width, 2, 30) and most > 8:
        raise SettingsError(
            f"{most:,} words a side need a width of at least {needed + 0.05:.1f} inches. Raise --width, or draw fewer."
        )


def _heat_map(
    values: Floats,
    down: Sequence[Key],
    across: Sequence[Key],
    meaning: str,
    title: str | None,
    width: float,
    font: str | None,
) -> Plot:
    rows, columns = list(map(label, down)), list(map(label, across))
    cell = 72 * max(width - _BESIDE, 0.5) / max(values.shape)  # in points, roughly
    size, height = min(9, 0.6 * cell), 1.1 + len(rows) * min(cell * 1.1, 40) / 72
    is_cosine, slant = meaning == "Cosine", 45 if cell > 16 else 90
    low, high = (-1, 1) if is_cosine else (0, float(values.max()))
    with drawing([*rows, *columns], width, max(1.8, height) / width, title, font) as plot:
        axes, colours = plot.axes, "RdBu" if is_cosine else "Blues"
        cells = axes.pcolormesh(
            values, cmap=colours, vmin=low, vmax=high, edgecolors="white", linewidth=0.5 * (cell > 8)
        )
        axes.set_xticks(
            np.arange(len(columns)) + 0.5,
            columns,
            rotation=slant,
            ha="right",
            va="center",
            rotation_mode="anchor",
            size=size,
        )
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows, size=size)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        plot.figure.colorbar(cells, label=meaning, shrink=0.7, aspect=25).outline.set_visible(False)
        plot.figure.draw_without_rendering()  # only now is it known what room the labels leave
        wide, high_cell = np.array(axes.get_window_extent().size) * 72 / plot.figure.dpi / values.shape[::-1]
        for (i, j), value in np.ndenumerate(values) if wide >= _NUMBERED_CELL and high_cell >= 12 else ():
            ink = "white" if abs(value) > 0.6 * high else INK
            axes.text(j + 0.5, i + 0.5, f"{value:z.2f}", ha="center", va="center", size=min(8, 0.3 * wide), color=ink)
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
    _require_room(len(down), len(across), width)
    plot = _heat_map(model.similarities(down, across), down, across, "Cosine", title, width, font)
    plot.composed = list(model.composed([*down, *across]))
    return plot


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
    _require_room(len(found.words), len(found.sources), width)
    meaning = f"Attention in layer {model.using(layer).layer}, {'all heads' if head is None else f'head {head}'}"
    return _heat_map(found.of(head), found.words, found.sources, meaning, title, width, font)
