"""`wordvane demo`."""

from typing import Annotated

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output import hits_as_json, note, print_json, print_table
from wordvane.cli.shared.summary import summarize

_WORDS = ("violin", "france", "happy", "wolf", "wine", "physics", "red")


def demo(
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="FILE", help="Keep the model in this file.")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Train on WordNet's definitions, and show some neighbours."""
    from wordvane.formats.exporting import format_for
    from wordvane.sources.wordnet import demo_texts

    if output:
        file_format = format_for(output, can_be_told=False)
        options.check_output(output, [], force)
    with Monitor(epoch_lines=False) as monitor:
        model = wordvane.train(demo_texts(), progress=monitor)
    if output:
        options.note_losses(model, file_format)
        wordvane.export(model, output, file_format)
    summarize(model, monitor, output)
    neighbours = dict(zip(_WORDS, model.most_similar_each(_WORDS, k=6), strict=True))
    if as_json:
        print_json({word: hits_as_json(hits) for word, hits in neighbours.items()})
        return
    note("")
    print_table([(word, ", ".join(str(near) for near, _ in hits)) for word, hits in neighbours.items()], "<<")
