"""The options that choose a method and its settings. They are made from the methods' own declarations."""

import inspect
from typing import Annotated, Any, Literal

import typer

from wordvane._util.settings import Setting, settings_of
from wordvane.cli.shared.settings import given_values, help_for, option_for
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


def _declarations_by_setting() -> dict[str, dict[str, Setting]]:
    """For each setting's name, its declaration in each method that has it."""
    by_setting: dict[str, dict[str, Setting]] = {}
    for method_name, method in METHODS.items():
        for declaration in settings_of(method):
            by_setting.setdefault(declaration.name, {})[method_name] = declaration
    return by_setting


def _option(declarations: dict[str, Setting]) -> inspect.Parameter:
    """One option for a setting. Its help says which methods take it, and describes it apart where they differ."""
    methods_by_help: dict[str, list[str]] = {}
    for method_name, declaration in declarations.items():
        methods_by_help.setdefault(help_for(declaration), []).append(method_name)
    descriptions = [
        text if len(names) == len(METHODS) else f"{', '.join(names)}: {text}" for text, names in methods_by_help.items()
    ]
    any_declaration = next(iter(declarations.values()))
    return option_for(any_declaration, " ".join(descriptions))
