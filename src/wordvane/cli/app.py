"""The list of commands, and the entry point, which turns errors into messages and exit statuses."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

import wordvane
from wordvane._util.choices import listening_to_choices
from wordvane._util.thread_limits import process_within_quota
from wordvane.cli.shared.grouping import with_groups
from wordvane.cli.shared.printing import note, print_status, warnings_as_notes
from wordvane.cli.shared.spelling import with_leading_option
from wordvane.errors import SettingsError, WordvaneError

# Each command, with its line in `wordvane --help`. Its file in commands/ is imported only when it is run.
COMMANDS = {
    "train": "Train word vectors on text.",
    "update": "Go on training a model on new text, into a new file.",
    "similar": "Show the nearest words, with their counts.",
    "analogy": "A is to B as C is to what?",
    "embed": "Write a vector for each line of a file, or row of a table.",
    "groups": "Sort words into groups of like meaning.",
    "evaluate": "Score a model on similarity, analogies, sentences or uses.",
    "recommend": "Recommend items from users' histories.",
    "hit-rate": "Score a model of items by finding each sequence's last one.",
    "classify": "Score a model by a linear classifier on labelled texts.",
    "compare": "Score models on the same tasks, and test their differences.",
    "align": "Turn one model onto another, to translate or compare words.",
    "axis": "Place words between two poles, and test two sets of them.",
    "explore": "Explore models in the browser.",
    "info": "Describe a model, or some of its words.",
    "convert": "Write a model in another format, or shrink it.",
    "demo": "Train on WordNet's definitions, and show some neighbours.",
    "cooccur": "Count which words occur together, and look them up.",
    "stability": "Tell a finding from noise, by training on resampled documents.",
    "plot": "Draw a figure as PNG, SVG or PDF.",
    "tag": "Train, score and run a tagger of named entities.",
    "senses": "Find the senses of words, and pick one in a sentence.",
    "contextual": "A vector for each use of a word, from a Transformer.",
}

_SIGNAL_STATUS = 128  # shells report a process that a signal ended as this plus the signal's number


def build_command(name: str) -> Any:
    """Import a command's file, and return the command with all its options, as Typer runs it."""
    identifier = name.replace("-", "_")
    module = import_module(f"wordvane.cli.commands.{identifier}")
    builder = typer.Typer(
        name=name, help=COMMANDS[name], no_args_is_help=True, add_completion=False, rich_markup_mode=None
    )
    if hasattr(module, "SUBCOMMANDS"):
        for subcommand, function in module.SUBCOMMANDS.items():
            builder.command(subcommand)(with_groups(function))
    else:
        builder.command(name)(with_groups(getattr(module, identifier)))
    return typer.main.get_command(builder)


class _LazyGroup(TyperGroup):
    """A group of placeholders, which `--help` lists. The one that is chosen is replaced by the real command."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _placeholder, remaining = super().resolve_command(ctx, args)
        return name, None if name is None else build_command(name), remaining

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except SettingsError as error:
            options = _options_of(build_command(ctx.invoked_subcommand))
            raise SettingsError(with_leading_option(str(error), options)) from error


def _options_of(command: Any) -> set[str]:
    """Return the spellings of a command's options, and of its subcommands'."""
    options = {spelling for parameter in command.params for spelling in parameter.opts}
    for subcommand in getattr(command, "commands", {}).values():
        options |= _options_of(subcommand)
    return options


app = typer.Typer(
    cls=_LazyGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _name, _summary in COMMANDS.items():
    app.command(_name, help=_summary)(lambda: None)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print(f"wordvane {wordvane.__version__}")
        raise typer.Exit


@app.callback()
def _top_level_options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn text into word vectors, then query and judge them."""


def _fail(message: str, status: int = 1) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(status)


def _terminate(signal_number: int, _frame: object) -> NoReturn:
    """End by an exception, so that the run is kept in its checkpoint and half-written files are removed."""
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a closing terminal sends a second, which would cut that short
    sys.exit(_SIGNAL_STATUS + signal_number)


def _set_up_process() -> None:
    """Change those settings of the whole process that a command may change and a library may not."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack Chinese, and a key may hold raw bytes
    signal.signal(signal.SIGTERM, _terminate)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup sets it
        signal.signal(signal.SIGHUP, _terminate)
    gc.set_threshold(200_000)  # imports and vocabularies make many objects and little garbage


def _run() -> None:
    """Run the command that the arguments name, and flush its output while a failure can still be reported."""
    try:
        with process_within_quota(), warnings_as_notes(), listening_to_choices(print_status):
            app(prog_name="wordvane")
    finally:
        if "triton" not in sys.modules:  # which would then report its objects as leaked
            gc.freeze()  # spares the exit a last collection
        sys.stdout.flush()


def main() -> None:
    """Run `wordvane`. The exit status is 2 for a bad option, and 1 for any other error."""
    _set_up_process()
    try:
        _run()
    except SettingsError as error:
        _fail(str(error), status=2)
    except WordvaneError as error:
        _fail(str(error))
    except MemoryError:
        _fail("Out of memory. Close other programs, or shrink the job with a lower --dim or a higher --min-count.")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try to flush it again
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        where = f": {error.filename}" if error.filename else ""
        _fail(f"{error.strerror or error}{where}.")
    except SystemExit as stop:
        if stop.code == _SIGNAL_STATUS + signal.SIGINT:
            note("Interrupted.")
        raise
