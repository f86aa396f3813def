"""`wordvane info`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wordvane.cli import options
from wordvane.cli.output import count, print_json, print_table

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings

_WORD_FACTS = {
    "word": "Word",
    "rank": "Rank",
    "count": "Count",
    "keep_probability": "Keep probability",
    "noise_probability": "Noise probability",
    "ngrams": "N-grams",
}


def info(
    model: options.Model,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Show instead these words' counts, chances in training, and n-grams."),
    ] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Describe a model, or some of its words."""
    loaded = options.open_model(model, encoding=encoding)
    if not words:
        print_json(describe(loaded)) if as_json else print_table(_model_rows(loaded), "<<")
        return
    facts = [_describe_word(loaded, options.as_key(loaded, word)) for word in words]
    if as_json:
        print_json(facts)
        return
    names = [name for name in _WORD_FACTS if any(name in fact for fact in facts)]
    rows = [[_shown(fact.get(name)) for name in names] for fact in facts]
    align = "".join("<" if name in ("word", "ngrams") else ">" for name in names)
    print_table([[_WORD_FACTS[name] for name in names], *rows], align)
    options.note_composed(fact["word"] for fact in facts if fact.get("composed"))


def _shown(value: object) -> str:
    if isinstance(value, list):
        return " ".join(value)
    return "-" if value is None else format(value, {float: ".4g", int: ","}.get(type(value), ""))


def describe(model: "Embeddings") -> dict[str, Any]:
    return {
        "words": len(model),
        "dim": model.dim,
        "vectors": model.parts.tables.use,
        "centred": model.parts.tables.centre,
        "precision": model.parts.tables.precision,
        "phrases": len(model.phrases),
        "tokenizer": asdict(model.tokenizer) if model.tokenizer else None,
        "training": asdict(model.training) if model.training else None,
    }


def _describe_word(model: "Embeddings", word: str | int) -> dict[str, Any]:
    if model.composed(word):
        return {"word": word, "composed": True, "ngrams": model.ngrams(word)}
    row = model.index(word)
    facts: dict[str, Any] = {"word": model.words[row], "rank": row + 1}
    if model.counts is not None:
        facts["count"] = int(model.counts[row])
    if model.training and model.counts is not None:
        facts["keep_probability"] = model.keep_probability(word)
        if not model.training.matrix:
            facts["noise_probability"] = model.noise_probability(word)
    if model.parts.tables.subwords and model.parts.tables.subwords.max_n:
        facts |= {"composed": False, "ngrams": model.ngrams(word)}
    return facts


def _model_rows(model: "Embeddings") -> list[tuple[str, str]]:
    tables, record = model.parts.tables, model.training
    rows = [
        (
            "Vectors",
            f"{count(len(model), 'word')} × {model.dim}" + f", {tables.precision}" * (tables.precision != "float32"),
        ),
        ("First words", " ".join(map(str, model.words[:12]))),
    ]
    if tables.subwords:
        rows.append(("N-grams", f"{len(tables.subwords.used_buckets):,}"))
    if phrases := model.phrases:
        rows.append(("Phrases", f"{len(phrases):,}: {' '.join(phrases[:8])}"))
    if tokenizer := model.tokenizer:
        changes = [
            name.replace("_", " ") for name in ("keep_case", "simplify", "user_words") if getattr(tokenizer, name)
        ]
        rows.append(("Tokenizer", ", ".join([tokenizer.kind, *changes])))
    if record:
        shown = {
            name: value
            for name, value in record.settings.items()
            if value is not None and name not in ("vectors", "centre")
        }
        rows += [
            ("Answers from", f"{tables.use} vectors{', centred' * tables.centre}"),
            ("Corpus", f"{count(record.corpus['tokens'], 'token')}, read by {record.corpus['unit']}"),
            ("Method", f"{record.method}, seed {record.seed}, {count(record.threads, 'thread')}"),
            *((f"  {name}", str(value)) for name, value in shown.items()),
        ]
        if matrix := record.matrix:
            rows.append(("Matrix", f"{len(model):,} × {matrix.columns:,}, with {count(matrix.cells, 'cell')}"))
        if matrix and matrix.singular_values:
            rows.append(("Singular values", " ".join(f"{value:.4g}" for value in matrix.singular_values)))
            rows.append(("They explain", f"{sum(matrix.explained):.1%} of the sum of the cells' squares"))
        else:
            rows.append(("Loss by epoch", " ".join("-" if loss is None else f"{loss:.4f}" for loss in record.losses)))
    return rows
