"""Skip-gram, CBOW and fastText: putting together their tables and the engine that trains them."""

from wordvane.corpus.id_file import release
from wordvane.errors import NothingToTrainError
from wordvane.kernels.jit import when_compiling
from wordvane.progress import Progress
from wordvane.training.core import loop
from wordvane.training.core.job import FitResult, Job
from wordvane.training.engines.hogwild import HogwildEngine
from wordvane.training.recipe import Word2VecRecipe
from wordvane.training.word2vec import hogwild as hot_rows
from wordvane.training.word2vec import lockstep as lanes
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables


def _racing(kind: type[WordTables], steps: Word2VecPlan, job: Job) -> tuple[WordTables, loop.Engine]:
    course, chunks = steps.course, -(-steps.course.positions // steps.chunk)
    threads = min(job.threads, chunks)
    tables = kind(steps, job, hot_rows.spare_rows(steps, threads), chunks / threads)
    workers = [
        hot_rows.hogwild_worker(steps, job.corpus.ids, tables.inputs, tables.outputs, i, threads)
        for i in range(threads)
    ]
    schedule = loop.Schedule(course, loop.shuffled(course.positions, steps.chunk), job.random)
    return tables, HogwildEngine(course, schedule, workers, tables.catch_up)


def _in_lockstep(kind: type[WordTables], steps: Word2VecPlan, job: Job) -> tuple[WordTables, loop.Engine]:
    tables = kind(steps, job, 0, -(-steps.course.positions // (lanes.lanes_for(steps) * steps.chunk)))
    return tables, lanes.Lanes(steps, tables, job)


def fit(kind: type[WordTables], recipe: Word2VecRecipe, cbow: bool, job: Job) -> FitResult:
    summary = job.corpus.summary
    if summary.units == summary.tokens:
        raise _no_pairs(f"every {summary.unit} holds one word")
    prepare = _in_lockstep if job.deterministic else _racing
    if job.corpus.workers:
        from wordvane.training.word2vec.dask.engine import prepare
    elif job.card:
        from wordvane.training.word2vec.cuda import prepare
    with when_compiling(lambda: job.progress(Progress("compiling"))):
        steps = Word2VecPlan(recipe, cbow, job)
        tables, engine = prepare(kind, steps, job)

    def report(progress: Progress) -> None:
        release(job.corpus.ids)
        job.progress(progress)

    train_state = loop.run(engine, steps.course, tables.arrays(), report, job.checkpoints)
    if not train_state.examples:
        raise _no_pairs(f"no two words share a {summary.unit} once rare and subsampled words are gone")
    return FitResult(tables.finish(), engine.threads, tuple(train_state.losses), train_state.examples)


def _no_pairs(cause: str) -> NothingToTrainError:
    return NothingToTrainError(
        f"There is nothing to train on: {cause}, so no word has a context. Put a sentence or more on each line "
        "(in Python, in each text or token list), widen --unit, lower --min-count, or pass --sample 0."
    )
