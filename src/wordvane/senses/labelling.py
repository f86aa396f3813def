"""Giving every use in a corpus its sense."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import for_each, in_order
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import release, spans
from wordvane.embeddings.search import Floats
from wordvane.kernels.senses import choose_clusters
from wordvane.progress import OnProgress, Progress
from wordvane.senses.clustering import Clusters, Implication, Split, split
from wordvane.senses.examples import excerpts
from wordvane.senses.inventory import AFTER_EXAMPLE, Longs
from wordvane.senses.survey import Survey

_FITTED_USES = 100
_WORDS_A_JOB = 32  # that a thread takes at a time
_PLACES_AT_A_TIME = 512


def fit_implication(survey: Survey, words: Longs, vectors: Floats) -> Implication:
    samples = (places[:: max(1, len(places) // _FITTED_USES)] for places in map(survey.places, words))
    return Implication.fit(np.stack([survey.describe(places).mean(axis=0) for places in samples]), vectors[words])


def _packed_excerpts(corpus: Corpus, places: Longs, wanted: int) -> bytes:
    return b"".join(text.encode("utf-8", "replace") + AFTER_EXAMPLE for text in excerpts(corpus, places, wanted))


def split_words(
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
            examples[word] = [
                _packed_excerpts(corpus, survey.places(word)[uses], settings.examples) for uses in one.typical
            ]
            if len(one.typical) > 1:
                splits[word] = one._replace(typical=[])
        report(Progress("clustering", len(examples), len(words), unit="words"))

    take(words[:1].tolist(), work(words[:1].tolist()))  # compiles, on this thread
    jobs = -(-len(words) // _WORDS_A_JOB)  # each has common words and rare ones, so progress is even
    for_each((words[1 + job :: jobs].tolist() for job in range(jobs)), work, take, threads)
    release(corpus.ids)
    return dict(sorted(splits.items())), examples


def relabelled(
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
