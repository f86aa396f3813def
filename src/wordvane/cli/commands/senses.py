"""`wordvane senses`."""

import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane._util.wording import count, printable
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.example_corpus import ExampleCorpus
from wordvane.cli.shared.grouping import with_groups
from wordvane.cli.shared.monitor import Monitor, duration
from wordvane.cli.shared.output import hits_as_json, note, print_json, print_table
from wordvane.cli.shared.sheet import Sheet
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.senses import Atom, Sense

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Find the senses of words, and pick one in a sentence."
)

Senses = Annotated[str, typer.Argument(metavar="SENSES", help="A file from wordvane senses train, or senses atoms.")]
Neighbours = Annotated[int, typer.Option("-k", "--top", help="How many neighbours to show for each sense.")]


@app.command()
@with_groups
def train(
    context: typer.Context,
    corpus: reading.Sources,
    *,
    vectors: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Any model's file, to describe contexts with. [default: train one]"),
    ] = None,
    output: options.Output,
    words: Annotated[
        int | None, typer.Option(help="Examine so many of the commonest content words. [default: 20000]")
    ] = None,
    word: Annotated[
        list[str] | None, typer.Option("--word", metavar="WORD", help="Examine only this word; repeatable.")
    ] = None,
    min_uses: Annotated[int | None, typer.Option(help="A rarer word keeps its one vector. [default: 50]")] = None,
    max_senses: Annotated[int | None, typer.Option(help="For one word. [default: 10]")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Clusters with this cosine are one sense; higher splits more. [default: 0.37]")
    ] = None,
    window: Annotated[
        int | None, typer.Option(help="Words on each side that are the local context. [default: 10]")
    ] = None,
    global_weight: Annotated[
        float | None, typer.Option(help="Of the whole line or paragraph, beside the window's 1. [default: 0.8]")
    ] = None,
    examples: Annotated[
        int | None, typer.Option(help="Excerpts of the corpus to store in the file, for each sense. [default: 0]")
    ] = None,
    how: reading.Reading,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="With one thread, a seed gives the same bytes.")] = 1,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Cluster the contexts of each word in a corpus, and train a vector for each sense."""
    if word and words is not None:
        raise SettingsError("Give --word or --words, not both.")
    settings, began = options.given_settings(wordvane.senses.Settings, context), time.perf_counter()
    require_native_name(output, ".senses")
    options.check_output(output, [vectors], force)
    model = None if vectors is None else options.open_model(vectors)
    with Monitor(quiet) as monitor:
        text = how.read(corpus, [output], force, monitor, threads, model)
        found = wordvane.senses.train(
            text, model, settings, only=word or None, seed=seed, threads=threads, progress=monitor
        )
    found.save(output)
    examined, ambiguous = len(found.examined), found.ambiguous
    if not quiet:
        note(f"Examined {count(examined, 'word')} of {len(found.words):,}, in {duration(time.perf_counter() - began)}")
        note(f"Split    {len(ambiguous):,} of them, into {count(sum(ambiguous.values()), 'sense')}")
        note(f"Saved    {output}")
    if as_json:
        sizes = {"words": len(found.words), "examined": examined, "split": len(ambiguous)}
        print_json(sizes | {"senses": sum(ambiguous.values()), "settings": asdict(settings)})


@app.command()
def atoms(
    model: options.Model,
    output: options.Output,
    atoms: Annotated[
        int | None, typer.Option(help="How many. [default: 2000, or one for 25 words if that is fewer]")
    ] = None,
    per_word: Annotated[int, typer.Option(help="The most that make up a word.")] = 5,
    words: Annotated[int, typer.Option(help="Learn from so many of the model's first words.")] = 50_000,
    rounds: Annotated[int, typer.Option(help="Of coding the words and refitting the atoms.")] = 30,
    limit: options.Limit = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="A seed gives the same bytes.")] = 1,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Learn atoms of meaning from finished vectors alone, so that a word is a weighted sum of a few."""
    require_native_name(output, ".atoms")
    options.check_output(output, [model], force)
    loaded = options.open_model(model, encoding=encoding, limit=limit)
    with Monitor(quiet) as monitor:
        found = wordvane.senses.learn_atoms(
            loaded,
            atoms=atoms,
            per_word=per_word,
            words=words,
            rounds=rounds,
            seed=seed,
            threads=threads,
            progress=monitor,
        )
    found.save(output)
    if not quiet:
        note(
            f"Learnt   {len(found.vectors):,} atoms from {min(words, len(loaded)):,} words, in "
            f"{duration(monitor.seconds('training'))}. They explain {1 - found.errors[-1]:.0%} of the variance"
        )
        note(f"Saved    {output}")
    if as_json:
        print_json({"atoms": len(found.vectors), "words": min(words, len(loaded)), "errors": found.errors})


def _as_json(sense: "Sense | Atom") -> dict[str, Any]:
    return vars(sense) | {"neighbours": hits_as_json(sense.neighbours)}


def _cells(sense: "Sense | Atom") -> tuple[str, str, str]:
    near = " ".join(str(word) for word, _ in sense.neighbours)
    if isinstance(sense, wordvane.senses.Atom):
        return f"atom {sense.number}", f"{sense.weight:.2f}", near
    return f"#{sense.number}", f"{sense.share:.0%}", near


@app.command()
@with_groups
def show(
    senses: Senses,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD]...", help="[default: list the words that were split]")
    ] = None,
    *,
    top: Neighbours = 8,
    text: ExampleCorpus,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Show words' senses with their shares, neighbours and examples; or their atoms, with their weights."""
    sheet.check(senses, *text.files())
    loaded = wordvane.senses.load(senses)
    if text.corpus:
        if not words or isinstance(loaded, wordvane.senses.Atoms):
            raise SettingsError("--corpus gives examples of the words that are named, and not of atoms. Leave it out.")
        loaded = text.add_to(loaded)
    if not words:
        if isinstance(loaded, wordvane.senses.Atoms):
            raise SettingsError("Every word has atoms. Name the words to show.")
        rows = list(loaded.ambiguous.items())
        sheet.write(("Word", "Senses"), rows)
        print_json([{"word": word, "senses": n} for word, n in rows]) if as_json else print_table(
            [("Word", "Senses"), *rows], "<>"
        )
        return
    found: list[list[Any]] = [loaded.senses(word, top) for word in words]
    every = [sense for some in found for sense in some]
    if isinstance(loaded, wordvane.senses.Atoms):
        sheet.write(
            ("Word", "Atom", "Weight", "Neighbours"),
            ((one.word, one.number, one.weight, _cells(one)[2]) for one in every),
        )
    else:
        header = ("Word", "Sense", "Share", "Uses", "Neighbours", "Examples")
        sheet.write(
            header,
            ((one.word, one.number, one.share, one.uses, _cells(one)[2], "\n".join(one.examples)) for one in every),
        )
    if as_json:
        print_json([{"word": some[0].word, "senses": list(map(_as_json, some))} for some in found])
        return
    for some in found:
        print(printable(some[0].word))
        examples = [[("", "", f"  {example}") for example in getattr(sense, "examples", ())] for sense in some]
        print_table(
            [row for sense, rows in zip(some, examples, strict=True) for row in (_cells(sense), *rows)], "<><", "  "
        )
    if isinstance(loaded, wordvane.senses.Prototypes) and not any(sense.examples for sense in every):
        note("Note: the corpus has no use of that." if text.corpus else "Note: for examples, add --corpus FILE.")


@app.command()
def pick(
    senses: Senses,
    word: options.Word,
    sentences: Annotated[list[str], typer.Argument(metavar="SENTENCE...")],
    position: options.Position = None,
    top: Neighbours = 8,
    as_json: options.Json = False,
) -> None:
    """Pick the word's sense in each sentence. --json gives its vector there too."""
    loaded, results = wordvane.senses.load(senses), []
    for sentence in sentences:
        chances, vector = loaded.chances(word, sentence, position), loaded.vector_in_context(word, sentence, position)
        results.append(
            (sentence, loaded.sense_in_context(word, sentence, position, k=top), chances.tolist(), vector.tolist())
        )
    if as_json:
        print_json(
            [
                {"sentence": sentence, "sense": _as_json(sense), "chances": chances, "vector": vector}
                for sentence, sense, chances, vector in results
            ]
        )
        return
    for sentence, sense, chances, _ in results:
        name, _, near = _cells(sense)
        print(printable(sentence))
        print(printable(f"  {sense.word} {name}, with chance {max(chances):.0%}: {near}"))


@app.command()
def export(
    senses: Senses, output: options.Output, file_format: options.Format = None, force: options.Force = False
) -> None:
    """Write the senses' vectors as an ordinary model, with keys such as bank#1 and bank#2."""
    from wordvane.formats.exporting import format_for

    file_format = file_format or format_for(output)
    loaded = wordvane.senses.load(senses)
    if isinstance(loaded, wordvane.senses.Atoms):
        raise SettingsError(
            "Atoms belong to no one word, so there are no senses to export. In Python they are .vectors."
        )
    options.write_model(loaded.embeddings, output, file_format, senses, force)
