"""`wordvane.senses.load`."""

from wordvane._io import storage
from wordvane._io.outputs import PathLike
from wordvane.senses.atoms import Atoms
from wordvane.senses.prototypes import Prototypes


def load(path: PathLike) -> Prototypes | Atoms:
    """Open a file of prototypes or of atoms."""
    if storage.kind_of(path) == storage.kinds.ATOMS.name:
        return Atoms.restored(path, storage.load(path, storage.kinds.ATOMS))
    return Prototypes.restored(path, storage.load(path, storage.kinds.SENSES))
