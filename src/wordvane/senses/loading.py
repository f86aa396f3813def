"""`wordvane.senses.load`."""

from wordvane._io import storage
from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_keywords
from wordvane.senses.atoms import Atoms, atoms_from_contents
from wordvane.senses.prototypes import Prototypes, prototypes_from_contents


@hints_keywords
def load(path: PathLike, *, mmap: bool = False) -> Prototypes | Atoms:
    """Open a file of prototypes or of atoms.

    Args:
        path: A file that `Prototypes.save` or `Atoms.save` wrote.
        mmap: Leave the arrays in the file, so that processes share them. The file must then not be written into
            while the model is in use.

    Returns:
        The model, of whichever kind the file holds.

    Raises:
        InputError: The file cannot be read.
        FormatError: It is damaged, or holds something else.

    Example:
        >>> senses = wv.senses.load("corpus.senses")
        >>> isinstance(senses, wv.senses.Prototypes)
        True
    """
    if storage.kind_of(path) == storage.kinds.ATOMS.name:
        return atoms_from_contents(path, storage.load(path, storage.kinds.ATOMS, mmap=mmap))
    return prototypes_from_contents(path, storage.load(path, storage.kinds.SENSES, mmap=mmap))
