"""`wordvane.contextual.train`, and its loop over steps."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING, Any

from wordvane._io.outputs import PathLike
from wordvane._util.extras import require_neural, torch_state
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.contextual.encoder import choose_device
from wordvane.contextual.model import Contextual
from wordvane.contextual.settings import Settings
from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.errors import SettingsError
from wordvane.progress import OnProgress, Progress, ProgressOption, draws_progress, reporter
from wordvane.sources.documents import Source
from wordvane.training.core.checkpoints import Checkpoints, require_usable

if TYPE_CHECKING:
    from wordvane.contextual.run import Run  # it imports PyTorch

_VALIDATIONS = 10  # in a run, at equal shares of its budget
_MAX_CHECKPOINT_INTERVAL = 30  # seconds, by default
_JOB = "Training a Transformer"  # the subject of the message that asks for PyTorch
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@draws_progress
def train(
    source: Corpus | Source,
    settings: Settings | None = None,
    *,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
    device: str | None = None,
    seed: int = 1,
    threads: int | None = None,
    progress: ProgressOption = None,
    **reading: Any,
) -> Contextual:
    """Train a small Transformer from random weights to guess masked word pieces. It needs the extra [neural].

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes.
        settings: The model's size and the budgets; by default `Settings()`.
        checkpoint: A file in which to keep the run as it goes, and when it ends or is stopped. Delete it once the
            model is saved.
        checkpoint_every: Seconds. By default 10 at first and then up to 30, but at most 2% of the time goes on them.
        resume: Go on from the checkpoint, if it exists. The budgets may change; other settings and the corpus may not.
        device: `cpu`, `cuda` or `cuda:1`; by default a GPU if there is one.
        seed: It decides the first weights, the order of the text and the masks.
        threads: All usable cores by default.
        progress: True draws a bar. A function is called after each step with a `Progress`, whose `held_out` has
            the held-out losses so far.
        reading: Options of `Corpus.read`, such as `column`. Phrases do not apply.

    Returns:
        The model, with the weights that had the lowest held-out loss.

    Raises:
        SettingsError: An argument makes no sense, or the checkpoint is of another run.
        InputError: The corpus cannot be read or is too short, or the checkpoint is damaged or of another version.
        OutputError: The checkpoint cannot be written, or exists although `resume` is off.
        TrainingError: Training diverged.
        WordvaneError: The extra is not installed.

    Example:
        >>> settings = wv.contextual.Settings(dim=16, layers=1, window=16, pieces=100, epochs=1)
        >>> model = wv.contextual.train(["we sat on the bank of the river"] * 200, settings)
        >>> model.vector_in_context("bank", "the river bank").shape
        (16,)
    """
    if settings is None:
        settings = Settings()
    report = reporter(progress)
    if not isinstance(settings, Settings):
        raise SettingsError("train takes the corpus and wordvane.contextual.Settings(...).")
    seed = require_whole("seed", seed, 0, 2**63 - 1)
    threads = usable_threads(threads)
    phrases = source.joiner if isinstance(source, Corpus) else reading.get("phrases")
    require_trainable(device, has_phrases=bool(phrases))
    require_usable(checkpoint, checkpoint_every, resume)
    from wordvane.contextual.run import Run

    corpus = as_corpus(source, reading, report, threads)
    checkpoints = Checkpoints(checkpoint, checkpoint_every, max_interval=_MAX_CHECKPOINT_INTERVAL)
    with torch_state(_JOB, seed, threads):
        run = Run(corpus, settings, checkpoints, seed=seed, device=choose_device(device))
        _use_up_budget(run, report)
        return Contextual(run.finish())


def require_trainable(device: str | None, *, has_phrases: bool) -> None:
    """Raise whatever would stop a Transformer's training, as far as that is known before the corpus is read."""
    require_neural(_JOB, "tokenizers")
    choose_device(device)
    if has_phrases:
        raise SettingsError(
            "Phrases do not apply to a Transformer, which sees a word's neighbours itself. Leave them out."
        )


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Make Ctrl-C, `kill` and a hang-up wait for the block's end, so that a checkpoint never holds half a step."""
    caught: list[int] = []
    previous_handlers = {}
    if threading.current_thread() is threading.main_thread():  # no other thread may set a handler
        for number in _STOP_SIGNALS:
            if callable(signal.getsignal(number)):
                previous_handlers[number] = signal.signal(number, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
    if caught:
        signal.raise_signal(caught[0])


def _use_up_budget(run: "Run", report: OnProgress) -> None:
    """Train until the run's budget is used up. Save a checkpoint when one is due, and however the run ends."""
    began = perf_counter() - run.seconds
    is_within_step = False
    try:
        while run.share_done < 1:
            with _signals_deferred():
                is_within_step = True
                validations_before = int(run.share_done * _VALIDATIONS)
                run.step()
                run.seconds = perf_counter() - began
                if int(run.share_done * _VALIDATIONS) > validations_before:
                    run.validate()
                is_within_step = False
            if run.checkpoints.is_due():
                run.save_checkpoint()
            report(_progress_of(run))
        run.validate()
    finally:
        if run.checkpoints.path and run.steps and not is_within_step:
            run.save_checkpoint()


def _progress_of(run: "Run") -> Progress:
    """Return the run's progress in pieces. The total is an estimate, since the time may run out before the steps."""
    pieces_per_step = run.settings.batch * run.settings.window
    expected_steps = round(run.steps / min(1, run.share_done))
    return Progress(
        "training",
        tokens=run.steps * pieces_per_step,
        total=expected_steps * pieces_per_step,
        epochs=_VALIDATIONS,
        losses=tuple(validation.loss for validation in run.history),
        unit="pieces",
        held_out=tuple(validation.held_out_loss for validation in run.history),
    )
