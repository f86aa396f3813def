"""Bytes to text, strictly: a byte-order mark decides, else the given encoding, else UTF-8. Nothing is guessed."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from wordvane._io.outputs import PathLike, as_path
from wordvane.errors import InputError, SettingsError
from wordvane.sources.files import open_contents


def find_encoding(label: str | None) -> webencodings.Encoding:
    """An encoding by its name on the web or in Python."""
    label = label or "utf-8"
    try:
        if encoding := webencodings.lookup(label):
            return encoding
        "a".encode(label)  # refuses codecs that are not for text
        return webencodings.Encoding(label, codecs.lookup(label))
    except (LookupError, ValueError, AttributeError):
        raise SettingsError(f"Unknown encoding {label!r}. Usual ones are utf-8, utf-16, gb18030 and cp1252.") from None


def decode(
    name: str,
    chunks: Iterable[bytes],
    encoding: str | None = None,
    errors: str = "strict",
    keep_line_ends: bool = False,
) -> Iterator[str]:
    """The text of a file, in parts, with every kind of line end as a line feed unless they are kept."""
    decoder = webencodings.IncrementalDecoder(find_encoding(encoding), errors)
    newlines, line = io.IncrementalNewlineDecoder(None, translate=not keep_line_ends), 1
    for chunk in chain(chunks, [b""]):
        try:
            text = newlines.decode(decoder.decode(chunk, final=not chunk), final=not chunk)
        except UnicodeDecodeError as error:
            if b"\0" in chunk and not decoder.encoding.name.startswith("utf-16"):
                raise _binary(name) from None
            line += newlines.decode(
                error.object[: error.start].decode(error.encoding.replace("charmap", "latin-1"), "replace"), True
            ).count("\n")
            raise InputError(
                f"{name}, line {line}: the bytes {error.object[error.start : error.end].hex(' ')} are not "
                f"{decoder.encoding.name} text. Name the file's encoding (--encoding gb18030 for Chinese, "
                "--encoding cp1252 for Western European), or pass --encoding-errors replace to drop such bytes."
            ) from None
        except UnicodeError as error:
            raise InputError(f"{name} cannot be read as {encoding}: {error}. Check --encoding.") from None
        if "\0" in text:
            raise _binary(name)
        line += text.count("\n")
        yield text


def _binary(name: str) -> InputError:
    return InputError(
        f"{name} is a binary file, not text: it holds NUL bytes. Leave it out, or unpack it if it is an archive. "
        "For UTF-16 without a byte-order mark, pass --encoding utf-16le."
    )


def read_text(
    path: PathLike,
    encoding: str | None = None,
    errors: str = "strict",
    limit: int = 100_000_000,
    keep_line_ends: bool = False,
) -> str:
    """The whole of a small file, such as a word list."""
    parts, size = [], 0
    for name, chunks in open_contents(as_path(path)):
        for part in chain(decode(name, chunks, encoding, errors, keep_line_ends), "\n"):
            parts.append(part)
            size += len(part)
            if size > limit:
                raise InputError(
                    f"{path} has over {limit:,} characters, too many to read at once. Is it the right file?"
                )
    return "".join(parts)
