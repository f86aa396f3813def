"""The constants and the groups of tensors that the kernels work on. This module needs neither Triton nor PyTorch."""

from typing import Any, NamedTuple

Tensor = Any  # PyTorch's

TILE = 32  # tokens that one program trains, and targets that they meet at a time
STRIP = 16  # cells of one row of GloVe's matrix that one program fits
MAX_DIM = 1_024  # numbers in a vector

# A row's partners are the rows of the other table with which it is scored. They undo its errors too, in the same step.
# So a step lets one row undo at most 1 / this of an error.
DAMPING_FACTOR = 2.0
BIAS_DAMPING_FACTOR = 3.0  # the same for GloVe's biases
MAX_OVERSHOOT = 1.5  # if all terms of a row's change are the same, it may move by so many of them
# The longest step of a row. While rows are short their curvature is slight, and a row and its partners would all leap.
MAX_SGD_STEP = 1.5  # word2vec's
MAX_ADAGRAD_STEP = 0.5  # GloVe's

# The columns of `ParamState.step_stats`. Each is a sum over what the row has met in the step.
CURVATURE = 0  # the trace of the Hessian of the row's loss
SQUARED_TERMS = 1  # the squared lengths of the terms that make up its change
# Only GloVe has the rest. There g is a cell's weight × its error.
BIAS_CHANGE = 2  # g
BIAS_CURVATURE = 3  # the cells' weights
BIAS_SQUARES = 4  # g², for AdaGrad
VECTOR_SQUARES = 5  # g² × the partner's squared length, for AdaGrad
STEP_STATS = 8  # the number of columns, which Triton needs to be a power of two


class ParamState(NamedTuple):
    """A table, and what the current step has added up for it. Between steps, `changes` and `step_stats` are zeros."""

    table: Tensor  # (rows, stride)
    changes: Tensor  # (rows, stride): minus the gradient, which is the change at a learning rate of 1
    step_stats: Tensor  # (rows, STEP_STATS)
    adagrad_state: Tensor = None  # GloVe's (rows, 4): the bias, AdaGrad's sums for it and for the vector, and padding


class WindowBatch(NamedTuple):
    """The tokens that one step of word2vec trains: those from `first` up to `last`, of all that a round has."""

    words: Tensor  # (tokens,): each token's word
    starts: Tensor  # (tokens,): token i's context is words[starts[i]:stops[i]], without itself
    stops: Tensor
    first: int
    last: int
    window: int  # how far a context reaches on each side, at most


class CellStrips(NamedTuple):
    """Cells of GloVe's matrix, in strips. A strip holds up to STRIP cells of one row."""

    rows: Tensor  # (strips,)
    columns: Tensor  # (strips, STRIP); -1 where there is no cell
    targets: Tensor  # (strips, STRIP): the logarithms of the counts


class SubwordRows(NamedTuple):
    """The rows of which fastText's words are composed. The first five fields are `kernels.subwords.Composition`'s."""

    table: Tensor  # (rows, stride): the words' own rows, and then the n-grams'
    starts: Tensor  # (words + 1,): word w's n-gram rows are shared[starts[w]:starts[w + 1]]
    shared: Tensor
    copies: Tensor  # (words,): how many times a word's own row counts in its mean
    gains: Tensor  # (rows,): the share of a word's change that a row takes
    synced: Tensor  # (words, stride): each word's vector as it was when it was last synced
