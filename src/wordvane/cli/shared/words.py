"""The words that a user gives, as arguments or in lists, and the notes on those that a model lacks."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import wordvane
from wordvane.cli.shared.printing import print_status
from wordvane.errors import InputError

if TYPE_CHECKING:
    from wordvane.corpus.cooccurrence import Cooccurrence
    from wordvane.embeddings.embeddings import Embeddings

Key = str | int  # as in wordvane.text.vocabulary, which would import NumPy

_COMMAS = "[,，、]"
_LIST_FILE_ENDING = re.compile(r"\.(txt|[ct]sv|xlsx|parquet|jsonl?)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)


class Lookup(NamedTuple):
    """The user's words, split by whether the model has a vector for them."""

    known: list[Key]
    unknown: list[Key]


def as_key(model: "Embeddings | Cooccurrence", word: str) -> Key:
    """Return the key that an argument means: the word itself, or the item's id that its digits spell."""
    from wordvane.text import vocabulary

    return vocabulary.as_key(model, word)


def join_words(words: Iterable[Key]) -> str:
    """Return the words with commas between them."""
    return ", ".join(map(str, words))


def join_first(words: Sequence[Key], limit: int) -> str:
    """Return the first words with commas between them, and an ellipsis if there are more."""
    return join_words([*words[:limit], "…"] if len(words) > limit else words)


def _quote_first(words: list[Key], limit: int = 10) -> str:
    """Return the first words in quotes, and how many more there are."""
    quoted = ", ".join(map(repr, words[:limit]))
    return f"{quoted} and {len(words) - limit:,} more" if len(words) > limit else quoted


def look_up(model: "Embeddings", words: Iterable[str], label: str) -> Lookup:
    """Find which words have vectors, and name the others in a note. If none has one, that is an error.

    `label` is what the messages call the words, such as "seeds".
    """
    keys = [as_key(model, word) for word in words]
    composed = model.composed(keys)
    known: list[Key] = []
    unknown: list[Key] = []
    for key in keys:
        if key in model or key in composed:
            known.append(key)
        else:
            unknown.append(key)

    if len(unknown) == len(keys) == 1:
        model[unknown]  # raises the error that suggests spellings
    if not known:
        raise InputError(
            f"The model knows none of the {len(keys):,} {label}: {_quote_first(unknown)}. "
            "Check their spelling, and list one on each line."
        )
    if unknown:
        print_status(
            f"Note: {len(unknown):,} of {len(keys):,} {label} are not in the vocabulary, and were left out: "
            f"{_quote_first(unknown, 50)}"
        )
    return Lookup(known, unknown)


def is_list_file(argument: str) -> bool:
    """Return whether an argument names a file of words, and is not the words themselves."""
    return bool(_LIST_FILE_ENDING.search(argument))


def look_up_lists(model: "Embeddings", arguments: Iterable[str], label: str, encoding: str | None) -> Lookup:
    """Do `look_up` on arguments that are each a file of words, or words between commas."""
    words: list[str] = []
    for argument in arguments:
        if is_list_file(argument):
            words += wordvane.read_words(argument, encoding)
        elif argument in model:  # a word may have a comma in it
            words.append(argument)
        else:
            words += re.split(_COMMAS, argument)
    return look_up(model, [word.strip() for word in words if word.strip()], label)


def gather_words(arguments: list[str] | None, list_file: str | None, encoding: str | None) -> list[str]:
    """Return the words that are given as arguments, and then those in the file, if there is one."""
    words = list(arguments or ())
    if list_file is not None:
        words += wordvane.read_words(list_file, encoding)
    return words


def read_candidates(model: "Embeddings", path: str | None, encoding: str | None) -> list[Key] | None:
    """Return the known words of the file that --among names, or None without that option."""
    if path is None:
        return None
    return look_up(model, wordvane.read_words(path, encoding), "candidates").known


def nearest_words(model: "Embeddings", words: Sequence[Key], k: int = 4) -> list[list[Key]]:
    """Return a few neighbours of each word, without their scores, as a hint of what it means to the model."""
    return [[neighbour for neighbour, _ in hits] for hits in model.most_similar_each(words, k)]


def note_composed(words: Iterable[Key]) -> None:
    """Name the words whose vectors were made from n-grams or word pieces, if there are any."""
    distinct = list(dict.fromkeys(words))
    if distinct:
        print_status(f"Note: not in the vocabulary, and composed from subwords: {_quote_first(distinct)}")
