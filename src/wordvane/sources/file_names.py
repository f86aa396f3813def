"""Telling a list of file names from prose, so that nobody trains on the names in place of the files."""

import os
import re
from collections.abc import Sequence

_ENDINGS = "txt|text|md|csv|tsv|jsonl?|xml|html?|pdf|docx?|parquet|log|gz|bz2|xz|zst|zip"
_SURE_NAME = re.compile(rf"\S+\.({_ENDINGS})", re.IGNORECASE)
# One with spaces, or a path without an ending
_LIKELY_NAME = re.compile(rf".{{1,200}}\.({_ENDINGS})|[\w.~:-]*([/\\][\w.-]+)+", re.IGNORECASE | re.ASCII)
_MAX_NAME_LENGTH = 1000


def _is_surely_a_name(text: str) -> bool:
    """Return whether the text is spelt like a file's name, or is that of a file or a nested folder that exists."""
    if len(text) >= _MAX_NAME_LENGTH:
        return False
    if _SURE_NAME.fullmatch(text) or os.path.isfile(text):
        return True
    return os.sep in text.strip(os.sep) and os.path.isdir(text)


def find_listed_file(texts: Sequence[str]) -> str | None:
    """Return one of the names if half of these texts are surely files' names, or all of them look it; else None."""
    texts = [text.strip() for text in texts if text.strip()]
    if texts and all(len(text) < _MAX_NAME_LENGTH and _LIKELY_NAME.fullmatch(text) for text in texts):
        return texts[0]
    if not any(map(_is_surely_a_name, texts[:2])):  # this spares most documents the look-ups on disk
        return None
    names = list(filter(_is_surely_a_name, texts))
    return names[0] if 2 * len(names) >= len(texts) else None
