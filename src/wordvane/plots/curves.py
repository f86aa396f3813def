"""The loss over training."""

from collections.abc import Mapping
from itertools import cycle

from matplotlib.ticker import MaxNLocator

from wordvane.analysis.losses import LossCurve, loss_curves
from wordvane.contextual.model import Contextual
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import SettingsError
from wordvane.plots.plot import COLOURS, MARKERS, Plot, drawing, label, name_legend


def losses(
    models: Embeddings | Contextual | Mapping[str, Embeddings | Contextual],
    *,
    title: str | None = None,
    width: float = 5,
    font: str | None = None,
) -> Plot:
    """Of one model, or of several by name. Losses compare only between runs of one method and objective."""
    curves = dict[str, LossCurve]()
    for name, model in (models if isinstance(models, Mapping) else {"": models}).items():
        if not (found := loss_curves(model)):
            raise SettingsError(
                f"{name or 'The model'} keeps no losses: it is from SVD or another tool, or was shrunk."
            )
        curves |= {", ".join(filter(None, (str(name), one.name * (len(found) > 1)))): one for one in found}
    if not curves:
        raise SettingsError("Give at least one model.")
    with drawing(map(label, curves), width, 0.62, title, font) as plot:
        lines = [
            plot.axes.plot(
                curve.epochs,
                curve.losses,
                color=colour,
                marker=marker,
                markersize=3.5 * (len(curve.epochs) <= 40),
                linewidth=1.2,
            )[0]
            for curve, colour, marker in zip(curves.values(), cycle(COLOURS), cycle(MARKERS))
        ]
        plot.axes.set(xlabel="Epoch", ylabel="Loss")
        plot.axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        plot.axes.grid(axis="y", linewidth=0.4, alpha=0.5)
        if len(curves) > 1:
            name_legend(plot.axes.legend(lines, [""] * len(lines)), curves)
    plot.header = ("Model", "Epoch", "Loss")
    plot.rows = [
        (name, *point) for name, curve in curves.items() for point in zip(curve.epochs, curve.losses, strict=True)
    ]
    return plot
