"""Bytes to text, strictly: a byte-order mark decides, else the given encoding, else UTF-8. Nothing is guessed."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import webencodings

from wordvane._io.outputs import PathLike, as_path
from wordvane.errors import InputError, SettingsError
from wordvane.sources.files import open_contents

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class UndecodableError(InputError):
    """Bytes that are not text in a file's encoding.

    Attributes:
        problem: What was found and where, without the advice, for a caller whose users have other options.
    """

    problem = ""


def find_encoding(label: str | None) -> webencodings.Encoding:
    """Return an encoding by its name in Python or on the web; UTF-8 for None.

    A name such as gb2312 stands for the superset that the web takes it for, since files that bear it often need that.
    The web also reads ASCII and ISO 8859 as Windows's code pages, which is not followed: it would let bad bytes pass.
    """
    label = label or "utf-8"
    try:
        web_encoding = webencodings.lookup(label)
        if web_encoding and not _is_redefined(label, web_encoding):
            return web_encoding
        "a".encode(label)  # this refuses codecs that are not for text
        return webencodings.Encoding(label, codecs.lookup(label))
    except (LookupError, ValueError, AttributeError):
        raise SettingsError(f"Unknown encoding {label!r}. Usual ones are utf-8, utf-16, gb18030 and cp1252.") from None


def _is_redefined(label: str, web_encoding: webencodings.Encoding) -> bool:
    """Return whether the web gives Python's name for ASCII, or for a part of ISO 8859, to another encoding."""
    try:
        name = codecs.lookup(label).name
    except LookupError:
        return False
    return name.startswith(("ascii", "iso8859")) and name != web_encoding.codec_info.name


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
    start = b""  # of the file
    for chunk in chain(chunks, [b""]):
        start += chunk[: 3 - len(start)]
        is_end = not chunk
        try:
            text = newline_decoder.decode(decoder.decode(chunk, final=is_end), final=is_end)
        except UnicodeDecodeError as error:
            if b"\0" in chunk and not decoder.encoding.name.startswith("utf-16"):
                raise _binary_file(name) from None
            line += newline_decoder.decode(_text_before(error), final=True).count("\n")
            place = f"{name}, line {line}"
            has_mark = start.startswith(_BYTE_ORDER_MARKS)
            raise _undecodable(
                place, error, decoder.encoding.name, has_mark=has_mark, can_replace=errors == "strict"
            ) from None
        except UnicodeError as error:
            raise InputError(f"{name} cannot be read as {encoding}: {error}. Check `encoding`.") from None
        if b"\0" in chunk and "\0" in text:  # bytes are searched much faster than text that is not all Latin-1
            raise _binary_file(name)
        if newline_decoder.newlines == "\n" and line > 1 and decoder.encoding.name == "utf-8":
            line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))  # several times as quick
        else:
            line += text.count("\n")
        yield text


def _text_before(error: UnicodeDecodeError) -> str:
    """Decode what precedes the bad bytes, well enough to count its lines."""
    codec = error.encoding.replace("charmap", "latin-1")  # one-byte encodings such as cp1252 all call themselves so
    return error.object[: error.start].decode(codec, "replace")


def _undecodable(
    place: str, error: UnicodeDecodeError, encoding: str, *, has_mark: bool, can_replace: bool
) -> UndecodableError:
    """Return the error for bytes that are not text in the encoding, with only such advice as can be followed."""
    problem = f"{place}: the bytes {error.object[error.start : error.end].hex(' ')} are not {encoding} text."
    advice = "Name the file's encoding (`encoding='gb18030'` for Chinese, `encoding='cp1252'` for Western European)"
    if has_mark:  # which would overrule `encoding`
        advice = "Its byte-order mark says that they should be, so mend the file or copy it again"
    elif encoding != "utf-8":
        advice = "Name another `encoding`, or none for UTF-8"
    if can_replace:
        advice += ", or pass `encoding_errors='replace'` to drop such bytes"
    undecodable = UndecodableError(f"{problem} {advice}.")
    undecodable.problem = problem
    return undecodable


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
