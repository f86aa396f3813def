"""The methods, by name. A folder of `training/` that has a `settings.py` offers those that its `METHODS` lists."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from wordvane._util.hints import our_keyword
from wordvane._util.settings import settings_of
from wordvane.errors import SettingsError
from wordvane.training.settings import Method

DEFAULT_METHOD = "skipgram"


def _find_methods() -> dict[str, type[Method]]:
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob("*/settings.py"))
    folders.sort(key=lambda folder: folder != "word2vec")  # the default's options come first in the command's help
    modules = [import_module(f"{__package__}.{folder}.settings") for folder in folders]
    return {method.name: method for module in modules for method in module.METHODS}


METHODS = _find_methods()


def methods_with(setting_name: str) -> list[str]:
    """The names of the methods that have that setting."""
    return [
        name
        for name, method in METHODS.items()
        if any(declaration.name == setting_name for declaration in settings_of(method))
    ]


def as_method(method: Method | str | None, settings: dict[str, Any] | None = None) -> Method:
    """A method's settings, from what users may give: an instance, a name, or None for the default method.

    Args:
        method: The method.
        settings: Values that take the place of the method's own. Each must be a setting of some method.
    """
    if method is None:
        method = DEFAULT_METHOD
    if isinstance(method, str) and method in METHODS:
        method = METHODS[method]()
    if not isinstance(method, Method) or not hasattr(method, "name"):  # a base class is no method
        names = ", ".join(map(repr, METHODS))
        raise SettingsError(
            f"method must be one of {names}, or settings such as wordvane.SkipGram(dim=100), not {method!r}."
        )
    for name, value in (settings or {}).items():
        if method.name not in methods_with(name):
            spelling = f"{name}=False" if value is False else name
            ours = our_keyword(name, [declaration.name for declaration in settings_of(type(method))])
            advice = f"Did you mean `{ours}`?" if ours else "Leave it out, or change `method`."
            raise SettingsError(
                f"`{spelling}` does not apply to {method.name}, only to {', '.join(methods_with(name))}. {advice}"
            )
    return replace(method, **settings) if settings else method
