"""The moments of a table's rows, by which the steps of the other table's rows are damped.

A row's curvature is in proportion to the second moment of its partners, the rows that it meets in the other table.
Those share one long mean, so far more of it lies along that than in any direction across it.
`kernels/gpu/optimizer.py` damps the two parts apart.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from wordvane.kernels.gpu.shapes import Tensor
from wordvane.training.core.row_sample import SPREAD_DIRECTIONS, sample_rows
from wordvane.training.engines.cuda.device import Device


class MomentEstimator:
    """Estimates a table's moments from a sample of its rows, without waiting for the device.

    Args:
        device: Where the tables are.
        weights: (rows,): how often each row is met, in any unit.
        dim: The length of a row, without its padding.

    Attributes:
        sample: The numbers of the sampled rows.
    """

    def __init__(self, device: Device, weights: NDArray[np.floating], dim: int) -> None:
        self.sample = torch.tensor(sample_rows(weights), device=device.torch_device)
        self._directions = min(SPREAD_DIRECTIONS, dim, len(weights))

    def measure(self, table: Tensor, rows_averaged: int = 1) -> Tensor:
        """Return (stride + 2,): the direction of the mean, and the shares of the second moment along it and across it.

        Across it, only the direction with the greatest moment counts. If the rows are met as means of
        `rows_averaged` rows, that keeps their mean and shrinks the rest.
        """
        rows = table[self.sample]
        direction = torch.nn.functional.normalize(rows.mean(0), dim=0)
        components = (rows * direction).sum(1)
        residuals = rows - components[:, None] * direction
        moment_along = components.square().mean()
        moment_across = residuals.square().sum(1).mean().clamp(min=1e-30)  # the sum of the eigenvalues λ there
        # Σλ² / Σλ is about the largest eigenvalue, where a few directions hold most of the moment.
        squared_eigenvalues = (residuals @ residuals.T).square().mean()
        largest_across = (squared_eigenvalues / moment_across).maximum(moment_across / self._directions)
        total = moment_along + moment_across / rows_averaged
        shares = torch.stack([moment_along, largest_across / rows_averaged]) / total
        return torch.cat([direction, shares])
