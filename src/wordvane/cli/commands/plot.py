"""`wordvane plot`."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

import wordvane
from wordvane._util.wording import count
from wordvane.cli.shared import options
from wordvane.cli.shared.grouping import with_groups
from wordvane.cli.shared.output import note, print_json
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.plots import Plot

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Draw a figure as PNG, SVG or PDF.")

Words = Annotated[
    list[str] | None, typer.Argument(metavar="WORD...", help="Words, or .txt, .csv or .xlsx files that list them.")
]


class Page(NamedTuple):
    output: Annotated[str, typer.Option("-o", "--output", metavar="FILE", help="The .png, .svg or .pdf to write.")]
    coordinates: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the numbers that are drawn to this .csv or .xlsx too.")
    ] = None
    title: Annotated[str | None, typer.Option(metavar="TEXT")] = None
    width: Annotated[float | None, typer.Option(help="In inches. [default: 6.5; 5 for the loss]")] = None
    dpi: Annotated[float, typer.Option(help="Of a PNG.")] = 300
    font: Annotated[str | None, typer.Option(metavar="NAME", help="A font or its file, to try first.")] = None
    force: options.Force = False
    as_json: Annotated[bool, typer.Option("--json", help="Print those numbers as JSON.")] = False

    def check(self, *inputs: str | None) -> dict[str, Any]:
        """That the files can be written. Gives the options that all figures take."""
        from wordvane.plots.plot import format_of
        from wordvane.reports.spreadsheets import check_table

        format_of(self.output)
        options.check_output(self.output, inputs, self.force)
        if self.coordinates is not None:
            check_table(self.coordinates)
            options.check_output(self.coordinates, inputs, self.force)
        return {"title": self.title, "font": self.font} | ({} if self.width is None else {"width": self.width})

    def write(self, plot: "Plot") -> None:
        plot.save(self.output, dpi=self.dpi)
        if self.coordinates is not None:
            wordvane.write_table(self.coordinates, plot.header, plot.rows)
        options.note_composed(plot.composed)
        if plot.unlabelled:
            note(f"Note: {count(len(plot.unlabelled), 'label')} had no room. Raise --width, or draw fewer words.")
        note(f"Wrote {self.output}{'' if self.coordinates is None else f' and {self.coordinates}'}.")
        if self.as_json:
            print_json({"header": plot.header, "rows": plot.rows})


@app.command("map")
@with_groups
def word_map(
    model: options.Model,
    words: Words = None,
    *,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=WORDS", help="Colour these words, between commas or in a file; repeatable."),
    ] = None,
    clusters: Annotated[int | None, typer.Option(metavar="N", help="Find so many groups, and colour them.")] = None,
    around: Annotated[str | None, typer.Option(metavar="WORD", help="Map this word's neighbours.")] = None,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="[default: the 300 commonest, or 60 around a word]")
    ] = None,
    method: Annotated[Literal["pca", "tsne"], typer.Option(help="pca keeps large distances, tsne neighbours.")] = "pca",
    seed: Annotated[int, typer.Option(help="Of t-SNE and of the clusters.")] = 1,
    encoding: options.Encoding = None,
    page: Page,
) -> None:
    """Map chosen words, a word's neighbours, or the commonest words."""
    if group and clusters is not None:
        raise SettingsError("Give --group or --clusters, not both.")
    members: dict[str, list[str]] = {}
    for one in group or ():
        name, _, listed = one.replace("＝", "=").partition("=")
        if not name or not listed:
            raise SettingsError(f"--group takes a name and its words, as in fruit=apple,pear, not {one!r}.")
        members.setdefault(name, []).append(listed)
    style = page.check(model, *words or (), *(listed for some in members.values() for listed in some))
    loaded = options.open_model(model)
    groups = {
        name: options.listed_words(loaded, some, f"words of {name}", encoding)[0] for name, some in members.items()
    }
    chosen = options.listed_words(loaded, words, "words", encoding)[0] if words else None
    centre = None if around is None else options.as_key(loaded, around)
    page.write(
        wordvane.plots.word_map(
            loaded, chosen, groups=groups or clusters, around=centre, size=size, method=method, seed=seed, **style
        )
    )


@app.command()
@with_groups
def analogies(
    model: options.Model,
    pairs: Annotated[
        list[str], typer.Argument(metavar="FROM:TO...", help="Pairs of words, or a file with one on each line.")
    ],
    *,
    encoding: options.Encoding = None,
    page: Page,
) -> None:
    """Draw an arrow for each pair of words, as in man:woman king:queen."""
    from wordvane.sources.word_pairs import read_pairs

    style, loaded = page.check(model, *pairs), options.open_model(model)
    found = [
        pair
        for one in pairs
        for pair in (read_pairs(one, encoding) if options.is_list(one) else [re.split("[:：]", one)])
    ]
    if bad := [pair for pair in found if len(pair) != 2 or not all(pair)]:
        raise SettingsError(
            f"A pair is two words with a colon between them, as in man:woman, not {':'.join(bad[0])!r}."
        )
    page.write(
        wordvane.plots.analogies(loaded, [[options.as_key(loaded, word) for word in pair] for pair in found], **style)
    )


@app.command()
@with_groups
def similarities(
    model: options.Model,
    words: Words,
    *,
    against: Annotated[str | None, typer.Option(metavar="WORDS", help="The columns. [default: the same words]")] = None,
    encoding: options.Encoding = None,
    page: Page,
) -> None:
    """Draw the cosines between words as a heat map."""
    style, loaded = page.check(model, against, *words or ()), options.open_model(model)
    down = options.listed_words(loaded, words or [], "words", encoding)[0]
    across = None if against is None else options.listed_words(loaded, [against], "other words", encoding)[0]
    page.write(wordvane.plots.similarities(loaded, down, across, **style))


@app.command()
@with_groups
def attention(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A Transformer's file, folder or name.")],
    sentence: Annotated[str, typer.Argument(metavar="SENTENCE")],
    *,
    layer: Annotated[int, typer.Option(metavar="N", help="From 1; -1 is the last.")] = -1,
    head: Annotated[int | None, typer.Option(metavar="N", help="From 1. [default: the mean of all]")] = None,
    page: Page,
) -> None:
    """Draw a Transformer's attention in a sentence as a heat map."""
    style = page.check(model)
    page.write(wordvane.plots.attention(wordvane.contextual.load(model), sentence, layer=layer, head=head, **style))


@app.command()
@with_groups
def loss(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Word vectors or Transformers from wordvane.")
    ],
    *,
    page: Page,
) -> None:
    """Draw the loss over training."""
    from wordvane._io import storage

    style = page.check(*models)
    loaded: dict[str, Any] = {
        name: wordvane.contextual.load(path) if storage.kind_of(path) == "transformer" else options.open_model(path)
        for name, path in options.short_names(models).items()
    }
    page.write(wordvane.plots.losses(loaded, **style))
