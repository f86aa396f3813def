"""`wordvane.contextual.load`."""

import re

from wordvane._io import storage
from wordvane._io.outputs import PathLike, as_path
from wordvane._util.extras import require_neural
from wordvane._util.hints import hints_keywords
from wordvane.contextual.encoder import choose_device
from wordvane.contextual.model import Contextual
from wordvane.errors import MissingFileError

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)  # model, or owner/model
_FILE_ENDING = re.compile(r"\.[a-z][a-z0-9]*$", re.IGNORECASE)


def could_be_hub_name(name_or_path: PathLike) -> bool:
    """Return whether to ask Hugging Face for it. The name of a file that is missing must not be sent there."""
    if not isinstance(name_or_path, str) or not _HUB_NAME.fullmatch(name_or_path):
        return False
    if _FILE_ENDING.search(name_or_path):
        return False
    is_in_local_folder = "/" in name_or_path and as_path(name_or_path).parent.exists()
    return not is_in_local_folder


@hints_keywords
def load(
    name_or_path: PathLike, *, layer: int | None = None, device: str | None = None, mmap: bool = False
) -> Contextual:
    """Open a Transformer from `train`, or a pretrained one. It needs the extra [neural].

    Args:
        name_or_path: A file that `Contextual.save` wrote; a pretrained model's folder; or its name on Hugging Face,
            such as `distilbert-base-uncased`, which is downloaded once.
        layer: The layer to answer from: 0 is the input to the first, and -1 the output of the last. By default it is
            the last of a model from `train`, and the one four fifths of the way up a pretrained model.
        device: `cpu`, `cuda` or `cuda:1`; by default a GPU if there is one.
        mmap: Map a file of wordvane's while it is read. PyTorch keeps its own copy of the weights in any case, so
            processes do not share them.

    Returns:
        The model.

    Raises:
        InputError: The model is missing, cannot be downloaded, is damaged, or has no safetensors weights.
        SettingsError: There is no such layer or device.
        WordvaneError: The extra is not installed.

    Example:
        >>> wv.contextual.load("corpus.wvt", layer=1)
        <Contextual: 2 layers × 16, answering from layer 1>
    """
    path = as_path(name_or_path)
    if path.is_file():
        contents = storage.load(path, storage.kinds.TRANSFORMER, mmap=mmap)
        require_neural("A Transformer")
        from wordvane.contextual.own import OwnEncoder

        return Contextual(OwnEncoder.from_contents(path, contents, choose_device(device)), layer)

    if not path.is_dir() and not could_be_hub_name(name_or_path):
        raise MissingFileError(f"There is no file or folder {path}. Check the name.")
    require_neural("A pretrained Transformer", "transformers")
    from wordvane.contextual.pretrained import PretrainedEncoder

    name = str(path if path.is_dir() else name_or_path)
    return Contextual(PretrainedEncoder(name, choose_device(device)), layer)
