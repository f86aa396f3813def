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

_by_name = WeakValueDictionary[str, "Resident"]()


class _Pins(distributed.WorkerPlugin):  # type: ignore[misc]
    """One worker's resident objects, by the keys of the tasks that returned them."""

    def __init__(self) -> None:
        self.by_key: dict[object, Resident] = {}

    def transition(self, key: object, start: str, finish: str, **_: object) -> None:
        if finish in ("released", "forgotten"):
            self.by_key.pop(key, None)


async def install_plugin(dask_worker: Any) -> None:
    """On a worker: let it hold resident objects."""
    if _PLUGIN_NAME not in dask_worker.plugins:
        await dask_worker.plugin_add(_Pins(), _PLUGIN_NAME)


def _find(name: str) -> "Resident | None":
    """The object of that name. A retiring worker hands its results to others, which get None and never use it."""
    return _by_name.get(name)


class Resident:
    """An object that stays in the process that made it. Each task whose result holds it must call `pin`."""

    def __init__(self) -> None:
        self._name = uuid.uuid4().hex
        _by_name[self._name] = self
        self.pin()

    def pin(self) -> None:
        """Keep this object alive for as long as Dask keeps the result of the running task, in memory or on disk."""
        with suppress(ValueError):  # that this process is no worker
            worker = distributed.get_worker()
            if pins := worker.plugins.get(_PLUGIN_NAME):  # or it has just been restarted, and the task is done again
                pins.by_key[worker.get_current_task()] = self

    def __reduce__(self) -> Any:
        return _find, (self._name,)
