"""A pickle read as data. Nothing that it names is imported or called: an object becomes a record of how to make it.

Python's own unpickler is not used, since even with harmless classes one damaged byte makes it allocate gigabytes.
Tuples and sets become lists. Python 2's strings stay bytes. Long runs of bytes, as arrays have, are not copied.

A pickle is a program for a small machine, which the module `pickletools` describes. The machine has a stack of values,
marks that say where on the stack a group of values begins, and a memo of the values that are used again.
"""

import pickle as opcodes  # only for the names of its opcodes
import re
from collections.abc import Container
from dataclasses import dataclass
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

# What `parse` raises for a damaged pickle, and so does code that takes its values for something that they are not.
DAMAGE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, OverflowError)

# The opcodes that have a number after them: what is done with that number, and its layout.
_OPERANDS = {
    # It is a value.
    opcodes.BININT1: ("push", "B"),
    opcodes.BININT2: ("push", "<H"),
    opcodes.BININT: ("push", "<i"),
    opcodes.BINFLOAT: ("push", ">d"),
    # It is a place in the memo.
    opcodes.BINGET: ("get", "B"),
    opcodes.LONG_BINGET: ("get", "<I"),
    opcodes.BINPUT: ("put", "B"),
    opcodes.LONG_BINPUT: ("put", "<I"),
    # It is the length of a value that follows.
    opcodes.SHORT_BINUNICODE: ("text", "B"),
    opcodes.BINUNICODE: ("text", "<I"),
    opcodes.BINUNICODE8: ("text", "<Q"),
    opcodes.SHORT_BINSTRING: ("bytes", "B"),
    opcodes.BINSTRING: ("bytes", "<I"),
    opcodes.SHORT_BINBYTES: ("bytes", "B"),
    opcodes.BINBYTES: ("bytes", "<I"),
    opcodes.BINBYTES8: ("bytes", "<Q"),
    opcodes.BYTEARRAY8: ("bytes", "<Q"),
    opcodes.LONG1: ("integer", "B"),
    opcodes.LONG4: ("integer", "<I"),
    # It is not needed.
    opcodes.PROTO: ("skip", "B"),
    opcodes.FRAME: ("skip", "<Q"),
}
# The same, made ready for the loop: from the opcode's byte to the action, the number's reader and the number's size.
_OPERAND_READERS = {
    opcode[0]: (action, Struct(layout).unpack_from, Struct(layout).size)
    for opcode, (action, layout) in _OPERANDS.items()
}
_MEMOIZE = opcodes.MEMOIZE[0]
# Items of a dict, each a value from the memo and then an integer; and the starts of frames, which may come anywhere.
_NUMBERED_ITEMS = re.compile(rb"(?:(?:j....|h.)(?:\x95.{8})?(?:J....|M..|K.)|\x95.{8})*+", re.DOTALL)
_LINE = re.compile(rb"(.*+)\n")
_MAX_BYTES_COPIED = 1 << 16
_RUN_BYTES = 1 << 14  # that are searched for a run of strings at a time
_MIN_RUN = 20  # fewer strings do not repay the search
_BYTES_AFTER_SHORT_RUN = 1_000
_CONSTANTS = {opcodes.NONE: None, opcodes.NEWTRUE: True, opcodes.NEWFALSE: False}
_FIXED_LENGTHS = {  # of the sequences that these opcodes take from the stack
    opcodes.EMPTY_TUPLE: 0,
    opcodes.EMPTY_LIST: 0,
    opcodes.EMPTY_SET: 0,
    opcodes.TUPLE1: 1,
    opcodes.TUPLE2: 2,
    opcodes.TUPLE3: 3,
}


@dataclass(eq=False, slots=True, repr=False)
class PickledObject:
    """Stands for a class or a function that a pickle names, or for the object that calling one would have made.

    Attributes:
        name: The class's or the function's name, with its module.
        arguments: What it would have been called with.
        state: What the object would have been filled with; most often a dict of its attributes.
        items: Its items, if it is of a subclass of dict.
    """

    name: str
    arguments: Any = ()
    state: Any = None
    items: dict[Any, Any] | None = None

    @property
    def short_name(self) -> str:
        """The name without its module."""
        return self.name.rpartition(".")[2]


def parse(data: bytes | memoryview, unwanted: Container[str] = ()) -> Any:
    """Return the value of a pickle of protocol 2 to 5. A large dict in an `unwanted` attribute may lack items.

    This loop runs several times for each word of a model, so it handles the commonest opcodes itself, without a call.

    Raises:
        EOFError: If the pickle is cut off. If it is damaged, the error is one of `DAMAGE_ERRORS`.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: list[Any] = []  # from protocol 4 on, where each value takes the next place
    numbered_memo: dict[int, Any] = {}  # before that, where the pickle gives its place
    position = 0
    next_run = 0  # the position from which a run of strings is worth looking for again
    while position < len(data):
        byte = data[position]
        position += 1
        if byte == _MEMOIZE:
            memo.append(stack[-1])
            # From gensim 4 on, most of a pickle is a list of strings, which is read many at a time.
            if position >= next_run and data[position : position + 1] == opcodes.SHORT_BINUNICODE:
                strings, position = _read_strings(data, position)
                stack += strings
                memo += strings
                if len(strings) < _MIN_RUN:
                    next_run = position + _BYTES_AFTER_SHORT_RUN
        elif byte in _OPERAND_READERS:
            action, unpack, size = _OPERAND_READERS[byte]
            if position + size > len(data):
                break
            (number,) = unpack(data, position)
            position += size
            if action == "get":
                stack.append((memo or numbered_memo)[number])
            elif action == "push":
                stack.append(number)
            elif action == "put":
                numbered_memo[number] = stack[-1]
            elif action != "skip":
                if position + number > len(data):
                    break
                content = data[position : position + number]
                position += number
                if action == "text":
                    stack.append(str(content, "utf-8", "surrogatepass"))
                elif action == "bytes":
                    stack.append(content if number > _MAX_BYTES_COPIED else bytes(content))
                else:
                    stack.append(int.from_bytes(content, "little", signed=True))
        else:
            opcode = bytes([byte])
            if opcode == opcodes.STOP:
                if memo and numbered_memo:
                    raise ValueError("the memo is filled in two ways")
                return stack.pop()
            if opcode == opcodes.GLOBAL:
                module, position = _read_line(data, position)
                name, position = _read_line(data, position)
                stack.append(PickledObject(f"{module}.{name}"))
            elif opcode == opcodes.INT:
                digits, position = _read_line(data, position)
                stack.append(int(digits))
            elif opcode == opcodes.MARK and _is_unwanted_dict(stack, unwanted):
                marks.append(len(stack))
                position = _NUMBERED_ITEMS.match(data, position).end()  # type: ignore[union-attr]
            else:
                _execute(opcode, stack, marks)
    raise EOFError


def _read_strings(data: bytes | memoryview, start: int) -> tuple[list[str], int]:
    """Return some of the short strings that follow each other from `start`, if any, and the position after them.

    Each is an opcode, its length as one byte, its text, and the opcode that puts it in the memo.
    """
    window = np.frombuffer(data, np.uint8, min(_RUN_BYTES, len(data) - start), start)
    # The bytes that part two strings may also occur within one. The run ends where a length does not lead to them.
    [ends] = ((window[:-1] == _MEMOIZE) & (window[1:] == opcodes.SHORT_BINUNICODE[0])).nonzero()
    starts = np.concatenate([[0], ends + 1])[:-1]
    is_whole = starts + 2 + window[starts + 1] == ends
    whole = int(np.append(is_whole, False).argmin())
    if not whole:
        return [], start

    # The texts are decoded in one call, with three zeros between each two.
    run = window[: ends[whole - 1]].copy()
    run[ends[: whole - 1]] = 0
    run[starts[:whole]] = 0
    run[starts[:whole] + 1] = 0
    if len(run) - np.count_nonzero(run) != 3 * whole - 1:  # a text has a zero of its own
        return [], start
    return run[2:].tobytes().decode("utf-8", "surrogatepass").split("\0\0\0"), start + len(run) + 1


def _is_unwanted_dict(stack: list[Any], unwanted: Container[str]) -> bool:
    """Return whether the top of the stack is a dict, and below it the name of an unwanted attribute."""
    return len(stack) > 1 and type(stack[-1]) is dict and type(stack[-2]) is str and stack[-2] in unwanted


def _read_line(data: bytes | memoryview, start: int) -> tuple[str, int]:
    """Return the line that begins at `start`, and the position after its line feed."""
    line = _LINE.match(data, start)
    if line is None:
        raise ValueError("a line has no end")
    return str(line[1], "utf-8"), line.end()


def _pop_from(stack: list[Any], start: int) -> list[Any]:
    """Remove the values from `start` to the top of the stack, and return them."""
    if start < 0:
        raise ValueError("the stack is empty")
    values = stack[start:]
    del stack[start:]
    return values


def _execute(opcode: bytes, stack: list[Any], marks: list[int]) -> None:
    """Carry out an opcode that has no operand after it."""
    match opcode:
        case opcodes.MARK:
            marks.append(len(stack))
        case opcodes.EMPTY_DICT:
            stack.append({})
        case opcodes.REDUCE | opcodes.NEWOBJ:
            function, arguments = _pop_from(stack, len(stack) - 2)
            stack.append(_record_call(function, arguments))
        case opcodes.BUILD:
            state = stack.pop()
            stack[-1].state = state
        case opcodes.SETITEMS | opcodes.SETITEM:
            start = marks.pop() if opcode == opcodes.SETITEMS else len(stack) - 2
            keys_and_values = _pop_from(stack, start)
            _set_items(stack[-1], keys_and_values)
        case opcodes.APPENDS | opcodes.ADDITEMS | opcodes.APPEND:
            start = len(stack) - 1 if opcode == opcodes.APPEND else marks.pop()
            values = _pop_from(stack, start)
            if not isinstance(stack[-1], PickledObject):
                stack[-1].extend(values)
        case opcodes.TUPLE | opcodes.FROZENSET:
            stack.append(_pop_from(stack, marks.pop()))
        case _ if opcode in _FIXED_LENGTHS:
            stack.append(_pop_from(stack, len(stack) - _FIXED_LENGTHS[opcode]))
        case _ if opcode in _CONSTANTS:
            stack.append(_CONSTANTS[opcode])
        case opcodes.STACK_GLOBAL:
            module_and_name = _pop_from(stack, len(stack) - 2)
            stack.append(PickledObject(".".join(module_and_name)))
        case opcodes.NEWOBJ_EX:
            function, arguments, _keywords = _pop_from(stack, len(stack) - 3)
            stack.append(_record_call(function, arguments))
        case opcodes.OBJ:
            function, *arguments = _pop_from(stack, marks.pop())
            stack.append(_record_call(function, arguments))
        case opcodes.POP:
            _pop_from(stack, len(stack) - 1)
        case opcodes.POP_MARK:
            _pop_from(stack, marks.pop())
        case _:
            raise ValueError(f"unknown opcode {opcode!r}")


def _record_call(function: PickledObject, arguments: list[Any]) -> Any:
    """Return what stands for the result of a call, which is not made."""
    if function.name == "_codecs.encode":  # how Python 3 writes bytes in protocol 2
        return arguments[0].encode("latin-1")
    if function.short_name in ("_reconstructor", "__newobj__"):  # these make an object of their first argument's class
        return PickledObject(arguments[0].name, arguments)
    return PickledObject(function.name, arguments)


def _set_items(target: Any, keys_and_values: list[Any]) -> None:
    """Put alternating keys and values into a dict. A key that was a tuple is a list here, and is left out."""
    if isinstance(target, PickledObject):
        if target.items is None:
            target.items = {}
        target = target.items
    pairs = zip(keys_and_values[::2], keys_and_values[1::2], strict=True)
    target.update(pair for pair in pairs if not isinstance(pair[0], list | dict))


def decode_name(name: Any) -> Any:
    """Return a name as a string. Python 2 pickled names as bytes."""
    return name.decode("latin-1") if isinstance(name, bytes) else name


def attributes_of(value: Any) -> dict[Any, Any]:
    """Return the attributes of a pickled object by their names, and none for any other value."""
    if not isinstance(value, PickledObject) or not isinstance(value.state, dict):
        return {}
    return {decode_name(name): attribute for name, attribute in value.state.items()}


def decode_numpy(value: Any) -> Any:
    """Return a pickled NumPy array as an array, and a NumPy scalar as Python's own. Any other value is unchanged."""
    if not isinstance(value, PickledObject) or not value.name.startswith("numpy."):
        return value
    if value.short_name == "scalar":
        dtype = _decode_dtype(value.arguments[0])
        data = value.arguments[1]
        if dtype.kind == "U":
            return data.decode("utf-32-be" if dtype.byteorder == ">" else "utf-32-le").rstrip("\0")
        return np.frombuffer(data, dtype).item()
    if value.short_name == "_frombuffer":  # in protocol 5
        data, pickled_dtype, shape, order = value.arguments[:4]
    elif value.short_name == "_reconstruct":
        *_, shape, pickled_dtype, is_fortran, data = value.state
        order = "F" if is_fortran else "C"
    else:
        return value
    array: NDArray[Any] = np.frombuffer(data, _decode_dtype(pickled_dtype)).reshape(shape, order=order)
    return array


def _decode_dtype(pickled_dtype: PickledObject) -> np.dtype[Any]:
    """Return a type of numbers or of strings, and raise for any other: an array of objects holds pointers."""
    byte_order = decode_name(pickled_dtype.state[1]).replace("|", "=")
    code = byte_order + decode_name(pickled_dtype.arguments[0])
    if not re.fullmatch(r"[<>=]([fiub][1248]|[US]\d{1,6})", code):
        raise ValueError(f"an array of type {code[:20]!r}")
    return np.dtype(str(code))
