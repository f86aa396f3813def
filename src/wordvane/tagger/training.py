"""`wordvane.tagger.train`: epochs of training, each scored on the dev split, until the score stops rising."""

import math
from collections.abc import Sequence

import numpy as np

from wordvane._util.extras import torch_state
from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import InputError, SettingsError, TrainingError
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress, ProgressOption, draws_progress, reporter
from wordvane.tagger.conll import Sentence, Tagged, read_tagged
from wordvane.tagger.features import Features
from wordvane.tagger.inference import TrainedNetwork, Weights
from wordvane.tagger.schemes import tag_set
from wordvane.tagger.scores import score_entities
from wordvane.tagger.settings import Settings
from wordvane.tagger.tagger import Tagger

_RANDOM_DIM = 100  # of the control's vectors


@hints_keywords
@draws_progress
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
    progress: ProgressOption = None,
) -> Tagger:
    """Train a tagger of named entities. It needs the extra [neural].

    Args:
        data: A file of CoNLL columns in IOB1, BIO or BIOES, by word or by character; or pairs of tokens and tags.
        dev: More data of that kind, whose score tells when to stop.
        vectors: Any model; or None for random vectors, which show what a model adds.
        settings: The network and its training; by default `Settings()`.
        seed: With the same threads, a seed gives the same tagger.
        threads: All usable cores by default.
        encoding: The files', if it is not UTF-8 and they have no byte-order mark.
        tag_column: The tags' column, from 1. By default it is the one that marks the most tokens.
        progress: True for a bar, or a function to call after each step with a `Progress`, whose `scores` are the dev
            split's F1 so far.

    Returns:
        The tagger, with the weights of the epoch that scored best on `dev`.

    Raises:
        InputError: The data cannot be read or has no entities, or `dev` has a type that `data` lacks.
        SettingsError: An argument makes no sense.
        TrainingError: Training diverged.
        WordvaneError: The extra is not installed.

    Example:
        >>> data = [(["Mary", "flew", "to", "Paris"], ["B-PER", "O", "O", "B-LOC"])] * 30
        >>> tagger = wv.tagger.train(data, data[:1], wv.load("corpus.wv"), wv.tagger.Settings(epochs=2))
        >>> [(entity.text, entity.type) for entity in tagger.predict("Mary flew to Paris")]
        [('Mary', 'PER'), ('Paris', 'LOC')]
    """
    if settings is None:
        settings = Settings()
    report = reporter(progress)
    if not isinstance(settings, Settings) or not isinstance(vectors, Embeddings | None):
        raise SettingsError("train takes the data, the dev data, a model (or None) and wordvane.tagger.Settings(...).")
    seed = require_whole("seed", seed, 0, 2**63 - 1)
    threads = usable_threads(threads)

    sentences = read_tagged(data, encoding=encoding, tag_column=tag_column)
    types = sorted({span.type for sentence in sentences for span in sentence.spans})
    if not types:
        raise InputError(
            "The training data has no entities: every tag is O. If it has several columns of tags, give `tag_column`."
        )
    dev_sentences = read_tagged(dev, encoding=encoding, tag_column=tag_column, types=types)
    if not any(sentence.spans for sentence in dev_sentences):
        raise InputError("The dev data has no entities, so it cannot tell when to stop: every tag is O.")

    model = _random_vectors(sentences, seed) if vectors is None else vectors.shrink()
    features = Features.from_training_data(model, settings, [sentence.tokens for sentence in sentences])
    with torch_state("Training a tagger", seed, threads), when_compiling(lambda: report(Progress("compiling"))):
        weights, history = _fit(features, types, sentences, dev_sentences, seed=seed, report=report)
    return Tagger(features, types, weights, history)


def _random_vectors(sentences: Sequence[Sentence], seed: int) -> Embeddings:
    """Return the control: vectors that tell only which word of the training data a token is."""
    words = list(dict.fromkeys(token.lower() for sentence in sentences for token in sentence.tokens))
    return Embeddings(words, np.random.default_rng(seed).standard_normal((len(words), _RANDOM_DIM), np.float32))


def _fit(
    features: Features,
    types: list[str],
    sentences: Sequence[Sentence],
    dev_sentences: Sequence[Sentence],
    *,
    seed: int,
    report: OnProgress,
) -> tuple[Weights, list[float]]:
    """Train with early stopping. Return the best epoch's weights, and each epoch's F1 on the dev sentences."""
    from wordvane.tagger.run import Run  # it imports PyTorch

    settings = features.settings
    tags = tag_set(types, bioes=settings.crf)
    dev_tokens, dev_spans, dev_documents = zip(*dev_sentences, strict=True)
    dev_encoded = features.encode(dev_tokens)
    run = Run(features, sentences, tags, seed)

    best_weights: Weights = {}
    losses: list[float] = []
    history: list[float] = []
    tokens_done = 0

    def report_progress() -> None:
        report(Progress("training", tokens_done, epochs=settings.epochs, losses=tuple(losses), scores=tuple(history)))

    while len(history) < settings.epochs and not _has_stalled(history, settings.patience):
        epoch_loss = 0.0
        for tokens, loss in run.epoch():
            if not math.isfinite(loss):
                raise TrainingError(
                    f"Training diverged. The learning rate {settings.lr:g} is too high; try `lr=0.001`."
                )
            tokens_done += tokens
            epoch_loss += loss
            report_progress()

        weights = run.averaged_weights()
        predicted = TrainedNetwork(weights, settings, tags).spans(dev_encoded, dev_tokens, dev_documents)
        f1 = score_entities(dev_spans, predicted).f1
        if not history or f1 > max(history):
            best_weights = weights
        history.append(f1)
        losses.append(epoch_loss / run.tokens_per_epoch)
        report_progress()
    return best_weights, history


def _has_stalled(history: Sequence[float], patience: int) -> bool:
    """Return whether so many epochs have passed since the best one."""
    if not any(history):  # on little data, the first epochs find no entity at all
        return False
    epochs_since_best = len(history) - 1 - int(np.argmax(history))
    return epochs_since_best >= patience
