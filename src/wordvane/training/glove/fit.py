"""Training GloVe: let an engine count the cells and set up the tables, and run the loop."""

from contextlib import ExitStack

import numpy as np

from wordvane.embeddings.record import MatrixRecord
from wordvane.errors import TrainingError
from wordvane.training.core import loop
from wordvane.training.core.job import FitResult, Job
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.glove.settings import GloVe
from wordvane.training.glove.tables import GloVeTables


def fit(settings: GloVe, job: Job) -> FitResult:
    """Count the co-occurrences and fit the vectors, with the engine that the job names."""
    tables: GloVeTables
    plan: TrainingPlan
    engine: loop.Engine
    seen = np.zeros(len(job.counts), bool)  # counting marks the words that have any cell
    with ExitStack() as cleanup:
        tables, plan, engine = job.engine_setup(settings)(settings, job, seen, cleanup)
        try:
            state = loop.run(engine, plan, tables._asdict(), job.progress, job.checkpoints)
        except TrainingError as error:
            if settings.bias_lr <= 1:
                raise
            raise TrainingError(f"{error} Or the biases' rate {settings.bias_lr:g} is: try `bias_lr=1`.") from None
    return FitResult(
        tables=tables.finish(settings, seen),
        threads=engine.threads,
        losses=tuple(state.losses),
        examples=state.examples,
        matrix=MatrixRecord(columns=len(seen), cells=plan.progress_per_epoch),
    )
