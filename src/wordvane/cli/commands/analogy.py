"""`wordvane analogy`."""

from typing import Annotated

import typer

from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.results import ResultOptions, hits_as_json, hits_table
from wordvane.cli.shared.words import as_key, read_candidates


def analogy(
    model_path: options.Model,
    words: Annotated[tuple[str, str, str], typer.Argument(metavar="A B C", help="Such as: man king woman.")],
    *,
    top: options.Top = 10,
    method: options.AnalogyMethod = "3cosadd",
    among: options.Among = None,
    vectors: options.Vectors = None,
    limit: options.Limit = None,
    encoding: options.Encoding = None,
    results: ResultOptions,
) -> None:
    """A is to B as C is to what?"""
    results.check(model_path, among)
    model = open_vectors(model_path, vectors, encoding, limit)
    a, b, c = (as_key(model, word) for word in words)
    hits = model.analogy(a, b, c, top, method=method, among=read_candidates(model, among, encoding))
    table = hits_table(hits)
    results.show(
        f"{a} is to {b} as {c} is to",
        table,
        sheet=table,
        json={"words": [a, b, c], "method": method, "composed": hits.composed, "answers": hits_as_json(hits)},
        composed=hits.composed,
    )
