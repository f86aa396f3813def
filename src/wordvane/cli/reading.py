"""The options of the commands that read a corpus."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

import wordvane
from wordvane.cli import options
from wordvane.progress import OnProgress

if TYPE_CHECKING:
    from wordvane.corpus.corpus import Corpus

Sources = Annotated[
    list[str],
    typer.Argument(metavar="CORPUS...", help="Text files or folders, compressed or not; - is standard input."),
]
Kind = Annotated[
    Literal["words", "whitespace"], typer.Option("--tokenizer", help="For raw prose, or for text to be left as it is.")
]
KeepCase = Annotated[bool, typer.Option("--keep-case", help="Do not fold to lower case.")]
Segment = Annotated[
    bool | None, typer.Option("--segment/--no-segment", help="Cut Chinese into words. [default: unless it is already]")
]
UserDict = Annotated[Path | None, typer.Option(metavar="FILE", help="Chinese words to keep whole, one a line.")]
Simplify = Annotated[bool, typer.Option("--simplify", help="Fold traditional Chinese characters to simplified.")]
Unit = Annotated[
    Literal["auto", "line", "paragraph", "file"],
    typer.Option(help="What windows stay inside. auto: the line, or the paragraph in hard-wrapped prose."),
]
EncodingErrors = Annotated[Literal["strict", "replace"], typer.Option(help="Stop at undecodable bytes, or read on.")]
MinCount = Annotated[int | None, typer.Option(help="Leave out rarer words. [default: to suit the corpus]")]


class Reading(NamedTuple):
    tokenizer: Kind
    keep_case: bool
    segment: bool | None
    user_dict: Path | None
    simplify: bool
    unit: Unit
    encoding: str | None
    encoding_errors: str

    def read(self, sources: list[str], output: str, force: bool, progress: OnProgress) -> "Corpus":
        """Once it is clear that the output can be kept."""
        from wordvane.text.files import find_files

        files = [file for path in sources for file in find_files(path)]
        options.check_output(output, [*files, self.user_dict] if self.user_dict else files, force)
        user_words = wordvane.read_user_words(self.user_dict, self.encoding) if self.user_dict else []
        return wordvane.Corpus.read(
            files,
            tokenizer=wordvane.Tokenizer(self.tokenizer, self.keep_case, self.segment, self.simplify, user_words),
            unit=self.unit,
            encoding=self.encoding,
            encoding_errors=self.encoding_errors,
            progress=progress,
        )
