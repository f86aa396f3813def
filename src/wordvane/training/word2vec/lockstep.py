"""Word2vec on deterministic threads.

In a round, each logical worker trains a chunk on private copies of the rows that it needs. Then the copies are merged
in the order of the workers' ranks, and damped by the tables' curvature.
"""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import SINGLE_THREAD, ThreadPool
from wordvane.kernels import merging
from wordvane.kernels import word2vec as kernels
from wordvane.training.core import padded
from wordvane.training.core.job import Job
from wordvane.training.core.plan import ceil_div
from wordvane.training.core.schedule import Chunk, Schedule, shuffled_chunks
from wordvane.training.core.state import LossStats
from wordvane.training.engines.lockstep import LockstepEngine
from wordvane.training.word2vec.curvature import Curvature, node_visits
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables
from wordvane.training.word2vec.workspace import Workspace

_MAX_WORKERS = 16
_MIN_ROUNDS = 300  # in a run. A short run gets fewer workers instead
_MIN_ROUNDS_PER_EPOCH = 4

_INPUTS = 0  # the places of the two tables, in whatever holds something for both
_OUTPUTS = 1


def prepare(
    plan: Word2VecPlan, job: Job, tables_class: type[WordTables] = WordTables
) -> tuple[WordTables, LockstepEngine]:
    """Set up the tables, and the engine that trains them."""
    workers = count_workers(plan)
    rounds_per_epoch = ceil_div(plan.positions, workers * plan.chunk_size)
    tables = tables_class(plan, job, spare_rows=0, syncs_per_epoch=rounds_per_epoch)
    return tables, Word2VecLockstepEngine(plan, tables, job, workers)


def count_workers(plan: Word2VecPlan) -> int:
    """The number of logical workers. It is a power of two, which threads share evenly."""
    chunks = plan.positions // plan.chunk_size
    limit = min(_MAX_WORKERS, plan.epochs * chunks // _MIN_ROUNDS, chunks // _MIN_ROUNDS_PER_EPOCH)
    return 1 << max(0, limit.bit_length() - 1)


class _WorkerCopies:
    """One worker's part of all the copies of one table's rows."""

    def __init__(self, all_copies: merging.RowCopies, rank: int, workers: int) -> None:
        # Each worker has an equal part of every array, and so two of the spans.
        arrays: list[Any] = [np.split(array, workers)[rank] for array in all_copies]
        self.values, self.rows, self.visits, self._spans = arrays
        self._offset = rank * len(self.rows)

    def load(self, table: NDArray[np.float32], boundary: int, slots: int) -> None:
        """Copy `rows[:slots]` from the table. Those rows rise up to the `boundary`, and rise again after it."""
        merging.copy_rows(self.values, table, self.rows[:slots])
        self._spans[0] = (self._offset, self._offset + boundary)
        self._spans[1] = (self._offset + boundary, self._offset + slots)


class _Worker:
    """A logical worker. It renumbers a chunk's words by their slots among its copies, and trains on those.

    A word has the same slot in both tables: first come the chunk's words, and then its other noise words.
    The nodes of a Huffman tree have slots of their own.
    """

    def __init__(self, plan: Word2VecPlan, workspace: Workspace, inputs: _WorkerCopies, outputs: _WorkerCopies) -> None:
        self._plan = plan
        self._workspace = workspace
        self._inputs = inputs
        self._outputs = outputs
        self._slot_map = merging.SlotMap(
            rows=outputs.rows, slots=np.zeros(plan.words, np.int32), marks=np.zeros(ceil_div(plan.words, 64), np.int64)
        )

    def train(self, chunk: Chunk, shared: WordTables, noise_weight: float) -> LossStats:
        """Copy the rows that the chunk needs from the shared tables, count their visits, and train the copies."""
        plan = self._plan
        inputs = self._inputs
        outputs = self._outputs
        centres, noise = self._workspace.sample(chunk)

        tokens = self._tokens_in_use(centres)
        words = merging.remap_ids(tokens, self._slot_map, 0)
        inputs.rows[:words] = outputs.rows[:words]
        inputs.visits[:words] = 0
        merging.add_visits(inputs.visits, tokens, 1.0)
        inputs.load(shared.inputs, boundary=words, slots=words)

        paths = None
        if plan.paths:
            paths = _paths_of(inputs.rows[:words], plan.paths)
            nodes = merging.remap_ids(paths.nodes, self._slot_map, 0)
            outputs.visits[:nodes] = node_visits(inputs.visits[:words], paths, nodes)
            outputs.load(shared.outputs, boundary=nodes, slots=nodes)
        else:
            if not plan.negatives:
                noise = np.arange(plan.words, dtype=np.int32)  # the full softmax meets every word
            slots = merging.remap_ids(noise, self._slot_map, words)
            outputs.visits[:words] = inputs.visits[:words]
            outputs.visits[words:slots] = 0
            merging.add_visits(outputs.visits, noise, noise_weight)
            outputs.load(shared.outputs, boundary=words, slots=slots)

        views = kernels.TableViews(inputs.values, outputs.values, len(outputs.rows), plan.settings.dim, 0, 0)
        return self._workspace.train(centres, views, paths)

    def _tokens_in_use(self, centres: kernels.Centres) -> NDArray[np.int32]:
        """The workspace's tokens, up to the end of the last window. Those after them become valid padding."""
        windows = self._workspace.windows
        last_centres = slice(max(centres.first, centres.last - centres.window), centres.last)
        end = int(windows.stops[last_centres].max(initial=0))
        windows.words[end:] = 0
        return windows.words[:end]


def _paths_of(words: NDArray[np.int32], paths: kernels.Paths) -> kernels.Paths:
    """A copy of those words' paths, in their order."""
    depths = paths.starts[words + 1] - paths.starts[words]
    starts = np.concatenate([[0], np.cumsum(depths)])
    places = np.repeat(paths.starts[words] - starts[:-1], depths) + np.arange(starts[-1])
    return kernels.Paths(starts, paths.nodes[places], paths.codes[words])


class _MergeTask(NamedTuple):
    """Some rows of one table, which one thread merges."""

    table: int  # _INPUTS or _OUTPUTS
    rows: slice
    scratch: merging.MergeScratch


class Word2VecLockstepEngine(LockstepEngine):
    """Trains the chunks of a round on copies of rows, and merges those at its end."""

    def __init__(self, plan: Word2VecPlan, tables: WordTables, job: Job, workers: int) -> None:
        schedule = Schedule(plan, shuffled_chunks(plan.positions, plan.chunk_size, workers), job.random)
        super().__init__(plan, schedule, threads=min(job.threads, workers))
        self._tables = tables
        self._curvature = Curvature(plan)
        self._frozen = np.zeros((2, plan.words), bool) if job.frozen is None else job.frozen

        workspaces = [Workspace(plan, job.corpus.ids) for _ in range(workers)]
        max_inputs = len(workspaces[0].windows.words)
        max_outputs = max_inputs + len(workspaces[0].noise) if plan.negatives else max_inputs * plan.targets
        input_copies = _allocate_copies(plan, workers, max_inputs)
        output_copies = _allocate_copies(plan, workers, max_outputs)
        self._copies = (input_copies, output_copies)
        self._workers = [
            _Worker(
                plan,
                workspace,
                inputs=_WorkerCopies(input_copies, rank, workers),
                outputs=_WorkerCopies(output_copies, rank, workers),
            )
            for rank, workspace in enumerate(workspaces)
        ]
        self._merge_tasks = [
            _MergeTask(table, rows, merging.allocate(2 * workers, plan.stride))
            for table in (_OUTPUTS, _INPUTS)
            for rows in _split_rows(plan, 2 * self.threads)
        ]

        # An empty round compiles the kernels, or loads them, on the caller's thread.
        self.train_chunk(0, Chunk())
        self.end_round([], 0, SINGLE_THREAD)

    def train_chunk(self, rank: int, chunk: Chunk) -> LossStats:
        """Train one worker's copies."""
        return self._workers[rank].train(chunk, self._tables, self._curvature.noise_weight)

    def end_round(self, chunks: list[Chunk], done_before: int, pool: ThreadPool) -> None:
        """Merge the copies of the workers that had a chunk into the shared tables."""
        tables = (self._tables.inputs, self._tables.outputs)
        dampings = self._curvature.measure(*tables, self.plan.learning_rate_at(done_before))
        copies_in_use = [copies._replace(spans=copies.spans[: 2 * len(chunks)]) for copies in self._copies]

        def merge(table: int, rows: slice, scratch: merging.MergeScratch) -> None:
            merging.merge_rows(
                tables[table][rows], rows.start, copies_in_use[table], dampings[table], self._frozen[table], scratch
            )

        pool.run([partial(merge, *task) for task in self._merge_tasks])
        self._tables.sync(done_before, done_before + sum(chunk.size for chunk in chunks), pool)


def _allocate_copies(plan: Word2VecPlan, workers: int, max_rows: int) -> merging.RowCopies:
    """Room for each worker to copy up to so many rows of a table."""
    slots = workers * min(plan.words, max_rows)
    return merging.RowCopies(
        values=padded.zeros(slots, plan.words, plan.settings.dim),
        rows=np.zeros(slots, np.int32),
        visits=np.zeros(slots, np.float32),
        spans=np.zeros((2 * workers, 2), np.int64),
    )


def _split_rows(plan: Word2VecPlan, parts: int) -> list[slice]:
    """A table's rows in ranges that take about equally long to merge, since they have about as many copies."""
    copies_per_worker = np.minimum(1, plan.visits * plan.chunk_size / plan.positions + 0.05)
    loads = np.cumsum(copies_per_worker)
    edges = np.searchsorted(loads, np.linspace(0, loads[-1], parts, endpoint=False)).tolist()
    return [slice(start, stop) for start, stop in pairwise([*edges, plan.words])]
