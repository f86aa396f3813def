"""Keys as bytes, for the writers. A key that could not be read back from a format is an error."""

import re
from collections.abc import Sequence
from typing import Any

from wordvane.errors import OutputError
from wordvane.text.vocabulary import Key

# The other lone surrogates, U+DC80 to U+DCFF, stand for bytes that were not valid text, and are written as those.
_UNENCODABLE = "[\ud800-\udc7f\udd00-\udfff]"


def word2vec_keys(words: Sequence[Key], *, inner_spaces: bool = False) -> list[bytes]:
    """Return the keys' bytes for word2vec's and GloVe's formats. With `inner_spaces`, a key may have those."""
    forbidden_space = "^ | $" if inner_spaces else " "
    return _encode_keys(words, f"[\t\r\n\0]|^$|{forbidden_space}", "empty or have spaces or line ends", "utf-8")


def fasttext_keys(words: Sequence[Key], encoding: str = "utf-8") -> list[bytes]:
    """Return the keys' bytes for fastText's .bin, in which a NUL ends each."""
    return _encode_keys(words, "\0|^$", "empty or have a NUL", encoding)


def _encode_keys(words: Sequence[Key], forbidden: str, description: str, encoding: str) -> list[bytes]:
    """Return the keys' bytes, or raise if one matches the pattern `forbidden`, which `description` puts in words."""
    if encoding == "utf-8" and (plain_keys := _encode_plain_keys(words)):
        return plain_keys
    pattern = re.compile(f"{forbidden}|{_UNENCODABLE}")
    strings = [str(word) for word in words]
    refused = [word for word in strings if pattern.search(word)]
    if refused:
        raise OutputError(
            f"This format cannot hold keys that are {description}, such as {refused[0]!r} ({len(refused):,} in all). "
            "Save the native file, or rename those keys."
        )
    if len(set(strings)) < len(strings):
        raise OutputError(
            "This format cannot tell the id 7 from the word '7', and the model has such keys. Save the native file."
        )
    return [word.encode(encoding, "surrogateescape") for word in strings]


def _encode_plain_keys(words: Sequence[Any]) -> list[bytes] | None:
    """Return the keys' bytes if they are all strings that any format holds, as is usual; else None. It is quick."""
    try:
        joined = " ".join(words).encode()
    except (TypeError, UnicodeEncodeError):
        return None
    if any(byte in joined for byte in b"\t\r\n\0"):
        return None
    encoded = joined.split(b" ")
    return encoded if len(encoded) == len(words) and all(encoded) else None
