"""What scripts use of `gensim.utils`."""

import re
import unicodedata


def simple_preprocess(doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15) -> list[str]:
    """Lower-case runs of letters. It does not segment Chinese, which `wordvane.Tokenizer` does."""
    text = (doc.decode(errors="ignore") if isinstance(doc, bytes) else doc).lower()
    if deacc:
        bare = (
            character for character in unicodedata.normalize("NFD", text) if unicodedata.category(character) != "Mn"
        )
        text = unicodedata.normalize("NFC", "".join(bare))
    return [word for word in re.findall(r"[^\W\d]+", text) if min_len <= len(word) <= max_len and word[0] != "_"]
