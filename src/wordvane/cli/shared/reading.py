"""The options of the commands that read a corpus."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.errors import SettingsError
from wordvane.progress import OnProgress

if TYPE_CHECKING:
    from wordvane.corpus.corpus import Corpus
    from wordvane.corpus.phrase_settings import Phrases
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.text.tokenizer import Tokenizer

Sources = Annotated[
    list[str],
    typer.Argument(metavar="CORPUS...", help="Text files, tables or folders, compressed or not; - is standard input."),
]
MinCount = Annotated[int | None, typer.Option(help="Leave out rarer words. [default: to suit the corpus]")]
Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="The text's column in JSON Lines, CSV, TSV or Parquet, or its number; repeatable."
    ),
]
Plain = Annotated[bool, typer.Option("--plain", help="Read files as prose even if they look like tables.")]
EncodingErrors = Annotated[Literal["strict", "replace"], typer.Option(help="Stop at undecodable bytes, or read on.")]


class Reading(NamedTuple):
    column: Column = None
    plain: Plain = False
    tokenizer: Annotated[
        Literal["words", "whitespace", "items"],
        typer.Option(help="For raw prose, for text to be left as it is, or for lines of item ids."),
    ] = "words"
    keep_case: Annotated[bool, typer.Option("--keep-case", help="Do not fold to lower case.")] = False
    segment: Annotated[
        bool | None,
        typer.Option("--segment/--no-segment", help="Cut Chinese into words. [default: unless it is already]"),
    ] = None
    user_dict: Annotated[Path | None, typer.Option(metavar="FILE", help="Chinese words to keep whole, one a line.")] = (
        None
    )
    simplify: Annotated[bool, typer.Option("--simplify", help="Fold traditional Chinese characters to simplified.")] = (
        False
    )
    unit: Annotated[
        Literal["auto", "line", "paragraph", "file"],
        typer.Option(help="What windows stay inside. auto: the line, or the paragraph in hard-wrapped prose."),
    ] = "auto"
    drop_repeats: Annotated[
        bool,
        typer.Option("--drop-repeats", help="Leave out repeated documents; lines, in one file or with --unit line."),
    ] = False
    encoding: options.Encoding = None
    encoding_errors: EncodingErrors = "strict"
    phrases: Annotated[bool, typer.Option("--phrases", help="Learn phrases, and join them as in new_york.")] = False
    phrase_score: Annotated[
        Literal["npmi", "word2phrase"] | None, typer.Option(help="How a pair is scored. [default: npmi]")
    ] = None
    phrase_threshold: Annotated[
        float | None, typer.Option(help="The score to beat. [default: 0.5; 100 for word2phrase]")
    ] = None
    phrase_min_count: Annotated[int | None, typer.Option(help="Never join rarer pairs. [default: 5]")] = None
    phrase_discount: Annotated[
        int | None, typer.Option(help="word2phrase subtracts this from a pair's count. [default: the minimum less 1]")
    ] = None
    phrase_passes: Annotated[int | None, typer.Option(help="2 gives new_york_times. [default: 1]")] = None
    phrase_connectors: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="Between commas: words only for a phrase's inside. [default: of,the,and,…]"),
    ] = None

    def _phrases(self) -> "Phrases | bool":
        given = {
            name.removeprefix("phrase_"): value
            for name, value in self._asdict().items()
            if name.startswith("phrase_") and value is not None
        }
        if given and not self.phrases:
            raise SettingsError(f"--phrase-{next(iter(given)).replace('_', '-')} applies only with --phrases.")
        if self.phrase_connectors is not None:
            given["connectors"] = self.phrase_connectors.replace(",", " ").replace("，", " ").split()
        return self.phrases and wordvane.Phrases(**given)

    def prepare(
        self, sources: list[str], outputs: list[str], force: bool, like: "Tokenizer | None" = None
    ) -> tuple[list[Path], dict[str, Any]]:
        """The files and the options for `Corpus.read`, once it is clear that the outputs can be kept.

        The options for words that were not given are `like` that tokenizer's.
        """
        from wordvane.sources.files import find_files

        phrases, files = self._phrases(), [file for path in sources for file in find_files(path)]
        checkpoints = {os.path.realpath(options.checkpoint_of(output)) for output in outputs}
        files = [file for file in files if file.suffix != ".checkpoint" or os.path.realpath(file) not in checkpoints]
        for output in outputs:
            options.check_output(output, [*files, self.user_dict], force)
        user_words = wordvane.read_user_words(self.user_dict, self.encoding) if self.user_dict else []
        base = like if like and self.tokenizer in ("words", like.kind) else wordvane.Tokenizer(self.tokenizer)
        tokenizer = wordvane.Tokenizer(
            base.kind,
            self.keep_case or base.keep_case,
            base.segment if self.segment is None else self.segment,
            self.simplify or base.simplify,
            [*(() if self.segment is False else base.user_words), *user_words],
        )
        plain = ("unit", "column", "plain", "drop_repeats", "encoding", "encoding_errors")
        return files, {name: getattr(self, name) for name in plain} | {"tokenizer": tokenizer, "phrases": phrases}

    def read(
        self,
        sources: list[str],
        outputs: list[str],
        force: bool,
        progress: OnProgress,
        threads: int | None,
        like: "Embeddings | None" = None,
    ) -> "Corpus":
        files, keywords = self.prepare(sources, outputs, force, None if like is None else like.tokenizer)
        keywords["phrases"] = keywords["phrases"] or (like is not None and bool(like.phrases))
        return wordvane.Corpus.read(files, **keywords, threads=threads, progress=progress)
