"""Figures for papers and notebooks. They need the extra [explore]."""

from importlib.util import find_spec

from wordvane.extras import missing_extra

if not find_spec("matplotlib"):
    raise missing_extra("explore", "Drawing figures needs matplotlib")

from wordvane.plots.curves import losses
from wordvane.plots.grids import attention, similarities
from wordvane.plots.planes import analogies, word_map
from wordvane.plots.plot import Plot

__all__ = ["Plot", "analogies", "attention", "losses", "similarities", "word_map"]
