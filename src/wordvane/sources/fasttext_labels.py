"""The labels in a file that was made for fastText's classifier, such as `__label__sport`. They are not its text."""

import re

from wordvane.sources.reading_stats import ReadingStats

LABEL_PREFIX = "__label__"
_LABEL = re.compile(rf"(?<![^\s\0]){LABEL_PREFIX}[^\s\0]+")


def without_labels(text: str, stats: ReadingStats, replacement: str = "") -> str:
    """Return the text with `replacement` for each label, and count the labels."""
    if "_" in text and LABEL_PREFIX in text:  # one character is found far sooner
        text, labels = _LABEL.subn(replacement, text)
        stats.fasttext_labels += labels
    return text
