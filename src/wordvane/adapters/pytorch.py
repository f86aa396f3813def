"""`wordvane.to_torch`."""

from typing import TYPE_CHECKING

import numpy as np

from wordvane._util.extras import missing_extra
from wordvane.embeddings.embeddings import Embeddings, require_model

if TYPE_CHECKING:
    from torch import nn


def to_torch(model: Embeddings, *, freeze: bool = True, padding: bool = False) -> "nn.Embedding":
    """A layer with a copy of the vectors, in which a word's row is `model.index(word)`.

    Args:
        freeze: Keep the rows from being trained.
        padding: Add a last row of zeros, `layer.padding_idx`, for padding and unknown words.
    """
    require_model(model)
    try:
        import torch
    except ImportError:
        raise missing_extra("neural", "to_torch needs PyTorch") from None
    weights = torch.from_numpy(np.pad(model.vectors, ((0, int(padding)), (0, 0))))
    return torch.nn.Embedding.from_pretrained(weights, freeze, padding_idx=len(model) if padding else None)
