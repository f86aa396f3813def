"""Tasks that the client can submit again, on other workers.

Dask recomputes lost results by itself, but not well enough for training. A task that was meant for one worker never
starts if all workers go and others take their place. A client that loses its connection loses all its tasks. And
threads that run_hogwild learn something else the second time, so recomputed tables would not match those that survived. So
the client remembers how each result was made, and after a loss submits it all again.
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
    lane: int
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


@dataclass(eq=False, repr=False)
class Task:
    """A result that a lane's worker computes, and holds for as long as this object lives.

    Attributes:
        is_reusable: Whether it comes out the same every time, so that it stays valid when other tasks are done again.
        future: None until the task is submitted.
        worker: The one that it was submitted to.
    """

    call: _Call
    is_reusable: bool = False
    future: Future = None
    worker: Worker | None = None

    def release(self) -> None:
        """Let the worker drop the result, or the task if it has not run."""
        if self.future is not None:
            self.future.release()
        self.future = None


def same(value: object) -> object:
    """Return the value. As a task, this puts it on a worker."""
    return value


class TaskGraph:
    """The tasks that are in use, and the calls that they depend on."""

    def __init__(self) -> None:
        self._numbers = count()
        self._tasks = WeakSet[Task]()
        self._unsent = list[Task]()  # with their arguments, whose results must last until they are submitted

    def add(self, lane: int, function: Callable[..., Any], arguments: Sequence[Any]) -> Task:
        """Make a task, which the next `send` submits. A `Task` among the arguments stands for its result."""
        given = tuple(one.call if isinstance(one, Task) else one for one in arguments)
        task = Task(_Call(next(self._numbers), lane, function, given))
        self._tasks.add(task)
        self._unsent += [task, *(one for one in arguments if isinstance(one, Task))]
        return task

    def send(self, submit: Callable[..., Future], homes: Sequence[Worker]) -> None:
        """Submit every task that has no future, after the calls that it needs.

        Args:
            submit: Takes what Dask's `Client.submit` does.
            homes: The worker of each lane.
        """
        if not self._unsent:
            return
        tasks = list(self._tasks)
        futures = {task.call: task.future for task in tasks if task.future is not None}
        waiting = [task for task in tasks if task.future is None]
        for call in _needed([task.call for task in waiting], futures):
            arguments = [futures[one] if isinstance(one, _Call) else one for one in call.arguments]
            futures[call] = submit(call.function, *arguments, pure=False, workers=[homes[call.lane].address])
        for task in waiting:
            task.future = futures[task.call]
            task.worker = homes[task.call.lane]
        self._unsent.clear()

    def is_cancelled(self) -> bool:
        """Whether Dask has dropped a task, as it drops them all when the connection to the scheduler breaks."""
        return any(task.future is not None and task.future.status == "cancelled" for task in self._tasks)

    def reset(self, homes: Sequence[Worker]) -> None:
        """Give up every result but the reusable ones that their lanes' workers still hold."""
        for task in list(self._tasks):
            is_finished = task.future is not None and task.future.status == "finished"
            is_at_home = bool(homes) and task.worker == homes[task.call.lane]
            if not (task.is_reusable and is_finished and is_at_home):
                task.release()
                self._unsent.append(task)


def _needed(calls: list[_Call], submitted: dict[_Call, Future]) -> list[_Call]:
    """Those calls and the unsubmitted ones that they depend on, each after its arguments."""
    found = set[_Call]()
    while calls:
        call = calls.pop()
        if call not in found and call not in submitted:
            found.add(call)
            calls += [one for one in call.arguments if isinstance(one, _Call)]
    return sorted(found, key=lambda call: call.number)
