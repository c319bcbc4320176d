"""A description of code and values that is the same in every process, and changes when they do."""

import inspect
import json
import site
import sys
import sysconfig
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property, partial
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from cvicube.core.arrays import is_sparse
from cvicube.core.sources import (
    PLATFORM,
    imported_by,
    nested,
    package_digests,
    short_digest,
    source_of,
    without_docstrings,
)

Function = TypeVar("Function", bound=Callable[..., Any])

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def is_built_in(function: object) -> bool:
    return (getattr(function, "__module__", None) or "").startswith("cvicube.")


def revised(revision: int) -> Callable[[Function], Function]:
    """Mark a built-in function whose values differ from an earlier release's, so that no store mixes the two."""

    def mark(function: Function) -> Function:
        vars(function)["revision"] = revision
        return function

    return mark


def describe(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Return JSON types: a user's code by its source, an installed package's by a digest, and an array likewise."""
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
            return _describe_module(value)
        case type() | FunctionType() if is_built_in(value):
            return value.__name__ + (f" revision {value.revision}" if "revision" in vars(value) else "")  # type: ignore[union-attr]
        case type() | FunctionType() if _is_library(value.__module__):
            return _with_imports(f"{value.__module__}.{value.__qualname__}", value.__module__)
        case FunctionType():
            imports = package_digests(imported_by(value.__code__, value.__module__ or ""))
            code: dict[str, Any] = {"source": source_of(value), "uses": inner(_used_by(value))}
            return code | ({"imports": imports} if imports else {})
        case type():
            return inner(_members(value))
    return _describe_object(value, inner)


def _describe_module(module: ModuleType) -> Any:
    """A user's module that stands alone is shown by its source."""
    name = module.__name__
    if _is_library(name):
        return _with_imports(name, name)
    imports = package_digests([name.partition(".")[0]])
    stands_alone = list(imports) == [name] and not hasattr(module, "__path__") and "," not in imports[name]
    return {"name": name, "imports": imports} if imports and not stands_alone else source_of(module)


def _describe_object(value: Any, inner: Callable[[Any], Any]) -> Any:
    module = type(value).__module__
    if hasattr(value, "get_params"):
        return {"class": inner(type(value)), "params": inner(value.get_params(deep=False))}
    if is_dataclass(value):
        state = {field.name: inner(getattr(value, field.name)) for field in fields(value)}
        return state if _is_platform(module) else state | {"class": inner(type(value))}
    if is_sparse(value):
        matrix = value.tocsr()
        return {"sparse": inner([matrix.shape, matrix.data, matrix.indices.astype(int), matrix.indptr.astype(int)])}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        content = str(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
        return f"array {array.shape} {short_digest(content)}"
    if hasattr(value, "__wrapped__") or inspect.ismethod(value):
        return inner(getattr(value, "__wrapped__", None) or [value.__func__, value.__self__])
    if isinstance(value, property | cached_property | np.vectorize):
        return inner([getattr(value, name, None) for name in ("fget", "func", "pyfunc")])
    if _is_platform(module) or (_is_library(module) and (inspect.isroutine(value) or not callable(value))):
        name = getattr(value, "__name__", type(value).__qualname__)
        return _with_imports(name, getattr(value, "__module__", None) or module)
    return {"class": inner(type(value)), "state": inner(getattr(value, "__dict__", {}))}


def fingerprint(description: Any) -> str:
    """Return a text that is equal for two descriptions exactly when they differ in nothing but docstrings."""

    def stripped(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: stripped(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return [stripped(item) for item in part]
        if isinstance(part, str) and "\n" in part and ('"""' in part or "'''" in part):
            with suppress(SyntaxError):
                part = without_docstrings(part)
        return part.strip() if isinstance(part, str) and "\n" in part else part

    return json.dumps(stripped(description), sort_keys=True)


def imports_in(description: Any) -> dict[str, str]:
    """Return the digest of every package that a description rests on."""
    parts = description.values() if isinstance(description, dict) else description
    found = {} if not isinstance(description, dict | list) else [imports_in(part) for part in parts]
    own = description.get("imports") if isinstance(description, dict) else None
    return {name: digest for some in [*found, own] if isinstance(some, dict) for name, digest in some.items()}


def _with_imports(name: str, module: str | None) -> Any:
    imports = package_digests([(module or "builtins").partition(".")[0]])
    return {"name": name, "imports": imports} if imports else name


def _is_platform(module: str | None) -> bool:
    return (module or "builtins").partition(".")[0] in PLATFORM


def _is_library(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return _is_platform(module) or file.startswith(_LIBRARY_FOLDERS) or (module or "").startswith("_cython")


def _members(kind: type) -> dict[str, Any]:
    """Return a class's methods, constants and bases."""
    code = FunctionType | staticmethod | classmethod | property | cached_property
    data = int | float | str | tuple | list | dict | np.ndarray
    members = {
        name: item
        for name, item in vars(kind).items()
        if isinstance(item, code) or (isinstance(item, data) and not name.startswith("__"))
    }
    bases = [base for base in kind.__bases__ if not _is_platform(base.__module__)]
    return members | ({"bases": bases} if bases else {})


def _used_by(function: FunctionType) -> dict[str, Any]:
    """Return the globals, enclosed variables and defaults that a function reads."""
    names = sorted({name for code in nested(function.__code__) for name in code.co_names})
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    enclosed = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    defaults = {"defaults": [function.__defaults__, function.__kwdefaults__]}
    return used | {name: cell.cell_contents for name, cell in enclosed} | defaults
