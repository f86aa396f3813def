"""The options that keep a run in a checkpoint, and what the command says about it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from wordvane import storage
from wordvane.cli.options import checkpoint_of
from wordvane.cli.output import note
from wordvane.errors import OutputError, OutputTakenError, SettingsError
from wordvane.outputs import as_path
from wordvane.storage.kinds import CHECKPOINT


class Keeping(NamedTuple):
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint, FILE.checkpoint, if there is one.")
    ] = False
    checkpoint_every: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="[default: 10 at first, then longer]")
    ] = None
    no_checkpoint: Annotated[bool, typer.Option("--no-checkpoint", help="Keep no checkpoint.")] = False

    def beside(self, output: str, force: bool, wanted: bool = True) -> "Kept":
        """Raise now whatever would stop the run from being kept."""
        from wordvane.training.checkpoints import require_usable

        if not wanted and (self.resume or self.checkpoint_every is not None):
            raise SettingsError("svd is solved in one go, so it has no checkpoints. Leave that option out.")
        if self.no_checkpoint and (self.resume or self.checkpoint_every is not None):
            raise SettingsError("--no-checkpoint rules out --resume and --checkpoint-every. Leave one out.")
        path = checkpoint_of(str(as_path(output))) if wanted and not self.no_checkpoint else None
        is_discarded = path is not None and force and not self.resume and storage.kind_of(path) == CHECKPOINT.name
        require_usable(path, self.checkpoint_every, self.resume, is_discarded)
        return Kept(output, path, self.checkpoint_every, self.resume)


class Kept(NamedTuple):
    output: str
    path: Path | None
    every: float | None
    resume: bool

    @contextmanager
    def run(self) -> Iterator[dict[str, Any]]:
        """The keywords for training. The block must write the output, after which the checkpoint goes."""
        path = self.path
        if path and self.resume:
            note(f"Going on from {path}." if path.exists() else f"There is no {path}, so this starts afresh.")
        elif path and path.exists():
            note(f"Note: --force discards the unfinished run in {path}.")
            path.unlink()
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Note: {message}")
                yield {"checkpoint": path, "checkpoint_every": self.every, "resume": self.resume}
        except OutputTakenError:  # the run is finished and saved, under another name
            if path:
                path.unlink(missing_ok=True)
            raise
        except (KeyboardInterrupt, SystemExit, OutputError):
            if path and path.exists():
                note(f"The run is kept in {path}. To go on, give the same command with --resume.")
            raise
        if path:
            path.unlink(missing_ok=True)
