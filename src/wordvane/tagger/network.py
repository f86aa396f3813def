"""The window network, as PyTorch trains it. `Tagger` runs the same weights in NumPy."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from wordvane.tagger import crf
from wordvane.tagger.features import CAPITALS, EDGE, Features
from wordvane.tagger.schemes import forbidden

_CAPITALS_DIM, _AFFIX_DIM = 8, 48
_HIDDEN_DROPOUT = 0.5
_DECAY = 0.1  # AdamW's
_AFFIX_RATE = 0.3  # a token sums eight of their rows, so each takes a part of a step


def _table(rows: int, dim: int, spread: float) -> nn.Parameter:
    return nn.Parameter(spread * torch.randn(rows, dim))


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, features: Features, tags: list[str]) -> None:
        super().__init__()
        settings, dim = features.settings, features.model.dim
        self.window, self.dropout = 2 * settings.window + 1, settings.dropout
        self.activation = torch.tanh if settings.activation == "tanh" else torch.relu
        self.register_buffer("scale", torch.tensor([dim**0.5]))  # gives a vector of length 1 numbers of size 1
        # Fine-tuning learns a change for each word of the training data, so the model's own vectors stay whole.
        self.changes = _table(EDGE + 1 + len(features.words), dim, 0)
        self.capitals = _table(CAPITALS, _CAPITALS_DIM * settings.capitals, 1)
        self.affixes = _table(EDGE + 1 + len(features.affixes), _AFFIX_DIM * bool(features.affixes), 0.05)
        inputs = self.window * (dim * (1 + features.has_word_vectors) + self.capitals.shape[1] + self.affixes.shape[1])
        self.hidden = nn.Linear(inputs, settings.hidden) if settings.hidden else None
        self.output = nn.Linear(settings.hidden or inputs, len(tags))
        self.transitions = _table(len(tags) + 1, len(tags) + 1, 0) if settings.crf else None
        self._forbidden = torch.from_numpy(forbidden(tags))

    def forward(self, vectors: Tensor, words: Tensor, capitals: Tensor, affixes: Tensor, places: Tensor) -> Tensor:
        """Tokens with edges between their sentences -> (places, tags)."""
        dim, vectors = self.changes.shape[1], vectors * self.scale
        parts = [
            vectors[:, :dim] + functional.embedding(words, self.changes),
            vectors[:, dim:],
            self.capitals[capitals],
        ]
        if self.affixes.numel():
            parts.append(functional.embedding_bag(affixes, self.affixes, mode="sum"))
        tokens = functional.dropout(torch.cat(parts, 1), self.dropout, self.training)
        windows = places[:, None] + torch.arange(self.window) - self.window // 2
        found = tokens.index_select(0, windows.flatten()).view(len(places), -1)  # (places, window * numbers)
        if self.hidden is not None:
            found = functional.dropout(self.activation(self.hidden(found)), _HIDDEN_DROPOUT, self.training)
        return self.output(found)

    def allowed_transitions(self) -> Tensor:
        assert self.transitions is not None
        return self.transitions.masked_fill(self._forbidden, -torch.inf)

    def backward(self, scores: Tensor, tags: NDArray[np.int64], bounds: crf.Bounds) -> float:
        """Add the gradients of the mean loss of a token, and give the summed loss."""
        if self.transitions is None:
            total = functional.cross_entropy(scores, torch.from_numpy(tags), reduction="sum")
            (total / len(tags)).backward()
            return float(total.item())
        transitions = self.allowed_transitions()
        value, *gradients = crf.loss(scores.detach().numpy(), tags, bounds, transitions.detach().numpy())
        torch.autograd.backward((scores, transitions), [torch.from_numpy(part / len(tags)) for part in gradients])
        return value

    def optimizer(self, lr: float) -> torch.optim.Optimizer:
        changes = {"affixes": {"lr": _AFFIX_RATE * lr}, "transitions": {"weight_decay": 0.0}}
        groups = [{"params": [one], **changes.get(name, {})} for name, one in self.named_parameters() if one.numel()]
        return torch.optim.AdamW(groups, lr, weight_decay=_DECAY, fused=True)

    def weights(self) -> dict[str, NDArray[Any]]:
        found = self.state_dict() | ({} if self.transitions is None else {"transitions": self.allowed_transitions()})
        return {name: tensor.detach().numpy().copy() for name, tensor in found.items()}
