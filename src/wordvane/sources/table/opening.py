"""Opening a table from a file, from decoded text, or from memory."""

import io
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import closing
from typing import Any

from wordvane._io.outputs import PathLike, as_path
from wordvane.errors import InputError, SettingsError
from wordvane.sources.decoding import decode
from wordvane.sources.files import (
    is_zip,
    list_members,
    name_of,
    open_decompressed,
    open_member,
    open_plain,
    read_stream,
    reading_errors,
)
from wordvane.sources.parquet_files import is_parquet
from wordvane.sources.table.base import Table
from wordvane.sources.table.columnar import FrameTable, is_frame, parquet_table
from wordvane.sources.table.delimited import DelimitedTable
from wordvane.sources.table.headings import Column
from wordvane.sources.table.json_values import is_json
from wordvane.sources.table.records import JsonTable, MemoryRecords
from wordvane.sources.table.sheets import is_workbook, sheet_table

_MAX_BYTES = 2_000_000_000  # of a file that is read whole


def text_table(
    name: str,
    head: str,
    rest: Iterable[str] = (),
    *,
    columns: Sequence[Column] = (),
    spaces: bool = False,
    min_width: int = 2,
) -> Table:
    """Open decoded text as JSON, or as rows of cells. Text with no delimiter has one column.

    Unless it is JSON, `rest` is not touched until rows are asked for. So if the table `is_evident` is false, the caller
    can go on to read `head` and `rest` as prose.

    Args:
        name: What messages call it.
        head: Its first `HEAD_CHARACTERS` or more, or all of it.
        rest: The parts that follow.
        columns: Those that the user named. A row that has their names is the header.
        spaces: Runs of spaces may part the cells, if nothing else does.
        min_width: A delimiter counts only if it gives most rows this many cells.
    """
    if is_json(name, head):
        return JsonTable(name, head, rest, columns)
    return DelimitedTable(name, head, rest, columns, spaces=spaces, min_width=min_width)


def memory_table(name: str, data: Any, *, columns: Sequence[Column] = ()) -> Table:
    """Open a data frame, a dictionary of columns, or an iterable of dictionaries or lists."""
    if hasattr(type(data), "collect") and not isinstance(data, Iterable):
        raise SettingsError(f"{name} is a lazy frame, which has no rows yet. Pass the result of its collect().")
    if isinstance(data, Mapping) or (is_frame(data) and isinstance(data, Sized)):
        return FrameTable(name, data)
    return MemoryRecords(name, data)


def read_table(
    path: PathLike,
    encoding: str | None = None,
    *,
    columns: Sequence[Column] = (),
    spaces: bool = False,
    min_width: int = 2,
    limit: int = _MAX_BYTES,
) -> Table:
    """Read a file whole, of at most `limit` bytes, and open it as the table that its content shows.

    It may be compressed, or zipped. The other arguments are those of `text_table`.
    """
    from zipfile import ZipFile

    path = as_path(path)
    name = name_of(path)
    with reading_errors(name), open_plain(path) as file:
        if not is_zip(file):
            with open_decompressed(file) as stream:
                contents = [_read_whole(name, stream, limit)]
        else:
            packed = _read_whole(name, file, limit)
            with ZipFile(io.BytesIO(packed)) as archive:
                if is_workbook(archive):
                    return sheet_table(name, packed, columns=columns)
                contents = []
                for member in list_members(name, archive):
                    with closing(open_member(archive, member)) as stream:
                        contents.append(_read_whole(name, stream, limit - sum(map(len, contents))))

    if len(contents) == 1 and is_parquet(contents[0]):
        return parquet_table(name, contents[0])
    text = "\n".join("".join(decode(name, [content], encoding)) for content in contents if content)
    return text_table(name, text, columns=columns, spaces=spaces, min_width=min_width)


def _read_whole(name: str, stream: Any, limit: int) -> bytes:
    chunks = []
    length = 0
    for chunk in read_stream(name, stream):
        chunks.append(chunk)
        length += len(chunk)
        if length > limit:
            raise InputError(f"{name} has over {limit:,} bytes, too many to read at once. Is it the right file?")
    return b"".join(chunks)
