"""A word's senses: prototypes from a corpus, or atoms from finished vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordvane.senses.atoms import Atom, Atoms
from wordvane.senses.loading import load
from wordvane.senses.prototypes import Prototypes, Sense
from wordvane.senses.settings import Settings

__all__ = ["Atom", "Atoms", "Prototypes", "Sense", "Settings", "learn_atoms", "load", "train"]

if TYPE_CHECKING:
    from wordvane.senses.coding import learn_atoms
    from wordvane.senses.training import train
else:
    # Imported on first use, so that loading and querying never pay for Numba.
    def __getattr__(name: str) -> Any:
        if home := {"learn_atoms": "coding", "train": "training"}.get(name):
            return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
