"""`wordvane.to_torch`: word vectors as a layer of PyTorch."""

from typing import TYPE_CHECKING

import numpy as np

from wordvane._util.extras import missing_extra
from wordvane._util.hints import hints_keywords
from wordvane.embeddings.embeddings import Embeddings, require_model

if TYPE_CHECKING:
    from torch import nn


@hints_keywords
def to_torch(model: Embeddings, *, freeze: bool = True, padding: bool = False) -> "nn.Embedding":
    """Return a PyTorch layer that holds a copy of a model's vectors. It needs the extra [neural].

    Args:
        model: The word vectors.
        freeze: Keep the rows from being trained.
        padding: Add a last row of zeros, `layer.padding_idx`, for padding and unknown words.

    Returns:
        A `torch.nn.Embedding`, in which a word's row is `model.index(word)`.

    Raises:
        SettingsError: If `model` is not an `Embeddings`.
        WordvaneError: If PyTorch is not installed.

    Example:
        >>> import torch
        >>> model = wv.Embeddings(["cat", "dog"], [[1, 0], [4, 3]])
        >>> layer = wv.to_torch(model, padding=True)
        >>> layer(torch.tensor([model.index("dog"), layer.padding_idx]))
        tensor([[4., 3.],
                [0., 0.]])
    """
    require_model(model)
    try:
        import torch
    except ImportError:
        raise missing_extra("neural", "to_torch needs PyTorch") from None
    if padding:
        weights = np.vstack([model.vectors, np.zeros(model.dim, np.float32)])
        padding_row = len(model)
    else:
        weights = model.vectors.copy()
        padding_row = None
    return torch.nn.Embedding.from_pretrained(torch.from_numpy(weights), freeze=freeze, padding_idx=padding_row)
