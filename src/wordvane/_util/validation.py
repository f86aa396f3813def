"""Checks of the arguments that users give. Each raises a `SettingsError` that begins with the argument's `name`."""

from collections.abc import Sequence
from numbers import Integral, Real

from wordvane.errors import SettingsError


def require_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Raise unless the value is one of the choices."""
    if value not in choices:
        raise SettingsError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def require_whole(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return the value as a plain int, and raise unless it is a whole number from `low` to `high`, inclusive."""
    if type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool)):  # the quick test first
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    raise SettingsError(f"{name} must be a whole number {bounds}, not {value!r}.")


def require_real(name: str, value: object, low: float, high: float) -> float:
    """Return the value as a float, and raise unless it is a number from `low` to `high`, inclusive."""
    if not isinstance(value, Real) or isinstance(value, bool) or not low <= float(value) <= high:
        raise SettingsError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)
