"""`wordvane similar`."""

from typing import Annotated, Literal

import typer

from wordvane.cli import options
from wordvane.cli.output import hits_as_json, print_hits, print_json


def similar(
    model: options.Model,
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="Several are pooled into one query.")],
    top: options.Top = 10,
    minus: Annotated[list[str] | None, typer.Option(metavar="WORD", help="Subtract this word; repeatable.")] = None,
    each: Annotated[bool, typer.Option("--each", help="Answer for each word on its own.")] = False,
    among: options.Among = None,
    metric: Annotated[Literal["cosine", "dot"], typer.Option(help="How near is measured.")] = "cosine",
    vectors: options.Vectors = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Show the nearest words."""
    loaded = options.open_model(model, vectors, encoding)
    added, subtracted = ([options.as_key(loaded, word) for word in given] for given in (words, minus or []))
    candidates = options.read_candidates(loaded, among, encoding)
    queries = [[word] for word in added] if each else [added]
    if each and not subtracted:
        answers = loaded.most_similar_each(added, top, among=candidates, metric=metric)
    else:
        answers = [
            loaded.most_similar(query, top, minus=subtracted, among=candidates, metric=metric) for query in queries
        ]
    results = list(zip(queries, answers, strict=True))
    if as_json:
        print_json(
            [
                {"words": query, "minus": subtracted, "composed": hits.composed, "neighbours": hits_as_json(hits)}
                for query, hits in results
            ]
        )
        return
    options.note_composed(word for hits in answers for word in hits.composed)
    for query, hits in results:
        print_hits(" - ".join([" + ".join(map(str, query)), *map(str, subtracted)]), hits)
