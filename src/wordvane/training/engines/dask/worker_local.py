"""Results that never leave their worker's process, since they hold open files and may be larger than its memory.

Dask pickles a result to spill it to disk, and one that cannot be pickled stops it from spilling any other. So such an
object pickles as a mere name, and a plugin keeps it alive until Dask releases the task whose result holds it.
"""

import uuid
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from wordvane.training.engines.dask.scheduler import distributed

_PLUGIN_NAME = "wordvane"

_objects_by_name = WeakValueDictionary[str, "WorkerLocal"]()


class WorkerLocal:
    """An object that stays in the process that made it. Each task whose result holds it must call `pin`."""

    def __init__(self) -> None:
        self._name = uuid.uuid4().hex
        _objects_by_name[self._name] = self
        self.pin()

    def pin(self) -> None:
        """Keep this object alive for as long as Dask keeps the result of the running task, in memory or on disk."""
        with suppress(ValueError):  # raised if this process is not a worker
            worker = distributed.get_worker()
            plugin = worker.plugins.get(_PLUGIN_NAME)
            if plugin:  # a worker that has just been restarted has none, and the task will then be run again
                plugin.objects_by_task[worker.get_current_task()] = self

    def __reduce__(self) -> Any:
        return _look_up, (self._name,)


def _look_up(name: str) -> WorkerLocal | None:
    """Return the object of that name, or None in another process.

    A retiring worker hands its results to others. They get None, and never use it.
    """
    return _objects_by_name.get(name)


class _PinningPlugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """Holds one worker's local objects, by the keys of the tasks that returned them."""

    def __init__(self) -> None:
        self.objects_by_task: dict[object, WorkerLocal] = {}

    def transition(self, key: object, start: str, finish: str, **_: object) -> None:
        """Let go of a task's object when Dask lets go of the task. Dask calls this at each change of a task's state."""
        if finish in ("released", "forgotten"):
            self.objects_by_task.pop(key, None)


async def install_plugin(dask_worker: Any) -> None:
    """On a worker: install the plugin that lets it hold local objects."""
    if _PLUGIN_NAME not in dask_worker.plugins:
        await dask_worker.plugin_add(_PinningPlugin(), _PLUGIN_NAME)
