"""Training skip-gram, CBOW or fastText: make the plan, let an engine set up the tables, and run the loop."""

from wordvane.corpus.id_file import release_pages
from wordvane.errors import NothingToTrainError
from wordvane.progress import Progress
from wordvane.training.core import loop
from wordvane.training.core.job import FitResult, Job
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.settings import Word2Vec
from wordvane.training.word2vec.tables import WordTables


def fit(settings: Word2Vec, job: Job) -> FitResult:
    """Train the tables, with the engine that the job names."""
    summary = job.corpus.summary
    if summary.units == summary.tokens:
        raise _no_pairs(f"every {summary.unit} holds one word")

    tables: WordTables
    engine: loop.Engine
    prepare = job.engine_setup(settings)
    with job.reporting_compilation():
        plan = Word2VecPlan(settings, job)
        tables, engine = prepare(plan, job)

    def report(progress: Progress) -> None:
        release_pages(
            job.corpus.ids
        )  # the ids are mapped from a file, and what was read of them need not stay in memory
        job.progress(progress)

    state = loop.run(engine, plan, tables.arrays(), report, job.checkpoints)
    if not state.examples:
        raise _no_pairs(f"no two words share a {summary.unit} once rare and subsampled words are gone")
    return FitResult(tables.finish(), engine.threads, tuple(state.losses), state.examples)


def _no_pairs(cause: str) -> NothingToTrainError:
    return NothingToTrainError(
        f"There is nothing to train on: {cause}, so no word has a context. Put a sentence or more in each line, "
        "text or list of tokens; widen `unit`; lower `min_count`; or pass `sample=0`."
    )
