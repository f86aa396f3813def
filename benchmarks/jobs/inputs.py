"""How inputs are made, on first use. The inputs themselves are in shared.py, or beside the jobs that take them.

An input is a function with the decorator `made` or `kept`. Its parameters name the inputs that it needs in turn.
Three are always there: `size`, `data` (the folder of corpora and sets) and `out` (a folder to write to).
"""

import inspect
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Size:
    """How large the inputs are. No size has the dimension of 100, which the code was tuned on."""

    name: str
    words: int  # of the synthetic model
    dim: int  # of every model
    speeches: int  # the latest State of the Union addresses; all 233 have 1.8 million tokens
    characters: int  # of the Chinese novels; both have 1.5 million
    rows: int  # the most that are taken of a task's sentences or users
    batch: int  # words, queries or texts in a call that takes many
    epochs: int  # of a training run that has a peer


SIZES = {
    size.name: size
    for size in [
        Size("tiny", words=1_200, dim=12, speeches=4, characters=20_000, rows=200, batch=20, epochs=1),
        Size("small", words=5_000, dim=48, speeches=15, characters=100_000, rows=1_000, batch=50, epochs=5),
        Size("large", words=200_000, dim=256, speeches=233, characters=1_500_000, rows=25_000, batch=1_000, epochs=1),
    ]
}

_MAKERS: dict[str, Callable[["Inputs"], Any]] = {}


class Inputs:
    """The inputs of one size, by name. Each is made once."""

    def __init__(self, size: Size, folder: Path, data: Path | None, scratch: Path) -> None:
        self.size = size
        self.folder = folder
        self._values: dict[str, Any] = {"size": size, "out": scratch} | ({"data": data} if data else {})

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            if name == "data":
                raise FileNotFoundError("This job needs corpora or sets. Name their folder with --data.")
            self._values[name] = _MAKERS[name](self)
        return self._values[name]


def _register(name: str, maker: Callable[[Inputs], Any]) -> None:
    if name in _MAKERS:
        raise ValueError(f"Two inputs are called {name}.")
    _MAKERS[name] = maker


def _apply(function: Callable[..., Any], inputs: Inputs, **given: Any) -> Any:
    """Call a function with what is given, and with the inputs that its other parameters name."""
    names = inspect.signature(function).parameters
    return function(*(given[name] if name in given else inputs[name] for name in names))


def made(function: Callable[..., Any]) -> None:
    """Declare an input that the function returns, and that is made anew in each run."""
    _register(function.__name__, partial(_apply, function))


def kept(ending: str) -> Callable[[Callable[..., object]], None]:
    """Declare an input that is a file, which the function writes to its parameter `path` unless an earlier run did."""

    def make(function: Callable[..., object], inputs: Inputs) -> Path:
        home = inputs.folder / function.__name__  # a folder, since gensim writes further files beside the first
        file_name = function.__name__ + ending
        if not home.exists():
            draft = home.with_suffix(".draft")  # so that an interrupted run leaves no half-written input
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            _apply(function, inputs, path=draft / file_name)
            draft.rename(home)
        return home / file_name

    return lambda function: _register(function.__name__, partial(make, function))


def modules(*names: str) -> None:
    """Declare modules as inputs, with underscores for their dots. A peer is then imported only by its own jobs."""
    for name in names:
        _MAKERS[name.replace(".", "_")] = lambda _inputs, name=name: import_module(name)
