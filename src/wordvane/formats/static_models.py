"""The static models of model2vec and sentence-transformers: a tokenizer, and a vector for each of its pieces.

The two libraries share a layout, and differ in their rules. The name of the table tells which of them wrote it.

                      model2vec                          sentence-transformers
    table             "embeddings"                       "embedding.weight"
    unknown text      is left out                        counts, with a vector of its own
    a text's limit    config.json, or 512 pieces         tokenizer.json, or none
    length 1          config.json                        a Normalize module
"""

import codecs
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._util.extras import require_packages
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, is_finite
from wordvane.embeddings.tables import Tables
from wordvane.errors import FormatError
from wordvane.formats import sentence_modules
from wordvane.formats.sentence_modules import WEIGHTS_FILE, Module, read_json, read_limit
from wordvane.text.pieces.tokenizer import PieceTokenizer, TextRule
from wordvane.text.pieces.vocabulary import PieceVocabulary

_TOKENIZER_FILE = "tokenizer.json"
_MODEL2VEC_TABLE = "embeddings"
_SENTENCE_TRANSFORMERS_TABLE = "embedding.weight"
_MODEL2VEC_MAX_PIECES = 512  # if its config does not say
_STATIC = "StaticEmbedding"
_USUAL_SUBFOLDER = f"0_{_STATIC}"
_CACHE_LINE_BYTES = 64

Tensors = dict[str, NDArray[Any]]


def is_static_folder(folder: Path) -> bool:
    """Return whether a folder that is no Transformer's is meant to be a static model, whole or not."""
    names = (sentence_modules.MODULES_FILE, f"{_USUAL_SUBFOLDER}/{WEIGHTS_FILE}", WEIGHTS_FILE)
    return any(_find_in(folder, name) for name in names)


def read(folder: Path) -> Embeddings:
    """Read a static model's folder."""
    find = partial(_find_in, folder)
    usual_folder = _USUAL_SUBFOLDER if (folder / _USUAL_SUBFOLDER).is_dir() else ""
    first, *later_modules = sentence_modules.read_modules(find) or [Module(_STATIC, usual_folder)]
    if first.kind != _STATIC:
        raise FormatError(f"{folder} is a sentence-transformers model that begins with {first.kind}. It is not read.")
    weights_path = _require_file(folder, first.file(WEIGHTS_FILE))
    tokenizer_path = _require_file(folder, first.file(_TOKENIZER_FILE))
    require_packages("static", "A static model", "safetensors", "tokenizers")

    tensors = sentence_modules.read_tensors(weights_path)
    table = _read_table(weights_path, tensors)
    source = sentence_modules.read_bytes(tokenizer_path).removeprefix(codecs.BOM_UTF8)
    pieces = PieceTokenizer(source, TextRule(origin=""))
    try:
        ids = pieces.backend.get_vocab()
    except FormatError as error:
        raise FormatError(f"{tokenizer_path} is no tokenizer: {error.__cause__}. Download the model again.") from error
    size = max(ids.values(), default=-1) + 1
    if not 0 < size <= len(table):
        raise FormatError(f"{tokenizer_path} has {size:,} pieces, but {weights_path} has vectors for {len(table):,}.")

    is_model2vec = _SENTENCE_TRANSFORMERS_TABLE not in tensors
    rule = _model2vec_rule(folder, list(ids)) if is_model2vec else _sentence_transformers_rule(tokenizer_path)
    table, normalizes = _apply_modules(folder, later_modules, table[:size])
    settings = sentence_modules.read_settings(find)
    if settings.max_dim is not None and settings.max_dim < table.shape[1]:
        if normalizes or rule.normalizes:
            raise FormatError(
                f"{folder} scales its vectors to length 1 and then cuts them short, which no table can do. Take "
                f"truncate_dim out of its {sentence_modules.SETTINGS_FILE}, and cut the vectors yourself."
            )
        table = table[:, : settings.max_dim]
    pieces.size = size
    pieces.rule = replace(rule, prompt=settings.prompt, normalizes=rule.normalizes or normalizes)

    tables = Tables(_aligned_floats(weights_path, table), precision="float16" if table.dtype == "<f2" else "float32")
    return Embeddings.from_data(ModelData(PieceVocabulary.from_tokenizer(pieces, ids), tables))


def _find_in(folder: Path, name: str) -> Path | None:
    path = folder / name
    return path if path.is_file() else None


def _require_file(folder: Path, name: str) -> Path:
    path = _find_in(folder, name)
    if path is None:
        has_pickle = (folder / name).with_name("pytorch_model.bin").exists()
        remark = " Weights in a pickle such as pytorch_model.bin are not read." if has_pickle else ""
        raise FormatError(f"{folder} looks like a static model, but has no {name}.{remark} Download the whole model.")
    return path


def _read_table(path: Path, tensors: Tensors) -> NDArray[Any]:
    """Return a row for each piece. In model2vec, pieces may share rows through a mapping, and each have a weight."""
    table = tensors.get(_SENTENCE_TRANSFORMERS_TABLE, tensors.get(_MODEL2VEC_TABLE))
    if table is None or table.ndim != 2 or not table.size:
        kind = "a sparse model of model2vec" if "embeddings.indices" in tensors else "no table of a static model"
        raise FormatError(f"{path} holds {kind}. It is not read.")
    if others := tensors.keys() - {_SENTENCE_TRANSFORMERS_TABLE, _MODEL2VEC_TABLE, "mapping", "weights"}:
        raise FormatError(f"{path} holds {min(others)!r} beside its table, whose use is not known. It is not read.")
    if (mapping := tensors.get("mapping")) is not None:
        if mapping.ndim != 1 or mapping.dtype.kind == "f" or ((mapping < 0) | (mapping >= len(table))).any():
            raise FormatError(f"{path} is damaged: its mapping does not lead to the rows of its table.")
        table = table[mapping]
    if (weights := tensors.get("weights")) is not None:
        if weights.shape != (len(table),):
            raise FormatError(f"{path} is damaged: it has {weights.size:,} weights for {len(table):,} pieces.")
        with np.errstate(over="ignore", invalid="ignore"):  # such numbers are refused later
            table = np.multiply(table, weights[:, None], dtype=np.float32)
    return table


def _model2vec_rule(folder: Path, pieces: list[str]) -> TextRule:
    """Return model2vec's rule. To save time, it first cuts a text to as many characters as typical pieces have."""
    path = _require_file(folder, "config.json")
    config = read_json(path)
    if config.get("normalize") not in (None, True, False):
        raise FormatError(f"{path} gives normalize as {config['normalize']!r:.40}. It must be true or false.")
    max_pieces = read_limit(config, "max_length", path, _MODEL2VEC_MAX_PIECES)
    median_length = int(np.median(list(map(len, pieces))))
    return TextRule(
        origin="model2vec",
        max_characters=None if max_pieces is None else max_pieces * median_length,
        max_pieces=max_pieces,
        drops_unknown=True,
        normalizes=bool(config.get("normalize")),
    )


def _sentence_transformers_rule(tokenizer_path: Path) -> TextRule:
    truncation = read_json(tokenizer_path).get("truncation") or {}
    return TextRule(
        origin="sentence-transformers",
        max_pieces=read_limit(truncation, "max_length", tokenizer_path),
        keeps_end=truncation.get("direction") == "Left",
    )


def _apply_modules(folder: Path, modules: list[Module], table: NDArray[Any]) -> tuple[NDArray[Any], bool]:
    """Return the table with the later modules worked into it, and whether a text's vector is then scaled to length 1.

    A linear layer of a mean is the mean of that layer of each piece. That holds for no other layer.
    """
    find = partial(_find_in, folder)
    normalizes = False
    for module in modules:
        obstacle = f"a module {module.kind}"
        if module.kind == "Normalize":
            sentence_modules.read_step_config(find, module)
            normalizes = True
            continue
        if module.kind == "Dense":
            dense = sentence_modules.read_dense(find, module, table.shape[1])
            if dense.activation == "Identity" and not normalizes:
                weights = dense.weights if dense.residual is None else dense.weights + dense.residual
                table = table.astype(np.float32) @ weights + dense.bias
                continue
            obstacle += " after Normalize" if normalizes else f" with the activation {dense.activation}"
        raise FormatError(
            f"{folder} has {obstacle}, so a text's vector is no mean of its pieces' vectors. It is not read: "
            "use sentence-transformers itself."
        )
    return table, normalizes


def _aligned_floats(path: Path, table: NDArray[Any]) -> Floats:
    """Return the table as float32 that starts on a cache line, from where its rows are summed faster."""
    memory = np.empty(4 * table.size + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    floats = memory[start : start + 4 * table.size].view(np.float32).reshape(table.shape)
    with np.errstate(over="ignore"):
        floats[:] = table
    if not is_finite(floats):
        raise FormatError(f"{path} is damaged: its vectors hold NaN or infinity. Download the model again.")
    return floats
