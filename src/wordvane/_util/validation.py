"""Checks of the arguments that users give."""

from collections.abc import Sequence
from numbers import Integral, Real

from wordvane.errors import SettingsError


def require_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise SettingsError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def require_whole(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as a plain int, if it is a whole number in range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise SettingsError(f"{name} must be a whole number {bounds}, not {value!r}.")


def require_real(name: str, value: object, low: float, high: float) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not low <= float(value) <= high:
        raise SettingsError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)
