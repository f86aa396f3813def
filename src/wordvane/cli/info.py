"""`wordvane info`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wordvane.cli import options
from wordvane.cli.output import count, print_json, print_table

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings


def info(
    model: options.Model,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Show instead these words' counts, and their chances in training."),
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
    rows = [
        (
            fact["word"],
            *(format(value, ".4g" if isinstance(value, float) else ",") for value in list(fact.values())[1:]),
        )
        for fact in facts
    ]
    print_table([[name.replace("_", " ").capitalize() for name in facts[0]], *rows], "<" + ">" * (len(facts[0]) - 1))


def describe(model: "Embeddings") -> dict[str, Any]:
    return {
        "words": len(model),
        "dim": model.dim,
        "vectors": model.parts.tables.use,
        "centred": model.parts.tables.centre,
        "tokenizer": asdict(model.tokenizer) if model.tokenizer else None,
        "training": asdict(model.training) if model.training else None,
    }


def _describe_word(model: "Embeddings", word: str | int) -> dict[str, Any]:
    row = model.index(word)
    facts: dict[str, Any] = {"word": model.words[row], "rank": row + 1}
    if model.training and model.counts is not None:
        facts["count"] = int(model.counts[row])
        facts["keep_probability"] = model.keep_probability(word)
        facts["noise_probability"] = model.noise_probability(word)
    return facts


def _model_rows(model: "Embeddings") -> list[tuple[str, str]]:
    tables, record = model.parts.tables, model.training
    rows = [
        ("Vectors", f"{count(len(model), 'word')} × {model.dim}"),
        ("First words", " ".join(map(str, model.words[:12]))),
    ]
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
            ("Loss by epoch", " ".join("-" if loss is None else f"{loss:.3f}" for loss in record.losses)),
        ]
    return rows
