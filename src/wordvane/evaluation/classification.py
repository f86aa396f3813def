"""`wordvane.classify`: how well a linear classifier labels texts from their pooled vectors."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util import metrics, notebook
from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.parallel import in_order
from wordvane._util.thread_limits import thread_limit
from wordvane._util.validation import require_whole
from wordvane._util.wording import percent
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.word_weights import frequency_weights
from wordvane.errors import InputError
from wordvane.sources.labelled import Example, Labelled, read_labelled
from wordvane.sources.table import Column
from wordvane.text.tokenizer import Tokenizer

Labels = NDArray[np.intp]

_TOKENIZER = Tokenizer()
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")

_HOLD_OUT_EVERY = 5  # without test data, every fifth text of each label is held out
_FOLDS = 3  # of the cross-validation that chooses the penalty
_MAX_TUNING_TEXTS = 20_000  # that the penalty is chosen on
# The values that are tried for scikit-learn's C, the inverse of the L2 penalty.
_C_FOR_VECTORS = (0.001, 0.01, 0.1, 1.0)
_C_FOR_BAG_OF_WORDS = (1.0, 10.0, 100.0)


@dataclass(frozen=True)
class LabelScore:
    """How well one classifier labels the test texts.

    Attributes:
        accuracy: The share of the texts that it labels right.
        interval: The 95% confidence interval of the accuracy (Wilson 1927).
        macro_f1: The mean over the labels of their F1.
    """

    accuracy: float
    interval: tuple[float, float]
    macro_f1: float


@dataclass(frozen=True)
class ClassificationScore:
    """The score of a classifier on a model's vectors, beside those of two baselines.

    Attributes:
        vectors: The score of the classifier on pooled vectors. It has `accuracy`, `interval` and `macro_f1`.
        majority: The score of always giving the commonest label.
        bag_of_words: The score of the same classifier on tf-idf of the words.
        labels: The names of the labels.
        train: The number of training texts.
        test: The number of test texts that were scored.
        overlap: The number of test texts that also occur in training, and were left out of every score.
        repeats: The number of test texts that repeat another, and were left out too: they would make a score seem
            surer.
        coverage: The share of the test texts' tokens that have a vector.
    """

    vectors: LabelScore
    majority: LabelScore
    bag_of_words: LabelScore
    labels: tuple[str, ...]
    train: int
    test: int
    overlap: int
    repeats: int
    coverage: float

    def _repr_html_(self) -> str:
        scores = {"Vectors": self.vectors, "Bag of words": self.bag_of_words, "Majority": self.majority}
        rows = [
            (name, percent(score.accuracy), " to ".join(map(percent, score.interval)), percent(score.macro_f1))
            for name, score in scores.items()
        ]
        return notebook.table(f"On {self.test:,} texts", ("", "Accuracy", "95% interval", "Macro F1"), rows)


@hints_keywords
def classify(
    model: Embeddings,
    train: Labelled,
    test: Labelled | None = None,
    *,
    text_column: Column | None = None,
    label_column: Column | None = None,
    encoding: str | None = None,
    seed: int = 1,
) -> ClassificationScore:
    """Score a model by a linear classifier on the pooled vectors of labelled texts.

    A text's vector is the mean of its words' vectors, in which frequent words weigh less. The classifier is logistic
    regression, whose penalty is chosen by cross-validation within the training texts.

    Args:
        model: The model to score. Its vectors are not changed.
        train: A table (CSV, TSV, .xlsx, Parquet or JSON), lines that begin with their label, a data frame, or
            (text, label) pairs.
        test: The test data, in any of those forms. By default, a fifth of `train` is held out.
        text_column: The name or number of a table's column of texts; by default, the one named so, or the longest.
        label_column: That of its column of labels; by default, the one that is named like a label, or the only other.
        encoding: The encoding of files that have no byte-order mark; UTF-8 by default.
        seed: The seed of the cross-validation. The held-out fifth is always the same.

    Returns:
        The score of the vectors, and those of two baselines.

    Raises:
        InputError: The data cannot be read, has too few or too many labels, or leaves no text to test on.
        SettingsError: An argument is of the wrong kind.

    Example:
        >>> model = wv.Embeddings(["good", "fine", "bad", "poor"], [[1, 0], [0.9, 0.1], [0, 1], [0.1, 0.9]])
        >>> train = [("good", "pos"), ("bad", "neg")] * 2
        >>> score = wv.classify(model, train, [("fine", "pos"), ("poor", "neg")])
        >>> score.vectors.accuracy, score.bag_of_words.accuracy  # only vectors carry over to new words
        (1.0, 0.5)
    """
    require_model(model)
    seed = require_whole("seed", seed, 0)
    split = read_split(train, test, text_column=text_column, label_column=label_column, encoding=encoding)
    probe = LinearProbe(model, split)
    threads = usable_threads(None)
    commonest_label = np.bincount(split.train_labels).argmax()
    return ClassificationScore(
        vectors=_score_predictions(probe.predict(seed, threads), split),
        majority=_score_predictions(np.full(len(split.test), commonest_label), split),
        bag_of_words=_score_predictions(_predict_from_bag_of_words(split, seed, threads), split),
        labels=tuple(split.label_names),
        train=len(split.train),
        test=len(split.test),
        overlap=split.overlap,
        repeats=split.repeats,
        coverage=probe.coverage,
    )


# The data.


class Split(NamedTuple):
    """Training texts and test texts, with their labels as indexes into `label_names`."""

    train: list[str]
    train_labels: Labels
    test: list[str]
    test_labels: Labels
    label_names: list[str]
    overlap: int  # test texts that were left out as they occur in training
    repeats: int  # test texts that were left out as they repeat another


def read_split(
    train: Labelled,
    test: Labelled | None,
    *,
    text_column: Column | None = None,
    label_column: Column | None = None,
    encoding: str | None = None,
) -> Split:
    """Read the data as `classify` takes it, and leave out the test texts that are not new."""
    train_examples = read_labelled(train, text_column, label_column, encoding)
    label_names = _list_labels(train_examples)
    if test is None:
        train_examples, test_examples = _hold_out(train_examples)
    else:
        test_examples = read_labelled(test, text_column, label_column, encoding)
    if unknown_labels := sorted({example.label for example in test_examples} - set(label_names)):
        raise InputError(
            f"The test data has the label {unknown_labels[0]!r:.40}, "
            f"and the training data only {', '.join(label_names[:20])}."
        )

    train_keys = {_duplicate_key(example.text) for example in train_examples}
    unseen = [example for example in test_examples if _duplicate_key(example.text) not in train_keys]
    distinct = {(_duplicate_key(example.text), example.label): example for example in unseen}.values()
    if not distinct:
        raise InputError("No text is left to test on: there are too few, or all of them occur in training too.")

    label_numbers = {name: number for number, name in enumerate(label_names)}
    return Split(
        train=[example.text for example in train_examples],
        train_labels=np.array([label_numbers[example.label] for example in train_examples]),
        test=[example.text for example in distinct],
        test_labels=np.array([label_numbers[example.label] for example in distinct]),
        label_names=label_names,
        overlap=len(test_examples) - len(unseen),
        repeats=len(unseen) - len(distinct),
    )


def _list_labels(examples: list[Example]) -> list[str]:
    """Return the names of the labels, in order. Raise if they look like something else, such as first words or ids."""
    label_counts = Counter(example.label for example in examples)
    names = sorted(label_counts)
    used_once = list(label_counts.values()).count(1)
    are_too_many = len(names) > max(2, len(examples) / 2) or used_once > max(5, 0.4 * len(names))
    if len(names) < 2 or are_too_many:
        raise InputError(
            f"The training data has {len(names):,} labels for {len(examples):,} texts, such as {names[0]!r:.40}. "
            "It needs at least two, each with several texts. Is the label first on each line, or `label_column` right?"
        )
    return names


def _hold_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Return the examples to train on, and a fifth of each label's to test on. They are the same each time."""
    train = []
    test = []
    label_counts = Counter[str]()
    for index in np.random.default_rng(0).permutation(len(examples)).tolist():
        example = examples[index]
        label_counts[example.label] += 1
        if label_counts[example.label] % _HOLD_OUT_EVERY == 0:
            test.append(example)
        else:
            train.append(example)
    return train, test


def _duplicate_key(text: str) -> str:
    """Return a key that is the same for texts that differ only in case, spaces, width or punctuation."""
    return _NOT_ALPHANUMERIC.sub("", _TOKENIZER.fold(text)) or text


# The classifiers.


class LinearProbe:
    """A linear classifier on a model's vectors of a split's texts.

    A text's features are the mean of its words' vectors, in which frequent words weigh less. Each feature is then
    standardized by its mean and deviation in the training texts.

    Attributes:
        coverage: The share of the test texts' tokens that have a vector.
    """

    def __init__(self, model: Embeddings, split: Split) -> None:
        vocabulary = model.data.vocabulary
        tokenizer = None
        weights = None
        if vocabulary.pieces is None:  # a static model has its own tokenizer, and its vectors are weighted already
            tokenizer = None if model.tokenizer else _TOKENIZER
            weights = frequency_weights(model, (vocabulary.split(text, tokenizer) for text in split.train))
        train_vectors = model.embed(split.train, tokenizer=tokenizer, weights=weights)
        test_vectors = model.embed(split.test, tokenizer=tokenizer, weights=weights)

        token_counts = Counter(token for text in split.test for token in vocabulary.split(text, tokenizer))
        composed = model.composed(list(token_counts))
        covered_tokens = sum(number for token, number in token_counts.items() if token in model or token in composed)
        self.coverage = covered_tokens / max(1, token_counts.total())

        mean = train_vectors.mean(axis=0)
        deviation = np.maximum(train_vectors.std(axis=0), 1e-12)
        self._train_features = (train_vectors - mean) / deviation
        self._test_features = (test_vectors - mean) / deviation
        self._train_labels = split.train_labels

    def predict(self, seed: int, threads: int) -> Labels:
        """Train the classifier, and return its labels for the test texts."""
        return _fit_and_predict(
            self._train_features, self._train_labels, self._test_features, _C_FOR_VECTORS, seed, threads
        )


def _predict_from_bag_of_words(split: Split, seed: int, threads: int) -> Labels:
    """Return the labels that the same classifier gives the test texts, from tf-idf of their words."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    # A text without words gets an empty one, since scikit-learn refuses an empty vocabulary.
    vectorizer = TfidfVectorizer(analyzer=lambda text: _TOKENIZER(text) or [""], sublinear_tf=True, dtype=np.float32)
    train_features = vectorizer.fit_transform(split.train)
    test_features = vectorizer.transform(split.test)
    return _fit_and_predict(train_features, split.train_labels, test_features, _C_FOR_BAG_OF_WORDS, seed, threads)


def _fit_and_predict(
    features: Any, labels: Labels, test_features: Any, c_values: Sequence[float], seed: int, threads: int
) -> Labels:
    """Fit logistic regression with the C that cross-validates best, and return its labels for the test features."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold

    tuning_rows = np.random.default_rng(seed).permutation(len(labels))[:_MAX_TUNING_TEXTS]
    label_counts = np.bincount(labels[tuning_rows])
    tuning_rows = tuning_rows[label_counts[labels[tuning_rows]] >= _FOLDS]  # each fold needs a text of each label
    tuning_labels = labels[tuning_rows]

    def accuracies_in(fold: tuple[Labels, Labels]) -> list[float]:
        """Return the accuracy with each C. Each fit starts from the one before, whose penalty was stronger."""
        train_rows, held_out_rows = (tuning_rows[part] for part in fold)
        train = (features[train_rows], labels[train_rows])
        held_out = (features[held_out_rows], labels[held_out_rows])
        classifier = LogisticRegression(max_iter=200, warm_start=True)
        return [classifier.set_params(C=c).fit(*train).score(*held_out) for c in c_values]

    # The products are too small to repay BLAS's threads, so the folds get the threads instead.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), thread_limit(1):
        best_c = 1.0
        if len(set(tuning_labels.tolist())) > 1:
            folds = StratifiedKFold(_FOLDS).split(tuning_rows, tuning_labels)
            accuracies = [result for _, result in in_order(folds, accuracies_in, min(threads, _FOLDS))]
            best_c = c_values[np.mean(accuracies, axis=0).argmax()]
        classifier = LogisticRegression(C=best_c, max_iter=500).fit(features, labels)
        return np.asarray(classifier.predict(test_features))


def _score_predictions(predicted: Labels, split: Split) -> LabelScore:
    """Score labels for the test texts. Macro F1 leaves out a label that is neither predicted nor true of any."""
    is_right = predicted == split.test_labels
    label_count = len(split.label_names)
    right_counts = np.bincount(predicted[is_right], minlength=label_count)
    predicted_counts = np.bincount(predicted, minlength=label_count)
    true_counts = np.bincount(split.test_labels, minlength=label_count)
    f1_by_label = metrics.f1(right_counts, predicted_counts, true_counts)
    return LabelScore(
        accuracy=float(is_right.mean()),
        interval=metrics.proportion_interval(int(is_right.sum()), len(is_right)),
        macro_f1=float(f1_by_label[predicted_counts + true_counts > 0].mean()),
    )
