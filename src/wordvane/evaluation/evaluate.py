"""`wordvane.evaluate`: one model's scores on similarity sets, analogy sets, or sets of words in context."""

import os
from collections.abc import Iterable
from typing import Literal

from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import AnalogyMethod
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation.matching import Matcher
from wordvane.evaluation.named import find_use_set_name, language_of, locate, named_sets, named_uses
from wordvane.evaluation.scores import Score, Scores
from wordvane.evaluation.scoring import score_analogies, score_pairs
from wordvane.evaluation.use_scoring import StaticModel, score_uses
from wordvane.evaluation.use_sets import UseSet, load_use_set, read_uses
from wordvane.evaluation.word_sets import AnalogySet, SimilaritySet, read_set
from wordvane.progress import OnProgress

EvaluationSet = SimilaritySet | AnalogySet | UseSet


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

    A similarity set is scored by Spearman's correlation between people's ratings and the cosines, and an analogy set
    by the share of right first answers. The defaults are gensim's conventions, and give its numbers.

    Args:
        model: Ordinary vectors; or senses, atoms or a Transformer, which take only sets of words in context.
        sets: Files, names of public sets, or "en" or "zh" for a language's usual ones. By default, the usual sets of
            the model's language or kind. A public set is downloaded on first use.
        restrict: Use only this many of an ordinary model's first words, for questions and answers; None for all.
        match_case: Tell `Paris` from `paris`.
        unknown: Whether items with an unknown word are skipped, or count as wrong (as a cosine of 0, for pairs).
        compose: Let a subword model make vectors for unseen words, which gensim's scoring does not.
        method: How "a is to b as c is to x" is answered. "3cosadd" maximizes cos(x, b - a + c) (Mikolov, Yih and
            Zweig 2013). "3cosmul" maximizes s(x, b) · s(x, c) / (s(x, a) + ε), where s = (1 + cos) / 2 (Levy and
            Goldberg 2014).
        encoding: The encoding of files that have no byte-order mark; UTF-8 by default.
        control: The single vectors to score beside words in context; by default, the model's own.
        progress: A function that is called with a `Progress` while words in context are encoded.

    Returns:
        A dictionary with a `Score` for each set, under its name or its path. A set that is tagged with senses gives
        two: one for inducing the senses, and one, whose name ends in "-tagging", for tagging them.

    Raises:
        InputError: A set is unknown, cannot be fetched or read, or does not suit the model.
        SettingsError: An argument is out of range, or does not apply to this model or these sets.

    Example:
        >>> from pathlib import Path
        >>> model = wv.Embeddings(["cat", "dog", "cow", "car"], [[1, 0], [1, 0.2], [1, 1], [0, 1]])
        >>> _ = Path("pairs.txt").write_text("cat dog 9\\ncat cow 6\\ncat car 1\\ncat yeti 3\\n")
        >>> score = wv.evaluate(model, "pairs.txt")["pairs.txt"]
        >>> round(score.value, 2), score.covered, score.total
        (1.0, 3, 4)
    """
    if not isinstance(model, InContext):
        require_model(model)
    if control is not None:
        require_model(control)
    require_choice("unknown", unknown, ("skip", "wrong"))
    require_choice("method", method, ("3cosadd", "3cosmul"))
    if restrict is not None:
        require_whole("restrict", restrict, 1)
    has_default_conventions = (restrict, match_case, compose, method) == (300_000, False, True, "3cosadd")
    if isinstance(model, InContext) and control is None and not has_default_conventions:
        raise SettingsError(
            "`restrict`, `match_case`, `compose` and `method` apply only to an ordinary model. Leave them out."
        )

    sets_by_name: dict[str, EvaluationSet] = {}
    for request in _list_requests(sets, model):
        sets_by_name |= _read_sets(request, encoding, needs_contexts=isinstance(model, InContext))
    if control is not None and not any(isinstance(items, UseSet) for items in sets_by_name.values()):
        raise SettingsError(f"A control applies only to sets of words in context, such as {', '.join(named_uses())}.")

    def as_in_context(vectors: Embeddings | InContext) -> InContext:
        if isinstance(vectors, InContext):
            return vectors
        return StaticModel(Matcher(vectors, restrict, match_case, compose))

    scored_model = as_in_context(model)
    control_model = scored_model if control is None else as_in_context(control)
    count_unknown = unknown == "wrong"
    scores: list[Score] = []
    for name, items in sets_by_name.items():
        if isinstance(items, UseSet):
            scores += score_uses(name, items, scored_model, control_model, count_unknown, progress)
            continue
        assert isinstance(scored_model, StaticModel)  # _read_sets gives other models only sets of words in context
        if isinstance(items, SimilaritySet):
            scores.append(score_pairs(name, items, scored_model.matcher, count_unknown))
        else:
            scores.append(score_analogies(name, items, scored_model.matcher, count_unknown, method))
    return Scores((score.name, score) for score in scores)


def _list_requests(sets: PathLike | Iterable[PathLike] | None, model: Embeddings | InContext) -> list[PathLike]:
    """Return the names and paths that the user asked for, or the usual ones for the model."""
    if isinstance(sets, str | os.PathLike):
        return [sets]
    if sets is not None:
        return list(sets)
    if isinstance(model, InContext):
        return list(named_uses())
    return [language_of(model)]


def _read_sets(request: PathLike, encoding: str | None, needs_contexts: bool) -> dict[str, EvaluationSet]:
    """Read the sets that one name or path stands for. With `needs_contexts`, only words in context will do."""
    if use_set_name := find_use_set_name(request):
        return {use_set_name: load_use_set(use_set_name)}

    sets: dict[str, EvaluationSet] = {}
    for name, path in locate(request).items():
        is_named = name in named_sets()
        use_set = None
        if not is_named and not path.is_fifo():  # a pipe can be read only once
            use_set = read_uses(path, encoding)
        if use_set is not None:
            sets[name] = use_set
        elif needs_contexts:
            raise InputError(
                f"{name} is no set of words in context, as this model needs. Use {', '.join(named_uses())}, or a "
                "table with the columns word, sense and context, or context1, context2 and score."
            )
        else:
            sets[name] = read_set(path, None if is_named else encoding)
    return sets
