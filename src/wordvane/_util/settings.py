"""Declaring a setting once.

    @settings_class
    class Example(BaseSettings):
        window: int = setting(5, "How far a context reaches on each side.", low=1, high=100)

The annotation gives the setting's type and its choices, and `setting` gives the rest. From that come its validation,
its entry in `help()`, the command's option (`cli/shared/settings.py`) and its row in docs/settings.md.

The command imports every declaration to build its options, so modules of settings must not import NumPy.
"""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, Union, dataclass_transform, get_args, get_origin

from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_choice, require_real, require_whole

# `epochs: int | Auto` may be left as None, and is then filled in before training. Type checkers see Any, so they let
# users pass None and also let the trainer, which only gets settings that are filled in, use the value as an int.
if TYPE_CHECKING:
    Auto: TypeAlias = Any
else:
    Auto = None


@dataclass(frozen=True, kw_only=True)
class Setting:
    """One setting's declaration. `setting` describes the fields."""

    default: Any
    help: str
    low: float | None
    high: float | None
    default_text: str | None
    parse: Callable[[Any], Any] | None
    flags: tuple[str, ...]
    metavar: str | None
    # These three come from the annotation, when the class is made.
    name: str = ""
    types: tuple[type, ...] = ()  # of int, float, bool and str
    choices: tuple[str, ...] = ()  # the words that it takes, instead of or besides those types

    def checked(self, value: Any) -> Any:
        """The value as a plain int, float, bool or str. It raises `SettingsError` if the value is not allowed."""
        if value is None and self.default is None:
            return None
        if self.parse:
            return self.parse(value)
        if self.choices and (isinstance(value, str) or not self.types):
            label = f"{self.name}, if not a number," if self.types else self.name
            require_choice(label, value, self.choices)
            return self.choices[self.choices.index(value)]
        if bool in self.types:
            require_choice(self.name, value, (True, False))
            return bool(value)
        assert self.low is not None, f"the setting {self.name} needs a range"
        if int in self.types:
            return require_whole(self.name, value, int(self.low), None if self.high is None else int(self.high))
        assert self.high is not None, f"the setting {self.name} needs a range"
        return require_real(self.name, value, self.low, self.high)

    @property
    def allowed(self) -> str:
        """The values that it takes, in words: "1 to 10,000, or all"."""
        if bool in self.types:
            return "on or off"
        words = ", ".join(self.choices)
        if self.low is None:
            return words or (self.metavar or "").lower()
        numbers = f"at least {_shown(self.low)}" if self.high is None else f"{_shown(self.low)} to {_shown(self.high)}"
        return f"{numbers}, or {words}" if words else numbers

    @property
    def shown_default(self) -> str:
        """The default, in words."""
        return self.default_text or _shown(self.default)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:g}" if isinstance(value, float) else str(value)


def setting(
    default: Any,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    default_text: str | None = None,
    parse: Callable[[Any], Any] | None = None,
    flags: tuple[str, ...] = (),
    metavar: str | None = None,
) -> Any:
    """Declare a field of a `settings_class`.

    Args:
        default: Its value when none is given. None means that it is chosen later, to suit the data.
        help: What it does, in whole sentences. It names no option or keyword, since Python and the command share it.
        low: A number's least value.
        high: A number's greatest value. Only a whole number may lack one.
        default_text: The default in words, where the value does not tell it: "to suit the corpus".
        parse: Checks a value and returns what to store, in place of the checks that follow from type and range.
        flags: The command's spellings, if not `--the-name`, or `--the-name/--no-the-name` for a bool.
        metavar: What stands for the value in the command's help.
    """
    declaration = Setting(
        default=default,
        help=help,
        low=low,
        high=high,
        default_text=default_text,
        parse=parse,
        flags=flags,
        metavar=metavar,
    )
    return field(default=default, metadata={"setting": declaration})


class BaseSettings:
    """The base of a `settings_class`. It checks every value when an instance is made."""

    def __post_init__(self) -> None:
        for declaration in settings_of(type(self)):
            value = declaration.checked(getattr(self, declaration.name))
            object.__setattr__(self, declaration.name, value)  # the class is frozen


def settings_of(kind: Any) -> list[Setting]:
    """The declarations of a `settings_class`, those that it inherits first."""
    return [one.metadata["setting"] for one in fields(kind)]


def _with_annotation(declaration: Setting, name: str, annotation: Any) -> Setting:
    """The declaration with its name, and with the types and choices that its annotation allows."""
    is_union = get_origin(annotation) in (Union, UnionType)
    types: list[type] = []
    choices: list[str] = []
    for member in get_args(annotation) if is_union else [annotation]:
        if get_origin(member) is Literal:
            choices += get_args(member)
        elif member is not NoneType:
            types.append(member)
    return replace(declaration, name=name, types=tuple(types), choices=tuple(choices))


def _with_arguments(docstring: str, declarations: list[Setting]) -> str:
    """The docstring with an `Args:` section, which goes before `Raises:` and `Example:`."""
    lines = ["Args:"]
    for one in declarations:
        entry = f"{one.name}: {one.help} ({one.allowed}; default: {one.shown_default})"
        lines += textwrap.wrap(entry, 116, initial_indent=" " * 4, subsequent_indent=" " * 8)
    description, heading, rest = inspect.cleandoc(docstring).partition("\n\nRaises:")
    return f"{description}\n\n" + "\n".join(lines) + heading + rest


Declared = TypeVar("Declared", bound=BaseSettings)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def settings_class(kind: type[Declared]) -> type[Declared]:
    """Make a frozen, keyword-only dataclass of fields from `setting`, and describe them in its docstring."""
    for name, annotation in inspect.get_annotations(kind).items():
        declared = vars(kind).get(name)
        if "setting" in getattr(declared, "metadata", ()):
            declaration = _with_annotation(declared.metadata["setting"], name, annotation)  # type: ignore[union-attr]
            setattr(kind, name, field(default=declaration.default, metadata={"setting": declaration}))
    kind = hints_in_methods(dataclass(frozen=True, kw_only=True)(kind))
    kind.__doc__ = _with_arguments(kind.__doc__ or "", settings_of(kind))
    return kind
