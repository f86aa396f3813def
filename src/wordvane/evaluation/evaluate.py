"""`wordvane.evaluate`: one model's scores on pairs of words or of sentences, analogies, or words in context."""

import os
from collections.abc import Iterable
from functools import cache
from typing import Literal

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_keywords
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import AnalogyMethod
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation.matching import Matcher
from wordvane.evaluation.named import (
    find_use_set_name,
    language_of,
    locate,
    named_sets,
    named_uses,
    refuse_data_as_sets,
)
from wordvane.evaluation.plain_sets import read_plain_set
from wordvane.evaluation.scores import Score, Scores
from wordvane.evaluation.scoring import score_analogies, score_pairs
from wordvane.evaluation.sentence_scoring import SentencePooling, TextEmbedder, check_pooling, score_sentences
from wordvane.evaluation.sentence_sets import PairKind, SentencePairs, check_pair_kind, read_any_set
from wordvane.evaluation.use_scoring import StaticModel, score_uses
from wordvane.evaluation.use_sets import UseSet, load_use_set, read_uses
from wordvane.evaluation.word_sets import AnalogySet, SimilaritySet
from wordvane.progress import ProgressOption, draws_progress, reporter

EvaluationSet = SimilaritySet | AnalogySet | SentencePairs | UseSet

_DEFAULT_CONVENTIONS = (300_000, False, True, "3cosadd")  # of `restrict`, `match_case`, `compose` and `method`


@hints_keywords
@draws_progress
def evaluate(
    model: Embeddings | InContext | TextEmbedder,
    sets: PathLike | Iterable[PathLike] | None = None,
    *,
    restrict: int | None = 300_000,
    match_case: bool = False,
    unknown: Literal["skip", "wrong"] = "skip",
    compose: bool = True,
    method: AnalogyMethod = "3cosadd",
    pooling: SentencePooling | None = None,
    pairs: PairKind | None = None,
    encoding: str | None = None,
    control: Embeddings | None = None,
    progress: ProgressOption = None,
) -> Scores:
    """Score a model on pairs of words or of sentences, on analogies, or on words in context.

    A similarity set is scored by Spearman's correlation between people's ratings and the cosines, and an analogy set
    by the share of right first answers. The defaults are gensim's conventions, and give its numbers. Pairs of sentences
    are scored like pairs of words, by the vectors of `model.embed`, with the score of tf-idf beside them.

    Args:
        model: Ordinary vectors; senses, atoms or a Transformer, for words in context; or, for pairs of sentences,
            any object whose `embed` turns a list of strings into a matrix.
        sets: Files, names of public sets, or "en" or "zh" for a language's usual ones. By default, the usual sets of
            the model's language or kind. A public set is downloaded on first use.
        restrict: Use only this many of an ordinary model's first words, for questions and answers; None for all.
        match_case: Tell `Paris` from `paris`.
        unknown: Whether items with an unknown word, or with a wholly unknown sentence, are skipped, or count as wrong
            (as a cosine of 0, for pairs).
        compose: Let a subword model make vectors for unseen words, which gensim's scoring does not.
        method: How "a is to b as c is to x" is answered. "3cosadd" maximizes cos(x, b - a + c) (Mikolov, Yih and
            Zweig 2013). "3cosmul" maximizes s(x, b) · s(x, c) / (s(x, a) + ε), where s = (1 + cos) / 2 (Levy and
            Goldberg 2014).
        pooling: How sentences get their vectors: by "frequency" or "mean", as in `embed`, or by the model's "own" rule,
            which `embed` follows by default. If it is left out, word vectors use "frequency", and models that were
            trained to embed sentences their own rule. `Score.pooling` says which it was.
        pairs: Whether your files pair "words" or "sentences". By default each file's headings or texts tell.
        encoding: The encoding of files that have no byte-order mark; UTF-8 by default.
        control: The single vectors to score beside words in context; by default, the model's own.
        progress: True for a bar, or a function to call with a `Progress` while sentences or words in context are
            encoded.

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
    if not isinstance(model, InContext | TextEmbedder):
        require_model(model)
    if control is not None:
        require_model(control)
    require_choice("unknown", unknown, ("skip", "wrong"))
    require_choice("method", method, ("3cosadd", "3cosmul"))
    if restrict is not None:
        require_whole("restrict", restrict, 1)
    has_conventions = (restrict, match_case, compose, method) != _DEFAULT_CONVENTIONS
    if has_conventions and control is None and not isinstance(model, Embeddings):
        raise SettingsError(
            "`restrict`, `match_case`, `compose` and `method` apply only to an ordinary model. Leave them out."
        )

    requests = _list_requests(sets, model)
    check_pair_kind(pairs, requests)
    sets_by_name: dict[str, EvaluationSet] = {}
    for request in requests:
        sets_by_name |= _read_sets(request, model, encoding, pairs)
    kinds = set(map(type, sets_by_name.values()))
    check_pooling(pooling, has_sentences=SentencePairs in kinds)
    if has_conventions and kinds == {SentencePairs}:
        raise SettingsError(
            "`restrict`, `match_case`, `compose` and `method` do not apply to pairs of sentences. Leave them out."
        )
    if control is not None and not any(issubclass(kind, UseSet) for kind in kinds):
        raise SettingsError(f"A control applies only to sets of words in context, such as {', '.join(named_uses())}.")

    @cache  # since sentences need no matcher, and all other sets share one
    def as_in_context(vectors: Embeddings | InContext) -> InContext:
        if isinstance(vectors, InContext):
            return vectors
        return StaticModel(Matcher(vectors, restrict, match_case, compose))

    count_unknown = unknown == "wrong"
    scores: list[Score] = []
    for name, items in sets_by_name.items():  # `_read_sets` has refused those that do not suit the model
        if isinstance(items, SentencePairs):
            assert isinstance(model, TextEmbedder)
            scores.append(score_sentences(name, items, model, pooling, count_unknown, reporter(progress)))
            continue
        assert isinstance(model, Embeddings | InContext)
        scored_model = as_in_context(model)
        if isinstance(items, UseSet):
            control_model = scored_model if control is None else as_in_context(control)
            scores += score_uses(name, items, scored_model, control_model, count_unknown, reporter(progress))
            continue
        assert isinstance(scored_model, StaticModel)
        if isinstance(items, SimilaritySet):
            scores.append(score_pairs(name, items, scored_model.matcher, count_unknown))
        else:
            scores.append(score_analogies(name, items, scored_model.matcher, count_unknown, method))
    return Scores((score.name, score) for score in scores)


def _list_requests(sets: PathLike | Iterable[PathLike] | None, model: object) -> list[PathLike]:
    """Return the names and paths that the user asked for, or the usual ones for the model."""
    refuse_data_as_sets(sets)
    if isinstance(sets, str | os.PathLike):
        return [sets]
    if sets is not None:
        return list(sets)
    if isinstance(model, InContext):
        return list(named_uses())
    if isinstance(model, Embeddings):
        return [language_of(model)]
    raise SettingsError("Name the pairs of sentences to score this model on: a file, or a set such as 'stsb'.")


def _read_sets(
    request: PathLike, model: object, encoding: str | None, pairs: PairKind | None
) -> dict[str, EvaluationSet]:
    """Read the sets that one name or path stands for, and raise unless the model can be scored on them."""
    sets: dict[str, EvaluationSet] = {}
    if use_set_name := find_use_set_name(request):
        sets[use_set_name] = load_use_set(use_set_name)
    else:
        for name, path in locate(request).items():
            items: EvaluationSet | None = None
            if name not in named_sets() and pairs is None and not path.is_fifo():  # a pipe can be read only once
                items = read_plain_set(path, encoding) or read_uses(path, encoding)
            sets[name] = items or read_any_set(name, path, encoding, pairs)
    for name, items in sets.items():
        _require_suitable(name, items, model)
    return sets


def _require_suitable(name: str, items: EvaluationSet, model: object) -> None:
    """Raise `InputError` if the model has no vectors of the sort that the set needs."""
    has_sentences = isinstance(items, SentencePairs)
    if isinstance(model, Embeddings) or (has_sentences and isinstance(model, TextEmbedder)):
        return
    if not isinstance(model, InContext):
        raise InputError(f"{name} has no pairs of sentences, as this model needs. Use a set such as stsb.")
    if not isinstance(items, UseSet):
        advice = " Pairs of sentences, such as stsb, will do too." if isinstance(model, TextEmbedder) else ""
        raise InputError(
            f"{name} is no set of words in context, as this model needs. Use {', '.join(named_uses())}, or a "
            f"table with the columns word, sense and context, or context1, context2 and score.{advice}"
        )
