"""`wordvane align`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import wordvane
from wordvane._util.validation import require_whole
from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_vectors, save_vectors
from wordvane.cli.shared.output_files import check_output, model_files
from wordvane.cli.shared.printing import print_status
from wordvane.cli.shared.results import (
    Column,
    Number,
    ResultOptions,
    Table,
    Text,
    hits_as_json,
    hits_table,
    percent_range,
)
from wordvane.cli.shared.words import Key, look_up, nearest_words
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.analysis.alignment import Alignment, Change
    from wordvane.embeddings.embeddings import Embeddings

_DEFAULT_CHANGES = 20
_DEFAULT_TRANSLATIONS = 5

_CHANGE_COLUMNS: list[Column] = [
    Number("Rank", "rank"),
    Text("Word", "word"),
    Number("Score", "score"),
    Number("Distance", "distance"),
    Number("Count", "source_count"),
    Number("Count", "target_count"),
    Text("Near in the source", "source_neighbours"),
    Text("Near in the target", "target_neighbours"),
]
_TRANSLATION_COLUMNS: list[Column] = [
    Text("Word", "word"),
    Text("Translation", "translation"),
    Number("Score", "score"),
]


def align(
    source_path: Annotated[str, typer.Argument(metavar="SOURCE", help="The model to turn.")],
    target_path: Annotated[str, typer.Argument(metavar="TARGET", help="The model to turn it onto.")],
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
        int | None,
        typer.Option(
            "-k", "--top", help=f"[default: {_DEFAULT_TRANSLATIONS} translations, or {_DEFAULT_CHANGES} changed words]"
        ),
    ] = None,
    save: Annotated[str | None, typer.Option(metavar="FILE", help="Save the turned source model.")] = None,
    encoding: options.Encoding = None,
    results: ResultOptions,
) -> None:
    """Turn one model onto another: to translate words, or to rank those whose meaning differs."""
    from wordvane.formats.exporting import format_for

    if dictionary is not None and min_count is not None:
        raise SettingsError("--min-count applies only without a dictionary. Leave it out.")
    if top is not None:
        require_whole("--top", top, 1)
    results.check(source_path, target_path, dictionary)
    if save is not None:
        file_format = format_for(save, has_format_option=False)
        for file in model_files(save, file_format):
            check_output(file, (source_path, target_path, dictionary), results.force)
    source = open_vectors(source_path)
    target = open_vectors(target_path)
    keys = look_up(source, words, "words").known if words else []

    alignment = wordvane.align(source, target, dictionary, limit=limit, rarity=rarity, encoding=encoding)
    if dictionary is None:
        ranked = list(enumerate(alignment.changes(min_count), 1))
        chosen = _changes_of(keys, ranked, source) if keys else ranked[: top or _DEFAULT_CHANGES]
        _show_changes(chosen, source, target, results)
    else:
        _show_translations(alignment, keys, top or _DEFAULT_TRANSLATIONS, results)
    if save is not None:
        save_vectors(alignment.source, save, file_format)
        print_status(f"Saved {save}.")


def _changes_of(
    keys: list[Key], ranked: list[tuple[int, "Change"]], source: "Embeddings"
) -> list[tuple[int, "Change"]]:
    """Return the ranked changes of the user's words, and say how many of those have no rank."""
    wanted = {source.spelling(key) for key in keys}
    chosen = [(rank, change) for rank, change in ranked if change.word in wanted]
    if len(chosen) < len(keys):
        print_status(f"Note: {len(keys) - len(chosen):,} of the words are missing from a model, or below --min-count.")
    return chosen


def _show_changes(
    ranked: list[tuple[int, "Change"]], source: "Embeddings", target: "Embeddings", results: ResultOptions
) -> None:
    """Show how far each word has moved, with its neighbours in both models."""
    words = [change.word for _, change in ranked]
    neighbours = zip(nearest_words(source, words), nearest_words(target, words), strict=True)
    rows = []
    records = []
    for (rank, change), (in_source, in_target) in zip(ranked, neighbours, strict=True):
        source_count, target_count = change.counts or (None, None)
        rows.append(
            {
                "rank": rank,
                "word": change.word,
                "score": round(change.score, 1),
                "distance": round(change.distance, 2),
                "source_count": source_count,
                "target_count": target_count,
                "source_neighbours": in_source,
                "target_neighbours": in_target,
            }
        )
        records.append({"rank": rank, **change._asdict(), "neighbours": [in_source, in_target]})
    table = Table(_CHANGE_COLUMNS, rows)
    results.show(table, sheet=table, json={"changes": records})


def _show_translations(alignment: "Alignment", words: list[Key], top: int, results: ResultOptions) -> None:
    """Show how well held-out words of the dictionary are translated, and then each word's translations."""
    translations = dict(zip(words, alignment.translate_each(words, top), strict=True)) if words else {}
    precision = alignment.precision
    assert precision
    interval = percent_range(precision.interval)
    printed: list[Table | str] = [
        f"Precision at 1: {precision.at_1:.1%} (95% interval {interval}); at 5: {precision.at_5:.1%}",
        f"On {precision.held_out:,} held-out words, from a fit to {precision.fitted:,}; "
        f"{precision.unknown:,} others are not covered.",
    ]
    sheet_rows = []
    for word, hits in translations.items():
        printed += [str(word), hits_table(hits)]
        sheet_rows += [{"word": word, "translation": translation, "score": score} for translation, score in hits]
    results.show(
        *printed,
        sheet=Table(_TRANSLATION_COLUMNS, sheet_rows),
        json={
            "precision": asdict(precision),
            "translations": {word: hits_as_json(hits) for word, hits in translations.items()},
        },
        composed=[word for hits in translations.values() for word in hits.composed],
    )
