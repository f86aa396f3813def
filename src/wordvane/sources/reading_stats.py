"""What was met and decided while a corpus was read. Its summary and notes are made from this."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Self


@dataclass(slots=True)
class ReadingStats:
    """Running counts, which `DocumentReader` and `PassageReader` add to."""

    # Documents, by their kind
    files: int = 0  # that are not tables
    tables: int = 0  # files that are
    texts: int = 0  # strings, whether given as such or as a table's rows
    token_lists: int = 0

    # What was left out or repaired
    duplicate_files: int = 0  # reached again, as through a link
    vector_files: list[str] = field(default_factory=list)  # their names
    markup: list[tuple[str, str]] = field(default_factory=list)  # each kind, with a file or column that had it
    textless_files: list[str] = field(default_factory=list)  # of which nothing was left without their markup
    rows_tested: int = 0  # by `where`
    rows_chosen: int = 0
    empty_rows: int = 0
    fasttext_labels: int = 0
    replaced_characters: int = 0  # that could not be decoded

    # What was decided
    table_layouts: list[tuple[str, str]] = field(default_factory=list)  # what each table was taken for, and its name
    table_notes: list[str] = field(default_factory=list)  # further sentences, which may repeat
    hard_wrapped: int = 0  # documents that were read by paragraph
    hyphens_joined: int = 0  # at the ends of lines, that were removed
    hyphens_kept: int = 0  # likewise, that were taken to belong to their words
    item_separators: set[str] = field(default_factory=set)  # by name, such as "commas"
    raw_chinese: int = 0  # characters of text that was segmented here
    segmented_chinese: int = 0  # characters of text that was taken as segmented already

    @classmethod
    def merged(cls, parts: Iterable[Self]) -> Self:
        """Return the sum of what was met in the parts of a corpus, which were read apart."""
        total = cls()
        for part in parts:
            for name in (member.name for member in fields(cls)):
                so_far = getattr(total, name)
                more = getattr(part, name)
                setattr(total, name, so_far | more if isinstance(more, set) else so_far + more)
        return total

    @property
    def prose_documents(self) -> int:
        """The number of documents that came as text, and not as tokens."""
        return self.files + self.texts
