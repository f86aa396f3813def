"""`wordvane train`."""

import logging
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Annotated, Any

import typer

import wordvane
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.cli.commands.info import describe_vectors
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.checkpoints import CheckpointOptions
from wordvane.cli.shared.method import MethodOptions
from wordvane.cli.shared.models import save_vectors
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output_files import model_files
from wordvane.cli.shared.printing import print_json
from wordvane.cli.shared.summary import summarize_training
from wordvane.errors import SettingsError


def train(
    sources: reading.Sources,
    output: options.Output,
    *,
    method_options: MethodOptions,
    reading_options: reading.ReadingOptions,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Leave out each sequence's last item, for wordvane hit-rate.")
    ] = False,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="With one thread or --deterministic, a seed gives the same bytes.")] = 1,
    deterministic: options.Deterministic = False,
    checkpoints: CheckpointOptions,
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
    from wordvane.training.api import check_run, forecast, open_corpus

    # Whatever can be refused is refused before the corpus is read.
    method = method_options.settings()
    require_whole("seed", seed, 0)
    usable_threads(threads)
    if cluster is None and workers is not None:
        raise SettingsError("--workers applies only with --cluster. On this machine, use --threads.")
    if cluster is not None and hold_out:
        raise SettingsError("--hold-out does not apply on a cluster. Leave out one of them.")
    check_run(method, deterministic=deterministic, on_cluster=cluster is not None, device=device)
    file_format = file_format or format_for(output)
    source = reading_options.prepare(sources, model_files(output, file_format), force)
    if checkpoints.needs_checkpoint and not method.has_checkpoints:
        raise SettingsError(f"{method.name} is solved in one go, so it has no checkpoints. Leave that option out.")
    plan = checkpoints.plan(output, force, is_possible=method.has_checkpoints)
    resume_from = plan.path if plan.resume else None

    with ExitStack() as until_saved:
        with (
            Monitor(quiet) as monitor,
            _connect(cluster, workers) as client,
            open_corpus(
                source.files, source.keywords, cluster=client, threads=threads, checkpoint=resume_from, progress=monitor
            ) as whole_corpus,
        ):
            corpus = whole_corpus.without_last() if hold_out else whole_corpus
            size = forecast(corpus, method)
            check_export(corpus.words[: size.words], method.dim, output, file_format, size.rows, size.buckets)
            checkpoint_keywords = until_saved.enter_context(plan.run())
            model = wordvane.train(
                corpus,
                method,
                seed=seed,
                threads=threads,
                deterministic=deterministic,
                device=device,
                progress=monitor,
                **checkpoint_keywords,
            )
        save_vectors(model, output, file_format, quiet)
    if not quiet:
        summarize_training(model, monitor, output)
    if as_json:
        print_json(describe_vectors(model))


def _connect(address: str | None, workers: int | None) -> AbstractContextManager[Any]:
    """Return a context that gives the cluster's client, or None without an address."""
    if address is None:
        return nullcontext()
    from wordvane.training.engines.dask.client import connect

    for name in ("distributed", "distributed.client", "asyncio"):  # they log tracebacks of what becomes our error
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return connect(address, workers)
