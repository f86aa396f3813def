"""Word2vec in lockstep. In a round, each lane trains a chunk on private copies of the rows that it needs, and then
the copies are merged in the lanes' order. The number of lanes follows from the job, not from the machine."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import SINGLE_THREAD, ThreadPool
from wordvane.kernels import merging
from wordvane.kernels import word2vec as kernels
from wordvane.training.core import loop, padded
from wordvane.training.core.job import Job
from wordvane.training.core.loop import Chunk, LossStats
from wordvane.training.engines.lockstep import LockstepEngine
from wordvane.training.word2vec.curvature import Curvature, along_paths
from wordvane.training.word2vec.plan import Word2VecPlan, Workspace
from wordvane.training.word2vec.tables import WordTables

_MOST_LANES, _LEAST_ROUNDS = 16, 300  # in a run. A short one gets fewer lanes instead


def lanes_for(steps: Word2VecPlan) -> int:
    """A power of two, which threads share evenly."""
    chunks = steps.course.positions // steps.chunk
    most = min(_MOST_LANES, steps.course.epochs * chunks // _LEAST_ROUNDS, chunks // 4)
    return 1 << max(0, most.bit_length() - 1)


class _Lane:
    """Slots serve both tables: first the chunk's words, then its other noise words. A tree's nodes have their own."""

    def __init__(
        self, steps: Word2VecPlan, workspace: Workspace, copies: list[merging.Copies], number: int, lanes: int
    ) -> None:
        self._steps, self._workspace = steps, workspace
        # Each lane has an equal part of the copies, and two of their spans.
        self._first = [number * len(one.rows) // lanes for one in copies]
        parts: list[list[Any]] = [[np.split(array, lanes)[number] for array in one] for one in copies]
        self._inputs, self._outputs = (merging.Copies(*part) for part in parts)
        marks = np.zeros(-(-steps.words // 64), np.int64)
        self._roll = merging.SlotMap(self._outputs.rows, np.zeros(steps.words, np.int32), marks)

    def train(self, chunk: Chunk, shared: WordTables, noise_weight: float) -> LossStats:
        steps, workspace, inputs, outputs = self._steps, self._workspace, self._inputs, self._outputs
        centres, noise = workspace.plan(chunk)
        used = int(
            workspace.windows.stops[max(centres.first, centres.last - centres.window) : centres.last].max(initial=0)
        )
        tokens = workspace.windows.words[:used]
        workspace.windows.words[used:] = 0  # padding, which must be a slot
        words = merging.remap_ids(tokens, self._roll, 0)
        inputs.rows[:words], inputs.visits[:words] = outputs.rows[:words], 0
        merging.add_visits(inputs.visits, tokens, 1.0)
        if paths := steps.paths and _paths_of(inputs.rows[:words], steps.paths):
            boundary = slots = merging.remap_ids(paths.nodes, self._roll, 0)
            outputs.visits[:slots] = along_paths(inputs.visits[:words], paths, slots)
        else:
            noise = noise if steps.recipe.negatives else np.arange(steps.words, dtype=np.int32)  # the softmax meets all
            boundary, slots = words, merging.remap_ids(noise, self._roll, words)
            outputs.visits[:words], outputs.visits[words:slots] = inputs.visits[:words], 0
            merging.add_visits(outputs.visits, noise, noise_weight)
        for own, table, first, edges in zip(
            (inputs, outputs),
            (shared.inputs, shared.outputs),
            self._first,
            ((words,) * 2, (boundary, slots)),
            strict=True,
        ):
            merging.copy_rows(own.values, table, own.rows[: edges[1]])
            own.spans[:] = (first, first + edges[0]), (first + edges[0], first + edges[1])
        tables = kernels.TableViews(inputs.values, outputs.values, len(outputs.rows), steps.recipe.dim, 0, 0)
        return workspace.train(centres, tables, paths)


def _paths_of(words: NDArray[np.int32], paths: kernels.Paths) -> kernels.Paths:
    depths = paths.starts[words + 1] - paths.starts[words]
    starts = np.concatenate([[0], np.cumsum(depths)])
    places = np.repeat(paths.starts[words] - starts[:-1], depths) + np.arange(starts[-1])
    return kernels.Paths(starts, paths.nodes[places], paths.turns[words])


class Lanes(LockstepEngine):
    def __init__(self, steps: Word2VecPlan, tables: WordTables, job: Job) -> None:
        lanes, chunk = lanes_for(steps), steps.chunk
        schedule = loop.Schedule(steps.course, loop.shuffled(steps.course.positions, chunk, lanes), job.random)
        super().__init__(steps.course, schedule, min(job.threads, lanes))
        self._tables, self._curvature = tables, Curvature(steps)
        self._frozen = np.zeros((2, steps.words), bool) if job.frozen is None else job.frozen

        workspaces = [Workspace(steps, job.corpus.ids) for _ in range(lanes)]
        tokens = len(workspaces[0].windows.words)
        targets = tokens + len(workspaces[0].noise) if steps.recipe.negatives else tokens * steps.targets
        self._copies = [_room(lanes, min(steps.words, slots), steps) for slots in (tokens, targets)]
        self._lanes = [
            _Lane(steps, workspace, self._copies, number, lanes) for number, workspace in enumerate(workspaces)
        ]

        # Threads share out the merge by rows, in parts that have about as many copies.
        loads = np.cumsum(np.minimum(1, steps.visits * chunk / steps.course.positions + 0.05))
        edges = np.searchsorted(loads, np.linspace(0, loads[-1], 2 * self.threads, endpoint=False)).tolist()
        self._parts = [
            (table, slice(*ends), merging.allocate(2 * lanes, steps.stride))
            for table in (1, 0)
            for ends in pairwise([*edges, steps.words])
        ]
        self.train_lane(0, Chunk())  # compiles, or loads from the cache, on the caller's thread
        self.end_round([], 0, SINGLE_THREAD)

    def train_lane(self, lane: int, chunk: Chunk) -> LossStats:
        return self._lanes[lane].train(chunk, self._tables, self._curvature.noise_weight)

    def end_round(self, chunks: list[Chunk], done: int, pool: ThreadPool) -> None:
        tables = self._tables.inputs, self._tables.outputs
        dampings = self._curvature.measure(*tables, self.course.rate(done))
        copies = [one._replace(spans=one.spans[: 2 * len(chunks)]) for one in self._copies]
        merge = merging.merge_rows
        pool.run(
            [
                partial(merge, tables[i][rows], rows.start, copies[i], dampings[i], self._frozen[i], scratch)
                for i, rows, scratch in self._parts
            ]
        )
        self._tables.catch_up(done, done + sum(one.stop - one.start for one in chunks), pool)


def _room(lanes: int, slots: int, steps: Word2VecPlan) -> merging.Copies:
    values, size = padded.zeros(lanes * slots, steps.words, steps.recipe.dim), lanes * slots
    return merging.Copies(
        values, np.zeros(size, np.int32), np.zeros(size, np.float32), np.zeros((2 * lanes, 2), np.int64)
    )
