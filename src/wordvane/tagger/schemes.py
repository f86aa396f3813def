"""Tags and the entities that they stand for."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_TAG = re.compile(r"O|([BIESMLU])-(\S+)", re.IGNORECASE)
_PREFIXES = {"M": "I", "L": "E", "U": "S"}  # of BMES and BILOU


class Span(NamedTuple):
    """The tokens from `start` up to `stop`."""

    start: int
    stop: int
    type: str


def standard(tag: str) -> str | None:
    """The tag with a prefix of BIOES, or None if it is no tag."""
    if not (found := _TAG.fullmatch(tag)):
        return None
    return f"{_PREFIXES.get(found[1].upper(), found[1].upper())}-{found[2]}" if found[1] else "O"


def spans_of(tags: Iterable[str]) -> list[Span]:
    """For IOB1, BIO and BIOES alike, as conlleval reads them: an I or E that continues nothing begins an entity."""
    spans, is_open = list[Span](), False
    for at, tag in enumerate(tags):
        if tag != "O":
            if is_open and tag[0] in "IE" and spans[-1].type == tag[2:]:
                spans[-1] = Span(spans[-1].start, at + 1, tag[2:])
            else:
                spans.append(Span(at, at + 1, tag[2:]))
        is_open = tag[0] in "BI"
    return spans


def tags_of(spans: Iterable[Span], length: int, mark_ends: bool) -> list[str]:
    """In BIOES if `mark_ends`, else in BIO."""
    tags = ["O"] * length
    for start, stop, kind in spans:
        tags[start:stop] = [f"B-{kind}"] + [f"I-{kind}"] * (stop - start - 1)
        if mark_ends:
            tags[stop - 1] = f"{'E' if stop - start > 1 else 'S'}-{kind}"
    return tags


def tag_set(types: Sequence[str], mark_ends: bool) -> list[str]:
    return ["O", *(f"{prefix}-{kind}" for kind in types for prefix in ("BIES" if mark_ends else "BI"))]


def forbidden(tags: Sequence[str]) -> NDArray[np.bool_]:
    """(tags + 1, tags + 1): the transitions that BIOES does not allow. A sentence's edge, which is last, acts as O."""
    edged = [*tags, "O"]
    opened, needed = ([tag[2:] if tag[0] in prefixes else "" for tag in edged] for prefixes in ("BI", "IE"))
    return np.array([[before != after for after in needed] for before in opened])
