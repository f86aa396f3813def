"""`wordvane analogy`."""

from typing import Annotated

import typer

from wordvane.cli.shared import options
from wordvane.cli.shared.output import hits_as_json, print_hits, print_json
from wordvane.cli.shared.sheet import Sheet


def analogy(
    model: options.Model,
    words: Annotated[tuple[str, str, str], typer.Argument(metavar="A B C", help="Such as: man king woman.")],
    *,
    top: options.Top = 10,
    method: options.AnalogyMethod = "3cosadd",
    among: options.Among = None,
    vectors: options.Vectors = None,
    limit: options.Limit = None,
    encoding: options.Encoding = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """A is to B as C is to what?"""
    sheet.check(model, among)
    loaded = options.open_model(model, vectors, encoding, limit)
    a, b, c = (options.as_key(loaded, word) for word in words)
    hits = loaded.analogy(a, b, c, top, method=method, among=options.read_candidates(loaded, among, encoding))
    sheet.write(("Word", "Score"), ((str(word), score) for word, score in hits))
    if as_json:
        print_json({"words": [a, b, c], "method": method, "composed": hits.composed, "answers": hits_as_json(hits)})
    else:
        options.note_composed(hits.composed)
        print_hits(f"{a} is to {b} as {c} is to", hits)
