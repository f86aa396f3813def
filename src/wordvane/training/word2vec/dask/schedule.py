"""The order of a run's work on a cluster: how long its rounds are, and which chunks a rank trains in each."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordvane.training.core.plan import ceil_div
from wordvane.training.core.schedule import Chunk
from wordvane.training.word2vec.plan import Word2VecPlan

_FULL_ROUNDS = 60  # that would make up a run, if it had no short ones first
_FIRST_ROUND_POSITIONS = 50_000  # for each rank
_ROUND_GROWTH = 1.3  # from one of the short rounds to the next


class Round(NamedTuple):
    """The work between two merges, by where it starts and stops. Both are shares of the whole run."""

    start: float
    stop: float


def plan_rounds(total_positions: int, ranks: int) -> list[Round]:
    """Return the rounds of a run of so many positions.

    Replicas that start from noise and train long apart learn unrelated spaces, so the first rounds are short. After
    them, rounds lengthen as the learning rate falls, so that rows move about as far in each.
    """
    # A distance is a share of the learning rate's integral over the run.
    distances = [0.0]
    step = _FIRST_ROUND_POSITIONS * ranks / total_positions
    while distances[-1] < 1:
        distances.append(min(1.0, distances[-1] + min(step, 1 / _FULL_ROUNDS)))
        step *= _ROUND_GROWTH
    # The learning rate falls in a straight line, so the share t of the run covers the distance 1 - (1 - t)².
    edges = [1 - (1 - distance) ** 0.5 for distance in distances]
    return [Round(start, stop) for start, stop in pairwise(edges)]


def chunks_of_round(plan: Word2VecPlan, round_: Round, *, rank: int, shard_size: int, seed: int) -> Iterator[Chunk]:
    """Yield the chunks of a rank's shard that fall in the round. Each epoch takes them in another random order."""
    if not shard_size:
        return
    chunks_per_epoch = ceil_div(shard_size, plan.chunk_size)
    total_chunks = plan.epochs * chunks_per_epoch

    def learning_rate_after(chunks: int) -> float:
        return plan.learning_rate_at(plan.total_positions * chunks // total_chunks)

    # The chunks are numbered through all epochs, in the order in which they are trained.
    first = round(round_.start * total_chunks)
    stop = round(round_.stop * total_chunks)
    for epoch in range(first // chunks_per_epoch, ceil_div(stop, chunks_per_epoch)):
        random = np.random.default_rng([seed, rank, epoch])
        epoch_seed = int(random.integers(2**62))
        order = random.permutation(chunks_per_epoch)
        first_of_epoch = epoch * chunks_per_epoch
        for number in range(max(first, first_of_epoch), min(stop, first_of_epoch + chunks_per_epoch)):
            start = plan.chunk_size * int(order[number - first_of_epoch])
            yield Chunk(
                start=start,
                stop=min(shard_size, start + plan.chunk_size),
                learning_rates=(learning_rate_after(number), learning_rate_after(number + 1)),
                seed=epoch_seed,
                epoch=epoch,
            )
