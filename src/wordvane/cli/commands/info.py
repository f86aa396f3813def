"""`wordvane info`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_any_model, open_vectors
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text
from wordvane.cli.shared.words import Key, as_key

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings

_SUMMARY_COLUMNS: list[Column] = [Text("Label", "label"), Text("Text", "text")]
_WORD_COLUMNS: list[Column] = [
    Text("Word", "word"),
    Number("Rank", "rank", "{:,}"),
    Number("Count", "count", "{:,}"),
    Number("Keep probability", "keep_probability", "{:.4g}"),
    Number("Noise probability", "noise_probability", "{:.4g}"),
    Number("N-grams", "ngrams", " ".join, align="left"),
    Number("Pieces", "pieces", " ".join, align="left"),
]


def info(
    model_path: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="Word vectors of any tool; any other model of wordvane's; or a model's folder."
        ),
    ],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Show instead these words' counts, chances in training, and n-grams."),
    ] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Describe a model, or some of its words."""
    results = ResultOptions(as_json=as_json)
    if words:
        _show_words(open_vectors(model_path, encoding=encoding), words, results)
    else:
        _show_summary(open_any_model(model_path, encoding=encoding), results)


def _show_summary(model: Any, results: ResultOptions) -> None:
    """Show the `summary()` that every kind of model has. Word vectors have a fuller form in JSON."""
    summary = model.summary()
    if isinstance(model, wordvane.Embeddings):
        description = describe_vectors(model)
    else:
        description = {label.strip(): text for label, text in summary}
    rows = [{"label": label, "text": text} for label, text in summary]
    results.show(Table(_SUMMARY_COLUMNS, rows, print_headings=False), json=description)


def describe_vectors(model: "Embeddings") -> dict[str, Any]:
    """Return what --json says of word vectors, here and after training."""
    pieces = model.data.vocabulary.pieces
    description = {
        "words": len(model),
        "dim": model.dim,
        "vectors": model.data.tables.use,
        "centred": model.data.tables.centre,
        "precision": model.data.tables.precision,
        "phrases": len(model.phrases),
        "tokenizer": asdict(model.tokenizer) if model.tokenizer else None,
        "training": asdict(model.training) if model.training else None,
    }
    return description | {"pieces": asdict(pieces.rule)} if pieces else description


def _show_words(model: "Embeddings", words: list[str], results: ResultOptions) -> None:
    """Show a row for each word, in the columns that apply to at least one of them."""
    records = [_describe_word(model, as_key(model, word)) for word in words]
    columns = [column for column in _WORD_COLUMNS if any(column.key in record for record in records)]
    rows = [{column.key: record.get(str(column.key)) for column in columns} for record in records]
    composed = [record["word"] for record in records if record.get("composed")]
    results.show(Table(columns, rows), json=records, composed=composed)


def _describe_word(model: "Embeddings", word: Key) -> dict[str, Any]:
    """Return what the model knows about a word. That depends on the method, and on the format it was read from."""
    if model.composed(word):
        if model.data.vocabulary.pieces:
            return {"word": word, "composed": True, "pieces": model.tokenize([word])}
        return {"word": word, "composed": True, "ngrams": model.ngrams(word)}
    row = model.index(word)
    record: dict[str, Any] = {"word": model.words[row], "rank": row + 1}
    if model.counts is not None:
        record["count"] = int(model.counts[row])
        if model.training:
            record["keep_probability"] = model.keep_probability(word)
        if model.training and not model.training.matrix:  # methods that count draw no noise
            record["noise_probability"] = model.noise_probability(word)
    subwords = model.data.tables.subwords
    if subwords and subwords.max_n:
        record["composed"] = False
        record["ngrams"] = model.ngrams(word)
    return record
