"""Finding every public callable, and what its docstring lacks."""

import dataclasses
import enum
import inspect
import re
import sys
from functools import cached_property

import wordvane as wv


def _is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("wordvane")


def _function_of(member):
    """The plain function behind a method or a property; None for anything else."""
    if isinstance(member, property):
        return member.fget
    if isinstance(member, cached_property):
        return member.func
    if isinstance(member, classmethod | staticmethod):
        return member.__func__
    return member if inspect.isfunction(member) else None


def _classes_named_in(annotation, module):
    """Our classes in a return annotation. Users get those objects, so they are public too."""
    for name in re.findall(r"\b[A-Z]\w+", str(annotation)):
        found = getattr(sys.modules[module], name, None)
        if inspect.isclass(found) and _is_ours(found):
            yield found


def public_objects():
    """The public functions, classes, methods and properties, by their full names."""
    found = {}
    modules = set()

    def visit_module(module):
        if module not in modules:
            modules.add(module)
            for name in dir(wv) if module is wv else getattr(module, "__all__", ()):
                visit(getattr(module, name))

    def visit(thing):
        if inspect.ismodule(thing):
            visit_module(thing)
            return
        function = _function_of(thing)
        target = function or thing
        if not callable(target) or not _is_ours(target):
            return
        name = f"{target.__module__}.{target.__qualname__}"
        if name in found:
            return
        found[name] = thing
        if function:
            for result in _classes_named_in(function.__annotations__.get("return"), function.__module__):
                visit(result)
        else:
            for member in dir(thing):
                attribute = inspect.getattr_static(thing, member, None)
                if _function_of(attribute) and (not member.startswith("_") or member == "__call__"):
                    visit(attribute)

    visit_module(wv)
    return found


def docstring_of(thing):
    return inspect.cleandoc((_function_of(thing) or thing).__doc__ or "")


def _is_record(kind):
    return dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")


def _undescribed(names, docstring):
    return [f"a description of {name}" for name in names if not re.search(rf"^ +\*{{0,2}}{name}: \S", docstring, re.M)]


def lacks(thing):
    """What the docstring still needs. A property needs only a sentence, and a result only its attributes."""
    docstring = docstring_of(thing)
    if not docstring or docstring.startswith(f"{getattr(thing, '__name__', '')}("):  # made up by dataclass
        return ["a docstring"]
    if isinstance(thing, property | cached_property):
        return []
    if inspect.isclass(thing):
        if issubclass(thing, BaseException | enum.Enum) or not _is_exported(thing):
            names = inspect.signature(thing).parameters if _is_record(thing) else ()
            return _undescribed([name for name in names if not name.startswith("_")], docstring)
        if "\nAttributes:" in docstring and "\nArgs:" not in docstring:  # users get it, and do not make it
            names = inspect.signature(thing).parameters if _is_record(thing) else ()
            return _undescribed([name for name in names if not name.startswith("_")], docstring)
        names = inspect.signature(thing).parameters
        sections = ["Example:"]
    else:
        function = _function_of(thing)
        names = [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]
        sections = ["Example:"]
        if function.__annotations__.get("return") is not None:
            sections.append("Returns:")
        if re.search(r"^\s+raise |\brequire_\w+\(", inspect.getsource(function), re.M):
            sections.append("Raises:")
    missing = [f"a section {section}" for section in sections if f"\n{section}" not in docstring]
    if ">>> " not in docstring:
        missing.append("a line that starts with >>>")
    return _undescribed(names, docstring) + missing


def _is_exported(kind):
    modules = [module for name, module in sys.modules.items() if name.startswith("wordvane")]
    return any(
        kind.__name__ in vars(module).get("__all__", ()) and getattr(module, kind.__name__) is kind
        for module in modules
    )
