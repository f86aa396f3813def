"""SIMD vectors of float32 lanes, for writing LLVM code as arithmetic. LLVM lowers them to AVX-512, AVX2 or NEON.

A function that is marked `@operation` does not compute anything itself. It runs once, while a kernel that calls it is
being compiled, and writes the instructions that will compute. This one writes a loop that does row += scale * other:

    @operation
    def add_scaled(code: Code, row: Value, other: Value, scale: Value, dim: Value) -> None:
        scales = code.splat(scale)
        with code.loop(dim) as d:  # d = 0, LANES, 2 * LANES, ...
            code.store(row, d, code.load(row, d) + scales * code.load(other, d))

A kernel calls it as add_scaled(row, other, 0.5, dim). Only `code.loop` makes a loop in the machine code. A Python `for`
is unrolled, and a Python list of `Vector`s becomes a set of registers.

Everything here is built on Numba's `@intrinsic` and llvmlite's `IRBuilder`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core.cgutils import create_struct_proxy
from numba.extending import intrinsic

Value = Any  # inside an operation: an LLVM value, which stands for a number, a pointer or a tuple of them
Pointer = Any  # inside a kernel: the address of an array's item


def _has_avx512() -> bool:
    """Return whether Numba compiles for AVX-512. NUMBA_CPU_FEATURES and NUMBA_ENABLE_AVX overrule the processor."""
    if config.CPU_FEATURES is not None:
        return "+avx512f" in config.CPU_FEATURES
    try:
        host_features = binding.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot tell on this system
        return False
    return bool(config.ENABLE_AVX and host_features.get("avx512f"))


LANES = 16 if _has_avx512() else 8  # floats in a vector
LINE = 16  # floats in a cache line; rows are padded with zeros to whole lines

_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT_VECTOR = ir.VectorType(_INT32, LANES)
_FUSE = ("contract",)  # lets a * b + c become one instruction

_GROUP = 4  # lanes in 128 bits
_MANTISSA_BITS = 23  # of a float32
_LOG2_E = 1.4426950408889634
_MAX_EXPONENT = 60.0  # e to the power of ± this is well within the range of a float32
_POWER_OF_TWO_CUBIC = (0.05500892, 0.24221097, 0.69328293, 1.0)  # from f³ down: 2^f within 1e-4, for |f| ≤ ½


class Vector:
    """LANES floats in a register. Each operator writes one instruction, which works lane by lane."""

    def __init__(self, builder: Any, value: Value) -> None:
        self.builder = builder
        self.value = value

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.fadd(self.value, other.value, flags=_FUSE))

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.fsub(self.value, other.value, flags=_FUSE))

    def __mul__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.fmul(self.value, other.value, flags=_FUSE))

    def __truediv__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.fdiv(self.value, other.value))


class Code:
    """Writes an operation's instructions. An address is a pointer and an offset in items, and is not checked."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def unpack(self, values: Value) -> list[Value]:
        """Return the items of a tuple that the kernel passed."""
        return [self.builder.extract_value(values, i) for i in range(len(values.type.elements))]

    def item(self, start: Value, offset: Value | int) -> Value:
        """Load the single number start[offset]."""
        return self.builder.load(self._address(start, offset))

    def load(self, start: Value, offset: Value | int) -> Vector:
        """Load the vector start[offset : offset + LANES]."""
        return Vector(self.builder, self.builder.load(self._vector_address(start, offset), align=4))

    def store(self, start: Value, offset: Value | int, vector: Vector) -> None:
        """Store the vector in start[offset : offset + LANES]."""
        self.builder.store(vector.value, self._vector_address(start, offset), align=4)

    def prefetch(self, start: Value, offset: Value | int, for_writing: bool = True) -> None:
        """Ask the processor to bring the cache line of start[offset] into its cache, without waiting for it."""
        address = self.builder.bitcast(self._address(start, offset), ir.IntType(8).as_pointer())
        name = "llvm.prefetch.p0"
        function = self.builder.module.globals.get(name)
        if function is None:
            signature = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
            function = ir.Function(self.builder.module, signature, name)
        in_every_cache_level = _INT32(3)
        is_data = _INT32(1)  # and not instructions
        self.builder.call(function, [address, _INT32(int(for_writing)), in_every_cache_level, is_data])

    def splat(self, number: Value | float) -> Vector:
        """Return a vector with the number in every lane."""
        if isinstance(number, float):
            return Vector(self.builder, ir.Constant(_FLOAT_VECTOR, [number] * LANES))
        zeros = ir.Constant(_FLOAT_VECTOR, None)
        in_first_lane = Vector(self.builder, self.builder.insert_element(zeros, number, _INT32(0)))
        return self._shuffle(in_first_lane, in_first_lane, [0] * LANES)

    def where(self, bits: Value, first_bit: int, if_set: Vector, if_clear: Vector) -> Vector:
        """Return a vector that takes lane k from `if_set` if bit `first_bit` + k is set, and else from `if_clear`."""
        lane_bits = self.builder.trunc(self.builder.lshr(bits, _INT64(first_bit)), ir.IntType(LANES))
        mask = self.builder.bitcast(lane_bits, ir.VectorType(ir.IntType(1), LANES))
        return Vector(self.builder, self.builder.select(mask, if_set.value, if_clear.value))

    def maximum(self, a: Vector, b: Vector) -> Vector:
        """Return the higher of the two in each lane, or b's where either is NaN."""
        a_is_higher = self.builder.fcmp_ordered(">", a.value, b.value)
        return Vector(self.builder, self.builder.select(a_is_higher, a.value, b.value))

    def bits_above(self, vectors: Sequence[Vector], bounds: Sequence[Vector]) -> Value:
        """Return an int64 with a bit for each lane of the vectors, in order, which is set if it is above its bound."""
        builder = self.builder
        bits = _INT64(0)
        for k, (vector, bound) in enumerate(zip(vectors, bounds, strict=True)):
            is_above = builder.fcmp_ordered(">", vector.value, bound.value)
            lane_bits = builder.zext(builder.bitcast(is_above, ir.IntType(LANES)), _INT64)
            bits = builder.or_(bits, builder.shl(lane_bits, _INT64(k * LANES)))
        return bits

    @contextmanager
    def loop(self, length: Value, sums: list[Vector] | None = None, step: int = LANES) -> Iterator[Value]:
        """Make the block a loop over the offsets in range(0, length, step). It runs at least once.

        What the block assigns to the items of `sums` is carried into the next iteration, and is there after the loop.
        """
        builder = self.builder
        sums = sums or []
        before = builder.block
        body = builder.append_basic_block()
        after = builder.append_basic_block()
        builder.branch(body)

        # An LLVM value never changes. A loop's variable is a phi node, whose value depends on where control came from.
        builder.position_at_end(body)
        offset = builder.phi(_INT64)
        offset.add_incoming(_INT64(0), before)
        phis = [builder.phi(_FLOAT_VECTOR) for _ in sums]
        for i, phi in enumerate(phis):
            phi.add_incoming(sums[i].value, before)
            sums[i] = Vector(builder, phi)

        yield offset

        next_offset = builder.add(offset, _INT64(step))
        offset.add_incoming(next_offset, builder.block)
        for phi, total in zip(phis, sums, strict=True):
            phi.add_incoming(total.value, builder.block)
        builder.cbranch(builder.icmp_signed("<", next_offset, length), body, after)
        builder.position_at_end(after)

    def horizontal_sums(self, vectors: Sequence[Vector]) -> list[Vector]:
        """Add up the lanes of each vector. The sum of vectors[k] is in lane k % LANES of result[k // LANES].

        Each stage adds neighbouring runs of lanes, and so packs two vectors into one. The first stages add single lanes
        within each group of 128 bits, and the later ones whole groups: those shuffles take one cheap instruction.
        """
        within_groups = [(1, _GROUP)] * 2  # (lanes in a run, lanes that a shuffle stays within)
        across_groups = [(_GROUP, LANES)] * (LANES // 8)  # one stage for two groups, and two for four
        packed = list(vectors)
        for run, span in within_groups + across_groups:
            even_runs = [
                source + base + lane
                for base in range(0, LANES, span)
                for source in (0, LANES)  # the first vector of a pair, then the second
                for lane in range(span)
                if lane // run % 2 == 0
            ]
            odd_runs = [lane + run for lane in even_runs]
            if len(packed) % 2 == 1:
                packed.append(packed[-1])
            pairs = zip(packed[::2], packed[1::2], strict=True)
            packed = [self._shuffle(a, b, even_runs) + self._shuffle(a, b, odd_runs) for a, b in pairs]
        return packed

    def exp(self, x: Vector) -> Vector:
        """Return e^x in each lane, within 1e-4 of its size, after clipping x to ±60.

        e^x = 2^y with y = x log₂ e. That is 2^n 2^f for the whole number n nearest to y, and the fraction f = y - n.
        """
        builder = self.builder
        y = self._clip(x, _MAX_EXPONENT) * self.splat(_LOG2_E)

        # A float of this size has no bits left for a fraction, so adding it rounds y, and leaves n in the lowest bits.
        rounder = self.splat(1.5 * 2**_MANTISSA_BITS)
        shifted = y + rounder
        fraction = y - (shifted - rounder)

        power = self.splat(_POWER_OF_TWO_CUBIC[0])
        for coefficient in _POWER_OF_TWO_CUBIC[1:]:
            power = power * fraction + self.splat(coefficient)

        # Adding n to a float's exponent bits multiplies it by 2^n.
        shift = ir.Constant(_INT_VECTOR, [_MANTISSA_BITS] * LANES)
        exponent = builder.shl(builder.bitcast(shifted.value, _INT_VECTOR), shift)
        result_bits = builder.add(builder.bitcast(power.value, _INT_VECTOR), exponent)
        return Vector(builder, builder.bitcast(result_bits, _FLOAT_VECTOR))

    def _clip(self, x: Vector, limit: float) -> Vector:
        """Return x with each lane held between -limit and limit."""
        value = x.value
        for comparison, bound in (("<", self.splat(limit).value), (">", self.splat(-limit).value)):
            is_within = self.builder.fcmp_ordered(comparison, value, bound)
            value = self.builder.select(is_within, value, bound)
        return Vector(self.builder, value)

    def _shuffle(self, a: Vector, b: Vector, lanes: list[int]) -> Vector:
        """Return a vector of the chosen lanes. Those of `a` are numbered from 0, and those of `b` from LANES."""
        return Vector(self.builder, self.builder.shuffle_vector(a.value, b.value, ir.Constant(_INT_VECTOR, lanes)))

    def _address(self, start: Value, offset: Value | int) -> Value:
        if isinstance(offset, int):
            offset = _INT64(offset)
        return self.builder.gep(start, [offset])

    def _vector_address(self, start: Value, offset: Value | int) -> Value:
        return self.builder.bitcast(self._address(start, offset), _FLOAT_VECTOR.as_pointer())


def operation(write: Callable[..., None]) -> Callable[..., None]:
    """Turn `write(code, *arguments)` into a function that kernels call with the arguments alone, by position."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        write(Code(builder), *arguments)
        return ir.Constant(context.get_value_type(types.none), None)

    @wraps(write)
    def choose_types(typing_context: Any, *argument_types: Any) -> Any:
        return types.none(*map(_type_in_operation, argument_types)), generate

    compiled: Callable[..., None] = intrinsic(choose_types)
    return compiled


def _type_in_operation(argument_type: Any) -> Any:
    """Return the type in which an operation gets an argument: every integer as int64, and every float as float32."""
    if isinstance(argument_type, types.Integer):
        return types.int64
    if isinstance(argument_type, types.Float):
        return types.float32
    return argument_type


# The rest are for kernels to call. An intrinsic is given the types of its arguments, and returns its signature with a
# function that writes its instructions.


@intrinsic
def pointer(typing_context: Any, array: Any) -> Any:
    """Return the address of a contiguous array's first item. Indexing that skips the test for negative indices."""
    if array.layout != "C":
        return None  # which Numba reports as an error of types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        return create_struct_proxy(array)(context, builder, value=arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic
def advance(typing_context: Any, start: Any, items: Any) -> Any:
    """Return the pointer moved on by a number of items, which is counted in 64 bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        address, offset = arguments
        return builder.gep(address, [offset])

    return start(start, types.int64), generate


@intrinsic
def load_int64(typing_context: Any, start: Any) -> Any:
    """Return the eight bytes at any address, as a little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        return builder.load(builder.bitcast(arguments[0], _INT64.as_pointer()), align=1)

    return types.int64(start), generate


@intrinsic
def store_int64(typing_context: Any, start: Any, value: Any) -> Any:
    """Write an integer to the eight bytes at any address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        builder.store(arguments[1], builder.bitcast(arguments[0], _INT64.as_pointer()), align=1)
        return ir.Constant(context.get_value_type(types.none), None)

    return types.none(start, types.int64), generate


@intrinsic
def bytes_up_to(typing_context: Any, start: Any, limit: Any) -> Any:
    """Return an integer whose bit i says whether start[i] <= limit, for the 64 bytes at any address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        address, highest = arguments
        vector_type = ir.VectorType(ir.IntType(8), 64)
        values = builder.load(builder.bitcast(address, vector_type.as_pointer()), align=1)
        in_first_lane = builder.insert_element(ir.Constant(vector_type, None), highest, _INT32(0))
        limits = builder.shuffle_vector(in_first_lane, in_first_lane, ir.Constant(ir.VectorType(_INT32, 64), None))
        return builder.bitcast(builder.icmp_unsigned("<=", values, limits), _INT64)

    return types.int64(start, types.uint8), generate


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """Return the position of the lowest bit that is set. There must be one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        is_never_zero = ir.IntType(1)(1)
        return builder.cttz(arguments[0], is_never_zero)

    return types.int64(types.int64), generate


@operation
def prefetch(code: Code, address: Value) -> None:
    """Start bringing the cache line at the address into the cache."""
    code.prefetch(address, 0)
