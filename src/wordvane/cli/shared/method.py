"""The options that choose a method and its settings. They are made from the methods' own declarations."""

import inspect
from typing import Annotated, Any, Literal

import typer

from wordvane._util.settings import Setting, settings_of
from wordvane.cli.shared.settings import given_values, option_for
from wordvane.training.methods import DEFAULT_METHOD, METHODS, as_method
from wordvane.training.settings import Method


class MethodOptions:
    """`--method`, and an option for every setting that any method has."""

    def __init__(self, method: str, **values: Any) -> None:
        self.method = method
        self._values = values

    @staticmethod
    def parameters() -> list[inspect.Parameter]:
        """The options, as parameters of a Typer command."""
        names: Any = Literal[tuple(METHODS)]
        method = inspect.Parameter(
            "method",
            inspect.Parameter.KEYWORD_ONLY,
            default=DEFAULT_METHOD,
            annotation=Annotated[names, typer.Option(help="How vectors are learnt.")],
        )
        return [method, *map(_option, _declarations_by_setting().values())]

    def settings(self) -> Method:
        """The chosen method's settings. An option that does not apply to it is an error."""
        return as_method(self.method, given_values(self._values))


def _declarations_by_setting() -> dict[str, dict[Setting, list[str]]]:
    """For each setting's name: its different declarations, each with the methods that have it."""
    by_setting: dict[str, dict[Setting, list[str]]] = {}
    for name, method in METHODS.items():
        for declaration in settings_of(method):
            declarations = by_setting.setdefault(declaration.name, {})
            declarations.setdefault(declaration, []).append(name)
    return by_setting


def _option(declarations: dict[Setting, list[str]]) -> inspect.Parameter:
    """One option for a setting. Its help says which methods take it, and where they differ."""
    first, *others = declarations
    takers = [name for names in declarations.values() for name in names]
    if all(other.help == first.help for other in others):
        scope = "" if len(takers) == len(METHODS) else f"{', '.join(takers)}: "
        exceptions = [f"{other.shown_default} for {' and '.join(declarations[other])}" for other in others]
        defaults = "; ".join([first.shown_default, *exceptions])
        return option_for(first, f"{scope}{first.help} [default: {defaults}]")
    descriptions = [
        f"{', '.join(names)}: {declaration.help} [default: {declaration.shown_default}]"
        for declaration, names in declarations.items()
    ]
    return option_for(first, " ".join(descriptions))
