"""The options that keep a run in a checkpoint, and what the command says about it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple

import typer

from wordvane import storage
from wordvane.cli.output import note
from wordvane.errors import ClusterError, OutputError, SettingsError
from wordvane.outputs import as_path, remove_drafts


class Keeping(NamedTuple):
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint, FILE.checkpoint, if there is one.")
    ] = False
    checkpoint_every: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="[default: 10 at first, then longer]")
    ] = None
    no_checkpoint: Annotated[bool, typer.Option("--no-checkpoint", help="Keep no checkpoint.")] = False

    @contextmanager
    def beside(self, output: str, force: bool, wanted: bool = True) -> Iterator[dict[str, Any]]:
        """The keywords for training. The block must write the output, after which the checkpoint goes."""
        if self.no_checkpoint and (self.resume or self.checkpoint_every is not None):
            raise SettingsError("--no-checkpoint rules out --resume and --checkpoint-every. Leave one out.")
        path = as_path(f"{as_path(output)}.checkpoint") if wanted and not self.no_checkpoint else None
        if path and self.resume:
            note(
                f"Going on from {path}." if path.exists() else f"There is no {path}, so this starts from the beginning."
            )
            remove_drafts(output)
        elif path and force and storage.kind_of(path) == "checkpoint":
            path.unlink()
        is_in_the_way = path and path.exists() and not self.resume
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Note: {message}")
                yield {"checkpoint": path, "checkpoint_every": self.checkpoint_every, "resume": self.resume}
        except (KeyboardInterrupt, SystemExit, OutputError, ClusterError):
            if path and path.exists() and not is_in_the_way:
                note(f"The run is kept in {path}. To go on, give the same command with --resume.")
            raise
        if path:
            path.unlink(missing_ok=True)
