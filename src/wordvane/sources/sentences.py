"""A corpus as it was written, for showing its sentences."""

import re
from collections.abc import Iterable, Iterator

from wordvane.sources.documents import Opener, Source, TextFile
from wordvane.text import layout

BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[MD]r\.)\s+(?![a-z\d])|(?<=[。！？])(?![”」』）])")


def paragraph_blocks(opener: Opener, source: Source) -> Iterator[str]:
    """The text, with a paragraph or a document on each line."""

    def unwrapped(text: str) -> str:
        return layout.join_lines(text, True, True) if "\n" in text and layout.is_hard_wrapped(text) else text

    waiting, size = list[str](), 0
    for document in opener.documents(source):
        if isinstance(document, TextFile):
            parts: Iterable[str] = layout.blocks(*document, at_punctuation=True)
        else:
            parts = [document if isinstance(document, str) else " ".join(map(str, document))]
        for part in parts:
            waiting.append(unwrapped(part))
            if (size := size + len(part) + 1) > layout.BLOCK // 4:
                yield "\n".join(waiting)
                waiting, size = [], 0
    yield "\n".join(waiting)
