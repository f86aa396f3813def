"""`wordvane similar`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import wordvane
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.printing import note
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text, hits_as_json
from wordvane.cli.shared.words import Key, as_key, gather_words, look_up, read_candidates
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.embeddings.lookup import Hits

_WORD = Text("Word", "word")
_SCORE = Number("Score", "score", "{:.3f}")
_COUNT = Number("Count", "count", "{:,}×")
_EXAMPLE = Text("Example", "example")
_SEEDS = Text("Seeds", "seeds")


def similar(
    model_path: options.Model,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORD...", help="Seeds. Several are pooled into one query.")
    ] = None,
    *,
    seeds_file: Annotated[
        str | None, typer.Option("--seeds", metavar="FILE", help="Take seeds from this list too.")
    ] = None,
    top: options.Top = 10,
    minus: Annotated[list[str] | None, typer.Option(metavar="WORD", help="Subtract this word; repeatable.")] = None,
    each: Annotated[bool, typer.Option("--each", help="Answer for each word on its own.")] = False,
    among: options.Among = None,
    metric: Annotated[Literal["cosine", "dot"], typer.Option(help="How near is measured.")] = "cosine",
    threshold: Annotated[
        float | None, typer.Option(metavar="SCORE", help="Leave out the words whose score is below this.")
    ] = None,
    corpus: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Show a sentence from this text for each hit; repeatable.")
    ] = None,
    column: reading.Column = None,
    where: reading.Where = None,
    plain: reading.Plain = False,
    vectors: options.Vectors = None,
    limit: options.Limit = None,
    encoding: options.Encoding = None,
    encoding_errors: reading.EncodingErrors = "strict",
    results: ResultOptions,
) -> None:
    """Show the nearest words, with their counts."""
    if not words and seeds_file is None:
        raise SettingsError("Give at least one word to find neighbours for, or --seeds FILE.")
    if (column or where or plain) and not corpus:
        raise SettingsError("--where, --column and --plain apply only with --corpus.")
    results.check(model_path, seeds_file, among, *corpus or ())
    model = open_vectors(model_path, vectors, encoding, limit)
    seeds, unknown = look_up(model, gather_words(words, seeds_file, encoding), "seeds")
    subtracted = [as_key(model, word) for word in minus or ()]
    candidates = read_candidates(model, among, encoding)

    search: dict[str, Any] = {"k": top, "among": candidates, "metric": metric, "threshold": threshold}
    if each:
        queries = [[seed] for seed in seeds]
        answers = _answer_each(model, seeds, subtracted, search)
    else:
        queries = [seeds]
        answers = [model.most_similar(seeds, minus=subtracted, **search)]
    examples = None
    if corpus:
        neighbours = [word for hits in answers for word, _ in hits]
        examples = wordvane.find_examples(
            model,
            neighbours,
            corpus,
            column=column,
            where=where,
            plain=plain,
            encoding=encoding,
            encoding_errors=encoding_errors,
        )

    reports = [
        {
            "words": query,
            "minus": subtracted,
            "unknown": unknown,
            "composed": hits.composed,
            "neighbours": _rows(model, hits, examples),
        }
        for query, hits in zip(queries, answers, strict=True)
    ]
    _show(reports, results, has_counts=model.counts is not None, has_examples=examples is not None)


def _answer_each(model: "Embeddings", words: list[Key], minus: list[Key], search: dict[str, Any]) -> "list[Hits]":
    """Return each word's neighbours. A query with no direction gets none and a note, and the others are answered."""
    from wordvane.embeddings.directions import NoDirectionError
    from wordvane.embeddings.lookup import Hits

    def answer(word: Key) -> Hits:
        try:
            return model.most_similar(word, minus=minus, **search)
        except NoDirectionError as error:
            note(f"Note: {word!r} gets no neighbours. {error}")
            return Hits()

    if minus:
        return [answer(word) for word in words]
    answers = model.most_similar_each(words, **search)
    return [hits or answer(word) for word, hits in zip(words, answers, strict=True)]  # asking again gives the reason


def _rows(model: "Embeddings", hits: "Hits", examples: Mapping[Key, str] | None) -> list[dict[str, Any]]:
    """Return a row for each neighbour, with its count and its example if there are such."""
    rows = hits_as_json(hits)
    for row in rows:
        if model.counts is not None:
            row["count"] = model.count(row["word"])
        if examples is not None:
            row["example"] = examples.get(row["word"])
    return rows


def _show(reports: list[dict[str, Any]], results: ResultOptions, has_counts: bool, has_examples: bool) -> None:
    """Print a table under each query. The spreadsheet has them all, with the query in its last column."""
    printed: list[Table | str] = []
    sheet_rows = []
    for report in reports:
        added = " + ".join(map(str, report["words"]))
        query = " - ".join([added, *map(str, report["minus"])])
        rows = report["neighbours"]
        printed += [query, Table([_WORD, _SCORE, _COUNT, _EXAMPLE], rows, print_headings=False, indent="  ")]
        sheet_rows += [row | {"seeds": query} for row in rows]

    sheet_columns: list[Column] = [_WORD, _SCORE]
    if has_counts:
        sheet_columns.append(_COUNT)
    if has_examples:
        sheet_columns.append(_EXAMPLE)
    composed = [word for report in reports for word in report["composed"]]
    results.show(*printed, sheet=Table([*sheet_columns, _SEEDS], sheet_rows), json=reports, composed=composed)
