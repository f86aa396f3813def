"""`wordvane.classify`: how well a linear classifier labels texts from their pooled vectors."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util import metrics, notebook
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_whole
from wordvane._util.wording import percent
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.pooling import frequency_weights
from wordvane.errors import InputError
from wordvane.sources.delimited import Column
from wordvane.sources.labelled import Example, Labelled, read_labelled
from wordvane.text.tokenizer import Tokenizer

Labels = NDArray[np.intp]

_TEST_SHARE, _FOLDS, _MOST_TUNED = 5, 3, 20_000  # a fifth; the folds, and the texts, that choose the penalty
_STRENGTHS = {"vectors": (0.001, 0.01, 0.1, 1.0), "words": (1.0, 10.0, 100.0)}  # scikit-learn's C


class Split(NamedTuple):
    """Texts, and their labels as places in `names`."""

    train: list[str]
    train_labels: Labels
    test: list[str]
    test_labels: Labels
    names: list[str]
    overlap: int
    repeats: int


@dataclass(frozen=True)
class LabelScore:
    accuracy: float
    interval: tuple[float, float]  # of the accuracy, at 95%
    macro_f1: float


@dataclass(frozen=True)
class ClassificationScore:
    """The vectors' score, beside always giving the commonest label, and the same classifier on tf-idf of the words.

    Attributes:
        overlap: Test texts that also occur in training, and were left out of every score.
        repeats: Test texts that repeat another, and were left out too: they would make a score seem surer.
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
        rows = (
            (name, percent(one.accuracy), " to ".join(map(percent, one.interval)), percent(one.macro_f1))
            for name, one in scores.items()
        )
        return notebook.table(f"On {self.test:,} texts", ("", "Accuracy", "95% interval", "Macro F1"), rows)


def _identity(text: str) -> str:
    """Texts that differ only in case, spaces, width or punctuation are the same."""
    return "".join(filter(str.isalnum, Tokenizer().fold(text))) or text


def _held_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """A fifth of each label, the same each time."""
    taken, sides = Counter[str](), (list[Example](), list[Example]())
    for i in np.random.default_rng(0).permutation(len(examples)).tolist():
        taken[examples[i].label] += 1
        sides[taken[examples[i].label] % _TEST_SHARE == 0].append(examples[i])
    return sides


def read_split(train: Labelled, test: Labelled | None, *columns: Any) -> Split:
    """`columns` are the other arguments of `read_labelled`."""
    examples = read_labelled(train, *columns)
    uses = Counter(example.label for example in examples)
    names, single = sorted(uses), list(uses.values()).count(1)
    if not 2 <= len(names) <= max(2, len(examples) / 2) or single > max(5, 0.4 * len(names)):
        raise InputError(
            f"The training data has {len(names):,} labels for {len(examples):,} texts, such as {names[0]!r:.40}. "
            "It needs at least two, each with several texts. Is the label first on each line, or --label-column right?"
        )
    fitted, given = _held_out(examples) if test is None else (examples, read_labelled(test, *columns))
    if unknown := sorted({example.label for example in given} - set(names)):
        raise InputError(
            f"The test data has the label {unknown[0]!r:.40}, and the training data only {', '.join(names[:20])}."
        )
    seen, numbers = {_identity(example.text) for example in fitted}, {name: i for i, name in enumerate(names)}
    unseen = [example for example in given if _identity(example.text) not in seen]
    if not (tested := list({(_identity(one.text), one.label): one for one in unseen}.values())):
        raise InputError("No text is left to test on: there are too few, or all of them occur in training too.")
    texts, labels = (
        [[one.text for one in side] for side in (fitted, tested)],
        [np.array([numbers[one.label] for one in side]) for side in (fitted, tested)],
    )
    return Split(texts[0], labels[0], texts[1], labels[1], names, len(given) - len(unseen), len(unseen) - len(tested))


def _predictions(features: Any, labels: Labels, tested: Any, kind: str, seed: int) -> Labels:
    """Logistic regression, whose penalty is chosen by cross-validation within the training texts."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_score

    some = np.random.default_rng(seed).permutation(len(labels))[:_MOST_TUNED]
    some = some[np.bincount(labels[some])[labels[some]] >= _FOLDS]

    def merit(strength: float) -> float:
        classifier = LogisticRegression(C=strength, max_iter=200)
        return float(cross_val_score(classifier, features[some], labels[some], cv=StratifiedKFold(_FOLDS)).mean())

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), within_quota():
        strength = max(_STRENGTHS[kind], key=merit) if len(set(labels[some].tolist())) > 1 else 1.0
        return np.asarray(LogisticRegression(C=strength, max_iter=500).fit(features, labels).predict(tested))


class Probe:
    """A model's vectors of a split's texts: means in which frequent words weigh less, scaled to unit variance."""

    def __init__(self, model: Embeddings, split: Split) -> None:
        tokenizer, vocabulary = None if model.tokenizer else Tokenizer(), model.data.vocabulary
        train, test = ([vocabulary.split(text, tokenizer) for text in texts] for texts in (split.train, split.test))
        weights, tokens = frequency_weights(model, train), [token for one in test for token in one]
        self._labels, composed = split.train_labels, model.composed(tokens)
        self.coverage = sum(token in model or token in composed for token in tokens) / max(1, len(tokens))
        fitted, tested = (model.embed(texts, weights=weights) for texts in (train, test))
        mean, spread = fitted.mean(axis=0), np.maximum(fitted.std(axis=0), 1e-12)
        self._fitted, self._tested = (fitted - mean) / spread, (tested - mean) / spread

    def predictions(self, seed: int) -> Labels:
        return _predictions(self._fitted, self._labels, self._tested, "vectors", seed)


def _bag_of_words(split: Split, seed: int) -> Labels:
    from sklearn.feature_extraction.text import TfidfVectorizer

    tokenizer = Tokenizer()
    counter = TfidfVectorizer(analyzer=lambda text: tokenizer(text) or [""], sublinear_tf=True)
    return _predictions(
        counter.fit_transform(split.train), split.train_labels, counter.transform(split.test), "words", seed
    )


def _score(predicted: Labels, true: Sequence[int] | Labels, labels: int) -> LabelScore:
    is_right = predicted == true
    tallies = [np.bincount(found, minlength=labels) for found in (predicted[is_right], predicted, true)]
    macro_f1 = metrics.f1(*tallies)[tallies[1] + tallies[2] > 0].mean()
    return LabelScore(
        float(is_right.mean()), metrics.proportion_interval(int(is_right.sum()), len(true)), float(macro_f1)
    )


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

    Args:
        train: A CSV, TSV or JSON Lines file, lines that begin with their label, a pandas frame, or (text, label) pairs.
        test: The same; by default, a fifth of `train` is held out.
        text_column: By default, the one with the longest texts.
        label_column: By default, the one that is named like a label, or the only other.
    """
    require_model(model)
    seed, split = require_whole("seed", seed, 0), read_split(train, test, text_column, label_column, encoding)
    probe, commonest = Probe(model, split), np.full(len(split.test), np.bincount(split.train_labels).argmax())
    vectors, majority, words = (
        _score(found, split.test_labels, len(split.names))
        for found in (probe.predictions(seed), commonest, _bag_of_words(split, seed))
    )
    return ClassificationScore(
        vectors,
        majority,
        words,
        tuple(split.names),
        len(split.train),
        len(split.test),
        split.overlap,
        split.repeats,
        probe.coverage,
    )
