"""`wordvane train`."""

import logging
from contextlib import AbstractContextManager, ExitStack
from typing import Annotated, Any

import typer

import wordvane
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.cli.commands.info import describe
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.checkpoints import CheckpointOptions
from wordvane.cli.shared.method import MethodOptions
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output import print_json, warnings_as_notes
from wordvane.cli.shared.summary import summarize
from wordvane.errors import SettingsError


def train(
    corpus: reading.Sources,
    output: options.Output,
    *,
    choice: MethodOptions,
    how: reading.Reading,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Leave out each sequence's last item, for wordvane hit-rate.")
    ] = False,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="With one thread or --deterministic, a seed gives the same bytes.")] = 1,
    deterministic: options.Deterministic = False,
    keeping: CheckpointOptions,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's workers; or its .json file.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Wait until the cluster has so many. [default: 1]")] = None,
    device: Annotated[str, typer.Option(metavar="cpu|cuda", help="cuda, or cuda:1, trains on an NVIDIA GPU.")] = "cpu",
    file_format: options.Format = None,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train word vectors on text."""
    from wordvane.formats.exporting import check_export, format_for
    from wordvane.training.api import forecast, opened, require_possible
    from wordvane.training.engines.cuda.device import device_for

    settings, seed, _ = choice.settings(), require_whole("seed", seed, 0), usable_threads(threads)
    if cluster is None and workers is not None:
        raise SettingsError("--workers applies only with --cluster. On this machine, use --threads.")
    if cluster is not None and hold_out:
        raise SettingsError("--hold-out does not apply on a cluster. Leave out one of them.")
    device_for(device, settings, deterministic, cluster is not None)  # any error comes before the reading
    file_format = file_format or format_for(output)
    files, keywords = how.prepare(corpus, options.files_of(output, file_format), force)
    kept = keeping.beside(output, force, wanted=settings.name != "svd")
    require_possible(settings, deterministic, cluster)
    with warnings_as_notes(), ExitStack() as until_saved:
        with Monitor(quiet) as monitor, ExitStack() as stack:
            client = None if cluster is None else stack.enter_context(_connected(cluster, workers))
            resumed = kept.path if kept.resume else None
            text = stack.enter_context(opened(files, keywords, client, threads, resumed, monitor))
            text = text.without_last() if hold_out else text
            words, rows, _ = forecast(text, settings)
            check_export(text.words[:words], settings.dim, output, file_format, rows, getattr(settings, "buckets", 0))
            manner = until_saved.enter_context(kept.run())
            manner |= {"deterministic": deterministic, "device": device}
            model = wordvane.train(text, settings, seed=seed, threads=threads, progress=monitor, **manner)
        if not quiet:
            options.note_losses(model, file_format)
        wordvane.export(model, output, file_format)
    if not quiet:
        summarize(model, monitor, output)
    if as_json:
        print_json(describe(model))


def _connected(address: str, workers: int | None) -> AbstractContextManager[Any]:
    from wordvane.training.engines.dask.worker_group import connected

    for name in ("distributed", "distributed.client", "asyncio"):  # they log tracebacks of what becomes our error
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return connected(address, workers)
