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
    """Return an encoding by its name on the web or in Python; UTF-8 for None."""
    label = label or "utf-8"
    try:
        if encoding := webencodings.lookup(label):
            return encoding
        "a".encode(label)  # this refuses codecs that are not for text
        return webencodings.Encoding(label, codecs.lookup(label))
    except (LookupError, ValueError, AttributeError):
        raise SettingsError(f"Unknown encoding {label!r}. Usual ones are utf-8, utf-16, gb18030 and cp1252.") from None


def decode(
    name: str,
    chunks: Iterable[bytes],
    encoding: str | None = None,
    errors: str | None = None,
    keep_line_ends: bool = False,
) -> Iterator[str]:
    """Yield the text of a file, in parts.

    Args:
        name: What to call the file in an error.
        chunks: Its bytes.
        encoding: The one to use unless it has a byte-order mark.
        errors: As for `bytes.decode`. None is strict too, for callers that offer users no `encoding_errors`.
        keep_line_ends: Do not turn every kind of line end into a line feed.

    Raises:
        InputError: If it is not text in that encoding.
    """
    decoder = webencodings.IncrementalDecoder(find_encoding(encoding), errors or "strict")
    newline_decoder = io.IncrementalNewlineDecoder(None, translate=not keep_line_ends)
    line = 1
    for chunk in chain(chunks, [b""]):
        is_end = not chunk
        try:
            text = newline_decoder.decode(decoder.decode(chunk, final=is_end), final=is_end)
        except UnicodeDecodeError as error:
            if b"\0" in chunk and not decoder.encoding.name.startswith("utf-16"):
                raise _binary_file(name) from None
            line += newline_decoder.decode(_text_before(error), final=True).count("\n")
            place = f"{name}, line {line}"
            raise _undecodable(place, error, decoder.encoding.name, can_replace=errors is not None) from None
        except UnicodeError as error:
            raise InputError(f"{name} cannot be read as {encoding}: {error}. Check `encoding`.") from None
        if "\0" in text:
            raise _binary_file(name)
        line += text.count("\n")
        yield text


def _text_before(error: UnicodeDecodeError) -> str:
    """Decode what precedes the bad bytes, well enough to count its lines."""
    codec = error.encoding.replace("charmap", "latin-1")  # one-byte encodings such as cp1252 all call themselves so
    return error.object[: error.start].decode(codec, "replace")


def _undecodable(place: str, error: UnicodeDecodeError, encoding: str, *, can_replace: bool) -> InputError:
    """Return the error for bytes that are not text in the encoding."""
    bad_bytes = error.object[error.start : error.end].hex(" ")
    advice = "Name the file's encoding (`encoding='gb18030'` for Chinese, `encoding='cp1252'` for Western European)"
    if can_replace:
        advice += ", or pass `encoding_errors='replace'` to drop such bytes"
    return InputError(f"{place}: the bytes {bad_bytes} are not {encoding} text. {advice}.")


def _binary_file(name: str) -> InputError:
    """Return the error for a file with NUL bytes."""
    return InputError(
        f"{name} is a binary file, not text: it holds NUL bytes. Leave it out, or unpack it if it is an archive. "
        "For UTF-16 without a byte-order mark, pass `encoding='utf-16le'`."
    )


def read_text(
    path: PathLike,
    encoding: str | None = None,
    errors: str | None = None,
    limit: int = 100_000_000,
    keep_line_ends: bool = False,
) -> str:
    """Return the whole of a small file, such as a word list, with a line feed added.

    It may be compressed, and may have at most `limit` characters. The other arguments are those of `decode`.
    """
    parts = []
    length = 0
    for name, chunks in open_contents(as_path(path)):
        for part in chain(decode(name, chunks, encoding, errors, keep_line_ends=keep_line_ends), ["\n"]):
            parts.append(part)
            length += len(part)
            if length > limit:
                raise InputError(
                    f"{path} has over {limit:,} characters, too many to read at once. Is it the right file?"
                )
    return "".join(parts)
