"""A corpus that workers read and keep. The client sees only its words and their counts."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from operator import getitem, itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from wordvane.corpus.corpus import Corpus, Found, require_reading_options
from wordvane.corpus.encoder import Ids
from wordvane.corpus.summary import CorpusSummary
from wordvane.errors import ClusterError, NothingToTrainError, SettingsError
from wordvane.frozen import FrozenList, read_only
from wordvane.kernels.pieces import DOCUMENT_END, UNIT_END
from wordvane.progress import OnProgress, Progress
from wordvane.text.files import find_files
from wordvane.text.vocabulary import Key
from wordvane.training.cluster.team import Future, Team, connected

_GROUP_BYTES, _MOST_GROUPS = 1 << 24, 256  # one task reads files of at least so many bytes together
_SHORT_HAND, _HAND = 1_000, 1 << 17  # ids that are dealt to a lane at a time
_FEWEST_HANDS, _HANDS = 8, 256  # for each lane. With few, lanes differ by topic, and each learns its own bias
_NO_IDS = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SpreadCorpus(Corpus):
    """Its own `ids` are empty. Each of the team's lanes has a shard of them."""

    team: Team
    shards: list[Future]
    size: int

    @property
    def positions(self) -> int:
        return self.size

    @property
    def workers(self) -> int:
        return len(self.team)

    def survey(self, look: Callable[[Ids], Found]) -> list[Found]:
        return self.team.results([self.team.submit(lane, look, shard) for lane, shard in enumerate(self.shards)])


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


def _require_visible(team: Team, files: list[Path]) -> None:
    ours = _own_sizes(files)
    for worker, theirs in team.ask_all(_sizes, files).items():
        for file, size, their_size in zip(files, ours, theirs, strict=True):
            if size != their_size:
                what = "cannot open" if their_size is None else "sees a file of another size at"
                raise ClusterError(
                    f"The worker {worker} {what} {file}. Put the corpus where every machine finds it by the same path."
                )


def _groups(files: list[Path], reading: dict[str, Any]) -> list[list[Path]]:
    """They do not depend on the workers, so neither does the corpus's fingerprint."""
    if reading.get("phrases") or reading.get("drop_repeats"):  # those need the whole text in one place
        return [files]
    sizes = np.array(_own_sizes(files))
    numbers = (np.cumsum(sizes) - sizes) // max(_GROUP_BYTES, sizes.sum() // _MOST_GROUPS)
    return [[file for _, file in group] for _, group in groupby(zip(numbers, files, strict=True), itemgetter(0))]


def _read(files: list[Path], reading: dict[str, Any]) -> tuple[Corpus | None, Ids]:
    try:
        corpus = Corpus.read(files, **reading)
    except NothingToTrainError:
        return None, _NO_IDS
    return replace(corpus, ids=_NO_IDS), corpus.ids


def _deal(piece: tuple[Corpus, Ids], numbers: Ids, lanes: int) -> list[Ids]:
    """Renumbered, and in short hands, so that each lane sees all kinds of text. A hand ends with a unit if it can."""
    ids, edges = piece[1], [0]
    share = len(ids) // lanes
    hand = max(1, min(_SHORT_HAND, share // _FEWEST_HANDS), min(_HAND, share // _HANDS))
    for start in range(hand, len(ids), hand):
        ends = np.flatnonzero(ids[start : start + _HAND] < 0)
        edges.append(max(edges[-1], start + (int(ends[0]) + 1 if len(ends) else 0)))
    hands, sizes = [list[slice]() for _ in range(lanes)], np.zeros(lanes, np.int64)
    for start, stop in pairwise([*edges, len(ids)]):
        lane = sizes.argmin()  # not in turn, since long units make hands unequal
        hands[lane].append(slice(start, stop))
        sizes[lane] += stop - start
    return [np.concatenate([_NO_IDS, *(numbers[ids[span]] for span in own)]) for own in hands]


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


def _spread(team: Team, files: list[Path], reading: dict[str, Any], report: OnProgress) -> SpreadCorpus:
    totals, found, tokens = Counter[Key](), list[tuple[Corpus, Future]](), 0

    def meanwhile() -> None:
        report(Progress("reading", tokens))

    pieces = [team.submit(i, _read, group, reading) for i, group in enumerate(_groups(files, reading))]
    for piece, outline in [(piece, team.submit(None, getitem, piece, 0)) for piece in pieces]:
        if (part := team.results([outline], meanwhile)[0]) is not None:
            totals.update(dict(zip(part.words, part.counts.tolist(), strict=True)))
            found.append((part, piece))
            tokens += len(part)
    if not found:
        raise NothingToTrainError("The corpus is empty: its files hold no words. Check the source.")
    words, counts = zip(*totals.most_common(), strict=True)
    rows, dealt = dict(zip(words, range(len(words)), strict=True)), []
    for part, piece in found:
        numbers = np.array([*map(rows.__getitem__, part.words), DOCUMENT_END, UNIT_END], np.int32)
        dealt.append(team.submit(None, _deal, piece, numbers, len(team)))
    shards = [
        team.submit(lane, np.concatenate, [team.submit(None, getitem, hands, lane) for hands in dealt])
        for lane in range(len(team))
    ]
    size = sum(team.results([team.submit(lane, len, shard) for lane, shard in enumerate(shards)], meanwhile))
    report(Progress("reading", tokens))
    first, summary = found[0][0], _joined([part.summary for part, _ in found], len(words))
    tokenizer = next((part.tokenizer for part, _ in found if part.tokenizer), None)
    vocabulary = FrozenList(words), read_only(np.array(counts, np.int64))
    return SpreadCorpus(*vocabulary, _NO_IDS, tokenizer, summary, first.joiner, team=team, shards=shards, size=size)


@contextmanager
def spread_corpus(
    cluster: Any, source: Any, reading: dict[str, Any], threads: int | None, lanes: int | None, report: OnProgress
) -> Iterator[SpreadCorpus]:
    """By default there is a lane for each worker."""
    require_reading_options(reading)
    files = files_of(source)
    with connected(cluster) as client:
        team = Team(client, lanes, threads)
        _require_visible(team, files)
        corpus = _spread(team, files, reading, report)
        try:
            yield corpus
        finally:
            corpus.shards.clear()  # which frees them on the workers
