"""The registry of the kinds of file that wordvane saves. docs/files.md describes their contents."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

import msgspec

from wordvane._io.outputs import PathLike
from wordvane._io.storage import schemas
from wordvane._io.storage.container import Contents, damaged

ArrayTypes = dict[str, tuple[str, ...]]  # for each array's name, or pattern of names, the types that it may have


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One kind of file: what it holds, how it is opened, and how messages speak of it."""

    name: str  # as the metadata has it
    version: int  # of the format that is written
    checksums_since: int  # the first version that has them
    schema: type[msgspec.Struct]  # of its metadata
    arrays: ArrayTypes
    what: str  # ends the sentence "This file is not ..."
    use: str  # what to do with such a file, for a user who took it for another kind
    loader: str | None = None  # "module:function" that `wordvane.load` calls; None if the file is no model
    is_checkpoint: bool = False  # one of another version is refused, and not migrated

    def validate(self, path: PathLike, contents: Contents) -> None:
        """Raise unless the metadata and the arrays have the names and types of the current version."""
        try:
            msgspec.convert(contents.metadata, self.schema)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise damaged(path, f"its metadata is not valid ({error})") from error
        for name, array in contents.arrays.items():
            if array.dtype.name not in self._types_of(name) or not array.ndim:
                raise damaged(path, f"it should have no such array as its {name!r}, of {array.dtype.name}")

    def _types_of(self, array_name: str) -> tuple[str, ...]:
        """Return the types that an array of that name may have: none, if this kind has no such array."""
        for pattern, types in self.arrays.items():
            if fnmatchcase(array_name, pattern):
                return types
        return ()


_BYTES = ("uint8",)
_INT32 = ("int32",)
_INT64 = ("int64",)
_FLOAT32 = ("float32",)
_ANY_PRECISION = ("float32", "float16", "int8")

_WORDS: ArrayTypes = {"words": _BYTES, "phrases": _BYTES}
_MODEL: ArrayTypes = {
    **_WORDS,
    "pieces": _BYTES,
    "inputs": _ANY_PRECISION,
    "inputs_scales": _FLOAT32,
    "outputs": _FLOAT32,
    "counts": ("int32", "int64"),
    "tree": _INT64,
    "biases": _FLOAT32,
    "anchor": _FLOAT32,
    "rows": _ANY_PRECISION,
    "rows_scales": _FLOAT32,
    "used_buckets": _INT32,
    "bucket_rows": _INT32,
    "seen_hashes": _INT32,
    "sequence_filter.*": _BYTES,
}
_READY_TO_SERVE: ArrayTypes = {
    "serving.vectors": _FLOAT32,
    "serving.scales": _FLOAT32,
    "serving.origins": _FLOAT32,
    "serving.word_starts": _INT32,
    "serving.first_rows": _INT32,
    "serving.next_rows": _INT32,
}
_SENSES_WHAT = "a file of senses. Make one with `wv.senses.train`, or `wv.senses.learn_atoms`"

EMBEDDINGS = Kind(
    name="embeddings",
    version=6,
    checksums_since=4,
    schema=schemas.Embeddings,
    arrays={**_MODEL, **_READY_TO_SERVE},
    what="a model of wordvane's",
    use="Use it with `wv.load`.",
    loader="wordvane.formats.loading:load_embeddings",
)
COOCCURRENCES = Kind(
    name="co-occurrences",
    version=4,
    checksums_since=3,
    schema=schemas.Cooccurrences,
    arrays={**_WORDS, "starts": _INT64, "columns": _INT32, "values": ("float64",), "totals": ("float64",)},
    what="a file of counts. Make one with `wv.Cooccurrence.count`",
    use="Use it with `wv.Cooccurrence.load`.",
    loader="wordvane.corpus.cooccurrence:Cooccurrence.load",
)
TAGGER = Kind(
    name="tagger",
    version=4,
    checksums_since=2,
    schema=schemas.Tagger,
    arrays={
        **{f"model.{name}": types for name, types in _MODEL.items()},
        **dict.fromkeys(("scale", "changes", "capitals", "affixes", "transitions", "hidden.*", "output.*"), _FLOAT32),
    },
    what="a tagger. Make one with `wv.tagger.train`",
    use="Use it with `wv.tagger.load`.",
    loader="wordvane.tagger:load",
)
SENSES = Kind(
    name="senses",
    version=3,
    checksums_since=2,
    schema=schemas.Senses,
    arrays={
        **_WORDS,
        **dict.fromkeys(("weighted", "fillers", "singles", "vectors"), _FLOAT32),
        **dict.fromkeys(("means", "centres"), ("float16",)),
        **dict.fromkeys(("uses", "cluster_senses", "cluster_sizes", "*_bounds"), _INT64),
        **dict.fromkeys(("examined", "examples"), _BYTES),
    },
    what=_SENSES_WHAT,
    use="Use it with `wv.senses.load`.",
    loader="wordvane.senses:load",
)
ATOMS = Kind(
    name="atoms",
    version=4,
    checksums_since=2,
    schema=schemas.Atoms,
    arrays={**_MODEL, "atoms": _FLOAT32, "origin": _FLOAT32},
    what=_SENSES_WHAT,
    use="Use it with `wv.senses.load`.",
    loader="wordvane.senses:load",
)
STABILITY = Kind(
    name="stability",
    version=3,
    checksums_since=2,
    schema=schemas.Stability,
    arrays={**_WORDS, "counts": _INT64, "vectors": _FLOAT32},
    what="a file from `wv.stability.train`",
    use="Use it with `wv.stability.load`.",
    loader="wordvane.stability:load",
)
TRANSFORMER = Kind(
    name="transformer",
    version=3,
    checksums_since=2,
    schema=schemas.Transformer,
    arrays={"words": _BYTES, "network.*": _FLOAT32},
    what="a Transformer of wordvane's. For a pretrained one, name its folder",
    use="Use it with `wv.contextual.load`.",
    loader="wordvane.contextual:load",
)
CHECKPOINT = Kind(
    name="checkpoint",
    version=3,
    checksums_since=2,
    schema=schemas.Checkpoint,
    arrays={"*": _FLOAT32},
    what="a checkpoint. Move it out of the way, or pass `checkpoint=None`",
    use="Go on from it by training again in the same way, with `resume=True`.",
    is_checkpoint=True,
)

KINDS = {
    kind.name: kind for kind in (EMBEDDINGS, COOCCURRENCES, TAGGER, SENSES, ATOMS, STABILITY, TRANSFORMER, CHECKPOINT)
}
