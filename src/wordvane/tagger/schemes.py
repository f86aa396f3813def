"""Tags and the entities that they stand for.

A tag is O, for outside any entity, or a prefix and a type, as in B-PER. In BIOES the prefixes mark an entity's
beginning, inside and end, and an entity of a single token. BIO has only B and I. Data with one kind of entity may
have bare prefixes for tags.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

UNNAMED_TYPE = "ENTITY"  # of tags that are only a prefix

_TAG = re.compile(r"O|([BIESMLU])(?:-(\S+))?", re.IGNORECASE)
_TO_BIOES = {"M": "I", "L": "E", "U": "S"}  # the other prefixes of BMES and BILOU


class Span(NamedTuple):
    """An entity in a list of tokens.

    Attributes:
        start: The position of its first token.
        stop: The position after its last token.
        type: Its kind, such as PER.
    """

    start: int
    stop: int
    type: str


def standard_tag(tag: str) -> str | None:
    """Return the tag with an upper-case prefix of BIOES and a type, or None if it is no tag."""
    match = _TAG.fullmatch(tag)
    if not match:
        return None
    prefix, entity_type = match.groups()
    if prefix is None:
        return "O"
    prefix = prefix.upper()
    return f"{_TO_BIOES.get(prefix, prefix)}-{entity_type or UNNAMED_TYPE}"


def is_bare_prefix(tag: str) -> bool:
    """Return whether a tag marks an entity without naming its type, as B and I do."""
    return len(tag) == 1 and tag.upper() in "BIESMLU"


def spans_of(tags: Iterable[str]) -> list[Span]:
    """Return the entities that IOB1, BIO or BIOES tags mark. As in conlleval, a stray I or E begins an entity."""
    spans: list[Span] = []
    is_in_entity = False
    for position, tag in enumerate(tags):
        if tag != "O":
            entity_type = tag[2:]
            if is_in_entity and tag[0] in "IE" and spans[-1].type == entity_type:
                spans[-1] = Span(spans[-1].start, position + 1, entity_type)
            else:
                spans.append(Span(position, position + 1, entity_type))
        is_in_entity = tag[0] in "BI"
    return spans


def tags_of(spans: Iterable[Span], length: int, *, bioes: bool) -> list[str]:
    """Return the tags of a sentence of that length that has those entities, in BIOES or else in BIO."""
    tags = ["O"] * length
    for start, stop, entity_type in spans:
        tags[start:stop] = [f"B-{entity_type}"] + [f"I-{entity_type}"] * (stop - start - 1)
        if bioes:
            last_prefix = "E" if stop - start > 1 else "S"
            tags[stop - 1] = f"{last_prefix}-{entity_type}"
    return tags


def tag_set(types: Sequence[str], *, bioes: bool) -> list[str]:
    """Return all tags for those types, in BIOES or else in BIO, in the order of the network's outputs."""
    prefixes = "BIES" if bioes else "BI"
    return ["O", *(f"{prefix}-{entity_type}" for entity_type in types for prefix in prefixes)]


def forbidden_transitions(tags: Sequence[str]) -> NDArray[np.bool_]:
    """Return where BIOES forbids a row's tag to be followed by a column's: (tags + 1, tags + 1).

    The last row and column are a sentence's edge, which acts as O.
    """
    with_edge = [*tags, "O"]
    left_open = [tag[2:] if tag[0] in "BI" else None for tag in with_edge]  # the type that must go on after the tag
    continued = [tag[2:] if tag[0] in "IE" else None for tag in with_edge]  # the type with which the tag goes on
    return np.array([[before != after for after in continued] for before in left_open])
