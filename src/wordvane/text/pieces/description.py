"""Reading a tokenizer.json, in which a tokenizer is a normalizer, a pre-tokenizer and a model of pieces."""

from typing import Any

import msgspec

Description = dict[str, Any]  # of a tokenizer, or of one of its steps

SPACE_MARK = "▁"  # SentencePiece's stand-in for a space


class ModelOutline(msgspec.Struct):
    """How a model of pieces names the one for unknown text."""

    unk_id: int | None = None
    unk_token: str | None = None


class Outline(msgspec.Struct):
    """The short parts of a tokenizer.json."""

    model: ModelOutline
    added_tokens: list[Description] = msgspec.field(default_factory=list)
    normalizer: Description | None = None
    pre_tokenizer: Description | None = None


def steps_of(step: Description | None) -> list[Description]:
    """Return the steps of a normalizer or a pre-tokenizer in order, however its sequences are nested."""
    if step is None:
        return []
    if step.get("type") != "Sequence":
        return [step]
    parts = step.get("normalizers") or step.get("pretokenizers") or []
    return [inner for part in parts for inner in steps_of(part)]


def is_byte_level(description: Description) -> bool:
    """Return whether the pieces are runs of UTF-8 bytes, as GPT-2's are."""
    steps = steps_of(description["normalizer"]) + steps_of(description["pre_tokenizer"])
    return any(step.get("type") == "ByteLevel" for step in steps)


def marks_spaces(description: Description) -> bool:
    """Return whether a piece that begins a word begins with `SPACE_MARK`, as SentencePiece's do."""
    steps = steps_of(description["normalizer"]) + steps_of(description["pre_tokenizer"])
    return any(SPACE_MARK in (step.get("replacement"), step.get("content")) for step in steps)


def byte_letters() -> list[str]:
    """Return the letter that stands for each byte in a byte-level vocabulary (Radford et al. 2019).

    A byte that is a visible character in Latin-1 stands for itself. The others take the code points from 256 on.
    """
    visible = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    spare_codes = iter(range(256, 512))
    return [chr(byte if byte in visible else next(spare_codes)) for byte in range(256)]
