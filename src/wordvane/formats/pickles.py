"""A pickle read as data. Nothing that it names is imported or called: an object becomes a record of how to make it.

Python's own unpickler is not used, since even with harmless classes one damaged byte makes it allocate gigabytes.
Tuples and sets become lists. Python 2's strings stay bytes.
"""

import pickle as codes  # only for the names of its opcodes
import re
from dataclasses import dataclass
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(eq=False, slots=True, repr=False)
class Inert:
    """A class or function by its name, or what calling one would have made."""

    name: str
    arguments: Any = ()
    state: Any = None
    items: dict[Any, Any] | None = None  # of a subclass of dict

    @property
    def kind(self) -> str:
        return self.name.rpartition(".")[2]


# For each opcode that has a number after it: what it does with that, and the number's layout.
_NUMBERED = {
    getattr(codes, name)[0]: (action, Struct(layout).unpack_from, Struct(layout).size)
    for action, layouts in {
        "push": {"BININT1": "B", "BININT2": "<H", "BININT": "<i", "BINFLOAT": ">d"},
        "get": {"BINGET": "B", "LONG_BINGET": "<I"},
        "put": {"BINPUT": "B", "LONG_BINPUT": "<I"},
        "text": {"SHORT_BINUNICODE": "B", "BINUNICODE": "<I", "BINUNICODE8": "<Q"},
        "bytes": {"SHORT_BINSTRING": "B", "BINSTRING": "<I", "SHORT_BINBYTES": "B", "BINBYTES": "<I"}
        | {"BINBYTES8": "<Q", "BYTEARRAY8": "<Q"},
        "integer": {"LONG1": "B", "LONG4": "<I"},
        "skip": {"PROTO": "B", "FRAME": "<Q"},
    }.items()
    for name, layout in layouts.items()
}
_MEMOIZE = codes.MEMOIZE[0]
_CONSTANTS = {codes.NONE: None, codes.NEWTRUE: True, codes.NEWFALSE: False}
_TUPLES = {
    codes.EMPTY_TUPLE: 0,
    codes.EMPTY_LIST: 0,
    codes.EMPTY_SET: 0,
    codes.TUPLE1: 1,
    codes.TUPLE2: 2,
    codes.TUPLE3: 3,
}


def _call(function: Inert, arguments: list[Any]) -> Any:
    if function.name == "_codecs.encode":  # how Python 3 writes bytes in protocol 2
        return arguments[0].encode("latin-1")
    return Inert(arguments[0].name if function.kind in ("_reconstructor", "__newobj__") else function.name, arguments)


def _set_items(target: Any, flat: list[Any]) -> None:
    if isinstance(target, Inert):
        target.items = target = target.items or {}
    target.update(pair for pair in zip(flat[::2], flat[1::2], strict=True) if not isinstance(pair[0], list | dict))


def _step(opcode: bytes, stack: list[Any], marks: list[int]) -> None:
    """An opcode that has nothing after it."""

    def pop(start: int) -> list[Any]:
        if start < 0:
            raise ValueError("the stack is empty")
        items = stack[start:]
        del stack[start:]
        return items

    match opcode:
        case codes.MARK:
            marks.append(len(stack))
        case codes.EMPTY_DICT:
            stack.append({})
        case codes.REDUCE | codes.NEWOBJ | codes.NEWOBJ_EX:
            stack.append(_call(*pop(len(stack) - 2 - (opcode == codes.NEWOBJ_EX))[:2]))
        case codes.BUILD:
            state = stack.pop()
            stack[-1].state = state
        case codes.SETITEMS | codes.SETITEM:
            flat = pop(marks.pop() if opcode == codes.SETITEMS else len(stack) - 2)
            _set_items(stack[-1], flat)
        case codes.APPENDS | codes.ADDITEMS | codes.APPEND:
            items = pop(len(stack) - 1 if opcode == codes.APPEND else marks.pop())
            if not isinstance(stack[-1], Inert):
                stack[-1].extend(items)
        case codes.TUPLE | codes.FROZENSET:
            stack.append(pop(marks.pop()))
        case _ if opcode in _TUPLES:
            stack.append(pop(len(stack) - _TUPLES[opcode]))
        case _ if opcode in _CONSTANTS:
            stack.append(_CONSTANTS[opcode])
        case codes.STACK_GLOBAL:
            stack.append(Inert(".".join(pop(len(stack) - 2))))
        case codes.OBJ:
            kind, *arguments = pop(marks.pop())
            stack.append(_call(kind, arguments))
        case codes.POP | codes.POP_MARK:
            pop(marks.pop() if opcode == codes.POP_MARK else len(stack) - 1)
        case _:
            raise ValueError(f"unknown opcode {opcode!r}")


def parse(data: bytes) -> Any:
    """For protocols 2 to 5. Raises EOFError if it is cut off; and if damaged, one of `DAMAGE`."""
    stack, marks, memo, at = list[Any](), list[int](), dict[int, Any](), 0
    while at < len(data):
        opcode, at = data[at], at + 1
        if opcode == _MEMOIZE:
            memo[len(memo)] = stack[-1]
        elif opcode in _NUMBERED:
            action, unpack, size = _NUMBERED[opcode]
            if at + size > len(data):
                break
            (number,), at = unpack(data, at), at + size
            if action == "get":
                stack.append(memo[number])
            elif action == "push":
                stack.append(number)
            elif action == "put":
                memo[number] = stack[-1]
            elif action != "skip":
                if at + number > len(data):
                    break
                content, at = data[at : at + number], at + number
                if action == "text":
                    stack.append(content.decode("utf-8", "surrogatepass"))
                else:
                    stack.append(content if action == "bytes" else int.from_bytes(content, "little", signed=True))
        elif (code := data[at - 1 : at]) == codes.STOP:
            return stack.pop()
        elif code in (codes.GLOBAL, codes.INT):
            end = data.index(b"\n", data.index(b"\n", at) + 1 if code == codes.GLOBAL else at)
            line, at = data[at:end].decode(), end + 1
            stack.append(Inert(line.replace("\n", ".")) if code == codes.GLOBAL else int(line))
        else:
            _step(code, stack, marks)
    raise EOFError


DAMAGE = (ValueError, TypeError, LookupError, AttributeError, OverflowError)


def text(value: Any) -> Any:
    """A name, from either Python."""
    return value.decode("latin-1") if isinstance(value, bytes) else value


def attributes(owner: Any) -> dict[Any, Any]:
    state = owner.state if isinstance(owner, Inert) else None
    return {text(name): value for name, value in state.items()} if isinstance(state, dict) else {}


def _dtype(recipe: Inert) -> np.dtype[Any]:
    """Numbers and strings only: an array of objects is pointers."""
    code = text(recipe.state[1]).replace("|", "=") + text(recipe.arguments[0])
    if not re.fullmatch(r"[<>=]([fiub][1248]|[US]\d{1,6})", code):
        raise ValueError(f"an array of type {code[:20]!r}")
    return np.dtype(str(code))


def plain(value: Any) -> Any:
    """A NumPy array or scalar as such, and a scalar then as Python's. Anything else stays as it is."""
    if not isinstance(value, Inert) or not value.name.startswith("numpy."):
        return value
    if value.kind == "scalar":
        dtype, data = _dtype(value.arguments[0]), value.arguments[1]
        if dtype.kind == "U":
            return data.decode("utf-32-be" if dtype.byteorder == ">" else "utf-32-le").rstrip("\0")
        return np.frombuffer(data, dtype).item()
    if value.kind == "_frombuffer":
        data, dtype, shape, order = value.arguments[:4]
    elif value.kind == "_reconstruct":
        *_, shape, dtype, is_fortran, data = value.state
        order = "F" if is_fortran else "C"
    else:
        return value
    array: NDArray[Any] = np.frombuffer(data, _dtype(dtype)).reshape(shape, order=order)
    return array
