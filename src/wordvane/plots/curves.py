"""The loss over training."""

from collections.abc import Mapping
from itertools import cycle

from matplotlib.ticker import MaxNLocator

from wordvane._util.hints import hints_keywords
from wordvane.analysis.losses import LossCurve, loss_curves
from wordvane.contextual.model import Contextual
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import SettingsError
from wordvane.plots.plot import COLOURS, MARKERS, Plot, as_label, new_plot, set_legend_texts

_ASPECT = 0.62  # the figure's height over its width
_MAX_MARKED_POINTS = 40  # a curve with more has no markers


@hints_keywords
def losses(
    models: Embeddings | Contextual | Mapping[str, Embeddings | Contextual],
    *,
    title: str | None = None,
    width: float = 5,
    font: str | None = None,
) -> Plot:
    """Draw the loss after each epoch of training. A Transformer has its held-out loss too.

    Losses compare only between runs of one method and objective.

    Args:
        models: One model, or several in a dictionary that names them.
        title: The figure's title.
        width: The figure's width in inches, from 2 to 30.
        font: A font's family or file, to try before the others.

    Returns:
        The figure. Its rows are (model, epoch, loss).

    Raises:
        SettingsError: A model keeps no losses, there is no model, or `width` or `font` cannot be used.
        OutputError: No installed font has a character of a name or of the title.

    Example:
        >>> plot = wv.plots.losses({"skip-gram": wv.load("corpus.wv"), "fastText": wv.load("subwords.wv")})
        >>> plot.rows[0]
        ('skip-gram', 1, ...)
    """
    curves = _name_curves(models if isinstance(models, Mapping) else {"": models})
    with new_plot(map(as_label, curves), width=width, aspect=_ASPECT, title=title, font=font) as plot:
        lines = []
        for curve, colour, marker in zip(curves.values(), cycle(COLOURS), cycle(MARKERS)):
            marker_size = 3.5 if len(curve.epochs) <= _MAX_MARKED_POINTS else 0
            lines += plot.axes.plot(
                curve.epochs, curve.losses, color=colour, marker=marker, markersize=marker_size, linewidth=1.2
            )
        plot.axes.set(xlabel="Epoch", ylabel="Loss")
        plot.axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        plot.axes.grid(axis="y", linewidth=0.4, alpha=0.5)
        if len(curves) > 1:
            set_legend_texts(plot.axes.legend(lines, [""] * len(lines)), curves)
    plot.header = ("Model", "Epoch", "Loss")
    plot.rows = [
        (name, epoch, loss)
        for name, curve in curves.items()
        for epoch, loss in zip(curve.epochs, curve.losses, strict=True)
    ]
    return plot


def _name_curves(models: Mapping[str, Embeddings | Contextual]) -> dict[str, LossCurve]:
    """Return all curves, each under its model's name, and its own too if the model has several."""
    if not models:
        raise SettingsError("Give at least one model.")
    curves = {}
    for model_name, model in models.items():
        model_curves = loss_curves(model)
        if not model_curves:
            raise SettingsError(
                f"{model_name or 'The model'} keeps no losses: it is from SVD or another tool, or was shrunk."
            )
        for curve in model_curves:
            name_parts = [str(model_name)]
            if len(model_curves) > 1:
                name_parts.append(curve.name)
            curves[", ".join(filter(None, name_parts))] = curve
    return curves
