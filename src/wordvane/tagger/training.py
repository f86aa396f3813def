"""`wordvane.tagger.train`."""

import copy
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._util.extras import torch_state
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import InputError, SettingsError, TrainingError
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.tagger.conll import Sentence, Tagged, read_tagged
from wordvane.tagger.features import EDGE, UNKNOWN, Encoded, Features, lay_out
from wordvane.tagger.schemes import tag_set, tags_of
from wordvane.tagger.scores import score_entities
from wordvane.tagger.settings import Settings
from wordvane.tagger.tagger import Tagger

_BATCH, _LEAST_STEPS = 700, 100  # tokens in a step, at most; steps in an epoch, if there are so many sentences
# To learn about unseen words, one that is seen n times loses its fine-tuning with the chance 2 / (2 + n), and in a
# share of those cases its vector too.
_HIDING, _HIDING_VECTOR = 2.0, 0.3
_AVERAGED_EPOCHS, _AVERAGE_EVERY = 3, 5  # the kept weights are a moving average over so many epochs, of every 5th step
_RANDOM_DIM = 100


def random_vectors(sentences: Sequence[Sentence], seed: int) -> Embeddings:
    """The control: all that they tell is which word of the training data a token is."""
    words = list(dict.fromkeys(token.lower() for sentence in sentences for token in sentence.tokens))
    return Embeddings(words, np.random.default_rng(seed).standard_normal((len(words), _RANDOM_DIM), np.float32))


class _Run:
    def __init__(self, features: Features, sentences: Sequence[Sentence], types: list[str], seed: int) -> None:

        from wordvane.tagger.network import Network

        settings, tags = features.settings, tag_set(types, features.settings.crf)
        self.data: Encoded = features.encode([sentence.tokens for sentence in sentences])
        numbers = {tag: number for number, tag in enumerate(tags)}
        self._tags = np.array(
            [numbers[tag] for one in sentences for tag in tags_of(one.spans, len(one.tokens), settings.crf)]
        )
        self._reach, self._random = settings.window, np.random.default_rng(seed)
        self._steps = min(len(sentences), max(_LEAST_STEPS, len(self._tags) // _BATCH))
        uses = np.bincount(self.data.words[self.data.rows])[self.data.words]
        self._hiding = np.where(self.data.words > EDGE, _HIDING / (_HIDING + uses), 0)
        self._network: Network = Network(features, tags)
        self.average: Network = copy.deepcopy(self._network)
        self._optimizer = self._network.optimizer(settings.lr)
        self._done = 0

    def _step(self, sentences: NDArray[np.int64]) -> tuple[int, float]:
        import torch

        data, reach = self.data, self._reach
        lengths = data.bounds[sentences + 1] - data.bounds[sentences]
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        tokens = np.arange(bounds[-1]) + np.repeat(data.bounds[sentences] - bounds[:-1], lengths)
        places, size = lay_out(lengths, reach)
        rows = np.zeros(size, np.int64)
        rows[places] = data.rows[data.places[tokens]]
        draws = self._random.random(size)
        is_hidden = draws < self._hiding[rows]
        vectors = data.vectors[rows] * (draws >= _HIDING_VECTOR * self._hiding[rows])[:, None]
        given = vectors, np.where(is_hidden, UNKNOWN, data.words[rows]), data.capitals[rows], data.affixes[rows], places
        self._optimizer.zero_grad()
        loss = self._network.backward(self._network(*map(torch.from_numpy, given)), self._tags[tokens], bounds)
        self._optimizer.step()
        self._done += 1
        if self._done % min(_AVERAGE_EVERY, self._steps) == 0:
            share = min(1.0, _AVERAGE_EVERY / min(_AVERAGED_EPOCHS * self._steps, self._done / 4))
            with torch.no_grad():
                for kept, latest in zip(self.average.parameters(), self._network.parameters(), strict=True):
                    kept.lerp_(latest, share)
        return len(tokens), loss

    def epoch(self) -> Iterator[tuple[int, float]]:
        """Each step's tokens and summed loss."""
        return map(self._step, np.array_split(self._random.permutation(len(self.data.bounds) - 1), self._steps))


def train(
    data: Tagged,
    dev: Tagged,
    vectors: Embeddings | None,
    settings: Settings | None = None,
    *,
    seed: int = 1,
    threads: int | None = None,
    encoding: str | None = None,
    tag_column: int | None = None,
    progress: OnProgress | None = None,
) -> Tagger:
    """Train a tagger, and keep the epoch that scores best on `dev`. It needs the extra [neural].

    Args:
        data: A file of CoNLL columns in IOB1, BIO or BIOES, by word or by character; or pairs of tokens and tags.
        vectors: Any model; or None for random vectors, which show what a model adds.
        tag_column: Its number from 1. By default it is the last that holds tags.
        progress: Called with a `Progress` whose `scores` are the dev split's F1 so far.
    """
    settings, report = Settings() if settings is None else settings, reporter(progress)
    if not isinstance(settings, Settings) or not isinstance(vectors, Embeddings | None):
        raise SettingsError("train takes the data, the dev data, a model (or None) and wordvane.tagger.Settings(...).")
    seed, threads = require_whole("seed", seed, 0, 2**63 - 1), usable_threads(threads)
    sentences = read_tagged(data, encoding=encoding, tag_column=tag_column)
    if not (types := sorted({span.type for sentence in sentences for span in sentence.spans})):
        raise InputError(
            "The training data has no entities: every tag is O. If it has several columns, name the tags'."
        )
    held_out = read_tagged(dev, encoding=encoding, tag_column=tag_column, types=types)
    if not any(sentence.spans for sentence in held_out):
        raise InputError("The dev data has no entities, so it cannot tell when to stop: every tag is O.")
    model = random_vectors(sentences, seed) if vectors is None else vectors.shrink()
    features = Features.of_training(model, settings, [sentence.tokens for sentence in sentences])
    dev_tokens, true, documents = zip(*held_out, strict=True)
    checked, losses, history = features.encode(dev_tokens), list[float](), list[float]()
    with torch_state("Training a tagger", seed, threads), when_compiling(lambda: report(Progress("compiling"))):
        run, best, done = _Run(features, sentences, types, seed), dict[str, NDArray[Any]](), 0

        def tell() -> None:
            report(Progress("training", done, None, settings.epochs, tuple(losses), scores=tuple(history)))

        while len(history) < settings.epochs and not _has_stalled(history, settings.patience):
            total = 0.0
            for tokens, loss in run.epoch():
                done, total = done + tokens, total + loss
                if not math.isfinite(loss):
                    raise TrainingError(f"Training diverged. The rate {settings.lr:g} is too high; try --lr 0.001.")
                tell()
            weights = run.average.weights()
            found = Tagger(features, types, weights).spans_in(checked, dev_tokens, documents)
            losses.append(total / len(run.data.places))
            history.append(score_entities(true, found).f1)
            best = weights if history[-1] > max(history[:-1], default=-1) else best
            tell()
    return Tagger(features, types, best, history)


def _has_stalled(history: Sequence[float], patience: int) -> bool:
    """On little data, the first epochs find no entity at all."""
    return any(history) and len(history) - 1 - int(np.argmax(history)) >= patience
