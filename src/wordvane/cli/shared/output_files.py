"""The files that a command will write, and the checks on them that come before the work."""

import os
from collections.abc import Iterable
from pathlib import Path

from wordvane._io.outputs import as_path, check_writable, protect
from wordvane.errors import OutputError

_STANDARD_INPUT = 0  # its file descriptor


def model_files(output: str, file_format: str) -> list[str]:
    """Return the files that saving a model would write. The projector's lie in a folder, which need not exist yet."""
    from wordvane.formats import projector
    from wordvane.formats.arrays.names import ids_file_name

    if file_format == "projector" and as_path(output).is_dir():
        return [str(file) for file in projector.files_in(output)]
    return [output, ids_file_name(output)] if file_format == "npy" else [output]


def checkpoint_path(output: str | Path) -> Path:
    """Return where a run that writes this output keeps its checkpoint."""
    return as_path(f"{output}.checkpoint")


def _is_same_file(output: str, source: str | Path) -> bool:
    """Return whether an input, which may be - for standard input, is the output under any name."""
    try:
        source_stat = os.stat(_STANDARD_INPUT if str(source) == "-" else os.path.expanduser(source))
        return os.path.samestat(os.stat(output), source_stat)
    except OSError:
        return False  # reading it will say what is wrong


def check_output(path: str, inputs: Iterable[str | Path | None], force: bool) -> None:
    """Raise if the file could not be written, or is one of the inputs.

    Without `force` it may not exist, and the write will not replace a file that appears in the meantime either.
    """
    output = os.path.expanduser(path)
    if os.path.isfile(output):
        if any(_is_same_file(output, source) for source in inputs if source):
            raise OutputError(
                f"The output {path} is also an input, which would be lost. Choose another name or folder."
            )
        if not force:
            raise OutputError(f"{path} exists already. Pass --force to replace it.")
    check_writable(path)
    protect(path, not force)
