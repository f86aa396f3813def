"""`wordvane.contextual.train`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING, Any

from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike, as_path, check_writable
from wordvane._util.extras import require_neural, torch_state
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.contextual.encoder import choose_device
from wordvane.contextual.model import Contextual
from wordvane.contextual.settings import Settings
from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.errors import MissingFileError, OutputError, SettingsError
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.sources.documents import Source

if TYPE_CHECKING:
    from wordvane.contextual.run import Run

_CHECKS, _CHECKPOINT_EVERY = 10, 30  # of the held-out loss in a run; seconds
_JOB = "Training a Transformer"
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def train(
    source: Corpus | Source,
    settings: Settings | None = None,
    *,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    device: str | None = None,
    seed: int = 1,
    threads: int | None = None,
    progress: OnProgress | None = None,
    **reading: Any,
) -> Contextual:
    """Train a small Transformer from random weights to guess masked pieces. It needs the extra [neural].

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes.
        checkpoint: A file for the run's state, written twice a minute, and when the run ends or is stopped.
        resume: Go on from that file. The budgets may change; other settings and the corpus may not.
        device: `cpu` or `cuda`; by default a GPU if there is one.
        progress: Called after each step with a `Progress`, whose `held_out` has the held-out losses so far.
        reading: Options of `Corpus.read`.
    """
    settings, report = Settings() if settings is None else settings, reporter(progress)
    if not isinstance(settings, Settings):
        raise SettingsError("train takes the corpus and wordvane.contextual.Settings(...).")
    seed, threads = require_whole("seed", seed, 0, 2**63 - 1), usable_threads(threads)
    require_ready(
        checkpoint, resume, device, bool(source.joiner if isinstance(source, Corpus) else reading.get("phrases"))
    )
    from wordvane.contextual.run import Run

    where, corpus = choose_device(device), as_corpus(source, reading, progress, threads)
    with torch_state(_JOB, seed, threads):
        run = Run(corpus, settings, seed, where, checkpoint if resume else None)
        _go(run, checkpoint, report)
        return Contextual(run.finish())


def require_ready(checkpoint: PathLike | None, resume: bool, device: str | None, has_phrases: bool) -> None:
    """What can be checked before the corpus is read."""
    require_neural(_JOB, "tokenizers")
    choose_device(device)
    if has_phrases:
        raise SettingsError(
            "Phrases do not apply to a Transformer, which sees a word's neighbours itself. Leave them out."
        )
    if checkpoint is None:
        if resume:
            raise SettingsError("To resume, name the checkpoint.")
    elif resume and not as_path(checkpoint).exists():
        raise MissingFileError(f"There is no checkpoint {checkpoint} to resume from. Start without --resume.")
    elif not resume and as_path(checkpoint).exists():
        raise OutputError(f"The checkpoint {checkpoint} exists already. Go on from it with --resume, or delete it.")
    else:
        require_native_name(checkpoint, ".checkpoint")
        check_writable(checkpoint)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C, `kill` and a hang-up wait for the block's end, so that a checkpoint never holds half a step."""
    caught = list[int]()
    numbers = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    usual = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in numbers
        if callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if caught:
        signal.raise_signal(caught[0])


def _go(run: "Run", checkpoint: PathLike | None, report: OnProgress) -> None:
    began, saved, is_whole = perf_counter() - run.seconds, perf_counter(), True
    size = run.settings.batch * run.settings.window
    try:
        while run.done < 1:
            with _uninterrupted():
                is_whole, part = False, int(run.done * _CHECKS)
                run.step()
                run.seconds = perf_counter() - began
                if int(run.done * _CHECKS) > part:
                    run.check()
                is_whole = True
            if checkpoint is not None and perf_counter() - saved > _CHECKPOINT_EVERY:
                run.save(checkpoint)
                saved = perf_counter()
            _, losses, held_out = zip(*run.history, strict=True) if run.history else ((), (), ())
            total = round(run.steps / min(1, run.done)) * size
            report(Progress("training", run.steps * size, total, _CHECKS, losses, "pieces", held_out=held_out))
        run.check()
    finally:
        if checkpoint is not None and is_whole and run.steps:
            run.save(checkpoint)
