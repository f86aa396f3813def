"""Reading a corpus as it was written, in order to show its sentences."""

import re
from collections.abc import Iterable, Iterator

from wordvane.sources.batches import Document, TextFile
from wordvane.sources.documents import DocumentReader, Source
from wordvane.text import layout

# Space after a stop, unless that ends an initial, "Mr." or "Dr.", or lower case or a digit follows. Or the place after
# a Chinese stop, unless a closing mark follows.
BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[MD]r\.)\s+(?![a-z\d])|(?<=[。！？])(?![”」』）])")


def _texts_of(document: Document) -> Iterable[str]:
    """Return a file in blocks, and any other document as one text."""
    if isinstance(document, TextFile):
        return layout.cut_into_blocks(document.name, document.parts, at_punctuation=True)
    if isinstance(document, str):
        return [document]
    return [" ".join(map(str, document))]


def _unwrap(text: str) -> str:
    """Put each paragraph on one line, if the text is hard-wrapped."""
    if "\n" in text and layout.is_hard_wrapped(text):
        return layout.join_lines(text, keep_paragraphs=True, mend_words=True)
    return text


def paragraph_blocks(opener: DocumentReader, source: Source) -> Iterator[str]:
    """Yield the source's text in blocks that have a paragraph or a document on each line."""
    texts: list[str] = []
    length = 0
    for document in opener.documents(source):
        for text in _texts_of(document):
            texts.append(_unwrap(text))
            length += len(text) + 1
            if length > layout.BLOCK_SIZE // 4:
                yield "\n".join(texts)
                texts = []
                length = 0
    yield "\n".join(texts)
