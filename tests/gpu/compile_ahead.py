"""Compile, without a GPU, every kernel that training launches. The argument is a compute capability, such as 90.

For each it prints the name, the stride, the bytes of shared memory, and whether it uses tensor cores.
"""

import sys

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from wordvane.kernels.gpu import launch
from wordvane.kernels.gpu.shapes import (
    MAX_DIM,
    STEP_STATS,
    STRIP,
    TILE,
    CellStrips,
    ParamState,
    SubwordRows,
    WindowBatch,
)

TRITON_TYPES = {torch.float32: "*fp32", torch.int32: "*i32", torch.int64: "*i64", int: "i32", float: "fp32"}


def compile_instead(kernel, *arguments, grid, warmup, **constants):
    """Takes the place of a launch. Every tensor is taken to be aligned."""
    options = {name: constants.pop(name) for name in ("num_warps", "num_stages") if name in constants}
    types = [TRITON_TYPES[getattr(argument, "dtype", type(argument))] for argument in arguments]
    signature = dict(zip(kernel.arg_names, types, strict=False)) | dict.fromkeys(constants, "constexpr")
    aligned = {(i,): [["tt.divisibility", 16]] for i, name in enumerate(types) if name.startswith("*")}
    source = ASTSource(kernel, signature, constants, aligned)
    compiled = triton.compile(source, GPUTarget("cuda", int(sys.argv[1]), 32), options)
    assert compiled.asm["cubin"]
    print(kernel.__name__, constants["STRIDE"], compiled.metadata.shared, "mma" in compiled.asm["ptx"])


def launch_all(stride):
    """Launch each kernel in each of its forms. Of most tensors, only the type matters."""
    floats = torch.zeros((TILE, STRIP * 2))
    ints = floats.int()
    longs = floats.long()
    sgd = ParamState(torch.zeros(TILE, stride), floats, torch.zeros(TILE, STEP_STATS))
    adagrad = sgd._replace(adagrad_state=floats)
    batch = WindowBatch(ints, ints, ints, first=0, last=TILE, window=5)

    launch.fit_pairs(sgd, sgd, batch, ints, negatives=5, is_cbow=False, loss_stats=floats)
    launch.apply_changes(sgd, floats, 0.1)
    launch.fit_pairs(sgd, sgd, batch, ints, negatives=5, is_cbow=True, loss_stats=floats)
    launch.apply_changes(adagrad, floats, 0.1)
    launch.average_contexts(sgd, sgd, batch)
    launch.scatter_to_contexts(sgd, sgd, batch)
    strips = CellStrips(ints, ints, floats)
    launch.fit_strips(adagrad, adagrad, strips, longs, x_max=20.0, alpha=0.75, loss_stats=floats)
    subwords = SubwordRows(table=floats, starts=longs, shared=ints, copies=ints, gains=floats, synced=floats)
    launch.sync_subwords(subwords, sgd.table, longs)


if __name__ == "__main__":
    triton.JITFunction.run = compile_instead
    for stride in (16, 128, 304, MAX_DIM):
        launch_all(stride)
