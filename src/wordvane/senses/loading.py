"""`wordvane.senses.load`."""

from wordvane import storage
from wordvane.outputs import PathLike
from wordvane.senses import atoms, prototypes
from wordvane.senses.atoms import Atoms
from wordvane.senses.prototypes import Prototypes

_WHAT = "a file of senses. Make one with wordvane senses train, or wordvane senses atoms"


def load(path: PathLike) -> Prototypes | Atoms:
    """Open a file of prototypes or of atoms."""
    if storage.kind_of(path) == atoms.KIND:
        return Atoms.restored(path, storage.open_kind(path, atoms.KIND, atoms.VERSION, _WHAT))
    return Prototypes.restored(path, storage.open_kind(path, prototypes.KIND, prototypes.VERSION, _WHAT))
