"""How much of what a model says is its corpus's chance: intervals from models of resampled documents."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
