"""Writing a file compressed as its name says."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from wordvane._io.endings import COMPRESSED, ending_of
from wordvane._io.outputs import PathLike, as_path, replacing
from wordvane._util.wording import printable


@contextmanager
def open_compressed(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file that is compressed as its name says, and that takes the place of `path` if all goes well."""
    ending = ending_of(path)
    with replacing(path) as draft:
        if ending == ".zip":
            member = zipfile.ZipInfo(printable(as_path(path).stem))  # it has no date, so equal runs give equal files
            member.compress_type = zipfile.ZIP_DEFLATED
            with zipfile.ZipFile(draft, "w") as archive, archive.open(member, "w", force_zip64=True) as file:
                yield file
        elif ending in COMPRESSED:
            from xopen import xopen  # here, since importing it takes longer than writing a small file

            with xopen(draft, "wb", threads=0, format=ending.removeprefix(".")) as file:
                yield file
        else:
            with draft.open("wb") as file:
                yield file
