"""A small Transformer encoder (Vaswani et al. 2017), with a masked language model's head (Devlin et al. 2019).

In the shapes, B is the batch, T the length in pieces, D the dimension, H the heads, d = D / H, V the size of the
vocabulary and M the number of masked positions. A model's file stores the weights under their attributes' names, so
those cannot change.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordvane.contextual.settings import Settings


def _initial_position_bias(heads: int, window: int) -> Tensor:
    """Return each head's first score for each distance from query to key: (H, 2 × window - 1).

    From flat scores, a masked model spends most of a short run on finding its neighbours. So heads start by looking
    left and right in turn, and each pair looks further than the last.
    """
    distances = torch.arange(1 - window, window)
    head = torch.arange(heads)[:, None]
    favoured_distance = 2 * (head % 2) - 1  # -1 or 1
    slope = 2.0 / 8 ** (head // 2)
    return -slope * (distances - favoured_distance).abs().clamp(max=8)


class SelfAttention(nn.Module):  # type: ignore[misc]
    """softmax(QKᵀ/√d + P)V, where P is a learnt score for each head and distance, as in T5 (Raffel et al. 2020)."""

    def __init__(self, dim: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads = heads
        self.window = window
        self.qkv = nn.Linear(dim, 3 * dim, bias=False)  # gives the queries, keys and values of all heads
        self.out = nn.Linear(dim, dim, bias=False)
        self.positions = nn.Parameter(_initial_position_bias(heads, window))

    def _project(self, x: Tensor) -> Tensor:
        """Return the queries, keys and values: (B, T, D) -> (3, B, H, T, d)."""
        B, T, _ = x.shape
        return self.qkv(x).view(B, T, 3, self.heads, -1).permute(2, 0, 3, 1, 4)

    def _bias(self, x: Tensor, is_padding: Tensor | None) -> Tensor:
        """Return P, with -inf for the keys that are padding: (1 or B, H, T, T)."""
        position = torch.arange(x.shape[1], device=x.device)
        distance = position - position[:, None]  # (T, T): from the query in a row to the key in a column
        bias = self.positions[None, :, distance + self.window - 1]
        if is_padding is not None:
            bias = bias.masked_fill(is_padding[:, None, None], -torch.inf)
        return bias

    def forward(self, x: Tensor, is_padding: Tensor | None = None) -> Tensor:
        """Return what each piece takes from the others: (B, T, D) -> (B, T, D)."""
        q, k, v = self._project(x)
        heads = functional.scaled_dot_product_attention(q, k, v, self._bias(x, is_padding))  # (B, H, T, d)
        return self.out(heads.transpose(1, 2).flatten(2))

    def weights(self, x: Tensor, is_padding: Tensor | None = None) -> Tensor:
        """Return the softmax's weights, which are what attention gives for V = I: (B, T, D) -> (B, H, T, T)."""
        B, T, _ = x.shape
        q, k, _ = self._project(x)
        identity = torch.eye(T, device=x.device).expand(B, self.heads, T, T)
        return functional.scaled_dot_product_attention(q, k, identity, self._bias(x, is_padding))


class Layer(nn.Module):  # type: ignore[misc]
    """Self-attention and then a feed-forward network, each with a layer norm before it and a residual connection."""

    def __init__(self, dim: int, heads: int, window: int) -> None:
        super().__init__()
        self.before_attention = nn.LayerNorm(dim)
        self.attention = SelfAttention(dim, heads, window)
        self.before_mixing = nn.LayerNorm(dim)  # before the feed-forward network
        self.up = nn.Linear(dim, 2 * dim, bias=False)
        self.down = nn.Linear(2 * dim, dim, bias=False)
        # A layer starts by changing nothing.
        nn.init.zeros_(self.attention.out.weight)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor, is_padding: Tensor | None = None, only: Tensor | None = None) -> Tensor:
        """Return the next states: (B, T, D) -> (B, T, D); or (M, D) for `only` some flattened positions."""
        x = x + self.attention(self.before_attention(x), is_padding)
        if only is not None:
            x = x.flatten(0, 1)[only]
        hidden = self.up(self.before_mixing(x)).relu_()  # (..., 2D)
        return x + self.down(hidden)


class Network(nn.Module):  # type: ignore[misc]
    """The whole model. Its embedding matrix is tied: it also scores the pieces that a masked one could be."""

    def __init__(self, vocabulary_size: int, settings: Settings) -> None:
        super().__init__()
        dim = settings.dim
        self.embedding = nn.Embedding(vocabulary_size, dim)  # (V, D)
        nn.init.normal_(self.embedding.weight, std=0.3 * dim**-0.5)
        self.entering = nn.LayerNorm(dim)  # before the first layer
        self.leaving = nn.LayerNorm(dim)  # after the last
        self.layers = nn.ModuleList(Layer(dim, settings.heads, settings.window) for _ in range(settings.layers))
        self.prior = nn.Parameter(torch.zeros(vocabulary_size))  # (V,): the logits' bias

    def hidden_states(self, ids: Tensor, is_padding: Tensor | None = None) -> Iterator[Tensor]:
        """Yield the states that enter the first layer, and those after each layer: (B, T) -> (B, T, D)."""
        x = self.entering(self.embedding(ids))
        yield x
        for layer in self.layers:
            x = layer(x, is_padding)
            yield x

    def forward(self, ids: Tensor, masked: Tensor) -> Tensor:
        """Return the logits at the `masked` positions of the flattened batch: (B, T), (M,) -> (M, V)."""
        x = self.entering(self.embedding(ids))  # (B, T, D)
        for layer in self.layers[:-1]:
            x = layer(x)
        x = self.layers[-1](x, only=masked)  # (M, D): the other positions' last states would not be used
        return functional.linear(self.leaving(x), self.embedding.weight, self.prior)
