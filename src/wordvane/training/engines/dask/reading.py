"""A corpus that workers read and keep. The client sees only its words and their counts."""

import hashlib
import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from wordvane._util.frozen import FrozenList, read_only
from wordvane.corpus.corpus import Corpus, Found, require_reading_options
from wordvane.corpus.encoder import Ids
from wordvane.corpus.id_file import spans
from wordvane.corpus.summary import CorpusSummary
from wordvane.errors import ClusterError, MissingFileError, NothingToTrainError, SettingsError
from wordvane.kernels.pieces import DOCUMENT_END, UNIT_END
from wordvane.progress import OnProgress, Progress
from wordvane.sources.files import find_files
from wordvane.text.vocabulary import Key
from wordvane.training.core.checkpoints import Checkpoints
from wordvane.training.engines.dask.scheduler import distributed
from wordvane.training.engines.dask.shards import NO_IDS, Piece, Shard, Spans, deal, hands_of
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup, connected

_GROUP_BYTES, _MOST_GROUPS = 1 << 24, 256  # one task reads files of at least so many bytes together
_DEALING = "the way the text is dealt to workers"  # as a checkpoint names it


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SpreadCorpus(Corpus):
    """Its own `ids` are empty. Each of the team's lanes has a shard of them.

    Attributes:
        size: The number of ids in all shards.
        dealing: A digest of which ids each shard has, in which order.
    """

    team: WorkerGroup
    shards: list[Task]
    size: int
    dealing: str

    @property
    def positions(self) -> int:
        return self.size

    @property
    def workers(self) -> int:
        return len(self.team)

    def survey(self, look: Callable[[Ids], Found]) -> list[Found]:
        return _survey(self.team, self.shards, look)

    def identify(self, checkpoints: Checkpoints) -> None:
        """Record the dealing in checkpoints, and refuse one of another: how far a run has come is counted by shard."""
        checkpoints.identify({_DEALING: self.dealing})


def _look_at(shard: Shard, look: Callable[[Ids], Found]) -> Found:
    return look(shard.ids())


def _survey(
    team: WorkerGroup, shards: list[Task], look: Callable[[Ids], Found], meanwhile: Callable[[], object] = lambda: None
) -> list[Found]:
    """What `look` finds in each shard's ids."""
    return team.results([team.submit(lane, _look_at, shard, look) for lane, shard in enumerate(shards)], meanwhile)


def _size_and_digest(ids: Ids) -> tuple[int, bytes]:
    digest = hashlib.sha256()
    for _, span in spans(ids):
        digest.update(span.data)
    return len(ids), digest.digest()


def files_of(source: Any) -> list[Path]:
    """Each once, by its absolute path."""
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(paths, list | tuple) or not all(one is source or isinstance(one, os.PathLike) for one in paths):
        raise SettingsError("Workers read the corpus themselves, so it must be a file, a folder, or a list of Paths.")
    files = [file for path in paths for file in find_files(path)]
    if pipes := [file for file in files if not file.is_file()]:
        raise SettingsError(f"Workers read the corpus themselves, and cannot read {pipes[0]}. Save it to a file.")
    return list(dict.fromkeys(file.resolve() for file in files))


def _sizes(files: list[Path]) -> list[int | None]:
    return [file.stat().st_size if os.access(file, os.R_OK) else None for file in files]


def _own_sizes(files: list[Path]) -> list[int]:
    return [file.stat().st_size for file in files]


def _unseen_file(worker: str, what: str, file: Path) -> ClusterError:
    return ClusterError(
        f"The worker {worker} {what} {file}. Put the corpus where every machine finds it by the same path."
    )


def _require_visible(team: WorkerGroup, files: list[Path], meanwhile: Callable[[], object]) -> None:
    ours = _own_sizes(files)
    found = team.results([team.submit(lane, _sizes, files) for lane in range(len(team))], meanwhile)
    for lane, theirs in enumerate(found):
        worker = team.address(lane)
        for file, size, their_size in zip(files, ours, theirs, strict=True):
            if size != their_size:
                what = "cannot open" if their_size is None else "sees a file of another size at"
                raise _unseen_file(worker, what, file)


def _groups(files: list[Path], reading: dict[str, Any]) -> list[list[Path]]:
    """They do not depend on the workers, so neither does the corpus's fingerprint."""
    if reading.get("phrases") or reading.get("drop_repeats"):  # those need the whole text in one place
        return [files]
    sizes = np.array(_own_sizes(files))
    numbers = (np.cumsum(sizes) - sizes) // max(_GROUP_BYTES, sizes.sum() // _MOST_GROUPS)
    return [[file for _, file in group] for _, group in groupby(zip(numbers, files, strict=True), itemgetter(0))]


def _readers(groups: list[list[Path]], lanes: int) -> list[int]:
    """The lane that reads each group: from the largest group down, the lane that has the fewest bytes so far."""
    sizes = np.array([sum(_own_sizes(group)) for group in groups])
    readers = np.zeros(len(groups), int)
    loads = np.zeros(lanes, np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        readers[group] = loads.argmin()
        loads[readers[group]] += sizes[group]
    return list(readers.tolist())


def _read(files: list[Path], reading: dict[str, Any]) -> Corpus | None:
    try:
        return Corpus.read(files, **reading)
    except NothingToTrainError:
        return None
    except MissingFileError:  # this worker has taken another's place
        file = next((file for file in files if not file.exists()), files[0])
        raise _unseen_file(distributed.get_worker().address, "cannot open", file) from None


def _outline(corpus: Corpus | None, lanes: int) -> tuple[Corpus, list[Spans]] | None:
    """The corpus without its ids, and the spans of those that each lane is to get."""
    if corpus is None:
        return None
    return replace(corpus, ids=NO_IDS), hands_of(corpus.ids, lanes)


def _joined(summaries: list[CorpusSummary], words: int) -> CorpusSummary:
    if len(summaries) == 1:
        return summaries[0]
    sums: dict[str, Any] = {
        name: sum(getattr(one, name) for one in summaries)
        for name in ("files", "documents", "units", "tokens", "repeats")
    }
    return replace(
        summaries[0],
        **sums,
        unit=summaries[0].unit if len({one.unit for one in summaries}) == 1 else "line or paragraph",
        distinct_words=words,
        fingerprint=hashlib.sha256("".join(one.fingerprint for one in summaries).encode()).hexdigest()[:32],
        notes=tuple(dict.fromkeys(note for one in summaries for note in one.notes)),
        repeats_are_exact=False,
    )


def _read_and_deal(
    team: WorkerGroup, files: list[Path], reading: dict[str, Any], report: OnProgress
) -> tuple[Corpus, list[Task]]:
    """The whole corpus without its ids, and a task for each lane's shard."""
    tokens = 0

    def meanwhile() -> None:
        report(Progress("reading", tokens))

    groups = _groups(files, reading)
    readers = _readers(groups, len(team))
    tasks = [team.keep(team.submit(lane, _read, group, reading)) for lane, group in zip(readers, groups, strict=True)]
    # An outline is dropped once it is fetched, so that a worker's loss does not have it made again.
    outlines = deque(team.submit(lane, _outline, task, len(team)) for lane, task in zip(readers, tasks, strict=True))
    totals = Counter[Key]()
    parts = []
    for lane, task in zip(readers, tasks, strict=True):
        if outline := team.results([outlines.popleft()], meanwhile)[0]:
            part, hands = outline
            totals.update(dict(zip(part.words, part.counts.tolist(), strict=True)))
            parts.append((lane, task, part, hands))
            tokens += len(part)
    if not parts:
        raise NothingToTrainError("The corpus is empty: its files hold no words. Check the source.")

    words, counts = zip(*totals.most_common(), strict=True)
    rows = {word: row for row, word in enumerate(words)}
    pieces = []
    for lane, task, part, hands in parts:
        numbers = np.array([*map(rows.__getitem__, part.words), DOCUMENT_END, UNIT_END], np.int32)
        pieces.append(Piece(lane, task, part.summary.fingerprint, hands, numbers))
    corpora = [part for _, _, part, _ in parts]
    summary = _joined([part.summary for part in corpora], len(words))
    tokenizer = next((part.tokenizer for part in corpora if part.tokenizer), None)
    whole = Corpus(FrozenList(words), read_only(np.array(counts, np.int64)), NO_IDS, tokenizer, summary)
    return replace(whole, joiner=corpora[0].joiner), deal(team, pieces)


def with_shards(whole: Corpus, team: WorkerGroup, shards: list[Task], report: OnProgress) -> SpreadCorpus:
    """Wait for the shards, and return the corpus that has them in place of its ids."""
    progress = partial(report, Progress("reading", len(whole)))
    sizes, digests = zip(*_survey(team, shards, _size_and_digest, progress), strict=True)
    progress()
    dealing = hashlib.sha256(b"".join(digests)).hexdigest()[:12]
    outline = whole.words, whole.counts, NO_IDS, whole.tokenizer, whole.summary, whole.joiner
    return SpreadCorpus(*outline, team=team, shards=shards, size=sum(sizes), dealing=dealing)


@contextmanager
def spread_corpus(
    cluster: Any, source: Any, reading: dict[str, Any], threads: int | None, lanes: int | None, report: OnProgress
) -> Iterator[SpreadCorpus]:
    """By default there is a lane for each worker."""
    require_reading_options(reading)
    files = files_of(source)
    meanwhile = partial(report, Progress("reading", 0))
    with connected(cluster) as client, closing(WorkerGroup(client, lanes, threads)) as team:
        team.open(meanwhile)
        _require_visible(team, files, meanwhile)
        whole, shards = _read_and_deal(team, files, reading, report)
        yield with_shards(whole, team, shards, report)
