"""Compile, without a GPU, every kernel that training launches. The argument is a compute capability, such as 90.

For each it prints the name, the stride, the bytes of shared memory, and whether it uses tensor cores.
"""

import sys

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from wordvane.kernels.gpu import launch
from wordvane.kernels.gpu.shapes import MAX_DIM, NOTES, STRIP, TILE, Batch, Ngrams, ParamState, Strips

TYPES = {torch.float32: "*fp32", torch.int32: "*i32", torch.int64: "*i64", int: "i32", float: "fp32"}


def compile_instead(kernel, *arguments, grid, warmup, **named):
    options = {name: named.pop(name) for name in ("num_warps", "num_stages") if name in named}
    kinds = [TYPES[getattr(one, "dtype", type(one))] for one in arguments]
    signature = dict(zip(kernel.arg_names, kinds, strict=False)) | dict.fromkeys(named, "constexpr")
    aligned = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(kinds) if kind.startswith("*")}
    source = ASTSource(kernel, signature, named, aligned)
    compiled = triton.compile(source, GPUTarget("cuda", int(sys.argv[1]), 32), options)
    assert compiled.asm["cubin"]
    print(kernel.__name__, named["STRIDE"], compiled.metadata.shared, "mma" in compiled.asm["ptx"])


def launch_all(stride):
    floats, ints, longs = (torch.zeros((TILE, STRIP * 2), dtype=kind) for kind in list(TYPES)[:3])
    side = ParamState(torch.zeros(TILE, stride), floats, torch.zeros(TILE, NOTES))
    with_state, batch = side._replace(state=floats), Batch(ints, ints, ints, 0, TILE, 5)
    for pooled in (False, True):
        launch.learn_pairs(side, side, batch, ints, 5, pooled, floats)
        launch.apply(with_state if pooled else side, floats, 0.1)
    launch.pool(side, side, batch)
    launch.spread(side, side, batch)
    launch.fit_strips(with_state, with_state, Strips(ints, ints, floats), longs, 20.0, 0.75, floats)
    launch.settle(Ngrams(floats, longs, ints, ints, floats, floats), side.table, longs)


if __name__ == "__main__":
    triton.JITFunction.run = compile_instead
    for stride in (16, 128, 304, MAX_DIM):
        launch_all(stride)
