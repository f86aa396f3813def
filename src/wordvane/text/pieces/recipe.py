"""Telling from a tokenizer.json whether the kernels can do its work, and with which options.

They can if it changes a text character by character, apart from runs of spaces, and splits it in a way that they know.
"""

from dataclasses import dataclass
from typing import Literal

from wordvane.text.pieces.description import SPACE_MARK, Description, byte_letters, steps_of

_COMPOSING_STEPS = {"NFC", "NFKC", "Precompiled"}  # they may join a character to the one before it
_CHARACTER_STEPS = {"BertNormalizer", "Lowercase", "StripAccents", "NFD", "NFKD", "Nmt", *_COMPOSING_STEPS}
_RUNS_OF_SPACES = (" {2,}", " +", r"\s+")
_WORD_SPLITTERS = ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")


@dataclass
class Recipe:
    """What a tokenizer does, in the kernels' terms.

    Attributes:
        method: "WordPiece", "Unigram" or "BPE", which is byte-level.
        character_steps: The normalizer's steps that decide what one character becomes.
        composes: Whether one of them may join characters, such as a letter and its accent.
        collapses_spaces: A run of spaces becomes one.
        strips_start: The spaces at the start of a text are taken off.
        strips_end: Those at its end are.
        prepends_space: A text that does not begin with a space is then given one.
        splits_at_spaces: No piece goes on past a space.
        drops_whitespace: Any whitespace counts as a space.
    """

    method: Literal["WordPiece", "Unigram", "BPE"]
    character_steps: list[Description]
    composes: bool = False
    collapses_spaces: bool = False
    strips_start: bool = False
    strips_end: bool = False
    prepends_space: bool = False
    splits_at_spaces: bool = True
    drops_whitespace: bool = False


def recipe_for(description: Description) -> Recipe | None:
    """Return a tokenizer's recipe, or None if it does anything that the kernels do not."""
    recipe = Recipe(description["model"]["type"], [])
    follow_splitter = {"WordPiece": _follow_wordpiece, "Unigram": _follow_unigram, "BPE": _follow_byte_pairs}
    if recipe.method not in follow_splitter or not _follow_normalizer(recipe, steps_of(description["normalizer"])):
        return None
    splitters = steps_of(description["pre_tokenizer"])
    return recipe if follow_splitter[recipe.method](recipe, splitters, description["model"]) else None


def splits_at_spaces(description: Description) -> bool:
    """Return whether nothing in a tokenizer looks past a space, and a space is in no piece, as in BERT's."""
    normalizers = {step.get("type") for step in steps_of(description["normalizer"])}
    splitters = [step.get("type") for step in steps_of(description["pre_tokenizer"])]
    added = "".join(token["content"] for token in description["added_tokens"])
    return (
        normalizers <= _CHARACTER_STEPS - _COMPOSING_STEPS
        and len(splitters) == 1
        and splitters[0] in _WORD_SPLITTERS
        and all("!" <= character <= "~" for character in added)  # which no normalizer turns into a space
    )


def _follow_normalizer(recipe: Recipe, steps: list[Description]) -> bool:
    """Note the normalizer's steps in the recipe, and return whether the kernels can take them.

    The kernels change all characters first, and the spaces last. So a step that may make new spaces must not come after
    they are stripped, and must be followed by another collapse if it comes after one.
    """
    may_have_runs = False
    for step in steps:
        pattern = step.get("pattern", {})
        if step["type"] == "Strip":
            recipe.strips_start |= step["strip_left"]
            recipe.strips_end |= step["strip_right"]
            continue
        if pattern.get("Regex") in _RUNS_OF_SPACES and step["content"] == " ":
            recipe.collapses_spaces = True
            may_have_runs = False
        elif step["type"] in _CHARACTER_STEPS or _replaces_one_character(step):
            if recipe.strips_start or recipe.strips_end:
                return False
            may_have_runs = recipe.collapses_spaces
        else:
            return False
        recipe.composes |= step["type"] in _COMPOSING_STEPS
        recipe.character_steps.append(step)
    return not may_have_runs


def _replaces_one_character(step: Description) -> bool:
    """Return whether a step replaces one character, other than a space, wherever it stands."""
    old = step.get("pattern", {}).get("String", "")
    return step["type"] == "Replace" and len(old) == 1 and not old.isspace()


def _follow_wordpiece(recipe: Recipe, splitters: list[Description], model: Description) -> bool:
    recipe.drops_whitespace = True
    has_unknown = model["unk_token"] in model["vocab"]
    return has_unknown and len(splitters) == 1 and splitters[0]["type"] in _WORD_SPLITTERS


def _follow_unigram(recipe: Recipe, splitters: list[Description], model: Description) -> bool:
    kinds = [step["type"] for step in splitters]
    if kinds not in (["Metaspace"], ["WhitespaceSplit", "Metaspace"]):
        return False
    metaspace = splitters[-1]
    if metaspace["replacement"] != SPACE_MARK or metaspace["prepend_scheme"] != "always":
        return False
    recipe.prepends_space = True
    recipe.splits_at_spaces = metaspace["split"]
    if len(splitters) == 2:  # each word gets one space before it, and is cut by itself
        recipe.drops_whitespace = True
        recipe.collapses_spaces = True
        recipe.strips_end = True
        recipe.splits_at_spaces = True
    return model["unk_id"] is not None and not model["byte_fallback"]


def _follow_byte_pairs(recipe: Recipe, splitters: list[Description], model: Description) -> bool:
    if [step["type"] for step in splitters] != ["ByteLevel"] or not splitters[0]["use_regex"]:
        return False
    if recipe.collapses_spaces or recipe.strips_start or recipe.strips_end:
        return False
    recipe.prepends_space = splitters[0]["add_prefix_space"]
    has_extras = any(map(model.get, ("dropout", "continuing_subword_prefix", "end_of_word_suffix", "ignore_merges")))
    has_pairs = not any(isinstance(merge, str) for merge in model["merges"][:1])
    return has_pairs and not has_extras and all(letter in model["vocab"] for letter in byte_letters())
