"""Contextual vectors from a Transformer: one that is trained here, or a pretrained one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
