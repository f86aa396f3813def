"""Training one chunk of text, in two steps: first all of its random choices are made, and then the kernel runs."""

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels import word2vec as kernels
from wordvane.kernels.sampling import draw_noise, plan_windows
from wordvane.training.core.schedule import Chunk
from wordvane.training.core.state import LossStats
from wordvane.training.word2vec.plan import Word2VecPlan


class Workspace:
    """The scratch space of one worker.

    Attributes:
        windows: The chunk's tokens that survive subsampling, and where each one's context starts and stops.
        noise: Room for the chunk's noise words.
    """

    def __init__(self, plan: Word2VecPlan, ids: NDArray[np.int32]) -> None:
        self._plan = plan
        self._ids = ids
        self.windows, self._scratch = kernels.allocate(plan.chunk_size, plan.window, plan.targets, plan.stride)
        self.noise = np.zeros(kernels.noise_needed(len(self.windows.words), plan.negatives), np.int32)

    def sample(self, chunk: Chunk) -> tuple[kernels.Centres, NDArray[np.int32]]:
        """Subsample the chunk, and draw its windows' reaches and its noise words.

        It gives the range of `windows` that are the chunk's centres, and the part of `noise` that they use.
        """
        plan = self._plan
        first, last = plan_windows(
            self.windows,
            self._ids,
            chunk.start,
            chunk.stop,
            plan.keep_thresholds,
            plan.window,
            plan.settings.dynamic_window,
            chunk.seed,
            plan.direction,
        )
        noise = self.noise[: kernels.noise_needed(last, plan.negatives)]
        if plan.negatives:
            draw_noise(noise, plan.alias_table, chunk.seed + 1 + chunk.start)
        return kernels.Centres(first, last, *chunk.learning_rates, plan.window, plan.measure_every), noise

    def train(self, centres: kernels.Centres, tables: kernels.TableViews, paths: kernels.Paths | None) -> LossStats:
        """Update the tables by the windows that `sample` has drawn."""
        plan = self._plan
        noise = kernels.Noise(plan.negatives, self.noise) if plan.negatives else None
        return LossStats(*plan.architecture.kernel(centres, self.windows, tables, noise, paths, self._scratch))
