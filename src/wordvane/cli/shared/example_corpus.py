"""The options that give senses a corpus to take their examples from."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

import wordvane
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.monitor import Monitor
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.senses import Prototypes


class ExampleOptions(NamedTuple):
    """The corpus, and the keywords of `wordvane.senses.with_examples`."""

    corpus: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Show examples of each sense from this text; repeatable."),
    ] = None
    examples: Annotated[int | None, typer.Option(help="How many for each sense. [default: 2]")] = None
    column: reading.Column = None
    where: reading.Where = None
    plain: reading.Plain = False
    encoding: options.Encoding = None
    encoding_errors: reading.EncodingErrors = "strict"

    def files(self) -> list[Path]:
        """Return the corpus's files. It raises if the other options were given without a corpus."""
        if not self.corpus and (self.column or self.where or self.plain or self.examples is not None):
            raise SettingsError("--examples, --where, --column and --plain apply only with --corpus.")
        return reading.find_all_files(self.corpus or ())

    def add_to(self, senses: "Prototypes") -> "Prototypes":
        """Return the senses with examples from the corpus."""
        keywords = {name: value for name, value in self._asdict().items() if name != "corpus" and value is not None}
        with Monitor() as monitor:
            return wordvane.senses.with_examples(senses, self.files(), progress=monitor, **keywords)
