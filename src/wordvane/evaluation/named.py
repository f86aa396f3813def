"""The public sets that can be asked for by name. They are fetched on first use, and checked by SHA-256."""

import hashlib
import os
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from wordvane.errors import InputError


class NamedSet(NamedTuple):
    name: str
    language: str
    credit: str
    file: str  # below the data folder
    url: str
    sha256: str


def _entries(table: str) -> list[NamedSet]:
    _, *lines = Path(__file__).with_name(table).read_text("utf-8").splitlines()
    return [NamedSet(*line.split("\t")) for line in lines]


@cache
def named_sets() -> dict[str, NamedSet]:
    return {entry.name: entry for entry in _entries("sets.tsv")}


@cache
def named_uses() -> dict[str, list[NamedSet]]:
    """The sets of words in context, each with its files."""
    return {name: list(entries) for name, entries in groupby(_entries("uses.tsv"), lambda entry: entry.name)}


@cache
def named_tasks() -> dict[str, tuple[str, list[NamedSet]]]:
    """Each one's kind, and its splits in order."""
    groups = groupby(_entries("tasks.tsv"), lambda entry: entry.name)
    splits = {name: list(entries) for name, entries in groups}
    return {name: ("ner" if len(files) == 3 else "classify", files) for name, files in splits.items()}


def fetch(entry: NamedSet) -> Path:
    """The set's file: from the folder that WORDVANE_DATA names if there is one, else from the user's cache."""
    if folder := os.environ.get("WORDVANE_DATA"):
        path = Path(folder, entry.file)
        if not path.is_file():
            raise InputError(f"WORDVANE_DATA is set, but {path} is missing. Save {entry.url} there, or unset it.")
        if hashlib.sha256(path.read_bytes()).hexdigest() != entry.sha256:
            raise InputError(f"{path} is not the published {entry.name}. Save {entry.url} there, or pass it as a file.")
        return path

    import pooch

    store = pooch.create(
        pooch.os_cache("wordvane"), "", registry={entry.file: entry.sha256}, urls={entry.file: entry.url}
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(store.fetch(entry.file))
    except (OSError, ValueError) as error:
        reason = "what came is not the published file" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"Cannot fetch {entry.name} from {entry.url} ({reason}). Download it another way, and pass it as a file "
            f"or save it as {entry.file} in a folder that WORDVANE_DATA names."
        ) from error
