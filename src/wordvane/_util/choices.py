"""What a reader chose for a small file, such as its columns, on the way to a command that prints it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LISTENER: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def report_choice(sentence: str) -> None:
    """Pass a sentence to the listener, if there is one."""
    if listener := _LISTENER.get():
        listener(sentence)


def stop_listening() -> None:
    """Pass no more choices on in the present block, as `--quiet` asks."""
    _LISTENER.set(None)


@contextmanager
def listening_to_choices(listener: Callable[[str], None]) -> Iterator[None]:
    """Call `listener` with each choice that is reported in the block. One that is reported again is left out."""
    heard: set[str] = set()

    def hear(sentence: str) -> None:
        if sentence not in heard:
            heard.add(sentence)
            listener(sentence)

    token = _LISTENER.set(hear)
    try:
        yield
    finally:
        _LISTENER.reset(token)
