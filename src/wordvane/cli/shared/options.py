"""The single options and arguments that several commands have."""

from typing import Annotated, Literal

import typer

from wordvane._util import limits
from wordvane._util.choices import stop_listening

WORDS_HELP = "Words between commas, or a .txt, .csv or .xlsx list."


def _apply_quiet(quiet: bool) -> bool:
    """Silence what readers say of their files, which is part of the summary."""
    if quiet:
        stop_listening()
    return quiet


# Models
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A file of wordvane, word2vec, GloVe, fastText or gensim.")]
Vectors = Annotated[
    limits.Table | None,
    typer.Option(
        help="Answer from the word (input) or context (output) table, or both. "
        "[default: the model's; input, but mean for cbow and items, and sum for glove]"
    ),
]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Load only the model's first N words.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of text files without a byte-order mark. [default: utf-8]")
]

# Output
Output = Annotated[str, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")]
Format = Annotated[
    limits.Format | None,
    typer.Option(
        "--format", help="Of the output. [default: as .txt, .vec, .npy, .npz or .parquet says, else wordvane]"
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing output.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Quiet = Annotated[bool, typer.Option("-q", "--quiet", callback=_apply_quiet, help="No progress and no summary.")]

# Training
Threads = Annotated[int | None, typer.Option(help="[default: all cores]")]
Deterministic = Annotated[
    bool, typer.Option("--deterministic", help="The same bytes for a seed, on any number of threads. It is slower.")
]
Memory = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE",
        help="The budget for co-occurrence counts, such as 256MB; the rest goes to disk. "
        "[default: a quarter of memory]",
    ),
]

# Queries
Word = Annotated[str, typer.Argument(metavar="WORD")]
Top = Annotated[int, typer.Option("-k", "--top", help="How many words to show.")]
Among = Annotated[str | None, typer.Option(metavar="FILE", help="Choose only among the words that this file lists.")]
AnalogyMethod = Annotated[Literal["3cosadd", "3cosmul"], typer.Option(help="How analogies are answered.")]
LeftPole = Annotated[str, typer.Option(metavar="WORDS", help=f"One pole. {WORDS_HELP}")]
RightPole = Annotated[str, typer.Option(metavar="WORDS", help="The other pole.")]

# Evaluation
TextColumn = Annotated[str | None, typer.Option(metavar="NAME", help="[default: the one named so, or the longest]")]
LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="[default: the one named so, or of few values]")]
Restrict = Annotated[int, typer.Option(help="Use only this many of a model's first words; 0 for all.")]

# Words in context
Sentence = Annotated[str, typer.Argument(metavar="SENTENCE")]
Sentences = Annotated[list[str], typer.Argument(metavar="SENTENCE...")]
Position = Annotated[
    int | None, typer.Option(metavar="N", help="The word's character in the sentence, from 0, if it is there twice.")
]
Layer = Annotated[
    int | None,
    typer.Option(metavar="N", help="The Transformer's layer: 0 is its input, -1 the last. [default: the model's]"),
]
AttentionLayer = Annotated[int, typer.Option(metavar="N", help="From 1; -1 is the last.")]
AttentionHead = Annotated[int | None, typer.Option(metavar="N", help="From 1. [default: the mean of all]")]
