"""`wordvane senses`."""

import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane._util.wording import count
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.example_corpus import ExampleOptions
from wordvane.cli.shared.models import export_vectors, open_vectors
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output_files import check_output
from wordvane.cli.shared.printing import print_json, print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text, hits_as_json
from wordvane.cli.shared.settings_group import SettingsOptions
from wordvane.cli.shared.summary import print_step
from wordvane.errors import SettingsError
from wordvane.progress.timing import duration
from wordvane.senses.settings import Settings

if TYPE_CHECKING:
    from wordvane.senses import Atom, Atoms, Prototypes, Sense

SensesFile = Annotated[
    str, typer.Argument(metavar="SENSES", help="A file from wordvane senses train, or senses atoms.")
]
Neighbours = Annotated[int, typer.Option("-k", "--top", help="How many neighbours to show for each sense.")]

_AMBIGUOUS_COLUMNS: list[Column] = [Text("Word", "word"), Number("Senses", "senses")]
_PRINTED_COLUMNS: list[Column] = [Text("Sense", "label"), Text("Size", "size", align="right"), Text("Words", "text")]
_SENSE_SHEET_COLUMNS: list[Column] = [
    Text("Word", "word"),
    Number("Sense", "number"),
    Number("Share", "share"),
    Number("Uses", "uses"),
    Text("Neighbours", "text"),
    Text("Examples", "examples"),
]
_ATOM_SHEET_COLUMNS: list[Column] = [
    Text("Word", "word"),
    Number("Atom", "number"),
    Number("Weight", "weight"),
    Text("Neighbours", "text"),
]


class SenseOptions(SettingsOptions):
    """An option for each of `wordvane.senses.Settings`."""

    settings_class = Settings


def train(
    sources: reading.Sources,
    *,
    vectors: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Any model's file, to describe contexts with. [default: train one]"),
    ] = None,
    output: options.Output,
    only: Annotated[
        list[str] | None, typer.Option("--word", metavar="WORD", help="Examine only this word; repeatable.")
    ] = None,
    sense_options: SenseOptions,
    reading_options: reading.ReadingOptions,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="With one thread, a seed gives the same bytes.")] = 1,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Cluster the contexts of each word in a corpus, and train a vector for each sense."""
    if only and "words" in sense_options.values:
        raise SettingsError("Give --word or --words, not both.")
    settings = Settings(**sense_options.values)
    start_time = time.perf_counter()
    require_native_name(output, ".senses")
    check_output(output, [vectors], force)
    model = None if vectors is None else open_vectors(vectors)
    # The corpus must be cut into the model's own words, phrases included.
    source = reading_options.prepare(sources, [output], force, None if model is None else model.tokenizer)
    if model is not None and model.phrases and not reading_options.phrases:
        source.keywords["phrases"] = True

    with Monitor(quiet) as monitor:
        corpus = source.read(threads, monitor)
        prototypes = wordvane.senses.train(
            corpus, model, settings, only=only or None, seed=seed, threads=threads, progress=monitor
        )
    prototypes.save(output)

    sizes = {
        "words": len(prototypes.words),
        "examined": len(prototypes.examined),
        "split": len(prototypes.ambiguous),
        "senses": sum(prototypes.ambiguous.values()),
    }
    if not quiet:
        took = duration(time.perf_counter() - start_time)
        print_step("Examined", f"{count(sizes['examined'], 'word')} of {sizes['words']:,}, in {took}")
        print_step("Split", f"{sizes['split']:,} of them, into {count(sizes['senses'], 'sense')}")
        print_step("Saved", output)
    if as_json:
        print_json({**sizes, "settings": asdict(settings)})


def learn_atoms(
    model_path: options.Model,
    output: options.Output,
    atom_count: Annotated[
        int | None, typer.Option("--atoms", help="How many. [default: 2000, or one for 25 words if that is fewer]")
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
    check_output(output, [model_path], force)
    model = open_vectors(model_path, encoding=encoding, limit=limit)
    with Monitor(quiet) as monitor:
        atoms = wordvane.senses.learn_atoms(
            model,
            atoms=atom_count,
            per_word=per_word,
            words=words,
            rounds=rounds,
            seed=seed,
            threads=threads,
            progress=monitor,
        )
    atoms.save(output)

    words_used = min(words, len(model))
    if not quiet:
        took = duration(monitor.seconds("training"))
        explained = f"They explain {1 - atoms.errors[-1]:.0%} of the variance"
        print_step("Learnt", f"{len(atoms.vectors):,} atoms from {words_used:,} words, in {took}. {explained}")
        print_step("Saved", output)
    if as_json:
        print_json({"atoms": len(atoms.vectors), "words": words_used, "errors": atoms.errors})


def _as_json(sense: "Sense | Atom") -> dict[str, Any]:
    return vars(sense) | {"neighbours": hits_as_json(sense.neighbours)}


def _row(sense: "Sense | Atom") -> dict[str, Any]:
    """Return the fields of a sense or an atom, and the cells that are printed for it."""
    row = vars(sense) | {"text": " ".join(str(word) for word, _ in sense.neighbours)}
    if isinstance(sense, wordvane.senses.Atom):
        return row | {"label": f"atom {sense.number}", "size": f"{sense.weight:.2f}"}
    return row | {"label": f"#{sense.number}", "size": f"{sense.share:.0%}", "examples": "\n".join(sense.examples)}


def show(
    senses_path: SensesFile,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD]...", help="[default: list the words that were split]")
    ] = None,
    *,
    top: Neighbours = 8,
    example_options: ExampleOptions,
    results: ResultOptions,
) -> None:
    """Show words' senses with their shares, neighbours and examples; or their atoms, with their weights."""
    results.check(senses_path, *example_options.files())
    model = wordvane.senses.load(senses_path)
    if example_options.corpus:
        if not words or isinstance(model, wordvane.senses.Atoms):
            raise SettingsError("--corpus gives examples of the words that are named, and not of atoms. Leave it out.")
        model = example_options.add_to(model)
    if words:
        _show_senses(model, words, top, results, has_corpus=bool(example_options.corpus))
    elif isinstance(model, wordvane.senses.Atoms):
        raise SettingsError("Every word has atoms. Name the words to show.")
    else:
        rows = [{"word": word, "senses": senses} for word, senses in model.ambiguous.items()]
        table = Table(_AMBIGUOUS_COLUMNS, rows)
        results.show(table, sheet=table, json=rows)


def _show_senses(
    model: "Prototypes | Atoms", words: list[str], top: int, results: ResultOptions, has_corpus: bool
) -> None:
    """Show a table for each word, with a line for each sense and its examples under it."""
    printed: list[Table | str] = []
    sheet_rows = []
    records = []
    for word in words:
        senses = model.senses(word, top)
        printed_rows = []
        for sense in senses:
            sheet_rows.append(_row(sense))
            printed_rows.append(_row(sense))
            printed_rows += [{"text": f"  {example}"} for example in getattr(sense, "examples", ())]
        spelling = senses[0].word  # the model's, which may differ from the user's in case
        printed += [str(spelling), Table(_PRINTED_COLUMNS, printed_rows, print_headings=False, indent="  ")]
        records.append({"word": spelling, "senses": [_as_json(sense) for sense in senses]})

    is_atoms = isinstance(model, wordvane.senses.Atoms)
    sheet = Table(_ATOM_SHEET_COLUMNS if is_atoms else _SENSE_SHEET_COLUMNS, sheet_rows)
    results.show(*printed, sheet=sheet, json=records)
    if not is_atoms and not results.as_json and not any(row["examples"] for row in sheet_rows):
        print_status("Note: the corpus has no use of that." if has_corpus else "Note: for examples, add --corpus FILE.")


def pick(
    senses_path: SensesFile,
    word: options.Word,
    sentences: options.Sentences,
    position: options.Position = None,
    top: Neighbours = 8,
    as_json: options.Json = False,
) -> None:
    """Pick the word's sense in each sentence. --json gives its vector there too."""
    model = wordvane.senses.load(senses_path)
    lines = []
    records = []
    for sentence in sentences:
        chances = model.chances(word, sentence, position).tolist()
        vector = model.vector_in_context(word, sentence, position).tolist()
        sense = model.sense_in_context(word, sentence, position, k=top)
        row = _row(sense)
        lines += [sentence, f"  {sense.word} {row['label']}, with chance {max(chances):.0%}: {row['text']}"]
        records.append({"sentence": sentence, "sense": _as_json(sense), "chances": chances, "vector": vector})
    ResultOptions(as_json=as_json).show(*lines, json=records)


def export(
    senses_path: SensesFile, output: options.Output, file_format: options.Format = None, force: options.Force = False
) -> None:
    """Write the senses' vectors as an ordinary model, with keys such as bank#1 and bank#2."""
    from wordvane.formats.exporting import format_for

    file_format = file_format or format_for(output)
    model = wordvane.senses.load(senses_path)
    if isinstance(model, wordvane.senses.Atoms):
        raise SettingsError(
            "Atoms belong to no one word, so there are no senses to export. In Python they are .vectors."
        )
    export_vectors(model.embeddings, output, file_format, senses_path, force)


SUBCOMMANDS = {"train": train, "atoms": learn_atoms, "show": show, "pick": pick, "export": export}
