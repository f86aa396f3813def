"""The `wordvane` command, and how its errors end."""

import gc
import io
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

import wordvane
from wordvane._util.thread_limits import process_within_quota
from wordvane.cli.commands import (
    align,
    analogy,
    axis,
    classify,
    compare,
    contextual,
    convert,
    cooccur,
    demo,
    evaluate,
    explore,
    groups,
    hit_rate,
    info,
    plot,
    senses,
    similar,
    stability,
    tag,
    train,
    update,
)
from wordvane.cli.shared.grouping import with_groups
from wordvane.cli.shared.output import note
from wordvane.errors import SettingsError, WordvaneError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    train.train,
    update.update,
    similar.similar,
    analogy.analogy,
    groups.groups,
    evaluate.evaluate,
    hit_rate.hit_rate,
    classify.classify,
    compare.compare,
    align.align,
    axis.axis,
    explore.explore,
    info.info,
    convert.convert,
    demo.demo,
):
    app.command()(with_groups(command))
app.add_typer(cooccur.app, name="cooccur")
app.add_typer(stability.app, name="stability")
app.add_typer(plot.app, name="plot")
app.add_typer(tag.app, name="tag")
app.add_typer(senses.app, name="senses")
app.add_typer(contextual.app, name="contextual")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"wordvane {wordvane.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn text into word vectors, then query and judge them."""


def _fail(message: str, status: int = 1) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(status)


def _terminate(number: int, _frame: object) -> NoReturn:
    """End by an exception, so that the run is kept in its checkpoint and half-written files are removed."""
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a closing terminal sends a second, which would cut that short
    sys.exit(128 + number)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack Chinese, and a key may hold raw bytes
    signal.signal(signal.SIGTERM, _terminate)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup sets it
        signal.signal(signal.SIGHUP, _terminate)
    gc.set_threshold(200_000)  # imports and vocabularies make many objects and little garbage
    try:
        try:
            with process_within_quota():
                app(prog_name="wordvane")
        finally:
            if "triton" not in sys.modules:  # which would then report its objects as leaked
                gc.freeze()  # spares the exit a last collection
            sys.stdout.flush()
    except WordvaneError as error:
        _fail(str(error), 2 if isinstance(error, SettingsError) else 1)
    except MemoryError:
        _fail("Out of memory. Close other programs, or shrink the job with a lower --dim or a higher --min-count.")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try to flush it again
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:
            note("Interrupted.")
        raise
