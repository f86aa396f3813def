"""`wordvane.senses.train`: cluster each word's contexts, relabel the corpus, and train a vector for each sense."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from wordvane._util.machine import usable_threads
from wordvane._util.thread_limits import thread_limit
from wordvane._util.validation import require_whole
from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import several
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.senses.candidates import content_words, named_words, require_overlap, vectors_for
from wordvane.senses.clustering import Clusters, Split
from wordvane.senses.inventory import Inventory, Longs
from wordvane.senses.labelling import fit_implication, relabelled, split_words
from wordvane.senses.prototypes import Prototypes
from wordvane.senses.settings import Settings
from wordvane.senses.survey import Survey
from wordvane.sources.documents import Source
from wordvane.text.vocabulary import Key
from wordvane.training.api import run
from wordvane.training.settings import METHODS, SkipGram

_FITTED_WORDS = 4_000  # that show what vector a context implies
_EPOCHS_SHARE, _RATE = 0.2, 0.02  # of the run that parts the senses


def train(
    source: Corpus | Source,
    vectors: Embeddings | None = None,
    settings: Settings | None = None,
    *,
    only: Iterable[Key] | None = None,
    seed: int = 1,
    threads: int | None = None,
    progress: OnProgress | None = None,
    **reading: Any,
) -> Prototypes:
    """Find the senses of a corpus's words.

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes. It is tokenized as the model's text was.
        vectors: Any model, to describe contexts with. If it is word2vec on this very corpus, the senses start from its
            tables; otherwise skip-gram is trained first.
        only: Examine these words and no others.
        seed: With one thread, the same seed gives the same bytes.
        reading: Options of `Corpus.read`.
    """
    settings, report = Settings() if settings is None else settings, reporter(progress)
    if not isinstance(settings, Settings):
        raise SettingsError("train takes the corpus, a model (or None) and wordvane.senses.Settings(...).")
    seed, threads = require_whole("seed", seed, 0), usable_threads(threads)
    if vectors is not None:
        require_model(vectors)
        if not isinstance(source, Corpus):
            reading = {"tokenizer": vectors.tokenizer or "words", "phrases": bool(vectors.phrases)} | reading
    corpus = as_corpus(source, reading, progress, threads)
    common = content_words(corpus, settings)
    examined = common[: settings.words] if only is None else named_words(corpus, several(only), settings)
    if vectors is not None:
        require_overlap([corpus.words[row] for row in common[:_FITTED_WORDS]], vectors)
    plain = _plain_model(corpus, vectors, settings, seed, threads, report)
    examined, common = (rows[rows < len(plain)] for rows in (examined, common))
    describers = plain.vectors if vectors is None else vectors_for(plain.words, vectors)
    fitted = np.union1d(common[:_FITTED_WORDS], examined[:_FITTED_WORDS])
    with when_compiling(lambda: report(Progress("compiling"))), thread_limit(1):
        report(Progress("clustering", 0, len(examined), unit="words"))
        survey = Survey(corpus, describers, np.union1d(examined, fitted), settings, threads)
        splits, examples = split_words(
            corpus, survey, examined, fit_implication(survey, fitted, describers), seed, threads, report
        )
        counts = np.ones(len(plain), np.int64)
        counts[list(splits)] = [one.senses.max() + 1 for one in splits.values()]
        bounds = np.append(0, np.cumsum(counts))
        labelled = corpus.rewritten(
            relabelled(corpus, survey, splits, bounds, threads, report), list(range(bounds[-1])), by_count=False
        )
    trained = _train_senses(labelled, plain, np.repeat(np.arange(len(plain)), counts), seed, threads, report)
    inventory = _inventory(plain, trained, labelled.counts, bounds, splits, examples, 3 * describers.shape[1])
    return Prototypes(plain.data.vocabulary, survey.contexts, inventory)


def _plain_model(
    corpus: Corpus, given: Embeddings | None, settings: Settings, seed: int, threads: int, report: OnProgress
) -> Embeddings:
    """Word2vec on this corpus, with both tables and with every word that may be examined."""
    if given and (record := given.training) and record.corpus["fingerprint"] == corpus.summary.fingerprint:
        can_go_on = record.method in ("skipgram", "cbow") and record.settings["loss"] == "negative"
        if (
            can_go_on
            and record.settings["min_count"] <= settings.min_uses
            and given.words == corpus.words[: len(given)]
        ):
            return given
    return Embeddings.from_data(run(corpus, SkipGram(dim=given.dim if given else 100), seed, threads, report))


def _train_senses(
    corpus: Corpus, plain: Embeddings, words: Longs, seed: int, threads: int, report: OnProgress
) -> Floats:
    """Each sense starts as its word, so a rare one stays near it and a short run is enough."""
    record, tables = plain.training, plain.data.tables
    assert record
    epochs = max(3, round(_EPOCHS_SHARE * record.settings["epochs"]))
    changes: dict[str, Any] = {"epochs": epochs, "lr": _RATE, "min_count": 1, "final_lr": None}
    method = METHODS[record.method](**record.settings | changes)
    start = replace(tables, inputs=tables.inputs[words], outputs=tables.word_outputs()[words])
    parts = ModelData(corpus.vocabulary(len(words)), start, np.maximum(1, corpus.counts))
    trained = run(corpus, method, seed, threads, report, parts)
    return replace(trained.tables, use=tables.use, centre=tables.centre).vectors(trained.counts)


def _inventory(
    plain: Embeddings,
    vectors: Floats,
    uses: Longs,
    bounds: Longs,
    splits: dict[int, Split],
    examples: dict[int, list[bytes]],
    width: int,
) -> Inventory:
    clusters, texts = Clusters.of(splits, len(plain), width), [b""] * len(uses)
    for word, found in examples.items():
        texts[bounds[word] : bounds[word + 1]] = found
    return Inventory(
        plain.vectors,
        np.isin(np.arange(len(plain)), list(examples)).astype(np.uint8),
        bounds,
        vectors,
        uses,
        clusters.bounds,
        clusters.means.astype(np.float16),
        clusters.centres.astype(np.float16),
        clusters.senses,
        clusters.sizes,
        np.cumsum([0, *map(len, texts)]),
        np.frombuffer(b"".join(texts), np.uint8),
    )
