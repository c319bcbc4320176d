"""A description of code and values that is the same in every process, and changes when they do."""

import ast
import inspect
import site
import sys
import sysconfig
import textwrap
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from hashlib import sha256
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def is_built_in(function: object) -> bool:
    return (getattr(function, "__module__", None) or "").startswith("cvicube.")


def describe(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Return JSON types: a library's code by its name, a user's by its source, an array by its digest."""
    if id(value) in within:
        return "itself"
    inner = partial(describe, within=(*within, id(value)))
    match value:
        case None | bool() | int() | str():
            return value
        case float() | np.generic():
            plain = value.item() if isinstance(value, np.generic) else value
            return plain if isinstance(plain, int | float) and np.isfinite(plain) else str(plain)
        case PurePath() | range() | bytes():
            return str(value)
        case Mapping():
            return {str(key): inner(item) for key, item in value.items()}
        case list() | tuple():
            return [inner(item) for item in value]
        case set() | frozenset():
            return sorted(map(inner, value), key=str)
        case partial():
            return inner([value.func, value.args, value.keywords])
        case ModuleType():
            return value.__name__ if _is_library(value.__name__) else _source(value)
        case type() | FunctionType() if _is_library(value.__module__):
            return value.__name__ if is_built_in(value) else f"{value.__module__}.{value.__qualname__}"
        case FunctionType():
            return {"source": _source(value), "uses": inner(_used_by(value))}
        case type():
            return inner({name: item for name, item in vars(value).items() if isinstance(item, FunctionType)})
    if hasattr(value, "get_params"):
        return {"class": inner(type(value)), "params": inner(value.get_params(deep=False))}
    if is_dataclass(value):
        return {field.name: inner(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        content = str(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
        return f"array {array.shape} sha256:{sha256(content).hexdigest()[:16]}"
    if hasattr(value, "__wrapped__") or inspect.ismethod(value):
        return inner(getattr(value, "__wrapped__", None) or [value.__func__, value.__self__])
    if _is_library(type(value).__module__):
        return getattr(value, "__name__", type(value).__qualname__)
    return {"class": inner(type(value)), "state": inner(getattr(value, "__dict__", {}))}


def _is_library(module: str | None) -> bool:
    if (module or "builtins").partition(".")[0] in {"cvicube", *sys.stdlib_module_names}:
        return True
    return (getattr(sys.modules.get(module or ""), "__file__", None) or "").startswith(_LIBRARY_FOLDERS)


def _source(code: FunctionType | ModuleType) -> str:
    """Return the source without comments or layout, or the bytecode's digest where there is no source to read."""
    try:
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(code))))
    except (OSError, TypeError, SyntaxError):
        parts = [
            (part.co_code, part.co_names, [describe(c) for c in part.co_consts if not isinstance(c, CodeType)])
            for part in (_nested(code.__code__) if isinstance(code, FunctionType) else [])
        ]
        return f"{code.__name__} sha256:{sha256(str(parts).encode()).hexdigest()[:16]}"


def _used_by(function: FunctionType) -> dict[str, Any]:
    """Return the globals, enclosed variables and defaults that a function reads."""
    names = sorted({name for code in _nested(function.__code__) for name in code.co_names})
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    enclosed = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    defaults = {"defaults": [function.__defaults__, function.__kwdefaults__]}
    return used | {name: cell.cell_contents for name, cell in enclosed} | defaults


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(part for c in code.co_consts if isinstance(c, CodeType) for part in _nested(c))]
