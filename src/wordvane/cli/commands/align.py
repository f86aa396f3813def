"""`wordvane align`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane._util.validation import require_whole
from wordvane.cli.shared import options
from wordvane.cli.shared.output import hits_as_json, note, percents, print_hits, print_json, print_table
from wordvane.cli.shared.sheet import Sheet
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.analysis.alignment import Alignment, Change


def align(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The model to turn.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The model to turn it onto.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Translate these; without a dictionary, show how they changed."),
    ] = None,
    *,
    dictionary: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A word and its translation on each line. [default: the shared words]"),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Use only the dictionary's first N covered words.")
    ] = None,
    rarity: Annotated[float, typer.Option(help="How much rarer translations lose; 0 for plain CSLS.")] = 0.1,
    min_count: Annotated[int | None, typer.Option(help="Rank only words seen so often in both. [default: 20]")] = None,
    top: Annotated[
        int | None, typer.Option("-k", "--top", help="[default: 5 translations, or 20 changed words]")
    ] = None,
    save: Annotated[str | None, typer.Option(metavar="FILE", help="Save the turned source model.")] = None,
    encoding: options.Encoding = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Turn one model onto another: to translate words, or to rank those whose meaning differs."""
    from wordvane.formats.exporting import format_for

    if dictionary is not None and min_count is not None:
        raise SettingsError("--min-count applies only without a dictionary. Leave it out.")
    sheet.check(source, target, dictionary)
    if save is not None:
        file_format = format_for(save, can_be_told=False)
        options.check_output(save, (source, target, dictionary), sheet.force)
    first, second = options.open_model(source), options.open_model(target)
    keys = options.known_words(first, words, "words")[0] if words else []
    alignment = wordvane.align(first, second, dictionary, limit=limit, rarity=rarity, encoding=encoding)
    top = (20 if dictionary is None else 5) if top is None else require_whole("k", top, 1)
    if dictionary is None:
        changes = list(enumerate(alignment.changes(min_count), 1))
        wanted = set(map(first.spelling, keys))
        chosen = [(rank, change) for rank, change in changes if change.word in wanted] if keys else changes[:top]
        if len(chosen) < len(keys):
            note(f"Note: {len(keys) - len(chosen):,} of the words are missing from a model, or below --min-count.")
        _show_changes(chosen, (first, second), sheet, as_json)
    else:
        _show_translations(alignment, keys, top, sheet, as_json)
    if save is not None:
        options.note_losses(alignment.source, file_format)
        wordvane.export(alignment.source, save, file_format)
        note(f"Saved {save}.")


def _show_changes(changes: list[tuple[int, "Change"]], models: Any, sheet: Sheet, as_json: bool) -> None:
    words = [change.word for _, change in changes]
    near = [[[word for word, _ in hits] for hits in model.most_similar_each(words, 4)] for model in models]
    facts = [
        {"rank": rank, **change._asdict(), "neighbours": sides}
        for (rank, change), *sides in zip(changes, *near, strict=True)
    ]
    header = ("Rank", "Word", "Score", "Distance", "Count", "Count", "Near in the source", "Near in the target")
    rows = [
        (
            rank,
            str(change.word),
            round(change.score, 1),
            round(change.distance, 2),
            *(change.counts or (None, None)),
            *(", ".join(map(str, side)) for side in sides),
        )
        for (rank, change), *sides in zip(changes, *near, strict=True)
    ]
    sheet.write(header, rows)
    if as_json:
        print_json({"changes": facts})
    else:
        print_table([header, *(["-" if cell is None else cell for cell in row] for row in rows)], "><>>>><<")


def _show_translations(alignment: "Alignment", words: list[str | int], top: int, sheet: Sheet, as_json: bool) -> None:
    found, result = (
        dict(zip(words, alignment.translate_each(words, top) if words else (), strict=True)),
        alignment.precision,
    )
    assert result
    sheet.write(
        ("Word", "Translation", "Score"),
        ((str(word), str(other), score) for word in found for other, score in found[word]),
    )
    if as_json:
        print_json({"precision": asdict(result), "translations": {word: hits_as_json(found[word]) for word in found}})
        return
    print(f"Precision at 1: {result.at_1:.1%} (95% interval {percents(result.interval)}); at 5: {result.at_5:.1%}")
    print(
        f"On {result.held_out:,} held-out words, from a fit to {result.fitted:,}; "
        f"{result.unknown:,} others are not covered."
    )
    options.note_composed(word for hits in found.values() for word in hits.composed)
    for word, hits in found.items():
        print_hits(str(word), hits)
