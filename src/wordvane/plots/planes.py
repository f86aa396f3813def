"""Words on a plane: the map, and analogies as arrows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from wordvane._util.hints import hints_keywords
from wordvane._util.wording import display_width
from wordvane.analysis.groups import group_words
from wordvane.analysis.maps import MapMethod, WordMap, choose_words, map_pairs, map_words
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import as_query_list
from wordvane.errors import SettingsError
from wordvane.plots.labels import place_labels
from wordvane.plots.plot import (
    COLOURS,
    MARKERS,
    MUTED_COLOUR,
    Plot,
    as_label,
    new_plot,
    require_width,
    set_legend_texts,
)
from wordvane.text.vocabulary import Key

_ASPECT = 0.75  # a figure's height over its width, without the legend
_MIN_HEIGHT = 2.9  # inches. A narrow figure must still be as high as its y axis's name is long
_MAX_GROUPS = 24
_UNGROUPED_NAME = "others"
_LEGEND_ROW_HEIGHT = 0.2  # inches
_LEGEND_LETTERS_PER_INCH = 12
_LEGEND_MARKER_LETTERS = 6  # the width of an entry's marker and spacing, in letters
_LEGEND_MARKER_AREA = 24  # square points
_MAX_LARGE_LABELS_PER_SQUARE_INCH = 2.5  # of the width squared. More labels get a smaller font
_POINTS_PER_ARROW = 80  # along its shaft, that labels keep clear of
_ARROW_STYLE = {"arrowstyle": "-|>", "color": MUTED_COLOUR, "linewidth": 0.9, "shrinkA": 4, "shrinkB": 4}


@hints_keywords
def word_map(
    model: Embeddings,
    words: Iterable[Key] | None = None,
    *,
    groups: Mapping[str, Iterable[Key]] | int | None = None,
    around: Key | None = None,
    size: int | None = None,
    method: MapMethod = "pca",
    seed: int = 1,
    title: str | None = None,
    width: float = 6.5,
    font: str | None = None,
) -> Plot:
    """Draw a map of words, as `wordvane.map_words` places them: those given, a word's neighbours, or the commonest.

    Args:
        model: The model whose vectors are used.
        words: The words to map. Give these, or `around` and `size`, and not both.
        groups: Names with their words, which are mapped too; or a number of groups to find. Each group gets a colour,
            and there may be up to 24.
        around: Map this word and its nearest neighbours.
        size: How many words; by default 300 of the commonest, or 60 around a word.
        method: "pca" keeps straight lines and large distances. "tsne" keeps only neighbours.
        seed: The seed of t-SNE, and of the search for groups.
        title: The figure's title.
        width: The figure's width in inches, from 2 to 30. Where labels have no room, the later words go without.
        font: A font's family or file, to try before the others.

    Returns:
        The figure. Its rows are (word, x, y), and the word's group if there are groups.

    Raises:
        UnknownWordError: The model has no vector for a word.
        SettingsError: There are too few or too many words or groups, a word is in two groups, the arguments do not go
            together, or `width` or `font` cannot be used.
        OutputError: No installed font has a character of a label or of the title.

    Example:
        >>> groups = {"animals": ["dog", "horse", "fish"], "colours": ["red", "green", "blue"]}
        >>> plot = wv.plots.word_map(wv.load("corpus.wv"), groups=groups)
        >>> plot.rows[0]
        ('dog', ..., 'animals')
        >>> plot.save("map.svg")
    """
    require_model(model)
    group_of_word = _assign_named_groups(model, groups) if isinstance(groups, Mapping) else {}
    if group_of_word:
        if words is None and (around is not None or size is not None):
            words = choose_words(model, None, around, size, method="pca")
            around = None
            size = None
        other_words = [] if words is None else as_query_list(words)
        words = [*group_of_word, *other_words]
    group_count = len(groups) if isinstance(groups, Mapping) else groups
    if isinstance(group_count, int) and group_count > _MAX_GROUPS:
        raise SettingsError(f"A map can tell {_MAX_GROUPS} groups apart, not {group_count:,}.")

    mapped = map_words(model, words, around=around, size=size, method=method, seed=seed)
    if groups is not None and not isinstance(groups, Mapping):
        group_of_word = _assign_clusters(model, mapped.words, groups, seed)
    plot = _draw_map(mapped, group_of_word, title=title, width=require_width(width), font=font)

    plot.composed = list(model.composed(mapped.words))
    rows = [(str(word), x, y) for word, (x, y) in zip(mapped.words, mapped.points.tolist(), strict=True)]
    if group_of_word:
        plot.header = ("Word", "x", "y", "Group")
        plot.rows = [(*row, group_of_word.get(word)) for word, row in zip(mapped.words, rows, strict=True)]
    else:
        plot.header = ("Word", "x", "y")
        plot.rows = rows
    return plot


@hints_keywords
def analogies(
    model: Embeddings,
    pairs: Iterable[Sequence[Key]] | Mapping[Key, Key],
    *,
    title: str | None = None,
    width: float = 6.5,
    font: str | None = None,
) -> Plot:
    """Draw an arrow for each pair of words. x is the mean arrow, so like relations point right and run parallel.

    Args:
        model: The model whose vectors are used.
        pairs: The pairs of words, or a dictionary from each first word to its second.
        title: The figure's title.
        width: The figure's width in inches, from 2 to 30.
        font: A font's family or file, to try before the others.

    Returns:
        The figure. Each of its rows is a pair's two words and their coordinates.

    Raises:
        UnknownWordError: The model has no vector for a word.
        SettingsError: `pairs` is not a list of pairs, or `width` or `font` cannot be used.
        OutputError: No installed font has a character of a word or of the title.

    Example:
        >>> plot = wv.plots.analogies(wv.load("corpus.wv"), {"man": "woman", "he": "she"})
        >>> [row[:2] for row in plot.rows]
        [('man', 'woman'), ('he', 'she')]
    """
    word_pairs = as_query_list(pairs.items() if isinstance(pairs, Mapping) else pairs)
    mapped = map_pairs(model, word_pairs)
    first_words = [model.spelling(first) for first, _ in word_pairs]
    second_words = [model.spelling(second) for _, second in word_pairs]
    starts = mapped.points[[mapped.words.index(word) for word in first_words]]
    ends = mapped.points[[mapped.words.index(word) for word in second_words]]

    labels = list(map(as_label, mapped.words))
    with new_plot(labels, width=width, aspect=_aspect(require_width(width)), title=title, font=font) as plot:
        for points, colour, marker in zip((starts, ends), COLOURS, MARKERS, strict=False):
            plot.axes.scatter(points[:, 0], points[:, 1], s=22, color=colour, marker=marker, linewidths=0, zorder=3)
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            plot.axes.annotate("", xy=end, xytext=start, arrowprops=_ARROW_STYLE)
        _set_up_axes(plot.axes, mapped, x_name="Mean arrow", y_name="Across it")
        shafts = np.linspace(starts, ends, _POINTS_PER_ARROW).reshape(-1, 2)
        plot.unlabelled = place_labels(plot.axes, mapped.points, labels, font_size=9, obstacles=shafts)
    plot.composed = list(model.composed(mapped.words))
    plot.header = ("From", "To", "From x", "From y", "To x", "To y")
    plot.rows = [
        (str(first), str(second), *start, *end)
        for first, second, start, end in zip(first_words, second_words, starts.tolist(), ends.tolist(), strict=True)
    ]
    return plot


def _assign_named_groups(model: Embeddings, groups: Mapping[str, Iterable[Key]]) -> dict[Key, str]:
    """Return the name of each word's group, with the words as the model spells them."""
    group_of_word: dict[Key, str] = {}
    for name, members in groups.items():
        for word in map(model.spelling, as_query_list(members)):
            first_name = group_of_word.setdefault(word, str(name))
            if first_name != str(name):
                raise SettingsError(f"{word!r} is in the groups {first_name!r} and {name!r}. Take it out of one.")
    return group_of_word


def _assign_clusters(model: Embeddings, words: list[Key], groups: int, seed: int) -> dict[Key, str]:
    """Cluster the words, and return the name of each one's cluster: its two most typical words."""
    group_of_word: dict[Key, str] = {}
    for cluster in group_words(model, words, groups=groups, seed=seed):
        members = [word for word, _ in cluster]
        name = ", ".join(map(str, members[:2]))
        group_of_word |= dict.fromkeys(members, name)
    return group_of_word


def _draw_map(
    mapped: WordMap, group_of_word: dict[Key, str], *, title: str | None, width: float, font: str | None
) -> Plot:
    """Return a plot of the words' points and labels, with a legend below it if there are groups."""
    labels = list(map(as_label, mapped.words))
    group_names = list(dict.fromkeys(group_of_word.values()))
    group_labels = list(map(as_label, group_names))
    marker_area = float(np.clip(2_500 / len(labels), 3, 18))
    font_size = 8 if len(labels) <= _MAX_LARGE_LABELS_PER_SQUARE_INCH * width**2 else 6.5

    entry_letters = _LEGEND_MARKER_LETTERS + max(map(display_width, [_UNGROUPED_NAME, *group_labels]))
    legend_columns = max(1, int(width * _LEGEND_LETTERS_PER_INCH // entry_letters))
    aspect = _aspect(width)
    if group_names:
        legend_rows = math.ceil((len(group_names) + 1) / legend_columns)  # with room for the ungrouped words' entry
        aspect += _LEGEND_ROW_HEIGHT * legend_rows / width

    ungrouped_colour = MUTED_COLOUR if group_names else COLOURS[0]
    styles = [(None, ungrouped_colour, "o"), *zip(group_names, cycle(COLOURS), cycle(MARKERS))]
    with new_plot([*labels, *group_labels], width=width, aspect=aspect, title=title, font=font) as plot:
        legend_entries = {}
        for group, colour, marker in styles:
            is_member = [group_of_word.get(word) == group for word in mapped.words]
            if any(is_member):
                x, y = mapped.points[is_member].T
                dots = plot.axes.scatter(x, y, s=marker_area, color=colour, marker=marker, linewidths=0, zorder=2)
                legend_entries[dots] = _UNGROUPED_NAME if group is None else group
        if group_names:
            legend = plot.figure.legend(
                legend_entries,
                [""] * len(legend_entries),
                loc="outside lower center",
                ncols=legend_columns,
                markerscale=(_LEGEND_MARKER_AREA / marker_area) ** 0.5,
                handletextpad=0.1,
            )
            set_legend_texts(legend, legend_entries.values())
        _set_up_axes(plot.axes, mapped, x_name="PC 1", y_name="PC 2")
        plot.unlabelled = place_labels(plot.axes, mapped.points, labels, font_size)
    return plot


def _set_up_axes(axes: Axes, mapped: WordMap, *, x_name: str, y_name: str) -> None:
    """Give both axes one scale, and name them with their shares of the variance. t-SNE's have no names or ticks."""
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    if mapped.explained is None:
        axes.set(xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
    else:
        x_share, y_share = mapped.explained
        axes.set(xlabel=f"{x_name} ({x_share:.1%} of variance)", ylabel=f"{y_name} ({y_share:.1%} of variance)")


def _aspect(width: float) -> float:
    """Return the height over the width of a figure that is so many inches wide."""
    return max(_ASPECT, _MIN_HEIGHT / width)
