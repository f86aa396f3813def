"""Telling a list of file names from prose."""

import os
import re
from collections.abc import Sequence

_ENDINGS = "txt|text|md|csv|tsv|jsonl?|xml|html?|pdf|docx?|parquet|log|gz|bz2|xz|zst|zip"
_SURE = re.compile(rf"\S+\.({_ENDINGS})", re.IGNORECASE)
_LIKELY = re.compile(rf".{{1,200}}\.({_ENDINGS})|[\w.~:-]*([/\\][\w.-]+)+", re.IGNORECASE | re.ASCII)


def _is_sure(text: str) -> bool:
    return len(text) < 1000 and (
        bool(_SURE.fullmatch(text)) or os.path.isfile(text) or (os.sep in text.strip(os.sep) and os.path.isdir(text))
    )


def listed_file(texts: Sequence[str]) -> str | None:
    """One of the names, if half of these texts are surely files' names, or all of them look it."""
    texts = [text.strip() for text in texts if text.strip()]
    if texts and all(len(text) < 1000 and _LIKELY.fullmatch(text) for text in texts):
        return texts[0]
    if not any(map(_is_sure, texts[:2])):  # spares most documents the look-ups
        return None
    names = list(filter(_is_sure, texts))
    return names[0] if 2 * len(names) >= len(texts) else None
