"""Skip-gram, CBOW and fastText: putting together their tables and the engine that trains them."""

from wordvane.corpus.id_file import release
from wordvane.errors import NothingToTrainError
from wordvane.kernels.jit import when_compiling
from wordvane.progress import Progress
from wordvane.training import hot_rows, lanes, loop
from wordvane.training.job import Job, Outcome
from wordvane.training.racing import Race
from wordvane.training.recipe import Word2VecRecipe
from wordvane.training.steps import Steps
from wordvane.training.word_tables import WordTables


def _racing(kind: type[WordTables], steps: Steps, job: Job) -> tuple[WordTables, loop.Engine]:
    course, stretches = steps.course, -(-steps.course.positions // steps.stretch)
    threads = min(job.threads, stretches)
    tables = kind(steps, job, hot_rows.spare_rows(steps, threads), stretches / threads)
    workers = [hot_rows.racer(steps, job.corpus.ids, tables.inputs, tables.outputs, i, threads) for i in range(threads)]
    schedule = loop.Schedule(course, loop.shuffled(course.positions, steps.stretch), job.random)
    return tables, Race(course, schedule, workers, tables.catch_up)


def _in_lockstep(kind: type[WordTables], steps: Steps, job: Job) -> tuple[WordTables, loop.Engine]:
    tables = kind(steps, job, 0, -(-steps.course.positions // (lanes.lanes_for(steps) * steps.stretch)))
    return tables, lanes.Lanes(steps, tables, job)


def fit(kind: type[WordTables], recipe: Word2VecRecipe, cbow: bool, job: Job) -> Outcome:
    summary = job.corpus.summary
    if summary.units == summary.tokens:
        raise _no_pairs(f"every {summary.unit} holds one word")
    prepare = _in_lockstep if job.deterministic else _racing
    if job.corpus.workers:
        from wordvane.training.cluster.replicas import prepare
    elif job.card:
        from wordvane.training.gpu.word2vec import prepare
    with when_compiling(lambda: job.progress(Progress("compiling"))):
        steps = Steps(recipe, cbow, job)
        tables, engine = prepare(kind, steps, job)

    def report(progress: Progress) -> None:
        release(job.corpus.ids)
        job.progress(progress)

    ledger = loop.run(engine, steps.course, tables.arrays(), report, job.checkpoints)
    if not ledger.examples:
        raise _no_pairs(f"no two words share a {summary.unit} once rare and subsampled words are gone")
    return Outcome(tables.finish(), engine.threads, tuple(ledger.losses), ledger.examples)


def _no_pairs(cause: str) -> NothingToTrainError:
    return NothingToTrainError(
        f"There is nothing to train on: {cause}, so no word has a context. Put a sentence or more on each line "
        "(in Python, in each text or token list), widen --unit, lower --min-count, or pass --sample 0."
    )
