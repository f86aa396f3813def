"""All that differs between skip-gram and CBOW."""

from collections.abc import Callable
from typing import NamedTuple

from wordvane.kernels import word2vec as kernels


class Architecture(NamedTuple):
    """What predicts what, and the constants that were tuned for it.

    Attributes:
        kernel: Trains the windows of one chunk.
        averages_context: Whether a window is one example, whose input is the mean of its context words' rows.
            Otherwise each context word is an example of its own.
        min_learning_rate: The lowest default for the first learning rate.
        min_output_scale: Output rows start within at least ±this / √dim. `tables.py` has the reason.
    """

    kernel: Callable[..., tuple[int, int, float]]
    averages_context: bool
    min_learning_rate: float
    min_output_scale: float


ARCHITECTURES = {
    "skipgram": Architecture(
        kernel=kernels.train_skipgram, averages_context=False, min_learning_rate=0.03, min_output_scale=0
    ),
    "cbow": Architecture(kernel=kernels.train_cbow, averages_context=True, min_learning_rate=0.035, min_output_scale=1),
}
