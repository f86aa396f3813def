"""GloVe: counting its cells, and putting together the engine that fits them."""

from contextlib import ExitStack, closing

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import SpillingArray
from wordvane.corpus.counter import Band
from wordvane.embeddings.record import MatrixRecord
from wordvane.errors import TrainingError
from wordvane.kernels.glove import CELL
from wordvane.kernels.jit import when_compiling
from wordvane.progress import Progress
from wordvane.training.core import loop
from wordvane.training.core.job import FitResult, Job
from wordvane.training.core.loop import Chunk, LossStats, TrainingPlan
from wordvane.training.engines.hogwild import HogwildEngine
from wordvane.training.glove import lockstep as blocks
from wordvane.training.glove.tables import GloVeTables, Tiled, Totals, chunk_size_for, tile
from wordvane.training.recipe import GloVeRecipe


def _on_this_machine(
    recipe: GloVeRecipe, job: Job, seen: NDArray[np.bool_], stack: ExitStack
) -> tuple[GloVeTables, TrainingPlan, loop.Engine]:
    counter = job.counter(recipe.window, recipe.weights, recipe.sample, triangle=True)
    cells = stack.enter_context(closing(SpillingArray(CELL, counter.most_cells, counter.spare)))
    classes, seed = blocks.classes_for(counter.most_cells) if job.deterministic else 0, int(job.random.integers(2**62))
    totals, ends = Totals(), []

    def take(tiled: Tiled) -> None:
        nonlocal totals
        if classes:
            ends.append(len(cells) + tiled.ends)
        cells.append(tiled.cells)
        totals = totals.plus(tiled.totals)

    def train(chunk: Chunk) -> LossStats:
        return tables.fit(cells[chunk.start : chunk.stop], recipe, chunk.rates[0])

    with when_compiling(lambda: job.progress(Progress("compiling"))):
        tile(Band(range(0), np.empty(0, np.int64), np.empty(0)), recipe, classes, seen, seed)
    counter.count(lambda band: tile(band, recipe, classes, seen, seed), take, job.progress)
    tables, course = GloVeTables.started(len(seen), recipe, job.random), totals.course(recipe)
    with when_compiling(lambda: job.progress(Progress("compiling"))):
        if classes:
            return tables, course, blocks.Blocks(cells, np.array(ends), tables, course, recipe, job)
        chunk = chunk_size_for(recipe, len(cells))
        schedule = loop.Schedule(course, loop.shuffled(len(cells), chunk), job.random)
        return tables, course, HogwildEngine(course, schedule, [train] * min(job.threads, -(-len(cells) // chunk)))


def fit(recipe: GloVeRecipe, job: Job) -> FitResult:
    prepare, seen = _on_this_machine, np.zeros(len(job.counts), bool)
    if job.corpus.workers:
        from wordvane.training.glove.dask.engine import prepare
    elif job.card:
        from wordvane.training.glove.cuda import prepare
    with ExitStack() as stack:
        tables, course, engine = prepare(recipe, job, seen, stack)
        try:
            train_state = loop.run(engine, course, tables._asdict(), job.progress, job.checkpoints)
        except TrainingError as error:
            if recipe.bias_lr <= 1:
                raise
            raise TrainingError(f"{error} Or the biases' rate {recipe.bias_lr:g} is: try --bias-lr 1.") from None
    matrix = MatrixRecord(len(seen), course.tokens)
    return FitResult(
        tables.finish(recipe, seen), engine.threads, tuple(train_state.losses), train_state.examples, matrix
    )
