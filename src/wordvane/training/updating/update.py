"""`wordvane.update`: continuing the training of a finished model, on new text."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.corpus.corpus import Corpus, as_corpus, refuse_unknown_options
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import as_query_list
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.search import normalized
from wordvane.embeddings.tables import Tables
from wordvane.progress import ProgressOption, draws_progress, reporter
from wordvane.sources.documents import Source
from wordvane.text.vocabulary import Key, Vocabulary
from wordvane.training.core.checkpoints import Checkpoints, require_usable
from wordvane.training.core.sequence_filters import filters_for
from wordvane.training.updating.calibration import calibrate_new_words, restore_mean_scores
from wordvane.training.updating.new_text import NewText, WordChanges, find_changes, find_rows, remap_text
from wordvane.training.updating.respelling import respell, shared_tokenizer, tokenizer_for
from wordvane.training.updating.stages import train_in_stages
from wordvane.training.updating.warm_start import WarmStart

_DEFAULT_LEARNING_RATE = 0.005
_MOVES_IN_NOTEBOOK = 20


class Move(NamedTuple):
    """How far an update moved one word.

    Attributes:
        word: The word.
        distance: 1 minus the cosine between its old and its new vector.
        uses: How often the new text uses it.
    """

    word: Key
    distance: float
    uses: int


@dataclass(frozen=True)
class Update:
    """The result of `update`.

    Attributes:
        model: The new model.
        added: The words that joined it, commonest first.
        moved: The known words that the new text uses and that are not frozen; furthest first.
        known_share: The share of the new text's tokens that the old model knew, from 0 to 1.
    """

    model: Embeddings
    added: list[Key]
    moved: list[Move]
    known_share: float

    def __repr__(self) -> str:
        return f"<Update: {len(self.added):,} words joined, and {len(self.moved):,} moved>"

    def _repr_html_(self) -> str:
        caption = repr(self).strip("<>")
        return notebook.table(caption, ("Word", "Distance", "Uses"), self.moved[:_MOVES_IN_NOTEBOOK])


@hints_keywords
@draws_progress
def update(
    model: Embeddings,
    source: Corpus | Source,
    *,
    freeze: Key | Iterable[Key] | bool = (),
    epochs: int | None = None,
    lr: float | None = None,
    min_count: int | None = None,
    seed: int = 1,
    threads: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
    progress: ProgressOption = None,
    **reading: Any,
) -> Update:
    """Continue the training of a model, of any method or tool, on new text.

    It has two stages. First new words find their places among the known ones, and then all the words that the text
    uses move together. Other words keep their vectors exactly.

    Args:
        model: The model to start from. It is not changed.
        source: The new text: a `Corpus`, or anything that `Corpus.read` takes.
        freeze: Words that must keep their vectors; or True, for all that the model knows.
        epochs: The passes over the text in each stage. By default from 3 to 20, and more for a shorter text.
        lr: The second stage's first learning rate; 0.005 by default. The higher, the further known words move.
        min_count: New words that occur less often do not join. By default it suits the size of the text.
        seed: The seed of all random choices. It gives the same bytes on any number of threads.
        threads: How many threads to use; by default, all usable cores.
        checkpoint: A file in which to keep the last stage as it goes. Delete it once the model is saved.
        checkpoint_every: The seconds between checkpoints, as in `wordvane.train`.
        resume: Continue from the checkpoint, if it exists.
        progress: True for a bar, or a function to call with a `Progress` about ten times a second. An exception from it
            stops the run.
        **reading: Options of `Corpus.read`. By default the text is split and folded as the model's was.

    Returns:
        The new model, with the words that joined and those that moved.

    Raises:
        SettingsError: If an argument is out of range, the tokenizer spells words otherwise than the model's, or the
            model is a fastText classifier with n-grams.
        UnknownWordError: If the model lacks a word of `freeze`.
        InputError: If the source cannot be read, has no word that the model knows, or has nothing to learn from.
        TrainingError: If the model does not fit in memory, or training diverges.
        OutputError: If the checkpoint cannot be written, or exists without `resume`.

    Example:
        >>> old = wv.load("corpus.wv")
        >>> result = wv.update(old, ["she plays music on the theremin"] * 5, freeze="music")
        >>> "theremin" in old, "theremin" in result.added, "theremin" in result.model
        (False, True, True)
        >>> np.array_equal(result.model["music"], old["music"])
        True
    """
    refuse_unknown_options(update, reading)
    require_model(model)
    seed = require_whole("seed", seed, 0)
    threads = usable_threads(threads)
    report = reporter(progress)
    require_usable(checkpoint, checkpoint_every, resume)
    is_frozen = _mark_frozen(model, freeze)
    warm_start = WarmStart(model, epochs=epochs, lr=_DEFAULT_LEARNING_RATE if lr is None else lr, min_count=min_count)

    # Read the text, and see what it brings.
    if not isinstance(source, Corpus):
        reading = reading | {"tokenizer": tokenizer_for(model, reading.get("tokenizer"))}
    corpus = respell(as_corpus(source, reading, progress, threads), model)
    tokenizer = shared_tokenizer(model, corpus.tokenizer)
    changes = find_changes(model, corpus, is_frozen, min_count)
    text = remap_text(model, corpus, changes, warm_start.has_outputs)

    # Train the rows of its words, apart from the model, and put them back.
    checkpoints = Checkpoints(checkpoint, checkpoint_every)
    checkpoints.identify({"the new text": corpus.summary.identity, "the minimum count": changes.min_count})
    is_moved = changes.is_moved[text.known_rows]
    trained = train_in_stages(
        warm_start.take_rows(text.known_rows, new_words=len(changes.added)),
        text,
        warm_start.method_for(tokens=len(text.corpus)),
        is_moved,
        seed=seed,
        threads=threads,
        progress=report,
        checkpoints=checkpoints,
    )
    assert trained.training
    tables = warm_start.put_back(trained.tables, text.known_rows, is_moved)

    # Undo the biases that come of training on the new text alone.
    counts = _total_counts(model, changes, text)
    if warm_start.has_outputs and counts is not None and is_moved.any():
        tables = restore_mean_scores(tables, model.data.tables, counts, np.flatnonzero(changes.is_moved))
    if changes.added:
        noise_exponent = trained.training.settings["noise_exponent"] if warm_start.has_outputs else None
        tables = calibrate_new_words(tables, counts, text, noise_exponent=noise_exponent, threads=threads)

    old = model.data.vocabulary
    vocabulary = Vocabulary([*model.words, *changes.added], tokenizer, old.phrases, is_imported=old.is_imported)
    record = _record_of(trained.training, model, tables, corpus, min_count=changes.min_count)
    filters = filters_for(corpus, find_rows(vocabulary, corpus), model.data.sequence_filters)
    new_model = Embeddings.from_data(ModelData(vocabulary, tables, counts, record, sequence_filters=filters))
    return Update(
        model=new_model,
        added=changes.added,
        moved=_measure_moves(model, new_model, changes),
        known_share=float(changes.uses.sum() / len(corpus)),
    )


def _mark_frozen(model: Embeddings, freeze: Key | Iterable[Key] | bool) -> NDArray[np.bool_]:
    """For each of the model's words, whether `freeze` names it."""
    if isinstance(freeze, bool):
        return np.full(len(model), freeze)
    is_frozen = np.zeros(len(model), bool)
    is_frozen[[model.index(word) for word in as_query_list(freeze)]] = True
    return is_frozen


def _total_counts(model: Embeddings, changes: WordChanges, text: NewText) -> NDArray[np.int64] | None:
    """The counts of the updated model's words in both texts together; None if the old counts are unknown."""
    if model.counts is None:
        return None
    counts_of_added = text.corpus.counts[len(text.known_rows) :]
    return np.concatenate([model.counts + changes.uses, counts_of_added])


def _record_of(
    last_stage: TrainingRecord, old: Embeddings, tables: Tables, corpus: Corpus, *, min_count: int
) -> TrainingRecord:
    """The last stage's record, corrected where it describes the rows that were taken out and not the whole model."""
    settings = {"dim": old.dim, "min_count": min_count, "vectors": tables.use, "centre": tables.centre}
    earlier_updates = old.training.updates if old.training else 0
    return replace(
        last_stage,
        settings=last_stage.settings | settings,
        corpus=asdict(corpus.summary) | {"notes": list(corpus.summary.notes)},
        updates=earlier_updates + 1,
    )


def _measure_moves(old: Embeddings, new: Embeddings, changes: WordChanges) -> list[Move]:
    """How far each word that was trained has moved, furthest first."""
    rows = np.flatnonzero(changes.is_moved)
    cosines = (normalized(old.vectors[rows]) * normalized(new.vectors[rows])).sum(axis=1)
    distances = np.clip(1 - cosines, 0, 2)
    order = np.argsort(-distances, kind="stable")
    return [Move(old.words[rows[i]], float(distances[i]), int(changes.uses[rows[i]])) for i in order.tolist()]
