"""`wordvane info`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.output import print_json, print_table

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
    from wordvane._io import storage

    openers: dict[str | None, Callable[[str], Any]] = {
        "senses": lambda path: wordvane.senses.load(path),
        "atoms": lambda path: wordvane.senses.load(path),
        "transformer": lambda path: wordvane.contextual.load(path),
        "stability": lambda path: wordvane.stability.load(path),
    }
    if not words and (opener := openers.get(storage.kind_of(model))):
        lines = opener(model).summary()
        print_json({name.strip(): value for name, value in lines}) if as_json else print_table(lines, "<<")
        return
    loaded = options.open_model(model, encoding=encoding)
    if not words:
        print_json(describe(loaded)) if as_json else print_table(loaded.summary(), "<<")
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
        "vectors": model.data.tables.use,
        "centred": model.data.tables.centre,
        "precision": model.data.tables.precision,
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
    if model.data.tables.subwords and model.data.tables.subwords.max_n:
        facts |= {"composed": False, "ngrams": model.ngrams(word)}
    return facts
