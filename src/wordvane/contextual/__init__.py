"""Contextual vectors from a Transformer: one that is trained here, or a pretrained one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordvane.contextual.loading import load
from wordvane.contextual.model import Attention, Contextual, WordVectors
from wordvane.contextual.nearest import Occurrence
from wordvane.contextual.settings import Settings

__all__ = ["Attention", "Contextual", "Occurrence", "Settings", "WordVectors", "load", "train"]

if TYPE_CHECKING:
    from wordvane.contextual.training import train
else:
    # Imported on first use, so that loading and querying never pay for Numba.
    def __getattr__(name: str) -> Any:
        if name == "train":
            return import_module(f"{__name__}.training").train
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
