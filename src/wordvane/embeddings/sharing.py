"""What `mmap=True` does besides mapping: it readies the process for forking, and says what cannot be shared."""

from importlib import import_module

from wordvane._io import storage
from wordvane.embeddings.native import ModelData

# Queries import these on first use. In a forked worker, that would take some megabytes of its own.
_QUERY_MODULES = ("wordvane.embeddings.texts.api", "wordvane.recommending.api")


def prepare_for_forks() -> None:
    """Import the code of queries now, which takes some milliseconds, so that workers forked later share that too."""
    for name in _QUERY_MODULES:
        import_module(name)


def sharing_notes(data: ModelData) -> tuple[str, ...]:
    """Return a sentence if the vectors that queries use, or the n-gram rows, are not mapped from a file."""
    problem = _find_problem(data)
    return (problem,) if problem else ()


def _find_problem(data: ModelData) -> str | None:
    tables = data.tables
    if tables.precision != "float32":
        return (
            f"Its {tables.precision} numbers were unpacked into memory, so processes do not share them. "
            "For that, shrink it with `precision='float32'`, and save it."
        )
    stored = tables.stored(data.counts)
    are_ngrams_mapped = tables.subwords is not None and storage.is_mapped(tables.subwords.rows)
    if not storage.is_mapped(stored.vectors if stored else tables.inputs):
        if are_ngrams_mapped:  # gensim's FastText saves only what they are composed from
            return (
                "Its words' vectors were composed in memory, so processes do not share them. Save it as a native file."
            )
        return "It was read into memory: only an uncompressed native file can be mapped. Save it as one."
    if tables.are_vectors_derived and not stored:
        return "The file is of an earlier version, so each process computes its vectors. Save it again to share them."
    if tables.subwords and tables.subwords.rows.size and not are_ngrams_mapped:
        return "Its n-gram rows were copied into memory, so processes do not share them. Save this model, and map that."
    return None
