"""Tasks that the client can submit again, on other workers.

Dask recomputes lost results by itself, but not well enough for training:

- A task that was meant for one worker never starts if all workers go and others take their place.
- A client that loses its connection loses all its tasks.
- Lock-free threads learn something else the second time, so recomputed tables would not match those that survived.

So the client remembers how each result was made, which is its lineage (Zaharia et al. 2012), and after a loss submits
all of that again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any
from weakref import WeakSet

from wordvane.training.engines.dask.workers import Worker

Future = Any  # Dask's


@dataclass(frozen=True, eq=False, repr=False)
class _Call:
    """How to make a result. Unlike a `Task`, it does not keep the result in a worker's memory."""

    number: int  # higher than those of the calls among its arguments
    rank: int
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


@dataclass(eq=False, repr=False)
class Task:
    """A result that a rank's worker computes, and holds for as long as this object lives.

    Attributes:
        call: How to make the result.
        is_reusable: Whether it comes out the same every time, so that it stays valid when other tasks are run again.
        future: Dask's handle on the result; None until the task is submitted.
        worker: The worker that it was submitted to.
    """

    call: _Call
    is_reusable: bool = False
    future: Future = None
    worker: Worker | None = None

    @property
    def status(self) -> str | None:
        """Dask's word for how the task stands, such as "finished"; None until it is submitted."""
        return None if self.future is None else self.future.status

    def release(self) -> None:
        """Let the worker drop the result, or the task if it has not run."""
        if self.future is not None:
            self.future.release()
        self.future = None


def identity(value: object) -> object:
    """Return the value. As a task, this puts it on a worker."""
    return value


class TaskGraph:
    """The tasks that are in use, and the calls that they depend on."""

    def __init__(self) -> None:
        self._numbers = count()
        self._tasks = WeakSet[Task]()
        self._unsent = list[Task]()  # with their arguments, whose results must last until they are submitted

    def add(self, rank: int, function: Callable[..., Any], arguments: Sequence[Any]) -> Task:
        """Make a task, which the next `send` submits. A `Task` among the arguments stands for its result."""
        call_arguments = tuple(argument.call if isinstance(argument, Task) else argument for argument in arguments)
        task = Task(_Call(next(self._numbers), rank, function, call_arguments))
        self._tasks.add(task)
        self._unsent.append(task)
        self._unsent.extend(argument for argument in arguments if isinstance(argument, Task))
        return task

    def send(self, submit: Callable[..., Future], placement: Sequence[Worker]) -> None:
        """Submit every task that has no future, after the calls that it needs.

        Args:
            submit: Takes what Dask's `Client.submit` does.
            placement: The worker of each rank.
        """
        if not self._unsent:
            return
        tasks = list(self._tasks)
        futures = {task.call: task.future for task in tasks if task.future is not None}
        unsubmitted = [task for task in tasks if task.future is None]
        for call in _calls_to_submit(unsubmitted, futures):
            arguments = [futures[argument] if isinstance(argument, _Call) else argument for argument in call.arguments]
            futures[call] = submit(call.function, *arguments, pure=False, workers=[placement[call.rank].address])
        for task in unsubmitted:
            task.future = futures[task.call]
            task.worker = placement[task.call.rank]
        self._unsent.clear()

    def is_cancelled(self) -> bool:
        """Return whether Dask has dropped a task, as it drops them all when the connection to the scheduler breaks."""
        return any(task.status == "cancelled" for task in self._tasks)

    def reset(self, placement: Sequence[Worker]) -> None:
        """Give up every result, except the reusable ones that their ranks' workers still hold."""
        for task in list(self._tasks):
            is_in_place = bool(placement) and task.worker == placement[task.call.rank]
            if not (task.is_reusable and task.status == "finished" and is_in_place):
                task.release()
                self._unsent.append(task)


def _calls_to_submit(tasks: list[Task], submitted: dict[_Call, Future]) -> list[_Call]:
    """Return the tasks' calls and the unsubmitted ones that they depend on, each after its arguments."""
    needed = set[_Call]()
    to_visit = [task.call for task in tasks]
    while to_visit:
        call = to_visit.pop()
        if call not in needed and call not in submitted:
            needed.add(call)
            to_visit.extend(argument for argument in call.arguments if isinstance(argument, _Call))
    return sorted(needed, key=lambda call: call.number)
