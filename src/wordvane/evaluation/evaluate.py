"""`wordvane.evaluate`."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.search import AnalogyMethod
from wordvane.errors import InputError, require_choice, require_whole
from wordvane.evaluation.named import fetch, named_sets
from wordvane.evaluation.reading import SimilaritySet, read_set
from wordvane.evaluation.scoring import Matcher, Score, score_analogies, score_pairs
from wordvane.outputs import PathLike, as_path
from wordvane.text.chinese import find_han

_USUAL = {
    "en": ("wordsim353", "simlex999", "men", "rare-words", "google-analogies"),
    "zh": ("wordsim240", "wordsim297", "cwe-analogies", "ca8-morphological", "ca8-semantic"),
}


def evaluate(
    model: Embeddings,
    sets: PathLike | Iterable[PathLike] | None = None,
    *,
    restrict: int | None = 300_000,
    match_case: bool = False,
    unknown: Literal["skip", "wrong"] = "skip",
    compose: bool = True,
    method: AnalogyMethod = "3cosadd",
    encoding: str | None = None,
) -> dict[str, Score]:
    """Score a model on similarity and analogy sets. The defaults are gensim's conventions, and give its numbers.

    Args:
        sets: Files, names of public sets, or `en` or `zh` for a language's usual ones; by default, the model's.
        restrict: Use only this many of the model's first words, for questions and answers.
        match_case: Tell `Paris` from `paris`.
        unknown: Whether items with an unknown word are skipped, or count as wrong (as a cosine of 0, for pairs).
        compose: Let a subword model make vectors for unseen words, which gensim's scoring does not.
        method: How analogies are answered.
        encoding: Of files that have no byte-order mark.

    Returns:
        A score for each set, under its name or its path.
    """
    require_model(model)
    require_choice("unknown", unknown, ("skip", "wrong"))
    require_choice("method", method, ("3cosadd", "3cosmul"))
    if restrict is not None:
        require_whole("restrict", restrict, 1)
    wanted = [language_of(model)] if sets is None else [sets] if isinstance(sets, str | os.PathLike) else sets
    files = {name: path for one in wanted for name, path in locate(one).items()}
    items = {name: read_set(path, None if name in named_sets() else encoding) for name, path in files.items()}
    matcher = Matcher(model, restrict, match_case, compose)
    return {
        name: score_pairs(name, found, matcher, unknown == "wrong")
        if isinstance(found, SimilaritySet)
        else score_analogies(name, found, matcher, unknown == "wrong", method)
        for name, found in items.items()
    }


def language_of(model: Embeddings) -> str:
    common = model.words[:2000]
    return "zh" if 3 * sum(find_han(str(word)) >= 0 for word in common) > len(common) else "en"


def locate(wanted: PathLike) -> dict[str, Path]:
    """A name wins over a file that is called the same, which `./name` or a Path reaches."""
    if isinstance(wanted, str):
        plain = {re.sub("[-_ ]", "", name): name for name in named_sets()}.get(re.sub("[-_ ]", "", wanted.lower()))
        if names := _USUAL.get(wanted) or (plain and (plain,)):
            return {name: fetch(named_sets()[name]) for name in names}
    if not os.path.exists(as_path(wanted)):
        raise InputError(
            f"{str(wanted)!r} is neither a file nor a named set. The names are: {', '.join(named_sets())}."
        )
    return {str(wanted): Path(wanted)}
