"""`wordvane.export`, and what each format cannot hold."""

import os
from collections.abc import Iterator, Sequence
from typing import get_args

from wordvane._io.compressing import open_compressed
from wordvane._io.endings import COMPRESSED, ending_inside, ending_of, refuse_promise
from wordvane._io.outputs import PathLike, as_path, check_writable
from wordvane._util.hints import hints_keywords
from wordvane._util.limits import ARRAY_FORMATS, Format
from wordvane._util.machine import describe_bytes
from wordvane._util.validation import require_choice
from wordvane.embeddings import native
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.subwords import Subwords
from wordvane.errors import SettingsError
from wordvane.formats import fasttext_writer, keys, projector, word2vec_binary, word2vec_text
from wordvane.formats.arrays import writing as arrays
from wordvane.formats.arrays.names import ids_file_name
from wordvane.text.vocabulary import Key

# For estimates of a file's size.
_BYTES_PER_WORD = 16
_BYTES_PER_NUMBER = {
    "word2vec-text": 12,
    "glove-text": 12,
    "projector": 12,
    "word2vec-binary": 4,
    "fasttext-bin": 8,  # it has two tables
    **dict.fromkeys(ARRAY_FORMATS, 4),
}


@hints_keywords
def export(model: Embeddings, path: PathLike, format: Format) -> None:
    """Write word vectors in another tool's format. `lost_in` tells what that format cannot hold.

    A file that is there already is replaced, but only once the new one is whole.

    Args:
        model: The word vectors. What is written are those that it answers from: see `Embeddings.using`.
        path: The file, or the projector's folder. It is compressed if its name ends in .gz, .bz2, .xz, .zst or .zip.
        format: One of these.
            "word2vec-text": a header, then a word and its numbers on each line. fastText's .vec is the same.
            "word2vec-binary": the same with the numbers as bytes.
            "glove-text": text without the header.
            "fasttext-bin": also the counts and n-grams, so that fastText and gensim can compose unseen words.
            "projector": a folder for TensorBoard.
            "npy": a matrix of float32. The keys of vectors.npy go in vectors.ids.json, as a list.
            "npz": the arrays `words` and `vectors`.
            "parquet": the columns `word` and `vector`. It needs the extra [tables]. These three are not compressed.
            "wordvane": everything, as `Embeddings.save` writes it, but under any name.

    Raises:
        OutputError: If the file cannot be written, or the format cannot hold a key, such as one with a space in it.
        SettingsError: If `model` is not an `Embeddings`, or the format is unknown.

    Example:
        >>> from pathlib import Path
        >>> model = wv.Embeddings(["cat", "dog"], [[1, 0], [0.5, -2]])
        >>> wv.export(model, "vectors.txt", "word2vec-text")
        >>> print(Path("vectors.txt").read_text())
        2 2
        cat 1 0
        dog 0.5 -2
    """
    _require_arguments(model, format)
    if format == "wordvane":
        native.write(path, model.data)
        return
    subwords = model.data.tables.subwords
    check_export(model.words, model.dim, path, format, rows=0, buckets=subwords.buckets if subwords else 0)
    if format == "projector":
        projector.write(model, path)
        return
    if format in ARRAY_FORMATS:
        arrays.write_model(model, path, format)
        return
    with open_compressed(path) as file:
        if format == "fasttext-bin":
            fasttext_writer.write(model, file)
        elif format == "word2vec-binary":
            word2vec_binary.write(model, file)
        else:
            word2vec_text.write(model, file, header=format == "word2vec-text")


@hints_keywords
def lost_in(model: Embeddings, format: Format) -> list[str]:
    """Say what a model has that a format cannot hold.

    Args:
        model: The word vectors.
        format: One of the formats that `export` takes.

    Returns:
        A sentence for each kind of loss. The list is empty if nothing would be lost.

    Raises:
        SettingsError: If `model` is not an `Embeddings`, or the format is unknown.

    Example:
        >>> wv.lost_in(wv.Embeddings([7, 9], [[1, 0], [0, 1]]), "glove-text")
        ['glove-text holds no integers, so 2 ids become strings.']
        >>> wv.lost_in(wv.load("corpus.wv"), "word2vec-binary")
        ['word2vec-binary holds no tokenizer (so other tools will not fold case), counts, settings, second table.']
    """
    _require_arguments(model, format)
    if format == "wordvane":
        return []
    return [f"{format} {loss}." for loss in _describe_losses(model, format)]


def _require_arguments(model: Embeddings, format: Format) -> None:
    require_model(model)
    require_choice("format", format, get_args(Format))


def _describe_losses(model: Embeddings, format: Format) -> Iterator[str]:
    """Yield each loss as the rest of a sentence that begins with the format's name."""
    tables = model.data.tables
    lost_parts = _lost_parts(model, format)
    if lost_parts:
        yield f"holds no {', '.join(lost_parts)}"
    if tables.subwords:
        yield from _describe_ngram_losses(tables.subwords, model.dim, format)

    pooling_after_export = "unit" if format == "fasttext-bin" else "mean"
    if tables.pooling != pooling_after_export and format != "projector":
        yield "makes the vectors of texts by another rule"
    if tables.precision != "float32":
        yield f"holds no {tables.precision}, so the rounded numbers take their full size"
    ids = sum(isinstance(word, int) for word in model.words)
    if ids and format not in ARRAY_FORMATS:
        yield f"holds no integers, so {ids:,} ids become strings"
    if format == "projector":
        escaped = projector.count_escaped(model.words)
        if escaped:
            yield f"holds no blank labels, tabs or line ends, so {escaped:,} words are written with escapes"


def _lost_parts(model: Embeddings, format: Format) -> list[str]:
    """Return the names of the model's parts that the format has no place for."""
    data = model.data
    is_fasttext = format == "fasttext-bin"
    lost = []
    if model.tokenizer:
        lost.append("tokenizer (so other tools will not fold case)")
    if data.vocabulary.pieces:
        lost.append("tokenizer of word pieces (so texts get other vectors, and words of several pieces get none)")
    if data.vocabulary.phrases:
        lost.append("phrases (so only the joined words, such as new_york, are found)")
    if data.counts is not None and format not in ("fasttext-bin", "projector"):
        lost.append("counts")
    if not is_fasttext and (data.training or data.imported):
        lost.append("settings")
    if is_fasttext and (data.training or "alpha" in (data.imported or {})):  # gensim's name for it
        lost.append("learning rate")
    keeps_outputs = is_fasttext and fasttext_writer.can_hold_outputs(data.tables)
    if data.tables.outputs is not None and not keeps_outputs:
        lost.append("second table")
    return lost


def _describe_ngram_losses(subwords: Subwords, dim: int, format: Format) -> Iterator[str]:
    """Yield what becomes of a subword model's n-grams, unless they are written just as they are."""
    is_fasttext = format == "fasttext-bin"
    if is_fasttext and fasttext_writer.can_hold_ngrams(subwords):
        empty_buckets = subwords.buckets - len(subwords.used_buckets)
        if empty_buckets:
            yield f"holds every bucket, so {describe_bytes(4 * dim * empty_buckets)} of it is zeros"
        return
    ngrams = "n-grams" if subwords.max_n else "n-grams of words"
    if is_fasttext and subwords.pruned:
        ngrams = f"pruned {ngrams}"
    yield f"holds no {ngrams}, so that file has no vectors for unseen words"


def check_export(words: Sequence[Key], dim: int, path: PathLike, format: Format, rows: int, buckets: int = 0) -> None:
    """Raise now what exporting would raise later, so that a command need not train first.

    Args:
        words: The model's keys.
        dim: How many numbers each vector has.
        path: Where it is to be written.
        format: In which format.
        rows: How many rows all of its tables have together. Only wordvane's own format holds them all.
        buckets: How many buckets its n-grams are hashed to. fastText's format has a row for each.
    """
    size = _BYTES_PER_WORD * len(words)
    if format == "wordvane":
        size += 4 * dim * rows
    else:
        size += _BYTES_PER_NUMBER[format] * dim * len(words)

    if format == "projector":
        projector.require_writable(dim, path)
        path = projector.files_in(path)[0] if as_path(path).is_dir() else as_path(path)
    elif format == "fasttext-bin":
        keys.fasttext_keys(words)
        size += 4 * dim * buckets
    elif format in ARRAY_FORMATS:
        arrays.require_writable(path, format, words)
        if format == "npy":
            check_writable(ids_file_name(os.fspath(path)))
    elif format != "wordvane":
        keys.word2vec_keys(words)

    if ending_of(path) in COMPRESSED:
        size = 4 * dim * len(words)  # the vectors' own bytes, which hardly compress
    check_writable(path, size)


def format_for(path: PathLike, has_format_option: bool = True) -> Format:
    """Return the format that a command writes when it is given none: the one that the name asks for, else wordvane's.

    A name that promises any other format is an error. `has_format_option` says whether the command has an option for
    the format, which the error can then suggest.
    """
    ending = ending_inside(path)
    if ending in (".txt", ".vec"):
        return "word2vec-text"
    for format in ARRAY_FORMATS:
        if ending == f".{format}":
            arrays.require_writable(path, format)
            return format
    if ending == ".bin":  # word2vec and fastText name their files so, and a command's user most likely means one
        remedy = "Add" if has_format_option else "Use wordvane convert with"
        raise SettingsError(
            f"Cannot write {path}: the ending .bin does not say which format is meant. "
            f"{remedy} `format='word2vec-binary'` or `format='fasttext-bin'`, or end the name in .wv."
        )
    advice = "End the name in .wv, .npy, .npz or .parquet, or in .txt for word2vec's text"
    if has_format_option:
        advice += "; or keep it, and say what to write with `format`"
    else:
        advice += ". wordvane convert writes other formats"
    refuse_promise(path, ending, "in wordvane's own format", advice)
    return "wordvane"
