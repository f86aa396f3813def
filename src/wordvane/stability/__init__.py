"""How much of what a model says is its corpus's chance: intervals from models of resampled documents."""

from typing import TYPE_CHECKING

from wordvane.extras import on_first_use
from wordvane.stability.runs import Estimate, Recurrence, Runs, load

__all__ = ["Estimate", "Recurrence", "Runs", "load", "train"]

if TYPE_CHECKING:
    from wordvane.stability.resampling import train
else:
    __getattr__ = on_first_use(__name__, train="resampling")
