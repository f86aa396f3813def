"""A group of options that are the settings of one declared class."""

import inspect
from typing import Any, ClassVar

from wordvane.cli.shared.settings import given_values, options_for


class SettingsOptions:
    """The base of such a group, for `with_groups`. A subclass only names its `settings_class`.

    Attributes:
        values: The options that the user gave, as keywords for that class.
    """

    settings_class: ClassVar[type]

    def __init__(self, **values: Any) -> None:
        self.values = given_values(values)

    @classmethod
    def parameters(cls) -> list[inspect.Parameter]:
        """Return an option for each of the class's settings."""
        return options_for(cls.settings_class)
