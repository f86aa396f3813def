"""The parameter `progress` of the public calls: a function to call, True for a bar, or None."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from wordvane.errors import SettingsError
from wordvane.progress.reports import OnProgress

Function = TypeVar("Function", bound=Callable[..., Any])

ProgressOption = OnProgress | bool | None


def draws_progress(function: Function) -> Function:
    """Let a public function take `progress=True`. It is then given a bar's callback, and the bar ends with the call."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get("progress") is not True:
            return function(*args, **kwargs)
        from wordvane.progress.bars import drawing_bar

        with drawing_bar() as draw:
            kwargs["progress"] = draw
            return function(*args, **kwargs)

    return cast(Function, call)


def reporter(progress: ProgressOption) -> OnProgress:
    """Return the user's callback, or one that does nothing if there is none."""
    if progress is None or progress is False:
        return lambda _: None
    if not callable(progress):
        raise SettingsError(
            f"Pass `progress=True` for a bar, or a function that takes a Progress, such as print, not {progress!r}."
        )
    return progress
