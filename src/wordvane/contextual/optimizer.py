"""The steps of training: Muon (Jordan et al. 2024) for the layers' matrices, and Adam for the rest."""

import torch
from torch import Tensor

from wordvane.contextual.network import Network

_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
_DECAY, _ADAMS_SHARE = 0.08, 0.6  # the matrices' weight decay; Adam's share of the rate


def orthogonal(matrix: Tensor) -> Tensor:
    """Nearly UVᵀ of the matrix's USVᵀ, by Newton-Schulz. PyTorch's Muon works in bfloat16, which many CPUs lack."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if is_tall else x


class Optimizer:
    """`state` is plain tensors by name, so a checkpoint needs no pickle."""

    def __init__(self, network: Network) -> None:
        self._weights = dict(network.named_parameters())
        self._matrices = {f"{name}.weight" for name, part in network.named_modules() if type(part) is torch.nn.Linear}
        self.state = {f"mean.{name}": torch.zeros_like(weight) for name, weight in self._weights.items()}
        for name in self._weights.keys() - self._matrices:
            self.state[f"square.{name}"] = torch.zeros_like(self._weights[name])

    def step(self, number: int, lr: float) -> None:
        """Use up the gradients. `number` counts from 1."""
        with torch.no_grad():
            for name, weight in self._weights.items():
                gradient, weight.grad = weight.grad, None
                mean = self.state[f"mean.{name}"].lerp_(gradient, 1 - _MOMENTUM)
                if name in self._matrices:
                    scale = max(1, weight.shape[0] / weight.shape[1]) ** 0.5
                    weight.mul_(1 - lr * _DECAY).sub_(orthogonal(gradient.lerp_(mean, _MOMENTUM)), alpha=lr * scale)
                else:
                    square = self.state[f"square.{name}"].lerp_(gradient.square_(), 1 - _SQUARES_MOMENTUM)
                    unbiased = (1 - _SQUARES_MOMENTUM**number) ** 0.5 / (1 - _MOMENTUM**number)
                    weight.addcdiv_(mean, square.sqrt().add_(1e-10), value=-_ADAMS_SHARE * lr * unbiased)
