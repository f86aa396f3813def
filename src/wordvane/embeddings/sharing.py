"""Telling a user who asked for `mmap=True` what processes cannot share, and how to mend that."""

from wordvane._io import storage
from wordvane.embeddings.native import ModelData


def sharing_notes(data: ModelData) -> list[str]:
    """Return a sentence if the vectors that queries use, or the n-gram rows, are not mapped from a file."""
    tables = data.tables
    if tables.precision != "float32":
        return [
            f"Its {tables.precision} numbers were unpacked into memory, so processes do not share them. "
            "Save it with `precision='float32'` for that."
        ]
    stored = tables.stored(data.counts)
    if not storage.is_mapped(stored.vectors if stored else tables.inputs):
        return ["It was read into memory: only an uncompressed native file can be mapped. Save it as one."]
    if tables.are_vectors_derived and not stored:
        return [
            "The file is of an earlier version, so each process computes its own vectors. Save it again to share them."
        ]
    if tables.subwords and tables.subwords.rows.size and not storage.is_mapped(tables.subwords.rows):
        return [
            "Its n-gram rows were copied into memory, so processes do not share them. Save this model, and map that."
        ]
    return []
