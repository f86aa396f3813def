"""Finding the GPU, and checking that it can train. Importing this module does not import PyTorch."""

import os
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from wordvane._util.extras import require_packages
from wordvane._util.memory import require_memory
from wordvane.errors import SettingsError, TrainingError

_WORKING_BYTES = 5e8  # for a round's tokens and their windows
_MIN_CAPABILITY = (8, 0)  # NVIDIA's compute capability


class Device(NamedTuple):
    """A GPU that is ready to train.

    Attributes:
        torch_device: PyTorch's name for it.
        kernels: The module `kernels.gpu.launch`, or one with the same functions.
        free_bytes: The memory that it had free when it was found.
    """

    torch_device: Any
    kernels: Any
    free_bytes: float

    @property
    def is_cuda(self) -> bool:
        """Whether it is a real GPU. In tests, the processor may stand in for one."""
        return bool(self.torch_device.type == "cuda")

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """A block in which this is the thread's current device, on which Triton launches its kernels.

        If the GPU's memory runs out in the block, it raises `TrainingError`.
        """
        import torch

        try:
            with torch.cuda.device(self.torch_device) if self.is_cuda else nullcontext():
                yield
        except torch.cuda.OutOfMemoryError:
            raise TrainingError("The GPU ran out of memory. Close other programs on it, or lower `dim`.") from None

    def require_memory(self, size: float, what: str, advice: str) -> None:
        """Raise `TrainingError` unless so many bytes are free, besides the working memory of a round."""
        advice = f"{advice}, or use `device='cpu'`"
        require_memory(size + _WORKING_BYTES, what, advice, available=self.free_bytes, where="the GPU")


def find_device(name: str) -> Device:
    """The GPU of that name, "cuda" or such as "cuda:1". It raises if there is none, or if it cannot train."""
    require_packages("gpu", "Training on a GPU", "torch", "triton")
    import torch

    if not torch.cuda.is_available():
        cause = "finds none; check nvidia-smi" if torch.version.cuda else "is built without CUDA; install a CUDA build"
        raise TrainingError(f"There is no GPU to train on: PyTorch {torch.__version__} {cause}, or use `device='cpu'`.")

    _, _, digits = name.partition(":")
    index = int(digits) if digits else torch.cuda.current_device()
    count = torch.cuda.device_count()
    if index >= count:
        raise SettingsError(f"There is no {name}: the GPUs here are numbered from 0 to {count - 1}.")

    torch_device = torch.device("cuda", index)
    if torch.cuda.get_device_capability(torch_device) < _MIN_CAPABILITY:
        raise TrainingError(
            f"The {torch.cuda.get_device_name(torch_device)} is too old: training needs compute capability 8.0, "
            "as in an A100, an L4 or an RTX 3060. Use `device='cpu'`."
        )
    _require_compiler()

    cached_bytes = torch.cuda.memory_reserved(torch_device) - torch.cuda.memory_allocated(torch_device)  # by PyTorch
    kernels = import_module("wordvane.kernels.gpu.launch")
    free_bytes, _ = torch.cuda.mem_get_info(torch_device)
    return Device(torch_device, kernels, free_bytes + cached_bytes)


def _require_compiler() -> None:
    """Raise unless Triton can build the small C extension that it needs. It would fail deep inside the first launch."""
    compilers = [os.environ["CC"]] if os.environ.get("CC") else ["gcc", "clang"]  # as Triton chooses
    if not any(map(shutil.which, compilers)):
        raise TrainingError(
            f"Training on a GPU needs a C compiler for Triton, and there is no {' or '.join(compilers)}. "
            "Install gcc (on Debian or Ubuntu: apt install gcc python3-dev), name one in CC, or use `device='cpu'`."
        )
    header = Path(sysconfig.get_path("include", "posix_prefix"), "Python.h")
    if not header.is_file():
        raise TrainingError(
            f"Training on a GPU needs Python's headers for Triton, and there is no {header}. "
            "Install them (on Debian or Ubuntu: apt install python3-dev), or use `device='cpu'`."
        )
