"""`wordvane groups`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.results import Column, Number, ResultOptions, Row, Table, Text, hits_as_json
from wordvane.cli.shared.words import Key, gather_words, join_first, look_up

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.embeddings.lookup import Hits

_GROUP_COLUMNS: list[Column] = [
    Number("Group", "group"),
    Number("Size", "size", "{:,}"),
    Text("Words, the most typical first", "words"),
]
_WORD_COLUMNS: list[Column] = [
    Text("Word", "word"),
    Number("Group", "group"),
    Number("Score", "score"),
    Number("Count", "count"),
]


def groups(
    model_path: options.Model,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD]...", help="The words to group. [default: the vocabulary]")
    ] = None,
    *,
    word_list: Annotated[
        str | None, typer.Option("--list", metavar="FILE", help="Group the words that this file lists.")
    ] = None,
    group_count: Annotated[
        int | None, typer.Option("-n", "--groups", help="How many. [default: to suit the words]")
    ] = None,
    top: Annotated[int, typer.Option("-k", "--top", min=1, help="How many of a group's words to print.")] = 12,
    seed: Annotated[int, typer.Option(help="The same seed gives the same groups.")] = 1,
    vectors: options.Vectors = None,
    limit: options.Limit = None,
    encoding: options.Encoding = None,
    results: ResultOptions,
) -> None:
    """Sort words into groups of like meaning."""
    results.check(model_path, word_list)
    model = open_vectors(model_path, vectors, encoding, limit)
    known: list[Key] | None = None  # which means the whole vocabulary
    unknown: list[Key] = []
    if words or word_list is not None:
        known, unknown = look_up(model, gather_words(words, word_list, encoding), "words")
    word_groups = wordvane.group_words(model, known, groups=group_count, seed=seed)

    group_rows = [
        {"group": number, "size": len(hits), "words": join_first([word for word, _ in hits], top)}
        for number, hits in enumerate(word_groups, 1)
    ]
    results.show(
        Table(_GROUP_COLUMNS, group_rows),
        sheet=Table(_WORD_COLUMNS, _word_rows(model, word_groups, unknown)),
        json={"groups": [hits_as_json(hits) for hits in word_groups], "unknown": unknown},
        composed=[word for hits in word_groups for word in hits.composed],
    )


def _word_rows(model: "Embeddings", word_groups: "Sequence[Hits]", unknown: list[Key]) -> Iterator[Row]:
    """Yield a row for every word, with those that are in no group last."""
    for number, hits in enumerate(word_groups, 1):
        for word, score in hits:
            yield {"word": word, "group": number, "score": score, "count": model.count(word)}
    for word in unknown:
        yield {"word": word}
