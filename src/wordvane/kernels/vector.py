"""Vectors of float32 lanes, for writing LLVM code as arithmetic. LLVM lowers them to AVX-512, AVX2 or NEON.

Everything here runs while a kernel is compiled: a Python loop over `Vector`s becomes unrolled machine code.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

Value = Any  # an LLVM value
Pointer = Any  # inside a kernel, the address of an array's item

_FEATURES = getattr(config, "CPU_FEATURES", None)
LANES = 16 if "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES) else 8
LINE = 16  # floats in a cache line; rows are padded with zeros to whole lines

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_I32, LANES)
_FUSE = ("contract",)  # lets a * b + c become one instruction


class Vector:
    def __init__(self, builder: Any, value: Value) -> None:
        self.builder, self.value = builder, value

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.fadd(self.value, other.value, flags=_FUSE))

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.fsub(self.value, other.value, flags=_FUSE))

    def __mul__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.fmul(self.value, other.value, flags=_FUSE))

    def __truediv__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.fdiv(self.value, other.value))


class Code:
    """Writes vector instructions. Addresses are a pointer and an offset in items; nothing checks bounds."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def address(self, start: Value, offset: Value | int) -> Value:
        return self.builder.gep(start, [_I64(offset) if isinstance(offset, int) else offset])

    def item(self, start: Value, offset: Value | int) -> Value:
        return self.builder.load(self.address(start, offset))

    def unpack(self, values: Value) -> list[Value]:
        return list(cgutils.unpack_tuple(self.builder, values))

    def load(self, start: Value, offset: Value | int) -> Vector:
        return Vector(self.builder, self.builder.load(self._vector_at(start, offset), align=4))

    def store(self, start: Value, offset: Value | int, vector: Vector) -> None:
        self.builder.store(vector.value, self._vector_at(start, offset), align=4)

    def prefetch(self, start: Value, offset: Value | int, for_writing: bool = True) -> None:
        keep_cached, is_data = _I32(3), _I32(1)
        address = self.builder.bitcast(self.address(start, offset), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(self.builder.module, kind, "llvm.prefetch.p0")
        self.builder.call(function, [address, _I32(int(for_writing)), keep_cached, is_data])

    def splat(self, number: Value | float) -> Vector:
        """One number in every lane."""
        if isinstance(number, float):
            return Vector(self.builder, ir.Constant(_FLOATS, [number] * LANES))
        first = Vector(self.builder, self.builder.insert_element(ir.Constant(_FLOATS, None), number, _I32(0)))
        return self._pick(first, first, [0] * LANES)

    def where(self, bits: Value, first: int, yes: Vector, no: Vector) -> Vector:
        """Lane k comes from `yes` if bit `first` + k is set, else from `no`."""
        wanted = self.builder.trunc(self.builder.lshr(bits, _I64(first)), ir.IntType(LANES))
        mask = self.builder.bitcast(wanted, ir.VectorType(ir.IntType(1), LANES))
        return Vector(self.builder, self.builder.select(mask, yes.value, no.value))

    @contextmanager
    def along(self, length: Value, sums: list[Vector] | None = None, step: int = LANES) -> Iterator[Value]:
        """Loop, at least once, over the offsets of a row. What the body assigns in `sums` is carried round."""
        builder, sums = self.builder, sums or []
        before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        offset, carried = builder.phi(_I64), [builder.phi(_FLOATS) for _ in sums]
        offset.add_incoming(_I64(0), before)
        for i, phi in enumerate(carried):
            phi.add_incoming(sums[i].value, before)
            sums[i] = Vector(builder, phi)
        yield offset
        following = builder.add(offset, _I64(step))
        offset.add_incoming(following, builder.block)
        for phi, total in zip(carried, sums, strict=True):
            phi.add_incoming(total.value, builder.block)
        builder.cbranch(builder.icmp_signed("<", following, length), body, after)
        builder.position_at_end(after)

    def totals(self, vectors: Sequence[Vector]) -> list[Vector]:
        """Lane k of the result, counting on from vector to vector, is the sum of the lanes of vectors[k]."""
        level = list(vectors)
        # Each round adds neighbouring runs of lanes, and packs two vectors into one. First single lanes within
        # each quarter of 128 bits, then whole quarters: those are the shuffles that take one cheap instruction.
        for run, span in [(1, 4), (1, 4)] + [(4, LANES)] * (LANES // 8):
            even = [
                source + base + lane
                for base in range(0, LANES, span)
                for source in (0, LANES)
                for lane in range(span)
                if lane // run % 2 == 0
            ]
            odd = [lane + run for lane in even]
            level += level[-1:] * (len(level) % 2)
            level = [
                self._pick(a, b, even) + self._pick(a, b, odd) for a, b in zip(level[::2], level[1::2], strict=True)
            ]
        return level

    def exp(self, x: Vector) -> Vector:
        """e^x for x held within ±60, as 2^n * 2^f: n goes into the exponent bits, and a cubic gives 2^f within 1e-4."""
        builder, value = self.builder, x.value
        for comparison, bound in (("<", self.splat(60.0).value), (">", self.splat(-60.0).value)):
            value = builder.select(builder.fcmp_ordered(comparison, value, bound), value, bound)
        y, rounder = Vector(builder, value) * self.splat(1.4426950408889634), self.splat(1.5 * 2**23)
        shifted = y + rounder  # leaves round(y) in the lowest bits
        fraction, power = y - (shifted - rounder), self.splat(0.05500892)
        for coefficient in (0.24221097, 0.69328293, 1.0):
            power = power * fraction + self.splat(coefficient)
        exponent = builder.shl(builder.bitcast(shifted.value, _INTS), ir.Constant(_INTS, [23] * LANES))
        return Vector(builder, builder.bitcast(builder.add(builder.bitcast(power.value, _INTS), exponent), _FLOATS))

    def _vector_at(self, start: Value, offset: Value | int) -> Value:
        return self.builder.bitcast(self.address(start, offset), _FLOATS.as_pointer())

    def _pick(self, a: Vector, b: Vector, lanes: list[int]) -> Vector:
        return Vector(self.builder, self.builder.shuffle_vector(a.value, b.value, ir.Constant(_INTS, lanes)))


def operation(write: Callable[..., None]) -> Callable[..., None]:
    """Make `write(code, *arguments)` a step that kernels call without `code`. Numbers arrive as int64 or float32."""

    def widened(kind: Any) -> Any:
        return (
            types.int64 if isinstance(kind, types.Integer) else types.float32 if isinstance(kind, types.Float) else kind
        )

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Value:
        write(Code(builder), *arguments)
        return context.get_dummy_value()

    @wraps(write)
    def typed(_: Any, *kinds: Any) -> Any:
        return types.none(*map(widened, kinds)), generate

    step: Callable[..., None] = intrinsic(typed)
    return step


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The address of a contiguous array's first item. Indexing it skips the test for negative indices."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Value:
        return context.make_array(array)(context, builder, arguments[0]).data

    return (types.CPointer(array.dtype)(array), generate) if array.layout == "C" else None


@intrinsic
def advance(_: Any, start: Any, items: Any) -> Any:
    """A pointer moved on by a number of items, counted in 64 bits."""
    return start(start, types.int64), lambda _context, builder, _, arguments: builder.gep(arguments[0], arguments[1:])


@intrinsic
def eight_bytes(_: Any, start: Any) -> Any:
    """The little-endian integer at any address."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Value:
        return builder.load(builder.bitcast(arguments[0], _I64.as_pointer()), align=1)

    return types.int64(start), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return types.int64(types.int64), lambda _context, builder, _, given: builder.cttz(given[0], ir.IntType(1)(1))


@operation
def prefetch(code: Code, address: Value) -> None:
    code.prefetch(address, 0)
