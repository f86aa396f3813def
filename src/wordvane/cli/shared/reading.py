"""The options of the commands that read a corpus."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, cast

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.output_files import check_output, checkpoint_path
from wordvane.errors import SettingsError
from wordvane.progress import OnProgress

if TYPE_CHECKING:
    from wordvane.corpus.corpus import Corpus
    from wordvane.corpus.phrase_settings import Phrases
    from wordvane.text.tokenizer import Tokenizer

Sources = Annotated[
    list[str],
    typer.Argument(metavar="CORPUS...", help="Text files, tables or folders, compressed or not; - is standard input."),
]
MinCount = Annotated[int | None, typer.Option(help="Leave out rarer words. [default: to suit the corpus]")]
Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="The text's column in JSON, CSV, TSV, .xlsx or Parquet, or its number; repeatable."
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Read only such rows, as party=Whig or year=1900..1950; repeatable."),
]
Plain = Annotated[bool, typer.Option("--plain", help="Read text as it is, even if it looks like a table or markup.")]
EncodingErrors = Annotated[Literal["strict", "replace"], typer.Option(help="Stop at undecodable bytes, or read on.")]


def find_all_files(paths: Iterable[str | Path]) -> list[Path]:
    """Return the files that the arguments name, with each folder replaced by the files in it."""
    from wordvane.sources.files import find_files

    return [file for path in paths for file in find_files(path)]


class CorpusSource(NamedTuple):
    """A corpus that has not been read yet."""

    files: list[Path]
    keywords: dict[str, Any]  # for `Corpus.read`

    def read(self, threads: int | None, progress: OnProgress) -> "Corpus":
        return wordvane.Corpus.read(self.files, **self.keywords, threads=threads, progress=progress)


class ReadingOptions(NamedTuple):
    """How files become tokens."""

    column: Column = None
    where: Where = None
    plain: Plain = False
    tokenizer: Annotated[
        Literal["words", "characters", "whitespace", "items"],
        typer.Option(help="For raw prose, for classical Chinese, for text to be left as it is, or for item ids."),
    ] = "words"
    keep_case: Annotated[bool, typer.Option("--keep-case", help="Do not fold to lower case.")] = False
    segment: Annotated[
        bool | None,
        typer.Option("--segment/--no-segment", help="Cut Chinese into words. [default: unless it is already]"),
    ] = None
    user_dict: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Chinese words to keep whole, one a line."),
    ] = None
    learn_words: Annotated[
        bool | None,
        typer.Option(
            "--learn-words/--no-learn-words",
            help="Learn the corpus's own Chinese words, such as names. [default: learn them]",
        ),
    ] = None
    simplify: Annotated[
        bool,
        typer.Option("--simplify", help="Fold traditional Chinese characters to simplified."),
    ] = False
    language: Annotated[
        Literal["turkish", "japanese", "thai", "other"] | None,
        typer.Option(help="A language with rules of its own, or none of them. [default: as the text shows]"),
    ] = None
    stop_words: Annotated[Path | None, typer.Option(metavar="FILE", help="Drop the words of this list.")] = None
    drop_function_words: Annotated[
        bool, typer.Option("--drop-function-words", help="Drop English and Chinese words such as the and 的.")
    ] = False
    aliases: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Merge words: each row has an alias, and the word to put in its place."),
    ] = None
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

    def _phrase_settings(self) -> "Phrases | bool":
        """Return the settings that the --phrase-... options make, or False without --phrases."""
        values = {
            name.removeprefix("phrase_"): value
            for name, value in self._asdict().items()
            if name.startswith("phrase_") and value is not None
        }
        if not self.phrases:
            if values:
                first = next(iter(values)).replace("_", "-")
                raise SettingsError(f"--phrase-{first} applies only with --phrases.")
            return False
        if self.phrase_connectors is not None:
            values["connectors"] = self.phrase_connectors.replace(",", " ").replace("，", " ").split()
        try:
            return wordvane.Phrases(**values)
        except SettingsError as error:
            subject = str(error).partition(" ")[0]
            if subject not in values:
                raise
            raise SettingsError(f"phrase_{error}") from error  # or its min_count would be taken for --min-count

    def _make_tokenizer(self, model_tokenizer: "Tokenizer | None") -> "Tokenizer":
        """Return the tokenizer that the options describe. What they leave open is as in the model's, if any."""
        from wordvane.sources.aliases import read_aliases
        from wordvane.text.function_words import STOP_WORDS

        # "words" is the default, so it does not overrule the model's kind.
        if model_tokenizer and self.tokenizer in ("words", model_tokenizer.kind):
            base = model_tokenizer
        else:
            base = wordvane.Tokenizer(self.tokenizer)

        changes: dict[str, Any] = {
            "keep_case": self.keep_case or base.keep_case,
            "simplify": self.simplify or base.simplify,
            "language": self.language or base.language,
        }
        if self.segment is not None:
            changes["segment"] = self.segment
        if self.learn_words is not None:
            changes["learn_words"] = self.learn_words
        if self.user_dict or self.segment is False:
            inherited_words = () if self.segment is False and base.segment is not False else base.user_words
            new_words = wordvane.read_user_words(self.user_dict, self.encoding) if self.user_dict else []
            changes["user_words"] = [*inherited_words, *new_words]
        if self.stop_words or self.drop_function_words:
            listed_words = wordvane.read_words(self.stop_words, self.encoding) if self.stop_words else []
            function_words = STOP_WORDS if self.drop_function_words else ()
            changes["stop_words"] = [*cast("Iterable[str]", base.stop_words), *function_words, *listed_words]
        if self.aliases:
            changes["aliases"] = [*base.aliases, *read_aliases(self.aliases, self.encoding)]
        return replace(base, **changes)

    def prepare(
        self, sources: list[str], outputs: list[str], force: bool, model_tokenizer: "Tokenizer | None" = None
    ) -> CorpusSource:
        """Find the corpus's files, and check the options and the command's outputs, without reading the corpus."""
        phrases = self._phrase_settings()
        # The run's own checkpoint may lie in a folder of the corpus.
        checkpoints = {os.path.realpath(checkpoint_path(output)) for output in outputs}
        files = [
            file
            for file in find_all_files(sources)
            if file.suffix != ".checkpoint" or os.path.realpath(file) not in checkpoints
        ]
        for output in outputs:
            check_output(output, [*files, self.user_dict, self.stop_words, self.aliases], force)
        keywords = {
            "unit": self.unit,
            "column": self.column,
            "where": self.where,
            "plain": self.plain,
            "drop_repeats": self.drop_repeats,
            "encoding": self.encoding,
            "encoding_errors": self.encoding_errors,
            "tokenizer": self._make_tokenizer(model_tokenizer),
            "phrases": phrases,
        }
        return CorpusSource(files, keywords)
