"""What the kernels work on. It needs no Triton."""

from typing import Any, NamedTuple

Tensor = Any  # PyTorch's

TILE = 32  # tokens that one program trains, and targets that they meet at a time
STRIP = 16  # cells of one row of GloVe's matrix that one program fits
MAX_DIM = 1_024

RIVALS, BIAS_RIVALS = 2.0, 3.0  # a step undoes at most 1 / RIVALS of an error, since the row's partners undo it too
OVERSHOOT = 1.5  # parts of a change that are all the same may move a row by so many of them
# Of a step, for word2vec and for GloVe. While rows are short their curvature is slight, and partners would both leap.
LONGEST = 1.5, 0.5

# A row's notes on a step. Curvature is the trace of its Hessian; energy, the sum of the squares of the changes that
# make up its change. GloVe's alone: the sums of gradients g, of weights, of g², and of g² × the partner's square.
CURVATURE, ENERGY, GRADIENT, WEIGHT, GRADIENT_SQUARES, SQUARES, NOTES = 0, 1, 2, 3, 4, 5, 8


class ParamState(NamedTuple):
    """A table, and what a step has for it so far. `changes` and `notes` are zeros between steps."""

    table: Tensor  # (rows, stride)
    changes: Tensor  # (rows, stride), at a rate of 1
    notes: Tensor  # (rows, NOTES)
    state: Tensor = None  # GloVe's (rows, 4): the bias, and AdaGrad's sums for it and for the vector


class Batch(NamedTuple):
    """The tokens from `first` up to `last`. Token i's context is words[starts[i]:stops[i]], less itself."""

    words: Tensor
    starts: Tensor
    stops: Tensor
    first: int
    last: int
    window: int


class Strips(NamedTuple):
    rows: Tensor  # (strips,)
    columns: Tensor  # (strips, STRIP); -1 where there is no cell
    targets: Tensor  # (strips, STRIP): the logarithms of the counts


class Ngrams(NamedTuple):
    """As `kernels.subwords.Rows`, with each word's vector as it was when it last settled."""

    table: Tensor
    starts: Tensor
    shared: Tensor
    copies: Tensor
    gains: Tensor
    settled: Tensor
