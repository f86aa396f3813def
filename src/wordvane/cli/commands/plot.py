"""`wordvane plot`."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

import wordvane
from wordvane._util.wording import count
from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_any_model, open_vectors, short_names, unsuitable_model
from wordvane.cli.shared.output_files import check_output
from wordvane.cli.shared.printing import print_json, print_status
from wordvane.cli.shared.words import as_key, is_list_file, look_up_lists, note_composed
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.plots import Plot

Words = Annotated[
    list[str] | None, typer.Argument(metavar="WORD...", help="Words, or .txt, .csv or .xlsx files that list them.")
]


class FigureOptions(NamedTuple):
    """How any figure looks, and where it goes."""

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

    @property
    def style(self) -> dict[str, Any]:
        """The keywords that every function of `wordvane.plots` takes."""
        keywords: dict[str, Any] = {"title": self.title, "font": self.font}
        if self.width is not None:
            keywords["width"] = self.width
        return keywords

    def check(self, *inputs: str | None) -> None:
        """Raise now, before the work, if the files could not be written or would replace one of the inputs."""
        from wordvane._util.extras import require_packages

        require_packages("explore", "Drawing figures", "matplotlib")
        from wordvane.plots.plot import format_of
        from wordvane.reports.spreadsheets import check_table

        format_of(self.output)
        check_output(self.output, inputs, self.force)
        if self.coordinates is not None:
            check_table(self.coordinates)
            check_output(self.coordinates, inputs, self.force)

    def write(self, plot: "Plot") -> None:
        """Save the figure, and write or print its numbers if they were asked for."""
        plot.save(self.output, dpi=self.dpi)
        written = [self.output]
        if self.coordinates is not None:
            wordvane.write_table(self.coordinates, plot.header, plot.rows)
            written.append(self.coordinates)
        note_composed(plot.composed)
        if plot.unlabelled:
            labels = count(len(plot.unlabelled), "label")
            print_status(f"Note: {labels} had no room. Raise --width, or draw fewer words.")
        print_status(f"Wrote {' and '.join(written)}.")
        if self.as_json:
            print_json({"header": plot.header, "rows": plot.rows})


def word_map(
    model_path: options.Model,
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
    figure: FigureOptions,
) -> None:
    """Map chosen words, a word's neighbours, or the commonest words."""
    if group and clusters is not None:
        raise SettingsError("Give --group or --clusters, not both.")
    lists_by_group = _parse_groups(group or [])
    all_lists = [word_list for lists in lists_by_group.values() for word_list in lists]
    figure.check(model_path, *words or (), *all_lists)
    model = open_vectors(model_path)
    groups = {
        name: look_up_lists(model, lists, f"words of {name}", encoding).known for name, lists in lists_by_group.items()
    }
    plot = wordvane.plots.word_map(
        model,
        look_up_lists(model, words, "words", encoding).known if words else None,
        groups=groups or clusters,
        around=None if around is None else as_key(model, around),
        size=size,
        method=method,
        seed=seed,
        **figure.style,
    )
    figure.write(plot)


def _parse_groups(arguments: list[str]) -> dict[str, list[str]]:
    """Split each NAME=WORDS, and return the WORDS of each name. A name may come several times."""
    lists_by_group: dict[str, list[str]] = {}
    for argument in arguments:
        name, _, word_list = argument.replace("＝", "=").partition("=")
        if not name or not word_list:
            raise SettingsError(f"--group takes a name and its words, as in fruit=apple,pear, not {argument!r}.")
        lists_by_group.setdefault(name, []).append(word_list)
    return lists_by_group


def analogies(
    model_path: options.Model,
    pairs: Annotated[
        list[str], typer.Argument(metavar="FROM:TO...", help="Pairs of words, or a file with one on each line.")
    ],
    *,
    encoding: options.Encoding = None,
    figure: FigureOptions,
) -> None:
    """Draw an arrow for each pair of words, as in man:woman king:queen."""
    figure.check(model_path, *pairs)
    model = open_vectors(model_path)
    key_pairs = [[as_key(model, word) for word in pair] for pair in _parse_pairs(pairs, encoding)]
    figure.write(wordvane.plots.analogies(model, key_pairs, **figure.style))


def _parse_pairs(arguments: list[str], encoding: str | None) -> list[Sequence[str]]:
    """Return the pairs of words in arguments that are each FROM:TO, or a file of pairs."""
    from wordvane.sources.word_pairs import read_pairs

    pairs: list[Sequence[str]] = []
    for argument in arguments:
        if is_list_file(argument):
            pairs += read_pairs(argument, encoding)
        else:
            pairs.append(re.split("[:：]", argument))
    for pair in pairs:
        if len(pair) != 2 or not all(pair):
            raise SettingsError(
                f"A pair is two words with a colon between them, as in man:woman, not {':'.join(pair)!r}."
            )
    return pairs


def similarities(
    model_path: options.Model,
    words: Words,
    *,
    against: Annotated[str | None, typer.Option(metavar="WORDS", help="The columns. [default: the same words]")] = None,
    encoding: options.Encoding = None,
    figure: FigureOptions,
) -> None:
    """Draw the cosines between words as a heat map."""
    figure.check(model_path, against, *words or ())
    model = open_vectors(model_path)
    row_words = look_up_lists(model, words or [], "words", encoding).known
    column_words = None if against is None else look_up_lists(model, [against], "other words", encoding).known
    figure.write(wordvane.plots.similarities(model, row_words, column_words, **figure.style))


def attention(
    model_name: Annotated[str, typer.Argument(metavar="MODEL", help="A Transformer's file, folder or name.")],
    sentence: options.Sentence,
    *,
    layer: options.AttentionLayer = -1,
    head: options.AttentionHead = None,
    figure: FigureOptions,
) -> None:
    """Draw a Transformer's attention in a sentence as a heat map."""
    figure.check(model_name)
    model = wordvane.contextual.load(model_name)
    figure.write(wordvane.plots.attention(model, sentence, layer=layer, head=head, **figure.style))


def loss(
    model_paths: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Word vectors or Transformers from wordvane.")
    ],
    *,
    figure: FigureOptions,
) -> None:
    """Draw the loss over training."""
    figure.check(*model_paths)
    models = {}
    for name, path in short_names(model_paths).items():
        models[name] = open_any_model(path)
        if not isinstance(models[name], wordvane.Embeddings | wordvane.contextual.Contextual):
            raise unsuitable_model(path)
    figure.write(wordvane.plots.losses(models, **figure.style))


SUBCOMMANDS = {
    "map": word_map,
    "analogies": analogies,
    "similarities": similarities,
    "attention": attention,
    "loss": loss,
}
