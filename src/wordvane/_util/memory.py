"""The one check of whether a job fits in memory, made before the job takes any."""

from wordvane._util.machine import describe_bytes, usable_memory
from wordvane.errors import TrainingError


def require_memory(
    size: float, what: str, advice: str, *, available: float | None = None, where: str = "this machine"
) -> None:
    """Raise `TrainingError` if a job needs more memory than there is.

    Args:
        size: The bytes that it needs.
        what: What needs them, as a plural subject: "5,000 words of dimension 300".
        advice: How to need fewer, as a sentence without its full stop.
        available: The bytes that there are; by default, all that this process may use.
        where: Whose memory `available` is, such as "the GPU".
    """
    if available is None:
        available = usable_memory()
    if size > available:
        raise out_of_memory(size, what, advice, available=available, where=where)


def out_of_memory(
    size: float, what: str, advice: str, *, available: float | None = None, where: str = "this machine"
) -> TrainingError:
    """The error of `require_memory`, with the same arguments, for an allocation that has already failed."""
    if available is None:
        available = usable_memory()
    return TrainingError(
        f"{what} need {describe_bytes(size)} of memory, more than is to be had "
        f"({where} has {describe_bytes(available)}). {advice}."
    )
