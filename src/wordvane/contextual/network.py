"""A small Transformer encoder, with a masked language model's head.

B is the batch, T the length in pieces, D the dimension, H the heads and d = D / H.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordvane.contextual.settings import Settings


class Attention(nn.Module):  # type: ignore[misc]
    """softmax(QKᵀ/√d + P)V, where P holds the positions: a learnt score for each head and distance, as in T5."""

    def __init__(self, dim: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.qkv, self.out = nn.Linear(dim, 3 * dim, bias=False), nn.Linear(dim, dim, bias=False)
        # From flat scores, a masked model spends most of a short run on finding its neighbours. So heads start by
        # looking left and right in turn, each pair further than the last.
        distances, head = torch.arange(1 - window, window), torch.arange(heads)[:, None]
        self.positions = nn.Parameter(-(2.0 / 8 ** (head // 2)) * (distances - (2 * (head % 2) - 1)).abs().clamp(max=8))

    def _attend(self, x: Tensor, is_padding: Tensor | None, weights_only: bool) -> Tensor:
        B, T, _ = x.shape
        q, k, v = self.qkv(x).view(B, T, 3, self.heads, -1).permute(2, 0, 3, 1, 4)  # each (B, H, T, d)
        places = torch.arange(T, device=x.device)
        scores = self.positions[None, :, places - places[:, None] + self.window - 1]  # (1, H, T, T)
        if is_padding is not None:
            scores = scores.masked_fill(is_padding[:, None, None], -torch.inf)
        if weights_only:
            v = torch.eye(T, device=x.device).expand(B, self.heads, T, T)
        return functional.scaled_dot_product_attention(q, k, v, scores)

    def weights(self, x: Tensor, is_padding: Tensor | None = None) -> Tensor:
        """(B, H, T, T): how much each piece takes from each."""
        return self._attend(x, is_padding, weights_only=True)

    def forward(self, x: Tensor, is_padding: Tensor | None = None) -> Tensor:
        return self.out(self._attend(x, is_padding, weights_only=False).transpose(1, 2).flatten(2))


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, dim: int, heads: int, window: int) -> None:
        super().__init__()
        self.before_attention, self.attention = nn.LayerNorm(dim), Attention(dim, heads, window)
        self.before_mixing = nn.LayerNorm(dim)
        self.up, self.down = nn.Linear(dim, 2 * dim, bias=False), nn.Linear(2 * dim, dim, bias=False)
        for last in (self.attention.out, self.down):
            nn.init.zeros_(last.weight)  # a layer starts by changing nothing

    def forward(self, x: Tensor, is_padding: Tensor | None = None, only: Tensor | None = None) -> Tensor:
        x = x + self.attention(self.before_attention(x), is_padding)
        x = x if only is None else x.flatten(0, 1)[only]
        return x + self.down(self.up(self.before_mixing(x)).relu_())


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, pieces: int, settings: Settings) -> None:
        super().__init__()
        dim = settings.dim
        self.embedding = nn.Embedding(pieces, dim)  # it also scores the pieces that could fill a gap
        nn.init.normal_(self.embedding.weight, std=0.3 * dim**-0.5)
        self.entering, self.leaving = nn.LayerNorm(dim), nn.LayerNorm(dim)
        self.layers = nn.ModuleList(Layer(dim, settings.heads, settings.window) for _ in range(settings.layers))
        self.prior = nn.Parameter(torch.zeros(pieces))

    def states(self, ids: Tensor, is_padding: Tensor | None = None) -> Iterator[Tensor]:
        """(B, T, D) as it enters the first layer, and after each."""
        yield (x := self.entering(self.embedding(ids)))
        for layer in self.layers:
            yield (x := layer(x, is_padding))

    def forward(self, ids: Tensor, gaps: Tensor) -> Tensor:
        """(gaps, pieces): the logits at those places of the flattened batch. The last layer mixes only those."""
        x = self.entering(self.embedding(ids))
        for layer in self.layers[:-1]:
            x = layer(x)
        return functional.linear(self.leaving(self.layers[-1](x, only=gaps)), self.embedding.weight, self.prior)
