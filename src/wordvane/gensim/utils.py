"""What scripts use of `gensim.utils`."""

import re
import unicodedata

__all__ = ["simple_preprocess"]


def simple_preprocess(doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15) -> list[str]:
    """Split a text into lower-case runs of letters. It does not segment Chinese, which `wordvane.Tokenizer` does.

    Args:
        doc: The text. Bytes are read as UTF-8, and those that are not valid are dropped.
        deacc: Strip accents, so that "café" becomes "cafe".
        min_len: Shorter words are left out.
        max_len: Longer words are left out.

    Returns:
        The words, without any that start with an underscore.

    Example:
        >>> wv.gensim.utils.simple_preprocess("A café, open 24 hours!", deacc=True)
        ['cafe', 'open', 'hours']
    """
    text = doc.decode(errors="ignore") if isinstance(doc, bytes) else doc
    text = text.lower()
    if deacc:
        text = _strip_accents(text)
    words = re.findall(r"[^\W\d]+", text)
    return [word for word in words if min_len <= len(word) <= max_len and not word.startswith("_")]


def _strip_accents(text: str) -> str:
    decomposed = unicodedata.normalize("NFD", text)
    without_marks = "".join(character for character in decomposed if unicodedata.category(character) != "Mn")
    return unicodedata.normalize("NFC", without_marks)
