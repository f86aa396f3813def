"""`wordvane.senses.train`: cluster each word's contexts, relabel the corpus, and train a vector for each sense."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.thread_limits import thread_limit
from wordvane._util.validation import require_whole
from wordvane.corpus.corpus import Corpus, as_corpus, refuse_unknown_options
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import as_query_list
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress, ProgressOption, draws_progress, reporter
from wordvane.senses.candidates import centred_vectors, content_words, named_words, require_coverage
from wordvane.senses.contexts import Longs
from wordvane.senses.inventory import Inventory
from wordvane.senses.prototypes import Prototypes
from wordvane.senses.sampling import ContextSample
from wordvane.senses.settings import Settings
from wordvane.senses.splitting import Splits, fit_regression, relabel, split_words
from wordvane.sources.documents import Source
from wordvane.text.vocabulary import Key
from wordvane.training.api import run
from wordvane.training.methods import METHODS
from wordvane.training.word2vec.settings import SkipGram

_REGRESSION_WORDS = 4_000  # the commonest, which show what vector a context implies
_DEFAULT_DIM = 100  # of the senses, if no model is given

# The run that trains the senses apart is short, as each starts as its word.
_SHARE_OF_EPOCHS = 0.2  # of those that the words were trained for
_MIN_EPOCHS = 3
_LEARNING_RATE = 0.02


@hints_keywords
@draws_progress
def train(
    source: Corpus | Source,
    vectors: Embeddings | None = None,
    settings: Settings | None = None,
    *,
    only: Iterable[Key] | None = None,
    seed: int = 1,
    threads: int | None = None,
    progress: ProgressOption = None,
    **reading: Any,
) -> Prototypes:
    """Find the senses of a corpus's words, and train a vector for each.

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes. It is tokenized as the model's text was.
        vectors: Any model, to describe contexts with. If it is word2vec on this very corpus, the senses start from its
            tables; otherwise skip-gram is trained first.
        settings: How words are split; by default `Settings()`.
        only: Examine these words and no others.
        seed: With one thread, the same seed gives the same bytes.
        threads: All usable cores by default.
        progress: True for a bar, or a function to call with a `Progress` as each stage goes on.
        reading: Options of `Corpus.read`, such as `column` and `phrases`.

    Returns:
        The senses.

    Raises:
        SettingsError: An argument makes no sense.
        InputError: The corpus cannot be read, its words are too rare to split, or the model lacks most of them.
        UnknownWordError: The corpus lacks a word of `only`.

    Example:
        >>> senses = wv.senses.train("corpus.txt", wv.load("corpus.wv"), only=["plant", "light"])
        >>> sorted(senses.examined)
        ['light', 'plant']
    """
    refuse_unknown_options(train, reading)
    if settings is None:
        settings = Settings()
    report = reporter(progress)
    if not isinstance(settings, Settings):
        raise SettingsError("train takes the corpus, a model (or None) and wordvane.senses.Settings(...).")
    seed = require_whole("seed", seed, 0)
    threads = usable_threads(threads)
    if vectors is not None:
        require_model(vectors)
        if not isinstance(source, Corpus):
            reading = {"tokenizer": vectors.tokenizer or "words", "phrases": bool(vectors.phrases)} | reading
    corpus = as_corpus(source, reading, progress, threads)

    content = content_words(corpus, settings)
    examined = content[: settings.words] if only is None else named_words(corpus, as_query_list(only), settings)
    if vectors is not None:
        require_coverage([corpus.words[word] for word in content[:_REGRESSION_WORDS]], vectors)

    # `single` has one vector for each word, from which the word's senses will start.
    if vectors is not None and _can_start_from(vectors, corpus, settings):
        single = vectors
    else:
        method = SkipGram(dim=_DEFAULT_DIM if vectors is None else vectors.dim)
        single = Embeddings.from_data(run(corpus, method, seed=seed, threads=threads, progress=report))
    context_vectors = single.vectors if vectors is None else centred_vectors(single.words, vectors)
    content = content[content < len(single)]
    examined = examined[examined < len(single)]
    regression_words = np.union1d(content[:_REGRESSION_WORDS], examined[:_REGRESSION_WORDS])

    with when_compiling(lambda: report(Progress("compiling"))), thread_limit(1):
        report(Progress("clustering", 0, len(examined), unit="words"))
        sampled_words = np.union1d(examined, regression_words)
        sample = ContextSample(corpus, context_vectors, sampled_words, settings, threads=threads)
        regression = fit_regression(sample, regression_words, context_vectors)
        splits = split_words(corpus, sample, examined, regression, seed=seed, threads=threads, report=report)
        sense_rows: list[Key] = list(range(splits.sense_bounds[-1]))
        sense_corpus = corpus.with_ids(relabel(corpus, sample, splits, threads, report), sense_rows, by_count=False)

    sense_vectors = _train_senses(sense_corpus, single, splits, seed=seed, threads=threads, report=report)
    inventory = _make_inventory(single, splits, sense_vectors, sense_corpus.counts)
    return Prototypes(single.data.vocabulary, sample.contexts, inventory)


def _can_start_from(model: Embeddings, corpus: Corpus, settings: Settings) -> bool:
    """Return whether the model is word2vec on this corpus, with both tables and every word that may be examined."""
    record = model.training
    return (
        record is not None
        and record.corpus["fingerprint"] == corpus.summary.fingerprint
        and record.method in ("skipgram", "cbow")
        and record.settings["loss"] == "negative"
        and record.settings["min_count"] <= settings.min_uses
        and model.words == corpus.words[: len(model)]
    )


def _train_senses(
    sense_corpus: Corpus, single: Embeddings, splits: Splits, *, seed: int, threads: int, report: OnProgress
) -> Floats:
    """Return the senses' vectors, from more word2vec on the relabelled corpus. A rare sense stays near its word."""
    record = single.training
    assert record
    changes: dict[str, Any] = {
        "epochs": max(_MIN_EPOCHS, round(_SHARE_OF_EPOCHS * record.settings["epochs"])),
        "lr": _LEARNING_RATE,
        "final_lr": None,
        "min_count": 1,
    }
    method = METHODS[record.method](**record.settings | changes)  # every other setting is as it was for the words

    tables = single.data.tables
    word_of_sense = np.repeat(np.arange(len(single)), np.diff(splits.sense_bounds))
    start_tables = replace(tables, inputs=tables.inputs[word_of_sense], outputs=tables.word_outputs()[word_of_sense])
    start = ModelData(sense_corpus.vocabulary(len(word_of_sense)), start_tables, np.maximum(1, sense_corpus.counts))
    trained = run(sense_corpus, method, seed=seed, threads=threads, progress=report, start=start)
    return replace(trained.tables, use=tables.use, centre=tables.centre).vectors(trained.counts)


def _make_inventory(single: Embeddings, splits: Splits, sense_vectors: Floats, sense_uses: Longs) -> Inventory:
    """Gather all that was learnt into the arrays that a model keeps."""
    bounds = splits.sense_bounds
    examined = np.zeros(len(single), np.uint8)
    examples = [b""] * len(sense_uses)
    for word, word_examples in splits.examples.items():
        examined[word] = 1
        examples[bounds[word] : bounds[word + 1]] = word_examples
    clusters = splits.clusters
    return Inventory(
        singles=single.vectors,
        examined=examined,
        sense_bounds=bounds,
        vectors=sense_vectors,
        uses=sense_uses,
        cluster_bounds=clusters.bounds,
        means=clusters.means.astype(np.float16),
        centres=clusters.centres.astype(np.float16),
        cluster_senses=clusters.senses,
        cluster_sizes=clusters.sizes,
        example_bounds=np.cumsum([0, *map(len, examples)]),
        examples=np.frombuffer(b"".join(examples), np.uint8),
    )
