"""Heat maps: of similarities, and of attention."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wordvane._util.hints import hints_keywords
from wordvane.contextual.model import Contextual
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import as_query_list
from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError
from wordvane.plots.plot import POINTS_PER_INCH, TEXT_COLOUR, Plot, as_label, new_plot, require_width
from wordvane.text.uses import Sentence
from wordvane.text.vocabulary import Key

# In inches:
_MARGIN_WIDTH = 1.9  # for the rows' labels and the colour bar
_MARGIN_HEIGHT = 1.1  # for the title and the columns' labels
_MIN_HEIGHT = 1.8
# In points:
_MIN_CELL_SIZE = 4  # for a label that can be read
_MAX_CELL_HEIGHT = 40
_MIN_NUMBERED_CELL_WIDTH = 21  # for a number to fit in the cell
_MIN_NUMBERED_CELL_HEIGHT = 12

_WORDS_THAT_ALWAYS_FIT = 8  # a side


class _ColourScale(NamedTuple):
    """What a heat map's colours stand for."""

    label: str
    colour_map: str
    low: float
    high: float


@hints_keywords
def similarities(
    model: Embeddings,
    words: Iterable[Key],
    others: Iterable[Key] | None = None,
    *,
    title: str | None = None,
    width: float = 6.5,
    font: str | None = None,
) -> Plot:
    """Draw a heat map of the cosines of words with each other, or with other words, in the order given.

    Args:
        model: The model whose vectors are used.
        words: The words of the rows.
        others: The words of the columns; by default, the same.
        title: The figure's title.
        width: The figure's width in inches, from 2 to 30.
        font: A font's family or file, to try before the others.

    Returns:
        The figure. Each of its rows is a word and its cosines.

    Raises:
        UnknownWordError: The model has no vector for a word.
        SettingsError: There are no words or too many for the width, or `width` or `font` cannot be used.
        OutputError: No installed font has a character of a word or of the title.

    Example:
        >>> model = wv.Embeddings(["cat", "dog", "car"], [[1, 0], [1, 1], [0, 1]])
        >>> plot = wv.plots.similarities(model, ["cat"], ["cat", "car"])
        >>> plot.header, plot.rows
        (('Word', 'cat', 'car'), [('cat', 1.0, 0.0)])
    """
    require_model(model)
    row_words = list(map(model.spelling, as_query_list(words)))
    column_words = row_words if others is None else list(map(model.spelling, as_query_list(others)))
    _require_room(len(row_words), len(column_words), width)
    cosines = model.similarities(row_words, column_words)
    scale = _ColourScale("Cosine", "RdBu", low=-1, high=1)
    plot = _draw_heat_map(cosines, row_words, column_words, scale, title=title, width=width, font=font)
    plot.composed = list(model.composed([*row_words, *column_words]))
    return plot


@hints_keywords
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
    """Draw a heat map of how much each word of a sentence, down the side, takes from each word along the bottom.

    Args:
        model: A Transformer, from `wordvane.contextual.train` or `load`.
        sentence: A string, or a list of tokens.
        layer: The layer, counted from 1; -1 is the last.
        head: The attention head, counted from 1; by default, the mean of all.
        title: The figure's title.
        width: The figure's width in inches, from 2 to 30.
        font: A font's family or file, to try before the others.

    Returns:
        The figure. Each of its rows is a word and its weights, which add up to 1.

    Raises:
        SettingsError: The model is no Transformer, or has no such layer or head; the sentence is too long for the
            width; or `width` or `font` cannot be used.
        InputError: The sentence is too long for its attention to be given.
        OutputError: No installed font has a character of a word or of the title.

    Example:
        >>> plot = wv.plots.attention(wv.contextual.load("corpus.wvt"), "the river bank", layer=1)
        >>> [row[0] for row in plot.rows]
        ['the', 'river', 'bank']
    """
    if not isinstance(model, Contextual):
        raise SettingsError(
            f"Attention needs a Transformer, from wordvane.contextual.load, not a {type(model).__name__}."
        )
    result = model.attention(sentence, layer=layer)
    _require_room(len(result.words), len(result.sources), width)
    weights = result.of(head)
    heads = "all heads" if head is None else f"head {head}"
    label = f"Attention in layer {model.using(layer).layer}, {heads}"
    scale = _ColourScale(label, "Blues", low=0, high=float(weights.max()))
    return _draw_heat_map(weights, result.words, result.sources, scale, title=title, width=width, font=font)


def _require_room(rows: int, columns: int, width: float) -> None:
    """Raise if a heat map of that shape would be empty, or its labels too small to read."""
    if rows == 0 or columns == 0:
        raise SettingsError("A heat map needs at least one word a side.")
    words = max(rows, columns)
    needed_width = _MARGIN_WIDTH + words * _MIN_CELL_SIZE / POINTS_PER_INCH
    if needed_width > require_width(width) and words > _WORDS_THAT_ALWAYS_FIT:
        raise SettingsError(
            f"{words:,} words a side need a width of at least {needed_width + 0.05:.1f} inches. "  # rounded up
            "Raise `width`, or draw fewer."
        )


def _draw_heat_map(
    values: Floats,
    row_words: Sequence[Key],
    column_words: Sequence[Key],
    scale: _ColourScale,
    *,
    title: str | None,
    width: float,
    font: str | None,
) -> Plot:
    """Return a plot of the values, which have the shape (row words, column words)."""
    row_labels = list(map(as_label, row_words))
    column_labels = list(map(as_label, column_words))
    cell_size = POINTS_PER_INCH * max(width - _MARGIN_WIDTH, 0.5) / max(values.shape)  # in points, roughly
    cell_height = min(cell_size * 1.1, _MAX_CELL_HEIGHT)
    height = max(_MIN_HEIGHT, _MARGIN_HEIGHT + len(row_labels) * cell_height / POINTS_PER_INCH)
    font_size = min(9, 0.6 * cell_size)
    label_angle = 45 if cell_size > 16 else 90
    line_width = 0.5 if cell_size > 8 else 0

    with new_plot([*row_labels, *column_labels], width=width, aspect=height / width, title=title, font=font) as plot:
        axes = plot.axes
        mesh = axes.pcolormesh(
            values, cmap=scale.colour_map, vmin=scale.low, vmax=scale.high, edgecolors="white", linewidth=line_width
        )
        axes.set_xticks(
            np.arange(len(column_labels)) + 0.5,
            column_labels,
            rotation=label_angle,
            ha="right",
            va="center",
            rotation_mode="anchor",
            size=font_size,
        )
        axes.set_yticks(np.arange(len(row_labels)) + 0.5, row_labels, size=font_size)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        colour_bar = plot.figure.colorbar(mesh, label=scale.label, shrink=0.7, aspect=25)
        colour_bar.outline.set_visible(False)
        _write_numbers(plot, values, scale)
    plot.header = ("Word", *map(str, column_words))
    plot.rows = [(str(word), *row) for word, row in zip(row_words, values.tolist(), strict=True)]
    return plot


def _write_numbers(plot: Plot, values: Floats, scale: _ColourScale) -> None:
    """Write each value in its cell, if the cells are large enough."""
    plot.figure.draw_without_rendering()  # only then is it known what room the labels leave
    size_in_points = np.array(plot.axes.get_window_extent().size) * POINTS_PER_INCH / plot.figure.dpi
    cell_width, cell_height = size_in_points / values.shape[::-1]
    if cell_width < _MIN_NUMBERED_CELL_WIDTH or cell_height < _MIN_NUMBERED_CELL_HEIGHT:
        return
    font_size = min(8, 0.3 * cell_width)
    for (row, column), value in np.ndenumerate(values):
        is_dark = abs(value) > 0.6 * scale.high
        colour = "white" if is_dark else TEXT_COLOUR
        plot.axes.text(column + 0.5, row + 0.5, f"{value:z.2f}", ha="center", va="center", size=font_size, color=colour)
