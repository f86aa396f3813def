"""`wordvane.export`, and what each format cannot hold."""

from collections.abc import Sequence
from typing import Literal, get_args

from wordvane._io.compressing import packing
from wordvane._io.endings import COMPRESSED, ending_inside, ending_of, refuse_promise
from wordvane._io.outputs import PathLike, as_path, check_writable
from wordvane._util.machine import describe_bytes
from wordvane._util.validation import require_choice
from wordvane.embeddings import native
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.errors import SettingsError
from wordvane.formats import fasttext_writer, projector, word2vec_binary, word2vec_text
from wordvane.formats.rows import spell_word2vec
from wordvane.text.vocabulary import Key

Format = Literal["wordvane", "word2vec-text", "word2vec-binary", "glove-text", "fasttext-bin", "projector"]

_BYTES_A_NUMBER = {"word2vec-text": 12, "glove-text": 12, "projector": 12, "word2vec-binary": 4, "fasttext-bin": 8}


def format_for(path: PathLike, can_be_told: bool = True) -> Format:
    """What a command writes when it is not told: text if the name asks for it, else the native file.

    A name that promises any other format is an error. `can_be_told` says whether the command has --format.
    """
    ending = ending_inside(path)
    if ending in (".txt", ".vec"):
        return "word2vec-text"
    if ending == ".bin":  # word2vec and fastText name their files so, and a command's user most likely means one
        how = "Add --format" if can_be_told else "Use wordvane convert with --format"
        raise SettingsError(
            f"Cannot write {path}: the ending .bin does not say which format is meant. "
            f"{how} word2vec-binary or fasttext-bin, or end the name in .wv."
        )
    if not can_be_told:
        advice = "End the name in .wv, or in .txt for word2vec's text. wordvane convert writes other formats"
    else:
        advice = "End the name in .wv, or in .txt for word2vec's text; or keep it, and say what to write with --format"
    refuse_promise(path, ending, "in wordvane's own format", advice)
    return "wordvane"


def check_export(words: Sequence[Key], dim: int, path: PathLike, format: Format, rows: int, buckets: int = 0) -> None:
    """Raise now what exporting would raise later, for a model with so many rows in all its tables."""
    size = dim * (4 * rows if format == "wordvane" else len(words) * _BYTES_A_NUMBER[format]) + 16 * len(words)
    if format == "projector":
        projector.require_fit(dim, path)
        path = projector.files_in(path)[0] if as_path(path).is_dir() else as_path(path)
    elif format == "fasttext-bin":
        fasttext_writer.spell_fasttext(words)
        size += 4 * dim * buckets
    elif format != "wordvane":
        spell_word2vec(words)
    check_writable(path, 4 * dim * len(words) if ending_of(path) in COMPRESSED else size)


def lost_in(model: Embeddings, format: Format) -> list[str]:
    """What the model has and the format cannot hold, a sentence for each kind."""
    _require_arguments(model, format)
    if format == "wordvane":
        return []
    tables, is_fasttext = model.data.tables, format == "fasttext-bin"
    keeps_outputs = is_fasttext and fasttext_writer.holds_outputs(tables)
    has = {
        "tokenizer (so other tools will not fold case)": model.tokenizer,
        "phrases (so only the joined words, such as new_york, are found)": model.data.vocabulary.phrases,
        "counts": model.counts is not None and format not in ("fasttext-bin", "projector"),
        "settings": (model.training or model.data.imported) and not is_fasttext,
        "learning rate": is_fasttext and (model.training or "alpha" in (model.data.imported or {})),
        "second table": tables.outputs is not None and not keeps_outputs,
    }
    losses = [f"{format} holds no {', '.join(lost)}."] if (lost := [what for what in has if has[what]]) else []
    if subwords := tables.subwords:
        if not is_fasttext or not fasttext_writer.can_hold(subwords):
            kind = "pruned " * (is_fasttext and subwords.pruned) + "n-grams" + " of words" * (not subwords.max_n)
            losses.append(f"{format} holds no {kind}, so that file has no vectors for unseen words.")
        elif empty := subwords.buckets - len(subwords.used_buckets):
            losses.append(f"{format} holds every bucket, so {describe_bytes(4 * model.dim * empty)} of it is zeros.")
    if tables.pooling != ("unit" if is_fasttext else "mean") and format != "projector":
        losses.append(f"{format} makes the vectors of texts by another rule.")
    if tables.precision != "float32":
        losses.append(f"{format} holds no {tables.precision}, so the rounded numbers take their full size.")
    if ids := sum(isinstance(word, int) for word in model.words):
        losses.append(f"{format} holds no integers, so {ids:,} ids become strings.")
    if format == "projector" and (escaped := projector.count_escaped(model.words)):
        losses.append(
            f"{format} holds no blank labels, tabs or line ends, so {escaped:,} words are written with escapes."
        )
    return losses


def _require_arguments(model: Embeddings, format: Format) -> None:
    require_model(model)
    require_choice("format", format, get_args(Format))


def export(model: Embeddings, path: PathLike, format: Format) -> None:
    """Write the model, compressed if the name says so. `lost_in` tells what the format cannot hold."""
    _require_arguments(model, format)
    if format == "wordvane":
        native.write(path, model.data)
        return
    subwords = model.data.tables.subwords
    check_export(model.words, model.dim, path, format, 0, subwords.buckets if subwords else 0)
    if format == "projector":
        projector.write(model, path)
        return
    with packing(path) as file:
        if format == "fasttext-bin":
            fasttext_writer.write(model, file)
        elif format == "word2vec-binary":
            word2vec_binary.write(model, file)
        else:
            word2vec_text.write(model, file, header=format == "word2vec-text")
