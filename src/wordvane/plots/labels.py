"""Placing the labels of points so that none covers another.

The placement is greedy. Each label in turn tries eight sides of its point, and in a sparse figure greater distances
too. It takes the first box that is free and covers no point, or else the first that is free. Boxes are in pixels, as
(left, bottom, right, top).
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from wordvane.plots.plot import MUTED_COLOUR, POINTS_PER_INCH, TEXT_COLOUR

Boxes = NDArray[np.float64]  # (boxes, 4)

_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])  # the best first
_GAPS = (3.5, 10, 18, 28, 40, 55)  # in points, between a point and its label. All but the first get a leader line
_POINT_RADIUS = 2  # in points, that a label should keep clear of
_PADDING = 2  # in points, added to a label's width
_LINE_HEIGHT = 1.2  # a label's height over its font size
_MAX_SPARSE_LABELS = 150  # a figure with more has no leader lines
_MAX_LABELS = 2_000  # later ones are not tried


def place_labels(
    axes: Axes,
    points: NDArray[np.floating],
    labels: Sequence[str],
    font_size: float,
    obstacles: NDArray[np.floating] | None = None,
) -> list[str]:
    """Draw each point's label at the nearest free place, in order, and return the labels that found no room.

    This freezes the figure's layout, so it must come last. `obstacles` are more points that labels should not cover.
    """
    figure = axes.get_figure()
    assert figure
    figure.canvas.draw()
    figure.set_layout_engine("none")  # type: ignore[union-attr]
    renderer = figure.canvas.get_renderer()  # type: ignore[attr-defined]
    font = FontProperties(size=font_size)
    pixels_per_point = figure.dpi / POINTS_PER_INCH
    frame = axes.get_window_extent().extents

    pixels = axes.transData.transform(points)
    pixels_to_avoid = pixels if obstacles is None else np.vstack([pixels, axes.transData.transform(obstacles)])
    point_boxes = _boxes_around(pixels_to_avoid, _POINT_RADIUS * pixels_per_point)

    if len(labels) <= _MAX_SPARSE_LABELS:
        gaps = np.array(_GAPS)
        halo = []
    else:
        gaps = np.array(_GAPS[:1])
        halo = [withStroke(linewidth=1.6, foreground="white")]  # keeps a label legible over unlabelled points
    # A candidate is a side and a gap. Its anchor is the spot of the label's edge that is nearest to the point.
    sides = np.tile(_SIDES, (len(gaps), 1))
    distances = np.repeat(gaps, len(_SIDES))[:, None] * pixels_per_point
    anchor_offsets = sides * distances / np.linalg.norm(sides, axis=1, keepdims=True)

    label_boxes = np.zeros((0, 4))
    unlabelled = list(labels[_MAX_LABELS:])
    for point, pixel, label in zip(points, pixels, labels[:_MAX_LABELS], strict=False):
        text_width = renderer.get_text_width_height_descent(label or " ", font, False)[0]
        size = np.array([text_width + _PADDING * pixels_per_point, _LINE_HEIGHT * font_size * pixels_per_point])
        half_size = size / 2
        anchors = pixel + anchor_offsets
        candidates = _boxes_around(anchors + sides * half_size, half_size)
        best = _choose_box(candidates, frame, label_boxes, point_boxes)
        if best is None:
            unlabelled.append(label)
            continue

        label_boxes = np.vstack([label_boxes, candidates[best]])
        centre = candidates[best, :2] + half_size
        axes.annotate(
            label,
            xy=tuple(point),
            xytext=tuple((centre - pixel) / pixels_per_point),
            textcoords="offset points",
            ha="center",
            va="center",
            size=font_size,
            color=TEXT_COLOUR,
            path_effects=halo,
        )
        if best >= len(_SIDES):  # beyond the first gap
            leader = axes.transData.inverted().transform([pixel, anchors[best]])
            axes.plot(*leader.T, color=MUTED_COLOUR, linewidth=0.4, zorder=1, scalex=False, scaley=False)
    return unlabelled


def _boxes_around(centres: NDArray[np.float64], half_size: float | NDArray[np.float64]) -> Boxes:
    return np.hstack([centres - half_size, centres + half_size])


def _choose_box(candidates: Boxes, frame: Sequence[float], label_boxes: Boxes, point_boxes: Boxes) -> int | None:
    """Return the index of the first candidate that is free, and if possible covers no point; None if none is free."""
    is_inside = (candidates[:, :2] >= frame[:2]).all(axis=1) & (candidates[:, 2:] <= frame[2:]).all(axis=1)
    is_free = is_inside & ~_overlaps_any(candidates, label_boxes)
    if not is_free.any():
        return None
    is_clear = is_free & ~_overlaps_any(candidates, point_boxes)
    return int(np.argmax(is_clear if is_clear.any() else is_free))


def _overlaps_any(boxes: Boxes, others: Boxes) -> NDArray[np.bool_]:
    """Return, for each box, whether it overlaps any of the others."""
    overlaps_on_axis = (boxes[:, None, :2] < others[:, 2:]) & (boxes[:, None, 2:] > others[:, :2])
    return np.asarray(np.any(overlaps_on_axis.all(axis=2), axis=1))
