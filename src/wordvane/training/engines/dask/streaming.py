"""Sending a lane more data than its worker's memory should hold, a batch at a time."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup


class Parcel(NamedTuple):
    """The data that `function(*arguments)` returns on that lane's worker."""

    lane: int
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def _after(_: None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call the function. As a task, it waits for the first argument."""
    return function(*arguments)


def _signal(_: object) -> None:
    """Return nothing. As a task, it tells other workers that its argument is ready, without sending them that."""


def stream(
    team: WorkerGroup, lane: int, sink: Task, add: Callable[..., Any], batches: Iterable[Sequence[Parcel]]
) -> Task:
    """A task for the sink once `sink = add(sink, *parcels)` has been done for each batch, on the lane's worker.

    A batch's parcels are made only when the batch before has been added. Dask would otherwise make them all at once.
    """
    for batch in batches:
        ready = team.submit(lane, _signal, sink)
        parcels = [team.submit(parcel.lane, _after, ready, parcel.function, *parcel.arguments) for parcel in batch]
        sink = team.submit(lane, add, sink, *parcels)
    return sink
