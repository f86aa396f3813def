"""`wordvane similar`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import wordvane
from wordvane._util.wording import printable
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.output import note, print_json, print_table
from wordvane.cli.shared.sheet import Sheet
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.embeddings.lookup import Hits
    from wordvane.embeddings.search import Metric
    from wordvane.text.vocabulary import Key


def similar(
    model: options.Model,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORD...", help="Seeds. Several are pooled into one query.")
    ] = None,
    *,
    seeds: Annotated[str | None, typer.Option(metavar="FILE", help="Take seeds from this list too.")] = None,
    top: options.Top = 10,
    minus: Annotated[list[str] | None, typer.Option(metavar="WORD", help="Subtract this word; repeatable.")] = None,
    each: Annotated[bool, typer.Option("--each", help="Answer for each word on its own.")] = False,
    among: options.Among = None,
    metric: Annotated[Literal["cosine", "dot"], typer.Option(help="How near is measured.")] = "cosine",
    corpus: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Show a sentence from this text for each hit; repeatable.")
    ] = None,
    column: reading.Column = None,
    plain: reading.Plain = False,
    vectors: options.Vectors = None,
    limit: options.Limit = None,
    encoding: options.Encoding = None,
    encoding_errors: reading.EncodingErrors = "strict",
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Show the nearest words, with their counts."""
    if not words and seeds is None:
        raise SettingsError("Give at least one word to find neighbours for, or --seeds FILE.")
    if (column or plain) and not corpus:
        raise SettingsError("--column and --plain apply only with --corpus.")
    sheet.check(model, seeds, among, *corpus or ())
    loaded = options.open_model(model, vectors, encoding, limit)
    given = [*(words or ()), *(() if seeds is None else wordvane.read_words(seeds, encoding))]
    added, unknown = options.known_words(loaded, given, "seeds")
    subtracted = [options.as_key(loaded, word) for word in minus or ()]
    candidates = options.read_candidates(loaded, among, encoding)
    queries = [[word] for word in added] if each else [added]
    titles = [" - ".join([" + ".join(map(str, query)), *map(str, subtracted)]) for query in queries]
    if each:
        answers = _each(loaded, added, subtracted, top, candidates, metric)
    else:
        answers = [loaded.most_similar(added, top, minus=subtracted, among=candidates, metric=metric)]
    found, examples = [word for hits in answers for word, _ in hits], None
    if corpus:
        examples = wordvane.find_examples(
            loaded, found, corpus, column=column, plain=plain, encoding=encoding, encoding_errors=encoding_errors
        )

    def facts(word: str | int, score: float) -> dict[str, Any]:
        known: dict[str, Any] = {"word": word, "score": round(score, 6)}
        known |= {} if loaded.counts is None else {"count": loaded.count(word)}
        return known if examples is None else known | {"example": examples.get(word)}

    tables = [[facts(*hit) for hit in hits] for hits in answers]
    sheet.write(
        [*map(str.title, facts(added[0], 0)), "Seeds"],
        (
            [*(row | {"word": str(row["word"])}).values(), title]
            for title, rows in zip(titles, tables, strict=True)
            for row in rows
        ),
    )
    if as_json:
        print_json(
            [
                {"words": query, "minus": subtracted, "unknown": unknown, "composed": hits.composed, "neighbours": rows}
                for query, hits, rows in zip(queries, answers, tables, strict=True)
            ]
        )
        return
    options.note_composed(word for hits in answers for word in hits.composed)
    for title, rows in zip(titles, tables, strict=True):
        print(printable(title))
        shown = [
            (
                row["word"],
                f"{row['score']:.3f}",
                f"{row['count']:,}×" if "count" in row else "",
                row.get("example") or "",
            )
            for row in rows
        ]
        print_table(shown, "<>><", "  ")


def _each(
    model: "Embeddings", words: "list[Key]", minus: "list[Key]", k: int, among: "list[Key] | None", metric: "Metric"
) -> "list[Hits]":
    """Each word's neighbours. A query with no direction gets an empty list and a note, and the others are answered."""
    from wordvane.embeddings.directions import NoDirectionError
    from wordvane.embeddings.lookup import Hits

    def one(word: "Key") -> Hits:
        try:
            return model.most_similar(word, k, minus=minus, among=among, metric=metric)
        except NoDirectionError as error:
            note(f"Note: {word!r} gets no neighbours. {error}")
            return Hits()

    if minus:
        return [one(word) for word in words]
    answers = model.most_similar_each(words, k, among=among, metric=metric)
    return [hits or one(word) for word, hits in zip(words, answers, strict=True)]  # asking again gives the reason
