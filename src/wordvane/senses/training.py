"""`wordvane.senses.train`: cluster each word's contexts, relabel the corpus, and train a vector for each sense."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.corpus.id_file import release, spans
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import several
from wordvane.embeddings.native import Parts
from wordvane.embeddings.search import Floats
from wordvane.errors import InputError, NothingToTrainError, SettingsError, require_whole
from wordvane.kernels.jit import when_compiling
from wordvane.kernels.senses import choose_clusters
from wordvane.machine import usable_threads
from wordvane.parallel import for_each, in_order
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.senses.clustering import Clusters, Implication, Split, split
from wordvane.senses.contexts import row_of
from wordvane.senses.prototypes import AFTER_EXAMPLE, Inventory, Prototypes, too_rare
from wordvane.senses.settings import Settings
from wordvane.senses.survey import Longs, Survey
from wordvane.text.chinese import HAN
from wordvane.text.documents import Source
from wordvane.text.vocabulary import Key
from wordvane.training.settings import METHODS, SkipGram
from wordvane.training.train import run

_FUNCTION_SHARE = 2e-3  # of all tokens. In a small vocabulary every word has that, so it also takes ten times the mean
_FITTED_WORDS, _FITTED_USES = 4_000, 100
_EXCERPT, _WORDS_A_JOB = 10, 32  # words on each side; words that a thread takes at a time
_PLACES_AT_A_TIME = 512
_LEAST_COVERAGE = 0.5
_EPOCHS_SHARE, _RATE = 0.2, 0.012  # of the run that parts the senses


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
    corpus = as_corpus(source, reading, progress)
    common = _content_words(corpus, settings)
    examined = common[: settings.words] if only is None else _named_words(corpus, several(only), settings)
    if vectors is not None:
        _require_overlap(corpus, vectors)
    plain = _plain_model(corpus, vectors, settings, seed, threads, report)
    examined, common = (rows[rows < len(plain)] for rows in (examined, common))
    describers = plain.vectors if vectors is None else _vectors_for(plain.words, vectors)
    fitted = np.union1d(common[:_FITTED_WORDS], examined[:_FITTED_WORDS])
    with when_compiling(lambda: report(Progress("compiling"))), threadpool_limits(1, "blas"):
        report(Progress("clustering", 0, len(examined), unit="words"))
        survey = Survey(corpus, describers, np.union1d(examined, fitted), settings, threads)
        splits, examples = _split_words(
            corpus, survey, examined, _implication(survey, fitted, describers), seed, threads, report
        )
        counts = np.ones(len(plain), np.int64)
        counts[list(splits)] = [one.senses.max() + 1 for one in splits.values()]
        bounds = np.append(0, np.cumsum(counts))
        labelled = corpus.rewritten(
            _relabelled(corpus, survey, splits, bounds, threads, report), list(range(bounds[-1])), by_count=False
        )
    trained = _train_senses(labelled, plain, np.repeat(np.arange(len(plain)), counts), seed, threads, report)
    inventory = _inventory(plain, trained, labelled.counts, bounds, splits, examples, 3 * describers.shape[1])
    return Prototypes(plain.parts.vocabulary, survey.contexts, inventory)


def _content_words(corpus: Corpus, settings: Settings) -> Longs:
    most = len(corpus) * max(_FUNCTION_SHARE, 10 / len(corpus.words))
    rows = np.flatnonzero((corpus.counts >= settings.min_uses) & (corpus.counts <= most))
    if corpus.tokenizer and corpus.tokenizer.kind == "words":
        rows = rows[[not re.fullmatch(r"[a-z]|[\d.,]+", str(corpus.words[row])) for row in rows]]
    if not len(rows):
        raise NothingToTrainError(
            f"Every word is too rare to split: no content word of the corpus's {len(corpus):,} tokens is used "
            f"{settings.min_uses} times. Train on more text, or lower --min-uses."
        )
    return rows


def _named_words(corpus: Corpus, words: list[Key], settings: Settings) -> Longs:
    vocabulary = corpus.vocabulary(len(corpus.words))
    rows = [row if (row := row_of(vocabulary, word)) < len(corpus.words) else vocabulary.row(word) for word in words]
    for word, row in zip(words, rows, strict=True):
        if corpus.counts[row] < settings.min_uses:
            raise too_rare(word, int(corpus.counts[row]), settings)
    if not rows:
        raise SettingsError("only lists no words. Leave it out to examine the commonest.")
    return np.unique(rows)


def _vectors_for(words: list[Key], model: Embeddings) -> Floats:
    """Centred, and zeros for words that the model lacks."""
    rows, composed = np.array([row_of(model.parts.vocabulary, word) for word in words]), model.composed(words)
    vectors = model.vectors.take(rows, axis=0, mode="clip")
    for i in np.flatnonzero(rows == len(model)):
        vectors[i] = composed.get(words[i], 0)
    known = vectors.any(axis=1)
    if not model.parts.tables.centre:
        vectors[known] -= vectors[known].mean(axis=0)
    return vectors


def _require_overlap(corpus: Corpus, model: Embeddings) -> None:
    words, counts = corpus.words[:5_000], corpus.counts[:5_000]
    known = np.array([row_of(model.parts.vocabulary, word) < len(model) for word in words])
    if (share := counts @ known / counts.sum()) < _LEAST_COVERAGE:
        lacking = ", ".join(repr(words[row]) for row in np.flatnonzero(~known)[:5])
        raise InputError(
            f"The vectors cover only {share:.0%} of the corpus, and lack {lacking}. Use a model of its language and "
            "letter case, or leave the vectors out to have them trained."
        )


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
    return Embeddings.from_parts(run(corpus, SkipGram(dim=given.dim if given else 100), seed, threads, report))


def _implication(survey: Survey, words: Longs, vectors: Floats) -> Implication:
    samples = (places[:: max(1, len(places) // _FITTED_USES)] for places in map(survey.places, words))
    return Implication.fit(np.stack([survey.describe(places).mean(axis=0) for places in samples]), vectors[words])


def _excerpts(corpus: Corpus, places: Longs, wanted: int) -> bytes:
    """The first that differ, with a leaning to those that have words on both sides."""
    found: dict[str, int] = {}
    for at in places[: 3 * wanted].tolist():
        sides = []
        for ids in (
            corpus.ids[max(0, at - _EXCERPT) : at][::-1].tolist(),
            corpus.ids[at + 1 : at + 1 + _EXCERPT].tolist(),
        ):
            end = next((i for i, token in enumerate(ids) if token < 0), len(ids))
            sides.append([str(corpus.words[token]) for token in ids[:end]])
        text = " ".join([*reversed(sides[0]), f"[{corpus.words[corpus.ids[at]]}]", *sides[1]])
        found[text if text.isascii() else re.sub(rf"(?<=[{HAN}\]]) (?=[{HAN}\[])", "", text)] = -min(
            3, *map(len, sides)
        )
    return b"".join(
        text.encode("utf-8", "replace") + AFTER_EXAMPLE for text in sorted(found, key=found.__getitem__)[:wanted]
    )


def _split_words(
    corpus: Corpus, survey: Survey, words: Longs, implication: Implication, seed: int, threads: int, report: OnProgress
) -> tuple[dict[int, Split], dict[int, list[bytes]]]:
    """The clusters of the words that have several senses, and the examples of all."""
    settings, splits, examples = survey.contexts.settings, dict[int, Split](), dict[int, list[bytes]]()

    def work(some: list[int]) -> list[Split]:
        return [
            split(survey.describe(survey.places(word)), implication, settings, np.random.default_rng([seed, word]))
            for word in some
        ]

    def take(some: list[int], found: list[Split]) -> None:
        for word, one in zip(some, found, strict=True):
            examples[word] = [_excerpts(corpus, survey.places(word)[uses], settings.examples) for uses in one.typical]
            if len(one.typical) > 1:
                splits[word] = one._replace(typical=[])
        report(Progress("clustering", len(examples), len(words), unit="words"))

    take(words[:1].tolist(), work(words[:1].tolist()))  # compiles, on this thread
    jobs = -(-len(words) // _WORDS_A_JOB)  # each has common words and rare ones, so progress is even
    for_each((words[1 + job :: jobs].tolist() for job in range(jobs)), work, take, threads)
    release(corpus.ids)
    return dict(sorted(splits.items())), examples


def _relabelled(
    corpus: Corpus, survey: Survey, splits: dict[int, Split], bounds: Longs, threads: int, report: OnProgress
) -> Iterator[NDArray[np.int32]]:
    """The corpus as rows of senses, without the words that are too rare to have a vector."""
    size = len(bounds) - 1
    clusters = Clusters.of(splits, size, 3 * survey.contexts.weighted.shape[1])
    # The nearest centre to x - mean has the highest centre·x - centre·mean.
    owners = np.repeat(np.arange(len(splits)), [len(one.senses) for one in splits.values()])
    offsets = np.einsum("cd,cd->c", clusters.centres, clusters.means[owners])

    def work(job: tuple[int, NDArray[np.int32]]) -> NDArray[np.int32]:
        start, span = job
        known = (span >= 0) & (span < size)
        rows = np.where(known, bounds.take(span, mode="clip"), span).astype(np.int32)
        places = np.flatnonzero(known & (np.diff(clusters.bounds).take(span, mode="clip") > 0))
        places = places[np.argsort(span[places], kind="stable")]  # a word's centres stay in the cache
        for some in np.split(places, range(_PLACES_AT_A_TIME, len(places), _PLACES_AT_A_TIME)):
            nearest = np.empty(len(some), np.int64)
            choose_clusters(
                nearest, survey.describe(start + some), span[some], clusters.bounds, clusters.centres, offsets
            )
            rows[some] += clusters.senses[nearest]
        return rows[span < size]

    work((0, corpus.ids[:0]))  # compiles, on this thread
    for (start, span), rows in in_order(spans(corpus.ids), work, threads):
        yield rows
        report(Progress("labelling", start + len(span), len(corpus.ids)))


def _train_senses(
    corpus: Corpus, plain: Embeddings, words: Longs, seed: int, threads: int, report: OnProgress
) -> Floats:
    """Each sense starts as its word, so a rare one stays near it and a short run is enough."""
    record, tables = plain.training, plain.parts.tables
    assert record
    epochs = max(3, round(_EPOCHS_SHARE * record.settings["epochs"]))
    changes: dict[str, Any] = {"epochs": epochs, "lr": _RATE, "min_count": 1, "final_lr": None}
    method = METHODS[record.method](**record.settings | changes)
    start = replace(tables, inputs=tables.inputs[words], outputs=tables.word_outputs()[words])
    parts = Parts(corpus.vocabulary(len(words)), start, np.maximum(1, corpus.counts))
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
