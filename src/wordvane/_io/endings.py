"""What the ending of a file's name promises, so that no file is written under a name that misleads."""

from wordvane._io.outputs import PathLike, as_path
from wordvane.errors import SettingsError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")  # those that a model can be written with

# An ending that is not listed, such as .wv, .model, .bin or .v2, promises no one format.
_PROMISES = {
    "a compressed file or an archive": f"{' '.join(COMPRESSED)} .7z .br .gzip .lz4 .lzma .rar .tar .tgz .zstd",
    "text": ".txt .text .vec .md",
    "a table": ".csv .tsv .ods .xls .xlsx .xlsm",
    "a Parquet or Arrow table": ".parquet .pq .arrow .feather .avro .orc",
    "a NumPy array": ".npy .npz",
    "JSON or the like": ".json .jsonl .ndjson .yaml .yml .toml .xml .msgpack",
    "fastText's quantized format": ".ftz",
    "gensim's pickle": ".kv",
    "a pickle": ".pkl .pickle .joblib",
    "another library's model": ".pt .pth .onnx .gguf .keras .pb .tflite .magnitude .fifu",
    "another library's data": ".h5 .hdf5 .hdf .mat .mtx .nc .zarr .rds .rdata .faiss .ann",
    "a database": ".db .duckdb .sqlite .sqlite3",
    "a web page": ".html .htm",
    "a document": ".pdf .doc .docx .odt .pptx .rtf .tex .ipynb",
    "a picture": ".png .svg .jpg .jpeg .gif .webp .tif .tiff .eps",
}
_PROMISE_OF = {ending: promise for promise, endings in _PROMISES.items() for ending in endings.split()}


def ending_of(path: PathLike) -> str:
    """Return the name's last ending, with its dot and in lower case."""
    return as_path(path).suffix.lower()


def ending_inside(path: PathLike) -> str:
    """Return the last ending but for that of a compression: `.txt` for both vectors.txt and vectors.txt.gz."""
    name = as_path(path)
    if ending_of(name) in COMPRESSED:
        name = name.with_suffix("")
    return name.suffix.lower()


def refuse_promise(path: PathLike, ending: str, written: str, advice: str) -> None:
    """Raise if `ending`, which is one of `path`'s, promises some format. `written` says what the file would be."""
    if ending in _PROMISE_OF:
        raise SettingsError(
            f"Cannot write {path}: the ending {ending} promises {_PROMISE_OF[ending]}, but it would be {written}. "
            f"{advice}."
        )


def require_native_name(path: PathLike, usual: str) -> None:
    """Raise if a file in wordvane's own format would mislead under this name. `usual` is the ending to suggest."""
    refuse_promise(path, ending_of(path), "in wordvane's own format", f"End the name in {usual}")
