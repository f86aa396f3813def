"""The files with which sentence-transformers says how a model makes a text's vector.

modules.json lists the steps in order, each with a folder. A step is honoured or refused, and never passed over.
"""

import json
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.errors import FormatError, InputError

MODULES_FILE = "modules.json"
SETTINGS_FILE = "config_sentence_transformers.json"
WEIGHTS_FILE = "model.safetensors"

FindFile = Callable[[str], Path | None]  # from a file's name within a model to its path, or None if it is not there

_LIBRARY = "sentence_transformers."
_TEXT_VECTOR = "sentence_embedding"  # the name under which steps hand it on
_TYPES = {"F64", "F32", "F16", "BF16", "I64", "I32", "I16", "I8", "U64", "U32", "U16", "U8"}
_LFS_POINTER = b"version https://git-lfs"  # how one begins


class Module(NamedTuple):
    """A step. Its `kind` is its class's name, such as "Pooling", which is in full if it is another library's."""

    kind: str
    folder: str

    def file(self, name: str) -> str:
        """Return the name, within the model, of one of the step's files."""
        return f"{self.folder}/{name}" if self.folder else name


class Dense(NamedTuple):
    """A step that turns a vector x into activation(x @ weights + bias) + x @ residual."""

    weights: Floats  # (inputs, outputs)
    bias: Floats
    activation: str  # the name of a class of torch.nn, such as "Tanh" or "Identity"
    residual: Floats | None


class Settings(NamedTuple):
    """What a model says of all its steps: what goes before each text, and how many of a vector's numbers are kept."""

    prompt: str
    max_dim: int | None


def read_json(path: Path | None, shape: type = dict) -> Any:
    """Return the object, or the list, that a file holds. It is empty if there is no file."""
    if path is None:
        return shape()
    try:
        content = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path} is not valid JSON: {error}. Download the model again.") from error
    if not isinstance(content, shape):
        raise FormatError(f"{path} should hold a JSON {'list' if shape is list else 'object'}, and does not.")
    return content


def read_bytes(path: Path, size: int = -1) -> bytes:
    """Return the content of one of a model's files, or only so many bytes of it."""
    try:
        with path.open("rb") as file:
            content = file.read(size)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if content.startswith(_LFS_POINTER):
        raise FormatError(f"{path} is a Git LFS pointer, and not the model itself. Run git lfs pull.")
    return content


def read_limit(config: dict[str, Any], key: str, where: object, default: int | None = None) -> int | None:
    """Return a config's whole number of at least 1, or None if it says that there is no limit."""
    limit = config.get(key, default)
    if limit is None or (type(limit) is int and limit >= 1):
        return limit
    raise FormatError(f"{where} gives {key} as {limit!r:.40}. It must be a whole number of at least 1, or null.")


def read_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """Return the arrays of a safetensors file, without PyTorch. NumPy has no bfloat16, so that comes as float32."""
    import safetensors

    read_bytes(path, len(_LFS_POINTER))  # for its errors
    try:
        with safetensors.safe_open(path, "numpy") as file:
            types = {name: file.get_slice(name).get_dtype() for name in file.keys()}  # noqa: SIM118  (it is no dict)
            if unknown_types := set(types.values()) - _TYPES:
                raise FormatError(f"{path} holds numbers of the type {min(unknown_types)}, which is not read.")
            arrays = {name: file.get_tensor(name) for name, dtype in types.items() if dtype != "BF16"}
        if len(arrays) < len(types):
            for name, tensor in safetensors.deserialize(read_bytes(path)):
                if name not in arrays:  # each number is the upper half of a float32
                    bits = np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16
                    arrays[name] = bits.view(np.float32).reshape(tensor["shape"])
    except safetensors.SafetensorError as error:
        raise FormatError(f"{path} is damaged or cut off: {error}. Download the model again.") from error
    return arrays


def read_modules(find: FindFile) -> list[Module]:
    """Return a model's steps, or none if it lists none. Dropout does nothing once a model is trained."""
    path = find(MODULES_FILE)
    modules = []
    for entry in read_json(path, list):
        if not isinstance(entry, dict) or not all(isinstance(entry.get(key), str) for key in ("type", "path")):
            raise FormatError(f"{path} lists a module without its type and its path: {entry!r:.80}.")
        folder = PureWindowsPath(entry["path"])  # which knows both kinds of slash
        if folder.anchor or ".." in folder.parts:
            raise FormatError(f"{path} names the folder {entry['path']!r}, which lies outside the model.")
        kind = entry["type"].rpartition(".")[2] if entry["type"].startswith(_LIBRARY) else entry["type"]
        modules.append(Module(kind, "/".join(folder.parts)))
    return [module for module in modules if module.kind != "Dropout"]


def read_settings(find: FindFile) -> Settings:
    """Return the default prompt and the most dimensions that a model names."""
    path = find(SETTINGS_FILE)
    config = read_json(path)
    prompt = ""
    if name := config.get("default_prompt_name"):
        prompts = config.get("prompts")
        if not isinstance(prompts, dict) or not isinstance(prompts.get(str(name), 0), str | None):
            raise FormatError(f"{path} names the default prompt {name!r}, and has no such text among its prompts.")
        prompt = prompts[str(name)] or ""
    return Settings(prompt, read_limit(config, "truncate_dim", path))


def read_step_config(find: FindFile, module: Module) -> dict[str, Any]:
    """Return the config of a step that follows pooling. Raise if it works on anything but the text's vector."""
    path = find(module.file("config.json")) if module.folder else None
    config: dict[str, Any] = read_json(path)
    for key in ("module_input_name", "module_output_name"):
        if config.get(key) not in (None, _TEXT_VECTOR):
            raise FormatError(f"{path} sets a step to work on {config[key]!r}, not on a text's vector. It is not run.")
    return config


def read_dense(find: FindFile, module: Module, inputs: int) -> Dense:
    """Return a Dense step, which is to take vectors of so many numbers."""
    config = read_step_config(find, module)
    path = find(module.file(WEIGHTS_FILE))
    if path is None:
        raise FormatError(
            f"The model has no {module.file(WEIGHTS_FILE)}, and weights in a pickle such as pytorch_model.bin are not "
            "read. Load it with sentence-transformers, and save it again."
        )
    tensors = {name: tensor.astype(np.float32) for name, tensor in read_tensors(path).items()}
    weights = tensors.get("linear.weight", np.zeros(0, np.float32)).T
    outputs = weights.shape[-1]
    bias = tensors.get("linear.bias", np.zeros(outputs, np.float32))
    residual = None
    if config.get("use_residual"):
        residual = tensors.get("residual.weight", np.eye(inputs, dtype=np.float32)).T
    matrices = [weights] if residual is None else [weights, residual]
    if bias.shape != (outputs,) or any(matrix.shape != (inputs, outputs) for matrix in matrices):
        raise FormatError(f"{path} does not hold a layer for vectors of {inputs} numbers. Download the model again.")
    activation = str(config.get("activation_function", "torch.nn.Tanh"))
    if activation.startswith("torch."):
        activation = activation.rpartition(".")[2]
    return Dense(weights, bias, activation, residual)
