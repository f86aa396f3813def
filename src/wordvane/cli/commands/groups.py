"""`wordvane groups`."""

from typing import Annotated

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.output import hits_as_json, print_json, print_table
from wordvane.cli.shared.sheet import Sheet


def groups(
    model: options.Model,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD]...", help="The words to group. [default: the vocabulary]")
    ] = None,
    *,
    word_list: Annotated[
        str | None, typer.Option("--list", metavar="FILE", help="Group the words that this file lists.")
    ] = None,
    groups: Annotated[int | None, typer.Option("-n", "--groups", help="How many. [default: to suit the words]")] = None,
    top: Annotated[int, typer.Option("-k", "--top", min=1, help="How many of a group's words to print.")] = 12,
    seed: Annotated[int, typer.Option(help="The same seed gives the same groups.")] = 1,
    vectors: options.Vectors = None,
    limit: options.Limit = None,
    encoding: options.Encoding = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Sort words into groups of like meaning."""
    sheet.check(model, word_list)
    loaded, known, unknown = options.open_model(model, vectors, encoding, limit), None, list[str | int]()
    if words or word_list is not None:
        given = [*(words or ()), *(() if word_list is None else wordvane.read_words(word_list, encoding))]
        known, unknown = options.known_words(loaded, given, "words")
    found = list(enumerate(wordvane.group_words(loaded, known, groups=groups, seed=seed), 1))
    rows = [(str(word), number, score, loaded.count(word)) for number, hits in found for word, score in hits]
    sheet.write(("Word", "Group", "Score", "Count"), [*rows, *((str(word), None, None, None) for word in unknown)])
    if as_json:
        print_json({"groups": [hits_as_json(hits) for _, hits in found], "unknown": unknown})
        return
    options.note_composed(word for _, hits in found for word in hits.composed)
    shown = [
        (number, f"{len(hits):,}", ", ".join(str(word) for word, _ in hits[:top]) + ", …" * (len(hits) > top))
        for number, hits in found
    ]
    print_table([("Group", "Size", "Words, the most typical first"), *shown], ">><")
