"""The options that keep a run in a checkpoint, and what the command says about it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from wordvane._io.drafts import reserve
from wordvane._io.outputs import as_path, spare_names
from wordvane.cli.shared.options import checkpoint_of
from wordvane.cli.shared.output import note, warnings_as_notes
from wordvane.errors import ClusterError, OutputError, OutputTakenError, SettingsError


class CheckpointOptions(NamedTuple):
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint, FILE.checkpoint, if there is one.")
    ] = False
    checkpoint_every: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="[default: 10 at first, then longer]")
    ] = None
    no_checkpoint: Annotated[bool, typer.Option("--no-checkpoint", help="Keep no checkpoint.")] = False

    def beside(self, output: str, force: bool, wanted: bool = True) -> "Kept":
        """Raise now whatever would stop the run from being kept."""
        from wordvane._io import storage
        from wordvane.training.core.checkpoints import require_usable

        if not wanted and (self.resume or self.checkpoint_every is not None):
            raise SettingsError("svd is solved in one go, so it has no checkpoints. Leave that option out.")
        if self.no_checkpoint and (self.resume or self.checkpoint_every is not None):
            raise SettingsError("--no-checkpoint rules out --resume and --checkpoint-every. Leave one out.")
        path = checkpoint_of(str(as_path(output))) if wanted and not self.no_checkpoint else None
        is_checkpoint = path is not None and storage.kind_of(path) == storage.kinds.CHECKPOINT.name
        discards = is_checkpoint and force and not self.resume
        require_usable(path, self.checkpoint_every, self.resume, discards)
        return Kept(output, path, self.checkpoint_every, self.resume, discards)


class Kept(NamedTuple):
    output: str
    path: Path | None
    every: float | None
    resume: bool
    discards: bool  # whether there is a checkpoint that --force is to remove

    @contextmanager
    def run(self) -> Iterator[dict[str, Any]]:
        """The keywords for training. The block must write the output, after which the checkpoint goes."""
        with ExitStack() as stack:
            path = self.path and stack.enter_context(own_checkpoint(self.output, self.resume, self.discards))
            if path and self.resume:
                note(f"Going on from {path}." if path.exists() else f"There is no {path}, so this starts afresh.")
            stack.enter_context(warnings_as_notes())
            yield {"checkpoint": path, "checkpoint_every": self.every, "resume": self.resume}


def _reserve_checkpoint(output: Path, resume: bool, discards: bool, held: ExitStack) -> Path:
    """The output's name, or else the first spare one, whose checkpoint is neither in use nor another run's."""
    for name in spare_names(output):
        path = checkpoint_of(str(name))
        is_reserved = reserve(path, held)
        if name == output and resume and path.exists():
            break
        if name == output and discards and is_reserved:
            note(f"Note: --force discards the unfinished run in {path}.")
            path.unlink(missing_ok=True)
        if is_reserved and not path.exists():
            break
    return name


@contextmanager
def own_checkpoint(output: str, resume: bool, discards: bool = False) -> Iterator[Path]:
    """The name of this run's checkpoint, which no other run with the same output writes or removes.

    The block must write the output. The checkpoint is removed then, and is kept if the run is stopped.
    """
    with ExitStack() as held:
        name = _reserve_checkpoint(as_path(output), resume, discards, held)
        path = checkpoint_of(str(name))
        options = "--resume" if name == as_path(output) else f"-o {name} --resume"
        if name != as_path(output):
            note(f"Note: another run has this output, so this one's checkpoint is {path}.")
        try:
            yield path
        except OutputTakenError:  # the run is finished and saved, under another name
            path.unlink(missing_ok=True)
            raise
        except (KeyboardInterrupt, SystemExit, OutputError, ClusterError):
            if path.exists():
                note(f"The run is kept in {path}. To go on, give the same command with {options}.")
            raise
        path.unlink(missing_ok=True)
