"""A figure with the numbers that it shows, and the style that all figures have."""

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
from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_real
from wordvane._util.wording import printable
from wordvane.errors import SettingsError
from wordvane.plots.fonts import font_settings
from wordvane.text.vocabulary import Key

# After Okabe and Ito's palette, whose colours colour-blind readers tell apart. The markers do that in grey.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f4c9b", "#555555")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
TEXT_COLOUR = "#1c2330"
MUTED_COLOUR = "#8a93a3"
POINTS_PER_INCH = 72

_STYLE: dict[str, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a word with $ in it stays text
    "text.usetex": False,
    "text.color": TEXT_COLOUR,
    "axes.edgecolor": MUTED_COLOUR,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.formatter.use_mathtext": False,
    "xtick.color": MUTED_COLOUR,
    "ytick.color": MUTED_COLOUR,
    "xtick.labelcolor": TEXT_COLOUR,
    "ytick.labelcolor": TEXT_COLOUR,
    "legend.frameon": False,
    "svg.hashsalt": "wordvane",  # so that an SVG's ids are the same each time
}
# The formats, each with the metadata that leaves out the date, so that the same figure gives the same bytes.
_METADATA_BY_FORMAT: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MAX_LABEL_LENGTH = 40
_STYLE_LOCK = threading.RLock()  # matplotlib's settings are the whole process's, so threads take turns to change them


@hints_in_methods
@dataclass(eq=False, repr=False)
class Plot:
    """A figure, with the numbers that it shows. It displays itself in a notebook.

    Attributes:
        figure: matplotlib's `Figure`, which can be changed before it is saved.
        header: The names of the columns of `rows`.
        rows: What is drawn, as a table for `wordvane.write_table`.
        unlabelled: The words that have a point, and no room for their label.
        composed: The unseen words, whose vectors a subword model made from their n-grams.
    """

    figure: Figure
    _style: Any
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    unlabelled: list[str] = field(default_factory=list)
    composed: list[Key] = field(default_factory=list)

    @property
    def axes(self) -> Axes:
        """The figure's main `Axes`."""
        return self.figure.axes[0]

    def save(self, path: PathLike, *, dpi: float = 300) -> None:
        """Write the figure to a file.

        Args:
            path: The file, whose ending chooses the format: .png, .svg or .pdf.
            dpi: The pixels per inch of a PNG, from 20 to 1,200.

        Raises:
            SettingsError: The path has another ending, or `dpi` is out of range.
            OutputError: The file cannot be written.

        Example:
            >>> plot = wv.plots.losses(wv.load("corpus.wv"))
            >>> plot.axes.set_ylabel("Loss per pair")
            Text(...)
            >>> plot.save("loss.pdf")
        """
        content = self._render(format_of(path), require_real("dpi", dpi, 20, 1_200))
        with replacing(path) as draft:
            draft.write_bytes(content)

    def _render(self, file_format: str, dpi: float) -> bytes:
        """Return the figure as the bytes of a file."""
        content = io.BytesIO()
        with _STYLE_LOCK, matplotlib.rc_context(self._style):
            self.figure.savefig(content, format=file_format, dpi=dpi, metadata=_METADATA_BY_FORMAT[file_format])
        return content.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        # Twice as many pixels as it is shown at, for sharp screens.
        return self._render("png", 200), {"width": round(100 * self.figure.get_figwidth())}

    def __repr__(self) -> str:
        return f"<Plot of {len(self.rows):,} rows>"


@contextmanager
def new_plot(
    labels: Iterable[str], *, width: float, aspect: float, title: str | None, font: str | None
) -> Iterator[Plot]:
    """Yield an empty plot, with our style in force. Nothing of pyplot's state is used or changed.

    Args:
        labels: All the text that will be drawn besides the title, so that fonts can be found for it.
        width: The figure's width, in inches.
        aspect: Its height over its width.
        title: Its title.
        font: A family or a file, to try before the others.
    """
    title = printable(title or "")
    width = require_width(width)
    style: Any = _STYLE | font_settings([*labels, title], font)
    with _STYLE_LOCK, matplotlib.rc_context(style):
        figure = Figure((width, width * aspect), layout="constrained")
        FigureCanvasAgg(figure)
        figure.add_subplot().set_title(title, wrap=True)
        yield Plot(figure, style)


def require_width(width: float) -> float:
    """Return a figure's width in inches, if it is in range."""
    return require_real("width", width, 2, 30)


def format_of(path: PathLike) -> str:
    """Return the format that a figure's path asks for by its ending: "png", "svg" or "pdf"."""
    file_format = as_path(path).suffix.lower().removeprefix(".")
    if file_format not in _METADATA_BY_FORMAT:
        raise SettingsError(f"A figure is written as .png, .svg or .pdf, so {str(path)!r} must end in one of those.")
    return file_format


def as_label(word: object) -> str:
    """Return a word as it is drawn: with control characters escaped, and cut short if it is long."""
    text = printable(word)
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: _MAX_LABEL_LENGTH - 1]}…"


def set_legend_texts(legend: Legend, names: Iterable[str]) -> None:
    """Name a legend's entries after it is made. While making one, matplotlib leaves out a name that starts with _."""
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(as_label(name))
