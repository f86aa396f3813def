"""Sending a rank more data than its worker's memory should hold, one step at a time."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup


class Transfer(NamedTuple):
    """Some data that is to be sent: what `function(*arguments)` returns on the worker of the rank `sender`."""

    sender: int
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def stream(
    group: WorkerGroup, receiver: int, sink: Task, add: Callable[..., Any], steps: Iterable[Sequence[Transfer]]
) -> Task:
    """Add the data of all steps to a sink, and return a task for the filled sink.

    A step's data is made only when the step before has been added. Dask would otherwise make all of it at once.

    Args:
        group: The workers.
        receiver: The rank that holds the sink.
        sink: A task for the empty sink.
        add: Called on the receiver's worker for each step, as `sink = add(sink, *data)`.
        steps: The transfers of each step.
    """
    for transfers in steps:
        ready = group.submit(receiver, _signal, sink)
        data = [
            group.submit(transfer.sender, _call_after, ready, transfer.function, *transfer.arguments)
            for transfer in transfers
        ]
        sink = group.submit(receiver, add, sink, *data)
    return sink


def _signal(_: object) -> None:
    """Return nothing. As a task, it tells other workers that its argument is ready, without sending them that."""


def _call_after(_: None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call the function. As a task, it waits for its first argument."""
    return function(*arguments)
