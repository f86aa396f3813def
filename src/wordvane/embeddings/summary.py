"""A model in a few lines, for people."""

from collections.abc import Iterator

from wordvane._util.wording import count
from wordvane.embeddings.lookup import Lookup
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.tables import Tables

Line = tuple[str, str]  # a label and its text

_WORDS_SHOWN = 12
_PHRASES_SHOWN = 8
# Each is named if it is in use.
_TOKENIZER_OPTIONS = ("keep_case", "simplify", "user_words", "stop_words", "aliases", "learnt_words")
_SETTINGS_THAT_USING_CHANGES = ("vectors", "centre")  # the line "Answers from" has these as they are now


def summarize(model: Lookup) -> list[Line]:
    """Return the lines that describe a model and, if wordvane trained it, its training."""
    lines = list(_describe_contents(model))
    if model.training:
        lines += _describe_training(model.training, model.data.tables)
        lines += _describe_fit(model.training, len(model))
    return lines


def _describe_contents(model: Lookup) -> Iterator[Line]:
    """Yield the lines about the words, the vectors and the tokenizer."""
    tables = model.data.tables
    size = f"{count(len(model), 'word')} × {model.dim}"
    if tables.precision != "float32":
        size += f", {tables.precision}"
    yield "Vectors", size
    yield "First words", " ".join(map(str, model.data.vocabulary.words[:_WORDS_SHOWN]))
    if tables.subwords:
        yield "N-grams", f"{len(tables.subwords.used_buckets):,}"
    if phrases := model.phrases:
        yield "Phrases", f"{len(phrases):,}: {' '.join(phrases[:_PHRASES_SHOWN])}"
    if pieces := model.data.vocabulary.pieces:
        yield from pieces.summary()
    if tokenizer := model.tokenizer:
        options = [name.replace("_", " ") for name in _TOKENIZER_OPTIONS if getattr(tokenizer, name)]
        if tokenizer.language and tokenizer.language != "other":
            options.append(tokenizer.language.title())
        yield "Tokenizer", ", ".join([tokenizer.kind, *options])


def _describe_training(record: TrainingRecord, tables: Tables) -> Iterator[Line]:
    """Yield the lines about the corpus and the method, and one for each setting, whatever its name.

    A setting that did not apply has no line, and neither has a switch that was off.
    """
    vectors = f"{tables.use} vectors"
    if tables.centre:
        vectors += ", centred"
    yield "Answers from", vectors
    yield "Corpus", f"{count(record.corpus['tokens'], 'token')}, read by {record.corpus['unit']}"
    yield "Method", f"{record.method}, seed {record.seed}, {record.execution_summary}"
    if record.updates:
        yield "Updated", f"{count(record.updates, 'time')}; the corpus and the losses are the last update's"
    for name, value in record.settings.items():
        is_in_effect = value is not None and value is not False
        if is_in_effect and name not in _SETTINGS_THAT_USING_CHANGES:
            yield f"  {name}", str(value)


def _describe_fit(record: TrainingRecord, words: int) -> Iterator[Line]:
    """Yield the lines about how well the model fitted: by its singular values, or by its losses."""
    matrix = record.matrix
    if matrix:
        yield "Matrix", f"{words:,} × {matrix.columns:,}, with {count(matrix.cells, 'cell')}"
    if matrix and matrix.singular_values:
        yield "Singular values", " ".join(f"{value:.4g}" for value in matrix.singular_values)
        yield "They explain", f"{sum(matrix.explained):.1%} of the sum of the cells' squares"
    elif record.losses:
        yield "Loss by epoch", " ".join("-" if loss is None else f"{loss:.4f}" for loss in record.losses)
