"""Letting another thread wait for a file, while this one computes."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:  # `--help` imports this file, and no NumPy
    from numpy.typing import NDArray

_MIN_BLOCK_BYTES = 1 << 20  # a smaller block is written sooner than a thread starts


@contextmanager
def in_background(work: Callable[[], object]) -> Iterator[None]:
    """Call `work` on another thread while the block runs. Wait for it at the end, and raise its error if it had one.

    Where no thread can start, it is called after the block. So a model can be saved while Python exits, which
    `concurrent.futures` would refuse; and importing that takes as long as loading a small model.
    """
    errors: list[Exception] = []

    def run() -> None:
        try:
            work()
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run, name="wordvane-file")
    try:
        thread.start()
    except RuntimeError:
        finish = run
    else:
        finish = thread.join
    try:
        yield
    finally:
        finish()
    if errors:
        raise errors[0]


def while_writing(write: Callable[[], object], size: int) -> AbstractContextManager[None]:
    """Call `write`, which writes `size` bytes: in the background if those are many, and else at once."""
    if size >= _MIN_BLOCK_BYTES:
        return in_background(write)
    write()
    return nullcontext()


def write_blocks(file: IO[bytes], blocks: "Iterable[NDArray[Any]]") -> None:
    """Write contiguous arrays. The next is made while a large one is written, so the two must not share a buffer."""
    remaining = iter(blocks)
    block = next(remaining, None)
    while block is not None:
        write = partial(file.write, block.reshape(-1).view("u1").data)
        with while_writing(write, block.nbytes):
            block = next(remaining, None)
