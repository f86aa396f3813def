"""wordvane's own files: their container, their kinds, and how older versions are read."""

from wordvane._io.storage import kinds
from wordvane._io.storage.container import Contents, RowSource, damaged, is_container, is_mapped, mapping_of
from wordvane._io.storage.files import kind_of, load, read, save, write

__all__ = [
    "Contents",
    "RowSource",
    "damaged",
    "is_container",
    "is_mapped",
    "kind_of",
    "kinds",
    "load",
    "mapping_of",
    "read",
    "save",
    "write",
]
