"""Contextual vectors from a Transformer: one that is trained here, or a pretrained one."""

from typing import TYPE_CHECKING

from wordvane.contextual.loading import load
from wordvane.contextual.model import Attention, Contextual, WordVectors
from wordvane.contextual.nearest import Occurrence
from wordvane.contextual.settings import Settings
from wordvane.extras import on_first_use

__all__ = ["Attention", "Contextual", "Occurrence", "Settings", "WordVectors", "load", "train"]

if TYPE_CHECKING:
    from wordvane.contextual.training import train
else:
    __getattr__ = on_first_use(__name__, train="training")
