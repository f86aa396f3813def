"""Words on a plane: the map, and analogies as arrows."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from wordvane._util.validation import require_real
from wordvane.analysis.groups import group_words
from wordvane.analysis.maps import MapMethod, WordMap, map_pairs, map_words
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import several
from wordvane.errors import SettingsError
from wordvane.plots.labels import place_labels
from wordvane.plots.plot import COLOURS, MARKERS, SOFT, Plot, drawing, label, name_legend
from wordvane.text.vocabulary import Key

_MOST_GROUPS = 24
_OTHERS, _LEGEND_ROW = "others", 0.2  # inches


def _frame(axes: Axes, found: WordMap, names: Sequence[str] = ("PC 1", "PC 2")) -> None:
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    if found.explained is None:
        axes.set(xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
    else:
        first, second = (
            f"{name} ({share:.1%} of variance)" for name, share in zip(names, found.explained, strict=True)
        )
        axes.set(xlabel=first, ylabel=second)


def _shape(width: float) -> float:
    """A narrow figure must still be as high as its axis's name is long."""
    return max(0.75, 2.9 / require_real("width", width, 2, 30))


def _room(name: str) -> int:
    """In letters' widths."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in label(name))


def _names_of_groups(model: Embeddings, groups: Mapping[str, Iterable[Key]]) -> dict[Key, str]:
    names = dict[Key, str]()
    for name, members in groups.items():
        for word in map(model.spelling, several(members)):
            if names.setdefault(word, str(name)) != str(name):
                raise SettingsError(f"{word!r} is in the groups {names[word]!r} and {name!r}. Take it out of one.")
    return names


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
    """A map of the words that `wordvane.map_words` chooses.

    Args:
        groups: Names with their words, which are mapped too; or a number of groups to find. Each gets a colour.
        width: In inches. Where labels have no room, the later words go without.
        font: A family or a file, to try first.
    """
    require_model(model)
    names = _names_of_groups(model, groups) if isinstance(groups, Mapping) else {}
    if names:
        has_others = words is None and (around is not None or size is not None)
        others = (
            map_words(model, around=around, size=size).words if has_others else () if words is None else several(words)
        )
        words, around, size = [*names, *others], None if has_others else around, None if has_others else size
    if (
        (count := len(groups) if isinstance(groups, Mapping) else groups)
        and isinstance(count, int)
        and count > _MOST_GROUPS
    ):
        raise SettingsError(f"A map can tell {_MOST_GROUPS} groups apart, not {count:,}.")
    found = map_words(model, words, around=around, size=size, method=method, seed=seed)
    if groups is not None and not isinstance(groups, Mapping):
        clusters = group_words(model, found.words, groups=groups, seed=seed)
        names = {word: ", ".join(str(first) for first, _ in hits[:2]) for hits in clusters for word, _ in hits}
    labels, order = list(map(label, found.words)), list(dict.fromkeys(names.values()))
    shape = _shape(width)
    columns = max(1, int(width * 12 // (6 + max(map(_room, [_OTHERS, *order])))))
    shape += _LEGEND_ROW * math.ceil((len(order) + bool(order)) / columns) / width
    with drawing([*labels, *map(label, order)], width, shape, title, font) as plot:
        numbers = np.array([order.index(names[word]) if word in names else -1 for word in found.words])
        area, shown = float(np.clip(2_500 / len(labels), 3, 18)), {}
        for number, colour, marker in [
            (-1, SOFT if order else COLOURS[0], "o"),
            *zip(range(len(order)), cycle(COLOURS), cycle(MARKERS)),
        ]:
            if np.any(numbers == number):
                dots = plot.axes.scatter(
                    found.points[numbers == number, 0],
                    found.points[numbers == number, 1],
                    s=area,
                    color=colour,
                    marker=marker,
                    linewidths=0,
                    zorder=2,
                )
                shown[dots] = label(order[number]) if number >= 0 else _OTHERS
        if order:
            legend = plot.figure.legend(
                shown,
                [""] * len(shown),
                loc="outside lower center",
                ncols=columns,
                markerscale=(24 / area) ** 0.5,
                handletextpad=0.1,
            )
            name_legend(legend, shown.values())
        _frame(plot.axes, found)
        plot.unlabelled = place_labels(plot.axes, found.points, labels, 8 if len(labels) <= 2.5 * width**2 else 6.5)
    plot.composed = list(model.composed(found.words))
    plot.header = ("Word", "x", "y", *["Group"] * bool(order))
    points = zip(found.words, found.points.tolist(), strict=True)
    plot.rows = [(str(word), *point, *[names.get(word)] * bool(order)) for word, point in points]
    return plot


def analogies(
    model: Embeddings,
    pairs: Iterable[Sequence[Key]] | Mapping[Key, Key],
    *,
    title: str | None = None,
    width: float = 6.5,
    font: str | None = None,
) -> Plot:
    """An arrow for each pair of words. Across runs their mean, so like relations point right and run parallel."""
    given = several(pairs.items() if isinstance(pairs, Mapping) else pairs)
    found = map_pairs(model, given)
    ends = found.points[np.array([[found.words.index(model.spelling(word)) for word in pair] for pair in given])]
    labels = list(map(label, found.words))
    with drawing(labels, width, _shape(width), title, font) as plot:
        for side in (0, 1):
            plot.axes.scatter(
                ends[:, side, 0],
                ends[:, side, 1],
                s=22,
                color=COLOURS[side],
                marker=MARKERS[side],
                linewidths=0,
                zorder=3,
            )
        arrow = {"arrowstyle": "-|>", "color": SOFT, "linewidth": 0.9, "shrinkA": 4, "shrinkB": 4}
        for start, end in ends.tolist():
            plot.axes.annotate("", end, start, arrowprops=arrow)
        _frame(plot.axes, found, ("Mean arrow", "Across it"))
        shafts = np.linspace(ends[:, 0], ends[:, 1], 80).reshape(-1, 2)
        plot.unlabelled = place_labels(plot.axes, found.points, labels, 9, shafts)
    plot.composed = list(model.composed(found.words))
    plot.header = ("From", "To", "From x", "From y", "To x", "To y")
    plot.rows = [
        (*(str(model.spelling(word)) for word in pair), *both.ravel().tolist())
        for pair, both in zip(given, ends, strict=True)
    ]
    return plot
