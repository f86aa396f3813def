"""Options that several commands share, declared once as the fields of a named tuple."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """For Typer, a parameter whose type is a named tuple is that tuple's fields."""
    own = inspect.signature(command).parameters
    groups = {name: one.annotation for name, one in own.items() if hasattr(one.annotation, "_fields")}

    @wraps(command)
    def spread(**given: Any) -> None:
        gathered = {name: group(*map(given.pop, group._fields)) for name, group in groups.items()}
        command(**given, **gathered)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, one in own.items()
        for parameter in (inspect.signature(groups[name]).parameters.values() if name in groups else [one])
    ]
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread
