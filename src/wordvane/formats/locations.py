"""Where a model's bytes lie: in a file, compressed or not, or in a zip file."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from wordvane.errors import FormatError
from wordvane.formats.stream import Stream
from wordvane.sources.files import (
    is_zip,
    list_members,
    name_of,
    open_decompressed,
    open_member,
    open_plain,
    reading_errors,
)

if TYPE_CHECKING:
    from zipfile import ZipFile

# The name of a member that gives a zip file away, and what it then is.
_UNREADABLE_ARCHIVES = {
    "data.pkl": "a PyTorch file, which is not read",
    "modules.json": "a model2vec or sentence-transformers model. Unpack it, and load its folder",
}
_MAX_MEMBERS_TRIED = 100
_MAX_MEMBERS_LISTED = 10


def _open_archive(file: Path | IO[bytes]) -> "ZipFile":
    from zipfile import ZipFile  # here, since its imports would slow the loading of every other file

    return ZipFile(file)


class Location(NamedTuple):
    """A file, or a member of a zip file."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{name_of(self.path)}/{self.member}" if self.member else name_of(self.path)

    @classmethod
    def from_path(cls, path: Path) -> "Location":
        """Return the location of a path, which may lead on into a zip file, as glove.6B.zip/glove.6B.50d.txt does."""
        if not os.path.exists(path):
            for parent in path.parents:
                if os.path.isfile(parent):
                    return cls(parent, path.relative_to(parent).as_posix())
        return cls(path)

    @property
    def name(self) -> str:
        """The file's path, or the member's name within its zip file."""
        return str(self.path) if self.member is None else self.member

    def sibling(self, name: str) -> "Location | None":
        """Return the location of another file, or member of the same zip file, by its `name`; None if there is none."""
        if self.member is None:
            return Location(Path(name)) if os.path.isfile(name) else None
        with reading_errors(str(self.path)), _open_archive(self.path) as archive:
            return Location(self.path, name) if name in archive.namelist() else None

    @contextmanager
    def open(self, is_model: Callable[[Stream], bool] = lambda _: True) -> Iterator[tuple["Location", Stream]]:
        """Open the bytes, decompressed, and yield their exact location with them.

        In a zip file whose member was not named, they are those of the one member that `is_model`.
        """
        with ExitStack() as stack:
            file = stack.enter_context(open_plain(self.path))
            with reading_errors(str(self)):
                archive = _open_archive(file) if self.member or is_zip(file) else None
            location = self
            if archive:
                stack.enter_context(archive)
                location = self._choose_member(archive, is_model)
            with reading_errors(str(location)):
                content = (
                    open_member(archive, location.member) if archive and location.member else open_decompressed(file)
                )
                status = os.fstat(file.fileno())
            stack.enter_context(content)
            is_plain_file = content is file and stat.S_ISREG(status.st_mode)
            yield location, Stream(str(location), content, size=status.st_size if is_plain_file else None)

    def _choose_member(self, archive: "ZipFile", is_model: Callable[[Stream], bool]) -> "Location":
        """Return the location of the member that was named, or else of the only model. Raise if there is no such."""
        names = list_members(str(self.path), archive)
        if self.member in names:
            return self
        for telltale, description in _UNREADABLE_ARCHIVES.items():
            if any(name.rpartition("/")[2] == telltale for name in names):
                raise FormatError(f"{self.path} is {description}.")

        def holds_model(member: str) -> bool:
            full_name = f"{self.path}/{member}"
            with reading_errors(full_name), open_member(archive, member) as content:
                return is_model(Stream(full_name, content, size=None))

        # An only member is taken untried, so that its reader can say what is wrong with it.
        models = names if len(names) == 1 else list(filter(holds_model, names[:_MAX_MEMBERS_TRIED]))
        if len(models) == 1 and not self.member:
            return Location(self.path, models[0])
        if not models:
            listing = ", ".join(names[:_MAX_MEMBERS_LISTED])
            raise FormatError(f"{self.path} holds no model that can be read, only: {listing}.")
        problem = f"has no member {self.member!r}" if self.member else f"holds {len(models)} models"
        raise FormatError(f"{self.path} {problem}. Name one, such as {self.path}/{models[0]}, of: {', '.join(models)}.")
