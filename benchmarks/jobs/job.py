"""What a job is. One is a call or a command, with the same work done by any peers:

    call("Embeddings.index", lambda model, words: ..., gensim=lambda gensim_keyed, words: ...)
    command("similar {model_file} {word}", gensim="a Python script that opens {gensim_file}")

As with pytest's fixtures, a parameter's or a field's name says which input it takes; inputs.py explains those. They are
ready before the clock starts, and so are modules: a parameter such as `sklearn_cluster` is that module, imported.
"""

import inspect
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from string import Formatter

import measure

from jobs.inputs import Inputs

OURS = "wordvane"

Side = Callable[[Inputs], Callable[[], object]]  # prepares its inputs, and returns the work to time


@dataclass(frozen=True)
class Job:
    """Some work, as wordvane and its peers do it.

    Attributes:
        name: The public calls or the command that it times, with commas between. After a colon, which case of them.
        sides: The work, under OURS and under each peer's name.
        area: The file that holds it.
    """

    name: str
    sides: dict[str, Side]
    area: str = ""

    @property
    def covers(self) -> list[str]:
        """The names of the calls, such as "tagger.train", or of the command, such as "wordvane tag train"."""
        return self.name.partition(":")[0].split(", ")


def call(name: str, ours: Callable[..., object], **peers: Callable[..., object]) -> Job:
    """Return a job that calls a function of each side in this process."""
    return Job(name, {side: partial(bind, function) for side, function in ({OURS: ours} | peers).items()})


def command(line: str, case: str = "", **peers: str) -> Job:
    """Return a job that times whole processes: `wordvane` with these arguments, and each peer's Python script."""
    words = shlex.split(line)
    name = " ".join(["wordvane", *takewhile(lambda word: word[0] not in "{-", words)])
    scripts = {peer: partial(_process, ["-c", script]) for peer, script in peers.items()}
    return Job(f"{name}: {case}" if case else name, {OURS: partial(_process, ["-m", "wordvane", *words])} | scripts)


def bind(function: Callable[..., object], inputs: Inputs, **renamed: str) -> Callable[[], object]:
    """Give a function the inputs that its parameters name. `renamed` gives a parameter another input instead."""
    names = inspect.signature(function).parameters
    return partial(function, *(inputs[renamed.get(name, name)] for name in names))


def _process(arguments: list[str], inputs: Inputs) -> Callable[[], object]:
    """Fill in the fields of Python's arguments, and return a function that runs it."""
    fields = {field for argument in arguments for _, field, _, _ in Formatter().parse(argument) if field}
    values = {field: inputs[field] for field in fields}
    return partial(measure.python, *(argument.format_map(values) for argument in arguments))
