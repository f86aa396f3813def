"""Running the models of a comparison on one task. All of them meet the same items."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util import metrics
from wordvane._util.machine import usable_threads
from wordvane.errors import InputError
from wordvane.evaluation import intervals
from wordvane.evaluation.bootstrap import MIN_CLUSTERS, Numbers, Statistic, rank_correlation, weighted_accuracy
from wordvane.evaluation.classification import LinearProbe, Split
from wordvane.evaluation.matching import Matcher
from wordvane.evaluation.scoring import mark_analogies, pair_cosines
from wordvane.evaluation.sentence_scoring import SentencePooling, embed_pairs, tfidf_cosines
from wordvane.evaluation.sentence_sets import SentencePairs
from wordvane.evaluation.word_sets import AnalogySet, SimilaritySet
from wordvane.text.letter_case import caseless


class TrialSettings(NamedTuple):
    """What all tasks of a comparison are run with."""

    models: Sequence[Any]  # `Embeddings`; or, if all tasks are pairs of sentences, anything with `embed`
    seeds: Sequence[int]  # a classifier or a tagger is trained once with each
    restrict: int | None
    pooling: SentencePooling | None
    threads: int | None
    on_run_finished: Callable[[], object]  # called after each training of a classifier or a tagger


class Trial(NamedTuple):
    """The models' answers on one task, in the form that the bootstrap resamples.

    Attributes:
        metric: The name of the score.
        items: What the items are, as a plural noun.
        total: The number of items, with those that are not scored.
        clusters: The clusters of the items that are scored, as `resampling.estimate` takes them.
        statistics: For each model, the statistic of each of its runs.
        coverage: For each model, the share of the items, or of their words, that it knows.
        intervals: Each model's interval as `evaluate` gives it; None where the bootstrap is to give them.
        tfidf: On pairs of sentences, what tf-idf scores on those that are scored.
        poolings: On pairs of sentences, how each model made their vectors.
    """

    metric: str
    items: str
    total: int
    clusters: NDArray[np.intp]
    statistics: list[list[Statistic]]
    coverage: list[float]
    intervals: list[tuple[float, float]] | None = None
    tfidf: float | None = None
    poolings: list[str] | None = None


def run_similarity(similarity_set: SimilaritySet, settings: TrialSettings) -> Trial:
    """Score the pairs that all models cover. Pairs with a word in common err together, so words are the clusters."""
    matchers = (Matcher(model, settings.restrict, match_case=False, compose=True) for model in settings.models)
    cosines = np.array([pair_cosines(similarity_set, matcher) for matcher in matchers], float)  # None becomes NaN
    return _correlate(similarity_set.pairs, cosines)


def run_sentences(sentence_set: SentencePairs, settings: TrialSettings) -> Trial:
    """Score the pairs of sentences that all models cover, and tf-idf on the same ones."""
    pairs = sentence_set.pairs
    embedded = [embed_pairs(sentence_set, model, settings.pooling) for model in settings.models]
    cosines = np.array([result.cosines for result in embedded])
    trial = _correlate(pairs, cosines)
    is_scored = ~np.isnan(cosines).any(axis=0)
    ratings = np.array([rating for _, _, rating in pairs])[is_scored]

    # Most sentences are in one pair only. Drawing both of a pair's sentences would triple the variance then, so a
    # pair is drawn with just one: the one that more pairs have.
    sizes = np.bincount(trial.clusters.ravel())[trial.clusters]  # (pairs, 2)
    commoner_sentences = np.take_along_axis(trial.clusters, sizes.argmax(axis=1)[:, None], axis=1)
    return trial._replace(
        clusters=intervals.number_clusters(commoner_sentences.tolist(), width=1),
        coverage=[
            share if result.token_coverage is None else result.token_coverage
            for share, result in zip(trial.coverage, embedded, strict=True)
        ],
        tfidf=metrics.spearman(ratings, tfidf_cosines(sentence_set)[is_scored]),
        poolings=[result.pooling for result in embedded],
    )


def _correlate(pairs: Sequence[tuple[str, str, float]], cosines_by_model: Numbers) -> Trial:
    """Score rated pairs by their cosines, (models, pairs), which are NaN where a model does not cover a pair."""
    is_covered = ~np.isnan(cosines_by_model)
    is_scored = np.asarray(is_covered.all(axis=0))
    scored_pairs = list(compress(pairs, is_scored))
    clusters = intervals.word_clusters(scored_pairs)
    ratings = np.array([rating for _, _, rating in scored_pairs])

    statistics = []
    model_intervals = []
    for cosines in cosines_by_model[:, is_scored]:
        statistics.append([rank_correlation(ratings, cosines)])
        rho = metrics.spearman(ratings, cosines)
        if rho is None:
            model_intervals.append((-1.0, 1.0))
        else:
            model_intervals.append(intervals.spearman_interval(rho, ratings, cosines, clusters))
    return Trial(
        metric="spearman",
        items="pairs",
        total=len(pairs),
        clusters=clusters,
        statistics=statistics,
        coverage=is_covered.mean(axis=1).tolist(),
        intervals=model_intervals,
    )


def run_analogies(analogy_set: AnalogySet, settings: TrialSettings) -> Trial:
    """Score the questions that all models cover. Their pairs of words are the clusters.

    The candidate answers are the words that all models have, since a model with fewer would have it easier.
    """
    sections = list(analogy_set.sections.values())
    questions = [question for section in sections for question in section]
    section_numbers = np.repeat(np.arange(len(sections)), list(map(len, sections)))
    matchers = [Matcher(model, settings.restrict, match_case=False, compose=False) for model in settings.models]
    covered_by_model = [[all(map(matcher.rows, question)) for question in questions] for matcher in matchers]
    is_scored = np.all(covered_by_model, axis=0)
    scored_questions = list(compress(questions, is_scored))
    clusters = intervals.pair_clusters(scored_questions)

    statistics = []
    model_intervals = []
    if scored_questions:
        for matcher in matchers:
            is_right = dict(mark_analogies(scored_questions, matcher.intersection(matchers), "3cosadd"))
            marks = np.array([is_right.get(question, False) for question in scored_questions])
            statistics.append([weighted_accuracy(marks)])
            model_intervals.append(intervals.accuracy_interval(marks, clusters, section_numbers[is_scored]))
    return Trial(
        metric="accuracy",
        items="questions",
        total=len(questions),
        clusters=clusters,
        statistics=statistics,
        coverage=[float(np.mean(is_covered)) for is_covered in covered_by_model],
        intervals=model_intervals,
    )


def run_classification(split: Split, settings: TrialSettings) -> Trial:
    """Train a classifier for each model and seed, and score it on the test texts. Each text is its own cluster."""
    statistics = []
    coverage = []
    for model in settings.models:
        probe = LinearProbe(model, split)
        runs = []
        for seed in settings.seeds:
            predicted = probe.predict(seed, usable_threads(settings.threads))
            runs.append(weighted_accuracy(predicted == split.test_labels))
            settings.on_run_finished()
        statistics.append(runs)
        coverage.append(probe.coverage)
    return Trial(
        metric="accuracy",
        items="texts",
        total=len(split.test) + split.overlap + split.repeats,
        clusters=np.arange(len(split.test))[:, None],
        statistics=statistics,
        coverage=coverage,
    )


def run_tagging(splits: Sequence[Any], tagger_settings: Any, settings: TrialSettings) -> Trial:
    """Train a tagger for each model and seed, and score it on the test sentences that training does not have.

    `splits` are the tagged sentences of the train, dev and test splits. The clusters are the test documents if there
    are enough of them, and otherwise the sentences.
    """
    from wordvane import tagger

    train, dev, whole_test = splits
    train_sentences = {tuple(sentence.tokens) for sentence in train}
    test = [sentence for sentence in whole_test if tuple(sentence.tokens) not in train_sentences]
    if not test:
        raise InputError("No sentence is left to test the tagger on: all of them occur in training too.")
    sentences, true_spans, documents = zip(*test, strict=True)
    words = [token for tokens in sentences for token in tokens if any(map(str.isalnum, token))]

    statistics = []
    coverage = []
    for model in settings.models:
        runs: list[Statistic] = []
        for seed in settings.seeds:
            trained_tagger = tagger.train(train, dev, model, tagger_settings, seed=seed, threads=settings.threads)
            predicted_spans = trained_tagger.spans(sentences, documents)
            runs.append(partial(_entity_f1, _count_entities(predicted_spans, true_spans)))
            settings.on_run_finished()
        statistics.append(runs)
        covered_words = sum(word in model or caseless(word) in model for word in words)
        coverage.append(covered_words / max(1, len(words)))

    cluster_keys = documents if len(set(documents)) >= MIN_CLUSTERS else range(len(test))
    return Trial(
        metric="f1",
        items="sentences",
        total=len(whole_test),
        clusters=intervals.number_clusters([(key,) for key in cluster_keys], width=1),
        statistics=statistics,
        coverage=coverage,
    )


def _count_entities(predicted_spans: Sequence[Any], true_spans: Sequence[Any]) -> NDArray[np.int64]:
    """Return (sentences, 3): how many entities of each sentence are right, predicted and true."""
    counts = []
    for predicted, true in zip(predicted_spans, true_spans, strict=True):
        right = set(predicted) & set(true)
        counts.append((len(right), len(predicted), len(true)))
    return np.array(counts)


def _entity_f1(entity_counts: NDArray[np.int64], weights: Numbers) -> Numbers:
    """Return the F1 over all entities in each bootstrap sample, from the sentences' counts and weights."""
    right, predicted, true = (weights @ entity_counts).T
    return metrics.f1(right, predicted, true)
