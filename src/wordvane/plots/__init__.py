"""Figures for papers and notebooks. They need the extra [explore]."""

from importlib.util import find_spec
from typing import Any, NoReturn

import lazy_loader

from wordvane._util.extras import missing_extra

_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _needs_matplotlib(*args: Any, **kwargs: Any) -> NoReturn:
    """This needs matplotlib, which is not installed. Calling it gives the command that installs the extra [explore]."""
    raise missing_extra("explore", "Drawing figures needs matplotlib")


def __getattr__(name: str) -> Any:
    # Without matplotlib, the error waits for the call, so that `help` and `hasattr` still work.
    if name in __all__ and not find_spec("matplotlib"):
        return _needs_matplotlib
    return _import_name(name)
