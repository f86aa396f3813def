"""Where a model's bytes lie: in a file, compressed or not, or in a zip file."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from wordvane.errors import FormatError
from wordvane.formats.stream import Stream
from wordvane.sources.files import decompressed, is_zip, members, name_of, open_member, open_plain, reading_errors

_ARCHIVES = {"data.pkl": "a PyTorch file", "modules.json": "a model2vec or sentence-transformers model"}


class Place(NamedTuple):
    """A file; or a zip file and the name of a member."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return name_of(self.path) + (f"/{self.member}" if self.member else "")

    @classmethod
    def of(cls, path: Path) -> "Place":
        """A path may lead on into a zip file, as glove.6B.zip/glove.6B.50d.txt does."""
        archive = None if os.path.exists(path) else next(filter(os.path.isfile, path.parents), None)
        return cls(archive, path.relative_to(archive).as_posix()) if archive else cls(path)

    def beside(self, rename: Callable[[str], str]) -> "Place | None":
        """Another file in the same folder, if it exists."""
        if self.member is None:
            return Place(path) if os.path.isfile(path := Path(rename(str(self.path)))) else None
        with reading_errors(str(self.path)), ZipFile(self.path) as archive:
            return Place(self.path, member) if (member := rename(self.member)) in archive.namelist() else None

    @contextmanager
    def open(self, is_wanted: Callable[[Stream], bool] = bool) -> Iterator[tuple["Place", Stream]]:
        """Its bytes, and their place: in a zip file that is the one member that `is_wanted`, unless it was named."""
        with open_plain(self.path) as file:
            with reading_errors(str(self)):
                archive = ZipFile(file) if self.member or is_zip(file) else None
            with archive or nullcontext():
                place = self._choose(archive, is_wanted) if archive else self
                with reading_errors(str(place)):
                    content = open_member(archive, place.member) if archive and place.member else decompressed(file)
                    status = os.fstat(file.fileno())
                size = status.st_size if content is file and stat.S_ISREG(status.st_mode) else None
                with content:
                    yield place, Stream(str(place), content, size)

    def _choose(self, archive: ZipFile, is_wanted: Callable[[Stream], bool]) -> "Place":
        names = members(str(self.path), archive)
        if self.member in names:
            return self

        def wanted(member: str) -> bool:
            with reading_errors(f"{self.path}/{member}"), open_member(archive, member) as content:
                return is_wanted(Stream(f"{self.path}/{member}", content, None))

        for mark, what in _ARCHIVES.items():
            if any(name.rpartition("/")[2] == mark for name in names):
                raise FormatError(f"{self.path} is {what}, which is not read.")
        found = names if len(names) == 1 else list(filter(wanted, names[:100]))
        if len(found) == 1 and not self.member:
            return Place(self.path, found[0])
        if not found:
            raise FormatError(f"{self.path} holds no model that can be read, only: {', '.join(names[:10])}.")
        problem = f"has no member {self.member!r}" if self.member else f"holds {len(found)} models"
        raise FormatError(f"{self.path} {problem}. Name one, such as {self.path}/{found[0]}, of: {', '.join(found)}.")
