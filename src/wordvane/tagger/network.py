"""The window network of Collobert et al. 2011, as PyTorch trains it. `inference.py` runs the same weights in NumPy.

In the shapes, P is the padded length of a batch's sentences, N their real tokens, D the word vectors' dimension, F the
features of one token and W the width of a window. A tagger's file stores the weights under their attributes' names,
so those cannot change.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from wordvane.tagger import crf
from wordvane.tagger.features import CAPITALS_ROWS, RESERVED_ROWS, Features
from wordvane.tagger.schemes import forbidden_transitions

_CAPITALS_DIM = 8
_AFFIX_DIM = 48
_HIDDEN_DROPOUT = 0.5
_WEIGHT_DECAY = 0.1  # AdamW's
_AFFIX_LR_SHARE = 0.3  # a token sums eight rows of affixes, so each takes only a part of a step


def _embedding_table(rows: int, dim: int, std: float) -> nn.Parameter:
    return nn.Parameter(std * torch.randn(rows, dim))


class Network(nn.Module):  # type: ignore[misc]
    """Scores each tag for a token, from the concatenated features of the tokens around it."""

    def __init__(self, features: Features, tags: list[str]) -> None:
        super().__init__()
        settings = features.settings
        self.window_width = 2 * settings.window + 1
        self.dropout = settings.dropout
        self.activation = torch.tanh if settings.activation == "tanh" else torch.relu

        # A feature that is turned off has a table of no columns.
        dim = features.model.dim
        capitals_dim = _CAPITALS_DIM if settings.capitals else 0
        affix_dim = _AFFIX_DIM if features.affixes else 0
        self.register_buffer("scale", torch.tensor([dim**0.5]))  # makes the numbers in a vector of length 1 about 1
        # Fine-tuning learns a change for each word of the training data, so the model's own vectors stay as they are.
        self.changes = _embedding_table(RESERVED_ROWS + len(features.words), dim, std=0)
        self.capitals = _embedding_table(CAPITALS_ROWS, capitals_dim, std=1)
        self.affixes = _embedding_table(RESERVED_ROWS + len(features.affixes), affix_dim, std=0.05)

        vectors_dim = 2 * dim if features.has_word_vectors else dim
        inputs = self.window_width * (vectors_dim + capitals_dim + affix_dim)
        self.hidden = nn.Linear(inputs, settings.hidden) if settings.hidden else None
        self.output = nn.Linear(settings.hidden or inputs, len(tags))
        self.transitions = _embedding_table(len(tags) + 1, len(tags) + 1, std=0) if settings.crf else None
        self._forbidden = torch.from_numpy(forbidden_transitions(tags))

    def forward(self, vectors: Tensor, words: Tensor, capitals: Tensor, affixes: Tensor, positions: Tensor) -> Tensor:
        """Return the scores of the real tokens: (N, tags). `positions` is (N,), and the other inputs have P rows."""
        dim = self.changes.shape[1]
        vectors = vectors * self.scale
        features = [
            vectors[:, :dim] + functional.embedding(words, self.changes),  # (P, D)
            vectors[:, dim:],  # (P, D) for the word that a character is in, or (P, 0)
            self.capitals[capitals],  # (P, 8)
        ]
        if self.affixes.numel():
            features.append(functional.embedding_bag(affixes, self.affixes, mode="sum"))  # (P, 48)
        tokens = functional.dropout(torch.cat(features, 1), self.dropout, self.training)  # (P, F)

        windows = positions[:, None] + torch.arange(self.window_width) - self.window_width // 2  # (N, W)
        x = tokens.index_select(0, windows.flatten()).view(len(positions), -1)  # (N, W × F)
        if self.hidden is not None:
            x = functional.dropout(self.activation(self.hidden(x)), _HIDDEN_DROPOUT, self.training)  # (N, hidden)
        return self.output(x)

    def allowed_transitions(self) -> Tensor:
        """Return the CRF's transition scores, with -inf for those that BIOES forbids: (tags + 1, tags + 1)."""
        assert self.transitions is not None
        return self.transitions.masked_fill(self._forbidden, -torch.inf)

    def backpropagate(self, scores: Tensor, tags: NDArray[np.int64], bounds: crf.Bounds) -> float:
        """Add the gradients of the tokens' mean loss, and return their summed loss."""
        if self.transitions is None:
            cross_entropy = functional.cross_entropy(scores, torch.from_numpy(tags), reduction="sum")
            (cross_entropy / len(tags)).backward()
            return float(cross_entropy.item())
        # The CRF's gradients come from a kernel, and PyTorch takes them on from there.
        transitions = self.allowed_transitions()
        loss, *gradients = crf.loss(scores.detach().numpy(), tags, bounds, transitions.detach().numpy())
        mean_gradients = [torch.from_numpy(gradient / len(tags)) for gradient in gradients]
        torch.autograd.backward((scores, transitions), mean_gradients)
        return loss

    def make_optimizer(self, learning_rate: float) -> torch.optim.Optimizer:
        """Return AdamW (Loshchilov and Hutter 2019) for the network's weights."""
        overrides = {"affixes": {"lr": _AFFIX_LR_SHARE * learning_rate}, "transitions": {"weight_decay": 0.0}}
        groups = [
            {"params": [weight], **overrides.get(name, {})}
            for name, weight in self.named_parameters()
            if weight.numel()
        ]
        return torch.optim.AdamW(groups, learning_rate, weight_decay=_WEIGHT_DECAY, fused=True)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return copies of the weights, as `inference.py` takes them and a file stores them."""
        tensors = dict(self.state_dict())
        if self.transitions is not None:
            tensors["transitions"] = self.allowed_transitions()
        return {name: tensor.detach().numpy().copy() for name, tensor in tensors.items()}
