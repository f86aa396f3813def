"""The options that keep a run in a checkpoint, and what the command says about it.

Every command that can resume does so in the same two steps:

    plan = checkpoints.plan(output, force)  # before the corpus is read
    with plan.run() as keywords:
        train(corpus, **keywords).save(output)
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from wordvane._io.drafts import reserve
from wordvane._io.outputs import as_path, spare_names
from wordvane.cli.shared.output_files import checkpoint_path
from wordvane.cli.shared.printing import print_status
from wordvane.errors import ClusterError, OutputError, OutputTakenError, SettingsError


class CheckpointPlan(NamedTuple):
    """How one run will keep its checkpoint."""

    output: str
    path: Path | None  # None if it keeps no checkpoint
    every: float | None
    resume: bool
    discard_old: bool  # whether there is a checkpoint that --force is to remove

    @contextmanager
    def run(self) -> Iterator[dict[str, Any]]:
        """Yield the keywords for training. The block must write the output, after which the checkpoint is removed."""
        keywords = {"checkpoint_every": self.every, "resume": self.resume}
        if self.path is None:
            yield {"checkpoint": None, **keywords}
            return
        with own_checkpoint(self.output, self.resume, self.discard_old) as path:
            if self.resume and path.exists():
                print_status(f"Going on from {path}.")
            elif self.resume:
                print_status(f"There is no {path}, so this starts afresh.")
            yield {"checkpoint": path, **keywords}


class CheckpointOptions(NamedTuple):
    """Whether a run keeps a checkpoint beside its output, how often, and whether it goes on from one."""

    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint, FILE.checkpoint, if there is one.")
    ] = False
    checkpoint_every: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="[default: 10 at first, then longer]")
    ] = None
    no_checkpoint: Annotated[bool, typer.Option("--no-checkpoint", help="Keep no checkpoint.")] = False

    @property
    def needs_checkpoint(self) -> bool:
        """Whether an option was given that means nothing without a checkpoint."""
        return self.resume or self.checkpoint_every is not None

    def plan(self, output: str, force: bool, is_possible: bool = True) -> CheckpointPlan:
        """Return the run's plan, and raise now whatever would stop its checkpoint from being kept.

        `is_possible` is False for a method that has no checkpoints.
        """
        from wordvane._io import storage
        from wordvane.training.core.checkpoints import require_usable

        if self.no_checkpoint and self.needs_checkpoint:
            raise SettingsError("--no-checkpoint rules out --resume and --checkpoint-every. Leave one out.")
        if self.no_checkpoint or not is_possible:
            return CheckpointPlan(output=output, path=None, every=None, resume=False, discard_old=False)
        path = checkpoint_path(as_path(output))
        # --force removes only a checkpoint, and never another file that has its name.
        is_in_the_way = not self.resume and storage.kind_of(path) == storage.kinds.CHECKPOINT.name
        if is_in_the_way and not force:
            raise OutputError(  # the library's own message cannot offer --force
                f"The checkpoint {path} holds an unfinished run. Go on from it with --resume; "
                "or start again, by deleting it or with --force."
            )
        discard_old = is_in_the_way and force
        require_usable(path, self.checkpoint_every, self.resume, discard_old)
        return CheckpointPlan(
            output=output, path=path, every=self.checkpoint_every, resume=self.resume, discard_old=discard_old
        )


def _reserve_name(output: Path, resume: bool, discard_old: bool, locks: ExitStack) -> Path:
    """Return the output's name, or else the first spare one, whose checkpoint is neither in use nor another run's."""
    for name in spare_names(output):  # the output's own comes first
        path = checkpoint_path(name)
        is_reserved = reserve(path, locks)
        if name == output and resume and path.exists():
            break
        if name == output and discard_old and is_reserved:
            print_status(f"Note: --force discards the unfinished run in {path}.")
            path.unlink(missing_ok=True)
        if is_reserved and not path.exists():
            break
    return name


@contextmanager
def own_checkpoint(output: str, resume: bool, discard_old: bool = False) -> Iterator[Path]:
    """Yield the path of this run's checkpoint, which no other run with the same output writes or removes.

    The block must write the output. The checkpoint is removed then, and is kept if the run is stopped.
    """
    with ExitStack() as locks:
        name = _reserve_name(as_path(output), resume, discard_old, locks)
        path = checkpoint_path(name)
        resume_options = "--resume"
        if name != as_path(output):
            print_status(f"Note: another run has this output, so this one's checkpoint is {path}.")
            resume_options = f"-o {name} --resume"
        try:
            yield path
        except OutputTakenError:  # the run is finished and saved, under another name
            path.unlink(missing_ok=True)
            raise
        except (KeyboardInterrupt, SystemExit, OutputError, ClusterError):
            if path.exists():
                print_status(f"The run is kept in {path}. To go on, give the same command with {resume_options}.")
            raise
        path.unlink(missing_ok=True)
