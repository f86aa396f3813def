"""Splitting a corpus's words into senses, on several threads: clustering each word, and relabelling every use."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import for_each, in_order
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import release_pages, spans
from wordvane.embeddings.search import Floats
from wordvane.kernels.senses import choose_clusters
from wordvane.progress import OnProgress, Progress
from wordvane.senses.clustering import ContextRegression, PackedClusters, WordClusters, cluster_word
from wordvane.senses.contexts import Longs
from wordvane.senses.examples import excerpts
from wordvane.senses.inventory import pack_examples
from wordvane.senses.sampling import ContextSample

_USES_PER_MEAN_CONTEXT = 100  # roughly, for the regression
_WORDS_PER_JOB = 32  # that a thread takes at a time
_USES_PER_BATCH = 512  # whose contexts are in memory at a time, while the corpus is relabelled


class Splits(NamedTuple):
    """What clustering found for a vocabulary."""

    sense_bounds: Longs  # (words + 1,): word w has the senses from sense_bounds[w] up to sense_bounds[w + 1]
    clusters: PackedClusters
    examples: dict[int, list[bytes]]  # for each word that was examined, each sense's packed examples


def fit_regression(sample: ContextSample, words: Longs, vectors: Floats) -> ContextRegression:
    """Fit the function from a mean context to a word's vector, over the words with those ids."""
    mean_contexts = []
    for word in words:
        positions = sample.positions_of(word)
        stride = max(1, len(positions) // _USES_PER_MEAN_CONTEXT)
        mean_contexts.append(sample.contexts_at(positions[::stride]).mean(axis=0))
    return ContextRegression.fit(np.stack(mean_contexts), vectors[words])


def split_words(
    corpus: Corpus,
    sample: ContextSample,
    words: Longs,
    regression: ContextRegression,
    *,
    seed: int,
    threads: int,
    report: OnProgress,
) -> Splits:
    """Cluster the sampled uses of the words with those ids. Every other word keeps one sense."""
    settings = sample.contexts.settings
    vocabulary_size = len(sample.contexts.weighted)
    sense_counts = np.ones(vocabulary_size, np.int64)
    ambiguous: dict[int, WordClusters] = {}
    examples: dict[int, list[bytes]] = {}

    def cluster(job: list[int]) -> list[tuple[WordClusters, list[Longs]]]:
        results = []
        for word in job:
            contexts = sample.contexts_at(sample.positions_of(word))
            results.append(cluster_word(contexts, regression, settings, np.random.default_rng([seed, word])))
        return results

    def collect(job: list[int], results: list[tuple[WordClusters, list[Longs]]]) -> None:
        for word, (clusters, uses_by_sense) in zip(job, results, strict=True):
            positions = sample.positions_of(word)
            examples[word] = [
                pack_examples(excerpts(corpus, positions[uses], settings.examples)) for uses in uses_by_sense
            ]
            sense_counts[word] = clusters.sense_count
            if clusters.sense_count > 1:
                ambiguous[word] = clusters
        report(Progress("clustering", len(examples), len(words), unit="words"))

    first_job = words[:1].tolist()
    collect(first_job, cluster(first_job))  # compiles, on this thread
    job_count = math.ceil(len(words) / _WORDS_PER_JOB)
    # Each job has common words and rare ones, so that progress is even.
    jobs = (words[1 + number :: job_count].tolist() for number in range(job_count))
    for_each(jobs, cluster, collect, threads)
    release_pages(corpus.ids)

    packed = PackedClusters.pack(dict(sorted(ambiguous.items())), vocabulary_size, sample.contexts.dim)
    return Splits(np.append(0, np.cumsum(sense_counts)), packed, examples)


def relabel(
    corpus: Corpus, sample: ContextSample, splits: Splits, threads: int, report: OnProgress
) -> Iterator[NDArray[np.int32]]:
    """Yield the corpus in chunks, with its sense's row for each word. Words too rare to have a vector are left out."""
    clusters = splits.clusters
    cluster_counts = np.diff(clusters.bounds)
    vocabulary_size = len(cluster_counts)
    # The centre that is nearest to x - mean has the highest centre·x - centre·mean.
    cluster_means = np.repeat(clusters.means, cluster_counts[cluster_counts > 0], axis=0)
    offsets = np.einsum("cd,cd->c", clusters.centres, cluster_means)

    def relabel_chunk(chunk: tuple[int, NDArray[np.int32]]) -> NDArray[np.int32]:
        start, ids = chunk
        is_word = (ids >= 0) & (ids < vocabulary_size)  # a negative id ends a unit, and stays as it is
        first_senses = splits.sense_bounds.take(ids, mode="clip")
        sense_rows = np.where(is_word, first_senses, ids).astype(np.int32)

        ambiguous = np.flatnonzero(is_word & (cluster_counts.take(ids, mode="clip") > 0))
        ambiguous = ambiguous[np.argsort(ids[ambiguous], kind="stable")]  # so that a word's centres stay in the cache
        for batch in np.split(ambiguous, range(_USES_PER_BATCH, len(ambiguous), _USES_PER_BATCH)):
            nearest = np.empty(len(batch), np.int64)
            contexts = sample.contexts_at(start + batch)
            choose_clusters(nearest, contexts, ids[batch], clusters.bounds, clusters.centres, offsets)
            sense_rows[batch] += clusters.senses[nearest]
        return sense_rows[ids < vocabulary_size]

    relabel_chunk((0, corpus.ids[:0]))  # compiles, on this thread
    for (start, ids), sense_rows in in_order(spans(corpus.ids), relabel_chunk, threads):
        yield sense_rows
        report(Progress("labelling", start + len(ids), len(corpus.ids)))
