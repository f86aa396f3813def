"""The public sets and tasks that can be asked for by name. They are fetched on first use, and checked by SHA-256.

Three tables beside this file list them: sets.tsv (pairs of words or of sentences, and analogies), uses.tsv (words in
context) and tasks.tsv (classification and named entities).
"""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from wordvane._io.outputs import PathLike, as_path
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import InputError, SettingsError
from wordvane.sources.table import is_frame
from wordvane.text.chinese import find_han

_USUAL_SETS = {
    "en": ("wordsim353", "simlex999", "men", "rare-words", "google-analogies"),
    "zh": ("wordsim240", "wordsim297", "cwe-analogies", "ca8-morphological", "ca8-semantic"),
}
_LANGUAGE_SAMPLE = 2_000  # a model's first words, which tell its language


class NamedSet(NamedTuple):
    """One file of a public set or task: a row of one of the tables."""

    name: str
    language: str
    credit: str
    file: str  # below the data folder
    url: str
    sha256: str


def _read_table(table: str) -> list[NamedSet]:
    """Return the rows of a table beside this file, without its header."""
    lines = Path(__file__).with_name(table).read_text("utf-8").splitlines()
    return [NamedSet(*line.split("\t")) for line in lines[1:]]


def _files_by_name(table: str) -> dict[str, list[NamedSet]]:
    """Return the rows of a table in which a name has several files."""
    return {name: list(entries) for name, entries in groupby(_read_table(table), lambda entry: entry.name)}


@cache
def named_sets() -> dict[str, NamedSet]:
    """Return the sets of pairs and of analogies, by name."""
    return {entry.name: entry for entry in _read_table("sets.tsv")}


@cache
def named_uses() -> dict[str, list[NamedSet]]:
    """Return the files of each set of words in context."""
    return _files_by_name("uses.tsv")


@cache
def named_tasks() -> dict[str, tuple[str, list[NamedSet]]]:
    """Return each task's kind and its files: train, dev and test for "ner", or train and test for "classify"."""
    tasks = {}
    for name, files in _files_by_name("tasks.tsv").items():
        kind = "ner" if len(files) == 3 else "classify"
        tasks[name] = (kind, files)
    return tasks


def _simplify_name(name: str) -> str:
    """Return a name without case, spaces, hyphens and underscores, so that SimLex-999 is simlex999."""
    return re.sub("[-_ ]", "", name.lower())


def find_use_set_name(request: PathLike) -> str | None:
    """Return the name of the public set of words in context that the user asked for; None if it is no such name."""
    if not isinstance(request, str):
        return None
    name = _simplify_name(request)
    return name if name in named_uses() else None


def find_set_name(request: PathLike) -> str | None:
    """Return the name of the public set of pairs or analogies that the user asked for; None if it is no such name."""
    if not isinstance(request, str):
        return None
    return next((name for name in named_sets() if _simplify_name(name) == _simplify_name(request)), None)


def is_public(request: object) -> bool:
    """Return whether the user asked for a public set or task, or for a language's usual sets, and so for no file."""
    if not isinstance(request, str):
        return False
    is_set = find_set_name(request) or find_use_set_name(request)
    return bool(is_set) or request in _USUAL_SETS or request.lower() in named_tasks()


def refuse_data_as_sets(requests: object) -> None:
    """Raise if the pairs themselves were given, as a table or as rows, in place of the names or files of sets."""
    first = requests[0] if isinstance(requests, list | tuple) and requests else requests
    is_row = first is not requests and isinstance(first, list | tuple | Mapping)
    if is_frame(first) or is_row:
        raise SettingsError(
            "A set is given by its name or its file, and not as a table or as rows. Save them first, as with "
            "frame.to_csv('pairs.csv', index=False), and pass that path."
        )


def language_of(model: Embeddings) -> str:
    """Return "zh" if over a third of the model's first words have Chinese characters, and otherwise "en"."""
    words = model.words[:_LANGUAGE_SAMPLE]
    chinese_words = sum(find_han(str(word)) >= 0 for word in words)
    return "zh" if 3 * chinese_words > len(words) else "en"


def locate(request: PathLike) -> dict[str, Path]:
    """Return the files of the sets that a language, a set's name or a path stands for, each under its name.

    A name wins over a file that is called the same, which `./name` or a Path reaches.
    """
    if isinstance(request, str) and request in _USUAL_SETS:
        return {name: fetch(named_sets()[name]) for name in _USUAL_SETS[request]}
    if name := find_set_name(request):
        return {name: fetch(named_sets()[name])}
    if use_set := find_use_set_name(request):
        raise InputError(f"{use_set} is a set of words in context, which only wordvane evaluate takes.")
    if not os.path.exists(as_path(request)):
        names = ", ".join([*named_sets(), *named_uses()])
        raise InputError(f"{str(request)!r} is neither a file nor a named set. The names are: {names}.")
    return {str(request): Path(request)}


def fetch(entry: NamedSet) -> Path:
    """Return the set's file: from the folder that WORDVANE_DATA names if there is one, else from the user's cache."""
    if folder := os.environ.get("WORDVANE_DATA"):
        return _find_in_folder(entry, folder)
    return _download_to_cache(entry)


def _find_in_folder(entry: NamedSet, folder: str) -> Path:
    """Return the set's file in the user's data folder, if it is there and is the published one."""
    path = Path(folder, entry.file)
    if not path.is_file():
        raise InputError(f"WORDVANE_DATA is set, but {path} is missing. Save {entry.url} there, or unset it.")
    if hashlib.sha256(path.read_bytes()).hexdigest() != entry.sha256:
        raise InputError(f"{path} is not the published {entry.name}. Save {entry.url} there, or pass it as a file.")
    return path


def _download_to_cache(entry: NamedSet) -> Path:
    """Return the set's file in the user's cache, and download it first if it is not there."""
    import pooch

    store = pooch.create(
        pooch.os_cache("wordvane"), "", registry={entry.file: entry.sha256}, urls={entry.file: entry.url}
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(store.fetch(entry.file))
    except (OSError, ValueError) as error:
        is_wrong_hash = type(error) is ValueError  # its subclasses are faults of the address or the connection
        reason = "what came is not the published file" if is_wrong_hash else type(error).__name__
        raise InputError(
            f"Cannot fetch {entry.name} from {entry.url} ({reason}). Download it another way, and pass it as a file "
            f"or save it as {entry.file} in a folder that WORDVANE_DATA names."
        ) from error
