"""`wordvane.recommend`: the items that each user is likeliest to take next."""

from __future__ import annotations  # so that `help` shows types by their short names

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.progress import Progress, ProgressOption, draws_progress, reporter
from wordvane.recommending.histories import Histories, known_rows
from wordvane.recommending.recommender import Ranking, Recommender
from wordvane.recommending.sources import read_batches
from wordvane.text.vocabulary import Key

if TYPE_CHECKING:
    from wordvane.sources.table import Column, Where


@hints_keywords
@draws_progress
def recommend(
    model: Embeddings,
    histories: Iterable[Any] | PathLike[str],
    k: int = 10,
    among: Iterable[Key] | None = None,
    *,
    history: int | None = None,
    decay: float | None = None,
    ranking: Ranking = "auto",
    repeats: bool = False,
    threads: int | None = None,
    progress: ProgressOption = None,
    column: Column | None = None,
    where: Where | None = None,
    plain: bool = False,
    encoding: str | None = None,
    encoding_errors: str = "strict",
) -> list[list[tuple[Key, float]]]:
    """Recommend items for each of some histories. Recent items count more, and none that a history has is given again.

    Ids that the model does not know are passed over. `hit_rate` scores these very lists.

    Args:
        model: A model whose words are items.
        histories: For each user, a list of ids, oldest first: as a list, a 2-D array, a Series or a generator of those.
            Or a file with a history on each line, or a table with one in each cell of a `column`.
        k: How many items each gets; fewer if fewer are left.
        among: Choose only among these items, such as those in stock. Unknown ones are passed over.
        history: Make the query of only so many of the latest known items. By default all count.
        decay: How much an item counts beside the one after it, from 0 to 1. By default 0.45; but 1 with `history`.
        ranking: "cosine" ranks as `most_similar` does, and "prediction" as `predict_centre` does. "auto" is prediction
            with less weight on popularity. After short training it is the cosine with a little weight on popularity,
            and for a model without word2vec's output vectors the plain cosine.
        repeats: Whether an item that the history has already may be recommended.
        threads: The most to use; all usable cores by default.
        progress: True draws a bar. Or a function, which is called with a `Progress` from time to time.
        column: The name or number of the column that holds the histories, if they are in a table.
        where: Which rows of a table to answer, as in `Corpus.read`.
        plain: Take each line for a history, even if the file looks like a table.
        encoding: The encoding of files that have no byte-order mark; UTF-8 by default.
        encoding_errors: What to do with bytes that are not in that encoding, as in `Corpus.read`.

    Returns:
        For each history, in order, a list of (item, score) pairs, best first. It is empty if the model knows none of
        the history's items. A score is a cosine, or a log-probability up to a constant of that history; those of
        "auto" only order the items.

    Raises:
        InputError: If a file cannot be read, the histories are a log or a matrix of users and items, an id is no string
            or integer, or all the items of a file or of `among` are unknown.
        SettingsError: If `histories` is one flat list, an argument is out of range, or `ranking` is "prediction" for a
            model that predicts nothing.

    Example:
        >>> model = wv.Embeddings(["tent", "stove", "desk", "lamp"], [[1, 0], [0.9, 0.1], [0, 1], [0.1, 0.9]])
        >>> answers = wv.recommend(model, [["tent"], ["tent", "sofa", "desk"], ["sofa"]], k=1)
        >>> [[item for item, score in answer] for answer in answers]
        [['stove'], ['lamp'], []]
    """
    recommender = Recommender(model, among=among, history=history, decay=decay, ranking=ranking, repeats=repeats)
    k = require_whole("k", k, 1)
    if threads is not None:
        threads = usable_threads(threads)
    report = reporter(progress)
    options = {"column": column, "where": where, "plain": plain or None, "encoding": encoding}
    reading = {name: value for name, value in options.items() if value is not None}
    if encoding_errors != "strict":
        reading["encoding_errors"] = encoding_errors

    answers: list[list[tuple[Key, float]]] = []
    for batch in read_batches(model, histories, reading):
        if len(batch) == 1:  # as a server asks
            answers.append(recommender.best_for_one(known_rows(model, batch[0]), k))
        else:
            found = recommender.best_items(Histories.look_up(model, batch).known(), k, threads)
            words: Sequence[Key] = model.data.vocabulary.words
            if len(found.rows) > len(model):  # a mapped model decodes a word whenever it is asked for, so do that once
                words = words[:]
            answers += found.pairs(words)
        if progress is not None:
            report(Progress("recommending", len(answers), unit="histories"))
    return answers
