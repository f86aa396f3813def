"""The command's options for the settings that are declared with `wordvane._util.settings`."""

import inspect
import re
from typing import Annotated, Any, Literal

import typer

from wordvane._util.settings import Setting, settings_of


def help_for(declaration: Setting) -> str:
    """What the command's help says of a setting."""
    return f"{declaration.help} [default: {declaration.shown_default}]"


def option_for(declaration: Setting, help_text: str | None = None) -> inspect.Parameter:
    """A setting as a parameter of a Typer command. Its value is None unless the user gives it."""
    if declaration.types in ((int,), (float,), (bool,)) and not declaration.choices:
        kind: Any = declaration.types[0]
    elif not declaration.types:
        kind = Literal[declaration.choices]
    else:
        kind = str  # a number or a word, which `given_values` tells apart
    option = typer.Option(
        *declaration.flags,
        metavar=declaration.metavar,
        help=help_text or help_for(declaration),
        show_default=False,
    )
    return inspect.Parameter(
        declaration.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def options_for(kind: type) -> list[inspect.Parameter]:
    """An option for each setting of a class."""
    return [option_for(declaration) for declaration in settings_of(kind)]


def given_values(values: dict[str, Any]) -> dict[str, Any]:
    """Of the options' values, those that the user gave. Digits become a number where a word was possible too."""
    given = {name: value for name, value in values.items() if value is not None}
    for name, value in given.items():
        if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value):
            given[name] = int(value)
    return given
