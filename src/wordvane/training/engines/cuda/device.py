"""Finding the GPU, and what it can and cannot do."""

import os
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from wordvane._util.extras import require_packages
from wordvane._util.machine import describe_bytes
from wordvane.errors import SettingsError, TrainingError

_WORKING_BYTES = 5e8  # for a round's tokens and their windows


class Device(NamedTuple):
    device: Any  # PyTorch's
    kernels: Any  # with the functions of `kernels.gpu.launch`
    free: float  # bytes

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Triton launches on the thread's current device."""
        import torch

        try:
            with torch.cuda.device(self.device) if self.device.type == "cuda" else nullcontext():
                yield
        except torch.cuda.OutOfMemoryError:
            raise TrainingError("The GPU ran out of memory. Close other programs on it, or lower --dim.") from None

    def require_room(self, size: float, what: str, advice: str) -> None:
        if size + _WORKING_BYTES > self.free:
            raise TrainingError(
                f"{what} need {describe_bytes(size + _WORKING_BYTES)} on the GPU, which has "
                f"{describe_bytes(self.free)} free. {advice}, or use --device cpu."
            )


def device_for(*_: object) -> None:  # TRANSITION
    pass


def require_compiler() -> None:
    """On first use Triton builds a small extension in C, and without the tools it fails deep inside a launch."""
    compilers = [os.environ["CC"]] if os.environ.get("CC") else ["gcc", "clang"]  # as Triton chooses
    if not any(map(shutil.which, compilers)):
        raise TrainingError(
            f"Training on a GPU needs a C compiler for Triton, and there is no {' or '.join(compilers)}. "
            "Install gcc (on Debian or Ubuntu: apt install gcc python3-dev), name one in CC, or use --device cpu."
        )
    if not (header := Path(sysconfig.get_path("include", "posix_prefix"), "Python.h")).is_file():
        raise TrainingError(
            f"Training on a GPU needs Python's headers for Triton, and there is no {header}. "
            "Install them (on Debian or Ubuntu: apt install python3-dev), or use --device cpu."
        )


def find_device(name: str) -> Device:
    require_packages("gpu", "Training on a GPU", "torch", "triton")
    import torch

    if not torch.cuda.is_available():
        cause = "finds none; check nvidia-smi" if torch.version.cuda else "is built without CUDA; install a CUDA build"
        raise TrainingError(f"There is no GPU to train on: PyTorch {torch.__version__} {cause}, or use --device cpu.")
    number, count = int(name.partition(":")[2] or torch.cuda.current_device()), torch.cuda.device_count()
    if number >= count:
        raise SettingsError(f"There is no {name}: the GPUs here are numbered from 0 to {count - 1}.")
    device = torch.device("cuda", number)
    if torch.cuda.get_device_capability(device) < (8, 0):
        raise TrainingError(
            f"The {torch.cuda.get_device_name(device)} is too old: training needs compute capability 8.0, as in an "
            "A100, an L4 or an RTX 3060. Use --device cpu."
        )
    require_compiler()
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return Device(device, import_module("wordvane.kernels.gpu.launch"), torch.cuda.mem_get_info(device)[0] + cached)
