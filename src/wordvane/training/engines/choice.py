"""Which engine a run gets. What cannot be done as it was asked for is an error, and never done in another way."""

import re

from wordvane._util.validation import require_choice
from wordvane.errors import SettingsError
from wordvane.training.settings import EngineName, Method


def choose_engine(method: Method, *, deterministic: bool, on_cluster: bool, device: object) -> EngineName:
    """The engine for a run. It raises `SettingsError` if the method lacks it, or the arguments rule each other out.

    A deterministic run gets the lockstep engine or, where the method cannot use that, Hogwild. The caller must then
    give it one thread, on which it is deterministic too.
    """
    require_choice("deterministic", deterministic, (True, False))
    if not isinstance(device, str) or not re.fullmatch(r"cpu|cuda(:[0-9]{1,3})?", device):
        raise SettingsError(f"device must be 'cpu', 'cuda', or one GPU such as 'cuda:1', not {device!r:.60}.")

    if device != "cpu":
        if obstacle := _obstacle_to_gpu(method, deterministic, on_cluster):
            raise SettingsError(f"{obstacle}. Change that, or use `device='cpu'`.")
        return "cuda"

    if on_cluster:
        if obstacle := _obstacle("dask", method, "on one machine only"):
            raise SettingsError(f"{obstacle}. Change that, or leave out `cluster`.")
        if deterministic:
            raise SettingsError(
                "A cluster's result depends on its number of workers, so it cannot be deterministic. "
                "Leave out `cluster` or `deterministic`."
            )
        return "dask"

    if deterministic and _supports(method, "lockstep"):
        return "lockstep"
    return "hogwild"


def _supports(method: Method, engine: EngineName) -> bool:
    return engine in method.implementation.engines and engine not in method.unsupported_engines


def _obstacle(engine: EngineName, method: Method, where: str) -> str | None:
    """Why the method cannot use that engine, or None if it can. `where` says where it trains without it."""
    if _supports(method, engine):
        return None
    return method.unsupported_engines.get(engine, f"{method.name} trains {where}")


def _obstacle_to_gpu(method: Method, deterministic: bool, on_cluster: bool) -> str | None:
    from wordvane.kernels.gpu.shapes import MAX_DIM

    if obstacle := _obstacle("cuda", method, "on the processor only"):
        return obstacle
    if method.dim > MAX_DIM:
        return f"The GPU takes a `dim` of up to {MAX_DIM:,}"
    if deterministic:
        return (
            "The GPU adds its numbers in no fixed order, so it cannot give the same bytes as `deterministic` promises"
        )
    if on_cluster:
        return "With `cluster`, training runs on the workers' processors"
    return None
