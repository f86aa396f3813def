"""`wordvane recommend`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane.cli.shared import options, reading, recommending
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.printing import print_notes, print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Row, Table, Text
from wordvane.cli.shared.words import Key, as_key, join_first, look_up
from wordvane.errors import InputError, SettingsError

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings

_COLUMNS: list[Column] = [Number("Rank", "rank"), Text("Item", "item"), Number("Score", "score", "{:.3f}")]
_ID = Text("Id", "id")


def recommend(
    model_path: options.Model,
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="HISTORIES...",
            help="A file with a history of item ids on each line, oldest first; or the ids of one history.",
        ),
    ],
    *,
    top: recommending.Top = 10,
    among: Annotated[
        str | None, typer.Option(metavar="FILE", help="Choose only among the items that this file lists.")
    ] = None,
    rule: recommending.RecommendingOptions,
    column: recommending.Column = None,
    id_column: Annotated[
        str | None,
        typer.Option("--id", metavar="NAME", help="The column of users' ids. [default: one headed so; or row numbers]"),
    ] = None,
    where: reading.Where = None,
    plain: reading.Plain = False,
    encoding: options.Encoding = None,
    encoding_errors: reading.EncodingErrors = "strict",
    threads: options.Threads = None,
    results: ResultOptions,
) -> None:
    """Recommend items for each user's history. Recent items count more, and those that it has are left out."""
    results.check(model_path, among, *arguments)
    model = open_vectors(model_path, rule.vectors, encoding)
    candidates = None
    if among is not None:
        candidates = look_up(model, _split(model, wordvane.read_words(among, encoding)), "candidates").known
    is_file = _names_file(model, arguments)
    if is_file:
        table_options = {"column": column, "id_column": id_column, "where": where, "plain": plain}
        ids, histories = _read(model, arguments[0], encoding=encoding, encoding_errors=encoding_errors, **table_options)
    elif column or id_column or where or plain:
        raise SettingsError(f"--column, --id, --where and --plain apply only to a file, and {arguments[0]} is none.")
    else:
        ids = [1]
        histories = [list(_split(model, arguments))]
    _check_items(model, histories)

    answers = wordvane.recommend(model, histories, top, candidates, threads=threads, **rule.keywords())
    reports = [
        {"id": user, "items": [{"item": item, "score": round(score, 6)} for item, score in answer]}
        for user, answer in zip(ids, answers, strict=True)
    ]
    columns = [_ID, *_COLUMNS] if is_file else _COLUMNS
    results.show(Table(columns, _rows(reports)), sheet=Table(columns, _rows(reports)), json=reports)
    if unanswered := answers.count([]):
        print_status(
            f"Note: {unanswered:,} of {len(answers):,} got no items: the model knows nothing of the history, or no "
            "item is left."
        )


def _names_file(model: "Embeddings", arguments: list[str]) -> bool:
    """Return whether the arguments are a file of histories, and not the items of one."""
    first = arguments[0]
    if len(arguments) > 1 or not (first == "-" or os.path.exists(first)):
        return False
    if first != "-" and as_key(model, first) in model:
        raise InputError(f"{first} is both a file and an item. Write ./{first} for the file, or {first}, for the item.")
    return True


def _split(model: "Embeddings", lines: list[str]) -> list[str]:
    """Return the items of arguments, or of a list's lines. One that is no item may be several, as a history is."""
    from wordvane.recommending.reader import split_history

    return [item for line in lines for item in split_history(model, line)]


def _read(model: "Embeddings", name: str, **reading_options: Any) -> tuple[list[Any], list[list[Key]]]:
    """Return the users' ids and their histories."""
    from wordvane.recommending.reader import HistoryReader

    reader = HistoryReader(model, **reading_options)
    ids: list[Any] = []
    histories: list[list[Key]] = []
    for batch in reader.read(Path(name)):
        ids += batch.ids
        histories += batch.texts
    if not any(histories):
        raise InputError(f"{name} has no history. Put one on each line, oldest first.")
    print_notes(reader.notes())
    return ids, histories


def _check_items(model: "Embeddings", histories: list[list[Any]]) -> None:
    """Name in a note the items that the model lacks. If it lacks all, that is an error."""
    from wordvane.embeddings.finding import UNKNOWN
    from wordvane.recommending.histories import find_rows

    items = list(dict.fromkeys(item for history in histories for item in history))
    unknown = [item for item, row in zip(items, find_rows(model, items), strict=True) if row == UNKNOWN]
    if len(unknown) == len(items):
        raise InputError(f"Neither one file nor items that the model knows: {join_first(unknown, 5)}. Check them.")
    if unknown:
        print_status(
            f"Note: {len(unknown):,} of {len(items):,} distinct items are not in the model, and were passed over: "
            f"{join_first(unknown, 10)}"
        )


def _rows(reports: list[dict[str, Any]]) -> Iterator[Row]:
    """Yield a row for each recommendation, and one with only the id for a user who has none."""
    for report in reports:
        if not report["items"]:
            yield {"id": report["id"]}
        for rank, item in enumerate(report["items"], 1):
            yield {"id": report["id"], "rank": rank, **item}
