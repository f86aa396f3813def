"""A figure with the numbers that it shows, and the style that all figures share."""

import io
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from wordvane._io.outputs import PathLike, as_path, replacing
from wordvane._util.validation import require_real
from wordvane._util.wording import printable
from wordvane.errors import SettingsError
from wordvane.plots.fonts import font_settings
from wordvane.text.vocabulary import Key

# Okabe and Ito's, which colour-blind readers tell apart; the shapes do that in grey.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f4c9b", "#555555")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
INK, SOFT = "#1c2330", "#8a93a3"

_STYLE: dict[str, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a word with $ in it stays text
    "text.usetex": False,
    "text.color": INK,
    "axes.edgecolor": SOFT,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.formatter.use_mathtext": False,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "svg.hashsalt": "wordvane",
}
_NO_DATES: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LONGEST_LABEL = 40
_STYLING = threading.RLock()  # matplotlib's settings are the whole process's, so threads take turns to change them


def label(word: object) -> str:
    text = printable(word)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def name_legend(legend: Legend, names: Iterable[str]) -> None:
    """Given to the legend itself, a name that starts with _ would be left out."""
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(label(name))


def format_of(path: PathLike) -> str:
    if (ending := as_path(path).suffix.lower()[1:]) not in _NO_DATES:
        raise SettingsError(f"A figure is written as .png, .svg or .pdf, so {str(path)!r} must end in one of those.")
    return ending


@dataclass(eq=False, repr=False)
class Plot:
    """It shows itself in a notebook.

    Attributes:
        figure: matplotlib's, to change before saving.
        header, rows: What is drawn, as a table for `wordvane.write_table`.
        unlabelled: Words that have a point, and no room for their label.
        composed: Unseen words, whose vectors a subword model made from their n-grams.
    """

    figure: Figure
    _style: Any
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    unlabelled: list[str] = field(default_factory=list)
    composed: list[Key] = field(default_factory=list)

    @property
    def axes(self) -> Axes:
        return self.figure.axes[0]

    def save(self, path: PathLike, *, dpi: float = 300) -> None:
        """Write PNG, SVG or PDF, as the name says."""
        content = self._drawn(format_of(path), require_real("dpi", dpi, 20, 1_200))
        with replacing(path) as draft:
            draft.write_bytes(content)

    def _drawn(self, kind: str, dpi: float) -> bytes:
        with _STYLING, matplotlib.rc_context(self._style):
            self.figure.savefig(content := io.BytesIO(), format=kind, dpi=dpi, metadata=_NO_DATES[kind])
        return content.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self._drawn("png", 200), {"width": round(100 * self.figure.get_figwidth())}

    def __repr__(self) -> str:
        return f"<Plot of {len(self.rows):,} rows>"


@contextmanager
def drawing(labels: Iterable[str], width: float, shape: float, title: str | None, font: str | None) -> Iterator[Plot]:
    """A figure `width` inches wide and `shape` times as high. Nothing of pyplot's state is used or changed."""
    title, width = printable(title or ""), require_real("width", width, 2, 30)
    style: Any = _STYLE | font_settings([*labels, title], font)
    with _STYLING, matplotlib.rc_context(style):
        figure = Figure((width, width * shape), layout="constrained")
        FigureCanvasAgg(figure)
        figure.add_subplot().set_title(title, wrap=True)
        yield Plot(figure, style)
