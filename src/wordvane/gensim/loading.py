"""Opening a file for gensim's `load` methods, whose `mmap` is one of NumPy's modes."""

import warnings

import numpy as np
from xxhash import xxh3_64_intdigest

from wordvane._io import storage
from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.embeddings.sharing import sharing_notes
from wordvane.formats.loading import load_embeddings
from wordvane.gensim.vector_store import number_keys
from wordvane.text.vocabulary import Key

# Smaller vectors are not worth a warning that they are not shared. gensim keeps them in its pickle, and says nothing.
_MIN_BYTES_TO_WARN = 40 << 20


def open_model(path: PathLike, mmap: str | bool | None) -> Embeddings:
    """Return the model in a file, mapped if `mmap` is set. Warn if large vectors cannot be shared as was asked."""
    if not mmap:
        return load_embeddings(path)
    if mmap is not True:
        require_choice("mmap", mmap, ("r", "c", "r+"))
    if mmap == "r+":
        warnings.warn("Changes never reach a mapped file, so mmap='r+' is taken as 'c'. Call save.", stacklevel=3)
    model = load_embeddings(path, mmap=True, maps_words=False)
    if model.input_vectors.nbytes >= _MIN_BYTES_TO_WARN:
        for note in sharing_notes(model.data):
            warnings.warn(f"{path}: {note}", stacklevel=3)
    return model


def take_rows(model: Embeddings) -> dict[Key, int]:
    """Return the row of each key as a dict, from a model that was just loaded and has no other user."""
    rows = model._rows
    return rows if type(rows) is dict else number_keys(rows)


def take_table(table: Floats, mmap: str | bool | None) -> Floats:
    """Return a table that was just loaded and has no other user, as writable as that mode has it."""
    if mmap and storage.is_mapped(table):
        return table if mmap in ("r", True) else _copy_on_write(table)
    owner = table.base if isinstance(table.base, np.ndarray) else table
    try:
        owner.flags.writeable = True
    except ValueError:  # it lies in a pickle's bytes, or in a temporary copy of its file
        return table.copy()
    view = table.view()
    view.flags.writeable = True
    return view


def _copy_on_write(table: Floats) -> Floats:
    """Map a table again, so that writing into it changes a private copy of those pages only."""
    mapping = storage.mapping_of(table)
    assert mapping is not None
    offset = mapping.offset + table.ctypes.data - mapping.ctypes.data
    try:
        again = np.asarray(np.memmap(str(mapping.filename), np.float32, "c", offset, table.shape))
    except (OSError, ValueError):
        return table.copy()
    # Another file may have taken the name since the table was loaded.
    return again if xxh3_64_intdigest(again.data) == xxh3_64_intdigest(table.data) else table.copy()
