"""A pretrained model's weights, read from safetensors files and from nothing else.

transformers is given these tensors, and never the model's name or folder. With those, an index, a config or an adapter
can send it to a pickle; and for a model without safetensors, it asks a hosted service to open a pull request.
"""

import json
from http import HTTPStatus
from pathlib import Path, PureWindowsPath
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
from safetensors import safe_open

from wordvane.errors import InputError

_SINGLE_FILE = "model.safetensors"
_INDEX_FILE = "model.safetensors.index.json"  # of a model that is split into shards
_ADAPTER_FILE = "adapter_config.json"


class ModelFiles:
    """The files of a model in a folder, or of one on Hugging Face, which are downloaded as they are asked for."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.is_local = Path(name).is_dir()
        # The cache names a folder after its commit. Asking for that commit gives files that belong together.
        self._commit = None if self.is_local else Path(hf_hub_download(name, "config.json")).parent.name

    def find(self, file: str) -> Path | None:
        """Return where the file is on this machine, or None if the model lacks it."""
        if self.is_local:
            path = Path(self._name, file)
            return path if path.is_file() else None
        try:
            return Path(hf_hub_download(self._name, file, revision=self._commit))
        except EntryNotFoundError:
            return None

    def find_surely(self, file: str) -> Path | None:
        """Do as `find` does, but raise if Hugging Face cannot be asked whether the model has the file."""
        if self.is_local:
            return self.find(file)
        cached = try_to_load_from_cache(self._name, file, revision=self._commit)
        if cached is not None:  # a path, or a mark that the model was found to lack the file
            return Path(cached) if isinstance(cached, str) else None
        try:
            return Path(hf_hub_download(self._name, file, revision=self._commit))
        except Exception as error:  # the library and its client raise many kinds
            if _says_not_found(error):
                return None
            raise InputError(
                f"Cannot tell how {self._name} makes a text's vector, as Hugging Face cannot be asked for its {file}. "
                "Try again with the network."
            ) from error

    def require(self, file: object, endings: tuple[str, ...]) -> Path:
        """Return where a file is that another of the model's files names. Raise unless it is safe to read."""
        if not isinstance(file, str) or not file.endswith(endings):
            raise InputError(f"it names the weights {file!r}, which are not safetensors")
        name = PureWindowsPath(file)  # which knows both kinds of slash
        if name.anchor or ".." in name.parts:
            raise InputError(f"it names the weights {file!r}, which lie outside its folder")
        path = self.find(file)
        if path is None:
            raise InputError(f"it names the weights {file!r}, which could not be had")
        return path


def _says_not_found(error: Exception) -> bool:
    """Return whether the server answered that there is no such file. A mirror may do so with a bare 404."""
    if isinstance(error, LocalEntryNotFoundError):
        response = getattr(error.__cause__, "response", None)
        return getattr(response, "status_code", None) == HTTPStatus.NOT_FOUND
    return isinstance(error, EntryNotFoundError)


def _weight_files(files: ModelFiles, named: str | None) -> list[Path]:
    """Return the model's safetensors files. `named` is the file or the index that its config names, if any."""
    if named:
        first: Path | None = files.require(named, (".safetensors", ".safetensors.index.json"))
    else:
        first = files.find(_SINGLE_FILE) or files.find(_INDEX_FILE)
    if first is None:
        raise InputError(
            f"no {_SINGLE_FILE} could be had, and weights in a pickle such as pytorch_model.bin are not read"
        )
    if first.suffix == ".safetensors":
        return [first]
    shards = dict.fromkeys(json.loads(first.read_bytes())["weight_map"].values())
    return [files.require(shard, (".safetensors",)) for shard in shards]


def read_weights(files: ModelFiles, config: Any) -> dict[str, Any]:
    """Return a model's tensors. An error's message follows "Cannot load the model:"."""
    if files.find(_ADAPTER_FILE):  # leaving the adapter out would give the vectors of another model
        raise InputError("it has an adapter, which must first be merged into it with PEFT's merge_and_unload")
    weights = {}
    for path in _weight_files(files, getattr(config, "transformers_weights", None)):
        with safe_open(path, "pt") as file:
            for key in file.keys():  # noqa: SIM118  (it is no dictionary)
                # A tensor is mapped from its file. The cache never changes one, but a user may write over theirs.
                tensor = file.get_tensor(key)
                weights[key] = tensor.clone() if files.is_local else tensor
    return weights
