"""The optimizer: Muon (Jordan et al. 2024) for the layers' matrices, and Adam (Kingma and Ba 2015) for the rest."""

import torch
from torch import Tensor

from wordvane.contextual.network import Network

_BETA_1 = 0.9  # the momentum of the gradients' running mean, for both methods
_BETA_2 = 0.99  # that of their squares' running mean, for Adam
_WEIGHT_DECAY = 0.08  # of the matrices
_ADAM_LR_SHARE = 0.6  # of Muon's learning rate
_NEWTON_SCHULZ_STEPS = 5


def orthogonalize(matrix: Tensor) -> Tensor:
    """Return nearly UVᵀ of the matrix's USVᵀ. PyTorch's own Muon does that in bfloat16, which many CPUs lack."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if is_tall else matrix  # so that the Gram matrix is the smaller one
    x = wide / (matrix.norm() + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        # X = 3.4445 X + (-4.775 G + 2.0315 G²) X, with G = XXᵀ, moves every singular value towards 1.
        gram = x @ x.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.addmm(x, polynomial, x, beta=3.4445)
    return x.T if is_tall else x


class Optimizer:
    """Updates a network's weights. Its `state` is plain tensors by name, so that a checkpoint needs no pickle."""

    def __init__(self, network: Network) -> None:
        self._weights = dict(network.named_parameters())
        self._matrix_names = {
            f"{name}.weight" for name, module in network.named_modules() if type(module) is torch.nn.Linear
        }
        self.state = {}
        for name, weight in self._weights.items():
            self.state[f"mean.{name}"] = torch.zeros_like(weight)
            if name not in self._matrix_names:
                self.state[f"square.{name}"] = torch.zeros_like(weight)

    def step(self, number: int, learning_rate: float) -> None:
        """Apply the gradients, and clear them. `number` counts the steps from 1."""
        with torch.no_grad():
            for name, weight in self._weights.items():
                gradient = weight.grad
                weight.grad = None
                mean = self.state[f"mean.{name}"].lerp_(gradient, 1 - _BETA_1)
                if name in self._matrix_names:
                    nesterov = gradient.lerp_(mean, _BETA_1)
                    scale = max(1, weight.shape[0] / weight.shape[1]) ** 0.5
                    weight.mul_(1 - learning_rate * _WEIGHT_DECAY)
                    weight.sub_(orthogonalize(nesterov), alpha=learning_rate * scale)
                else:
                    square = self.state[f"square.{name}"].lerp_(gradient.square_(), 1 - _BETA_2)
                    bias_correction = (1 - _BETA_2**number) ** 0.5 / (1 - _BETA_1**number)
                    step_size = _ADAM_LR_SHARE * learning_rate * bias_correction
                    weight.addcdiv_(mean, square.sqrt().add_(1e-10), value=-step_size)
