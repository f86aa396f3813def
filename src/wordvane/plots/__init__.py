"""Figures for papers and notebooks. They need the extra [explore]."""

from typing import Any

import lazy_loader

from wordvane._util.extras import require_packages

_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name in __all__:
        require_packages("explore", "Drawing figures", "matplotlib")
    return _import_name(name)
