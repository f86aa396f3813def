"""`wordvane.evaluate`."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from wordvane._io.outputs import PathLike, as_path
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import AnalogyMethod
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation.named import fetch, named_sets, named_uses
from wordvane.evaluation.reading import AnalogySet, SimilaritySet, read_set
from wordvane.evaluation.scoring import Matcher, Score, Scores, score_analogies, score_pairs
from wordvane.evaluation.use_scoring import Static, score_uses
from wordvane.evaluation.use_sets import UseSet, named_use_set, read_uses
from wordvane.progress import OnProgress
from wordvane.text.chinese import find_han

_USUAL = {
    "en": ("wordsim353", "simlex999", "men", "rare-words", "google-analogies"),
    "zh": ("wordsim240", "wordsim297", "cwe-analogies", "ca8-morphological", "ca8-semantic"),
}


def evaluate(
    model: Embeddings | InContext,
    sets: PathLike | Iterable[PathLike] | None = None,
    *,
    restrict: int | None = 300_000,
    match_case: bool = False,
    unknown: Literal["skip", "wrong"] = "skip",
    compose: bool = True,
    method: AnalogyMethod = "3cosadd",
    encoding: str | None = None,
    control: Embeddings | None = None,
    progress: OnProgress | None = None,
) -> Scores:
    """Score a model on similarity and analogy sets, or on words in context.

    The defaults are gensim's conventions, and give its numbers.

    Args:
        model: Ordinary vectors; or senses, atoms or a Transformer, which take only sets of words in context.
        sets: Files, names of public sets, or `en` or `zh` for a language's usual ones; by default, the model's.
        restrict: Use only this many of an ordinary model's first words, for questions and answers.
        match_case: Tell `Paris` from `paris`.
        unknown: Whether items with an unknown word are skipped, or count as wrong (as a cosine of 0, for pairs).
        compose: Let a subword model make vectors for unseen words, which gensim's scoring does not.
        method: How analogies are answered.
        encoding: Of files that have no byte-order mark.
        control: The single vectors to score beside words in context; by default, the model's own.

    Returns:
        A score for each set, under its name or its path. Uses that are tagged with senses give two.
    """
    if not isinstance(model, InContext):
        require_model(model)
    if control is not None:
        require_model(control)
    require_choice("unknown", unknown, ("skip", "wrong"))
    require_choice("method", method, ("3cosadd", "3cosmul"))
    if restrict is not None:
        require_whole("restrict", restrict, 1)
    is_usual = (restrict, match_case, compose, method) == (300_000, False, True, "3cosadd")
    if isinstance(model, InContext) and control is None and not is_usual:
        raise SettingsError("restrict, match_case, compose and method apply only to an ordinary model. Leave them out.")
    if sets is None:
        sets = list(named_uses()) if isinstance(model, InContext) else language_of(model)
    wanted = [sets] if isinstance(sets, str | os.PathLike) else sets
    items = {name: found for one in wanted for name, found in _read(one, encoding, isinstance(model, InContext))}
    if control is not None and not any(isinstance(found, UseSet) for found in items.values()):
        raise SettingsError(f"A control applies only to sets of words in context, such as {', '.join(named_uses())}.")
    in_context = model if isinstance(model, InContext) else Static(Matcher(model, restrict, match_case, compose))
    single = in_context if control is None else Static(Matcher(control, restrict, match_case, compose))
    scores = list[Score]()
    for name, found in items.items():
        if isinstance(found, UseSet):
            scores += score_uses(name, found, in_context, single, unknown == "wrong", progress)
            continue
        assert isinstance(in_context, Static)
        if isinstance(found, SimilaritySet):
            scores.append(score_pairs(name, found, in_context.matcher, unknown == "wrong"))
        else:
            scores.append(score_analogies(name, found, in_context.matcher, unknown == "wrong", method))
    return Scores((score.name, score) for score in scores)


def use_set_named(wanted: PathLike) -> str | None:
    name = re.sub("[-_ ]", "", wanted.lower()) if isinstance(wanted, str) else None
    return name if name in named_uses() else None


def _read(
    wanted: PathLike, encoding: str | None, needs_contexts: bool
) -> Iterator[tuple[str, UseSet | SimilaritySet | AnalogySet]]:
    if name := use_set_named(wanted):
        yield name, named_use_set(name)
        return
    for name, path in locate(wanted).items():
        is_named = name in named_sets()
        if not is_named and not path.is_fifo() and (uses := read_uses(path, encoding)):
            yield name, uses
        elif needs_contexts:
            raise InputError(
                f"{name} is no set of words in context, as this model needs. Use {', '.join(named_uses())}, or a "
                "table with the columns word, sense and context, or context1, context2 and score."
            )
        else:
            yield name, read_set(path, None if is_named else encoding)


def language_of(model: Embeddings) -> str:
    common = model.words[:2000]
    return "zh" if 3 * sum(find_han(str(word)) >= 0 for word in common) > len(common) else "en"


def locate(wanted: PathLike) -> dict[str, Path]:
    """A name wins over a file that is called the same, which `./name` or a Path reaches."""
    if isinstance(wanted, str):
        plain = {re.sub("[-_ ]", "", name): name for name in named_sets()}.get(re.sub("[-_ ]", "", wanted.lower()))
        if names := _USUAL.get(wanted) or (plain and (plain,)):
            return {name: fetch(named_sets()[name]) for name in names}
    if name := use_set_named(wanted):
        raise InputError(f"{name} is a set of words in context, which only wordvane evaluate takes.")
    if not os.path.exists(as_path(wanted)):
        known = ", ".join([*named_sets(), *named_uses()])
        raise InputError(f"{str(wanted)!r} is neither a file nor a named set. The names are: {known}.")
    return {str(wanted): Path(wanted)}
