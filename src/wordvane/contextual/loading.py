"""`wordvane.contextual.load`."""

import re

from wordvane._io import storage
from wordvane._io.outputs import PathLike, as_path
from wordvane._util.extras import require_neural
from wordvane.contextual.encoder import choose_device
from wordvane.contextual.model import Contextual
from wordvane.errors import MissingFileError


def could_be_name(given: PathLike) -> bool:
    """Whether to ask Hugging Face for it. The name of a file that is missing must not be sent there."""
    return (
        isinstance(given, str)
        and bool(re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", given, re.ASCII))
        and not re.search(r"\.[a-z][a-z0-9]*$", given, re.IGNORECASE)
        and not ("/" in given and as_path(given).parent.exists())
    )


def load(
    name_or_path: PathLike, *, layer: int | None = None, device: str | None = None, mmap: bool = False
) -> Contextual:
    """Open a file from `train`, or a pretrained model by its folder or its name on Hugging Face. It needs [neural].

    Args:
        layer: The one to answer from; 0 is the input to the first, and -1 the last.
        device: `cpu` or `cuda`; by default a GPU if there is one.
    """
    path = as_path(name_or_path)
    if path.is_file():
        contents = storage.load(path, storage.kinds.TRANSFORMER, mmap=mmap)
        require_neural("A Transformer")
        from wordvane.contextual.own import OwnEncoder

        return Contextual(OwnEncoder.restored(path, contents, choose_device(device)), layer)
    if not path.is_dir() and not could_be_name(name_or_path):
        raise MissingFileError(f"There is no file or folder {path}. Check the name.")
    require_neural("A pretrained Transformer", "transformers")
    from wordvane.contextual.pretrained import PretrainedEncoder

    return Contextual(PretrainedEncoder(str(path if path.is_dir() else name_or_path), choose_device(device)), layer)
