"""A word's senses: prototypes from a corpus, or atoms from finished vectors."""

from typing import TYPE_CHECKING

from wordvane.extras import on_first_use
from wordvane.senses.atoms import Atom, Atoms
from wordvane.senses.loading import load
from wordvane.senses.prototypes import Prototypes, Sense
from wordvane.senses.settings import Settings

__all__ = ["Atom", "Atoms", "Prototypes", "Sense", "Settings", "learn_atoms", "load", "train", "with_examples"]

if TYPE_CHECKING:
    from wordvane.senses.coding import learn_atoms
    from wordvane.senses.examples import with_examples
    from wordvane.senses.training import train
else:
    __getattr__ = on_first_use(__name__, learn_atoms="coding", train="training", with_examples="examples")
