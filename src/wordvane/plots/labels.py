"""Placing labels so that none covers another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from wordvane.plots.plot import INK, SOFT

_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_NEAR, _FAR = (3.5,), (3.5, 10, 18, 28, 40, 55)  # gaps between a point and its label, in points
_MOST_WITH_LINES, _MOST_TRIED = 150, 2_000


def _overlaps(boxes: NDArray[np.float64], others: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each box, as left, bottom, right, top: whether it meets any of the others."""
    meets = (boxes[:, None, :2] < others[:, 2:]) & (boxes[:, None, 2:] > others[:, :2])
    return np.asarray(np.any(meets.all(axis=2), axis=1))


def place_labels(
    axes: Axes,
    points: NDArray[np.floating],
    labels: Sequence[str],
    size: float,
    avoid: NDArray[np.floating] | None = None,
) -> list[str]:
    """In order, each at the nearest free place. A few words may stand off on a line. Gives those that found no room."""
    figure = axes.get_figure()
    assert figure
    figure.canvas.draw()
    figure.set_layout_engine("none")  # type: ignore[union-attr]
    renderer, scale = figure.canvas.get_renderer(), figure.dpi / 72  # type: ignore[attr-defined]
    spots, frame = axes.transData.transform(points), axes.get_window_extent().extents
    is_few, font = len(labels) <= _MOST_WITH_LINES, FontProperties(size=size)
    marks = np.vstack([spots, *([] if avoid is None else [axes.transData.transform(avoid)])])
    dots, taken = np.hstack([marks - 2 * scale, marks + 2 * scale]), np.zeros((0, 4))
    halo = [] if is_few else [withStroke(linewidth=1.6, foreground="white")]  # over the points that have no label
    gaps = np.repeat(_FAR if is_few else _NEAR, len(_SIDES))[:, None] * scale
    sides, left_out = np.resize(_SIDES, (len(gaps), 2)), list(labels[_MOST_TRIED:])
    for point, spot, text in zip(points, spots, labels[:_MOST_TRIED], strict=False):
        half = (
            np.array(
                [renderer.get_text_width_height_descent(text or " ", font, False)[0] + 2 * scale, 1.2 * size * scale]
            )
            / 2
        )
        anchors = spot + sides * gaps / np.linalg.norm(sides, axis=1, keepdims=True)
        boxes = np.hstack([anchors + sides * half - half, anchors + sides * half + half])
        is_free = (
            (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(axis=1) & ~_overlaps(boxes, taken)
        )
        if not is_free.any():
            left_out.append(text)
            continue
        best = int(np.argmax(is_free * (2 - _overlaps(boxes, dots))))
        taken = np.vstack([taken, boxes[best]])
        offset = ((boxes[best, :2] + half) - spot) / scale
        axes.annotate(
            text,
            tuple(point),
            tuple(offset),
            textcoords="offset points",
            ha="center",
            va="center",
            size=size,
            color=INK,
            path_effects=halo,
        )
        if best >= len(_SIDES):
            line = axes.transData.inverted().transform([spot, anchors[best]])
            axes.plot(*line.T, color=SOFT, linewidth=0.4, zorder=1, scalex=False, scaley=False)
    return left_out
