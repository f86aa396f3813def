"""Telling a list of file names from texts, so that nobody trains on the names in place of the files."""

import os
from collections.abc import Sequence

_SAMPLE_TEXTS = 64
_MAX_NAME_LENGTH = 1000


def find_listed_file(texts: Sequence[str]) -> str | None:
    """Return the first text if it and the next ones are all the names of files that exist; else None."""
    names = [text.strip() for text in texts[:_SAMPLE_TEXTS] if text.strip()]
    are_files = all(len(name) < _MAX_NAME_LENGTH and os.path.isfile(name) for name in names)
    return names[0] if names and are_files else None
