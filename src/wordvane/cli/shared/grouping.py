"""Groups of options, which are declared once and shared by several commands.

A command takes a group as one parameter, and Typer sees each of the group's options. A group's type is either

- a named tuple, whose fields are the options, or
- a class with a static method `parameters() -> list[inspect.Parameter]`, which lists them.

Either is constructed with the options' values as keywords.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any


def _options_of(annotation: Any) -> list[inspect.Parameter] | None:
    """Return the options of a group's type, or None if the annotation is not a group."""
    if not inspect.isclass(annotation):
        return None
    if hasattr(annotation, "_fields"):
        return list(inspect.signature(annotation).parameters.values())
    if hasattr(annotation, "parameters"):
        return list(annotation.parameters())
    return None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command for Typer, with each group among its parameters replaced by the group's options."""
    declared = inspect.signature(command).parameters
    option_names: dict[str, list[str]] = {}  # by the name of the group's parameter
    flattened: list[inspect.Parameter] = []
    for name, parameter in declared.items():
        options = _options_of(parameter.annotation)
        if options is None:
            flattened.append(parameter)
        else:
            flattened += options
            option_names[name] = [option.name for option in options]

    @wraps(command)
    def call_with_groups(**values: Any) -> None:
        groups = {}
        for name, members in option_names.items():
            group_type = declared[name].annotation
            groups[name] = group_type(**{member: values.pop(member) for member in members})
        command(**values, **groups)

    # As keywords, parameters with and without defaults may come in any order.
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flattened]
    call_with_groups.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    call_with_groups.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return call_with_groups
