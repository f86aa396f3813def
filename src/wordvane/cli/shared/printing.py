"""Printing: results go to standard output, and everything else to standard error.

Users' words stay text, whatever they hold: their control characters are escaped.
"""

import json
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from wordvane._util.wording import printable
from wordvane.cli.shared.spelling import with_options

# The control characters that json.dumps leaves as they are, and the surrogates that stand for undecodable bytes.
_UNSAFE_IN_JSON = "[\x7f-\x9f\ud800-\udfff]"


def print_status(line: str) -> None:
    """Print one of the command's own lines to standard error. It may quote users' words, which stay as they are."""
    print(printable(line), file=sys.stderr, flush=True)


def note(message: str) -> None:
    """Print a message from the library to standard error, with its Python parameters spelled as options."""
    print_status(with_options(message))


def print_notes(messages: Iterable[str]) -> None:
    """Print each of the library's notes on a line of its own."""
    for message in messages:
        note(f"Note: {message}")


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Print the library's warnings as notes, without Python's file name and line."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"Note: {message}")
        yield


def print_json(value: Any) -> None:
    """Print a value as JSON, in ASCII if standard output does not take Unicode."""
    takes_unicode = sys.stdout.encoding.lower().startswith("utf")
    text = json.dumps(value, ensure_ascii=not takes_unicode, indent=2)
    print(re.sub(_UNSAFE_IN_JSON, lambda match: f"\\u{ord(match[0]):04x}", text))
