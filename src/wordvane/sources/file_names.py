"""Telling a list of file names from texts, so that nobody trains on the names in place of the files."""

import os
from collections.abc import Sequence

from wordvane.errors import InputError

_SAMPLE_TEXTS = 64
_SAMPLE_CHARACTERS = 4000  # of a file
_MAX_NAME_LENGTH = 1000


def find_listed_file(texts: Sequence[str]) -> str | None:
    """Return the first text if it and the next ones are all the names of files that exist; else None."""
    names = [text.strip() for text in texts[:_SAMPLE_TEXTS] if text.strip()]
    are_files = all(len(name) < _MAX_NAME_LENGTH and os.path.isfile(name) for name in names)
    return names[0] if names and are_files else None


def refuse_file_names(texts: Sequence[str]) -> None:
    """Raise if the first texts of a list are the names of files."""
    if listed_file := find_listed_file(texts):
        raise InputError(
            f"The corpus is a list of file names, such as {listed_file!r}, but a string in a list is a text. "
            "To read the files, pass Paths: [pathlib.Path(name) for name in names]."
        )


def refuse_list_of_files(name: str, head: str) -> None:
    """Raise if the first lines of a file are the names of files."""
    lines = head[:_SAMPLE_CHARACTERS].split("\n")
    if listed_file := find_listed_file(lines if len(head) <= _SAMPLE_CHARACTERS else lines[:-1]):
        raise InputError(
            f"{name} looks like a list of file names, such as {listed_file!r}, and not like text. "
            "Name the files themselves, or their folder without this list."
        )
