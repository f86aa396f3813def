"""The public sets that can be asked for by name. They are fetched on first use, and checked by SHA-256."""

import hashlib
import os
from functools import cache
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


@cache
def named_sets() -> dict[str, NamedSet]:
    _, *lines = Path(__file__).with_name("sets.tsv").read_text("utf-8").splitlines()
    return {entry.name: entry for entry in (NamedSet(*line.split("\t")) for line in lines)}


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
