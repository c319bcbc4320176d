"""Reading a user's code: its text without what cannot change a result, and digests of the packages that it imports."""

import ast
import dis
import inspect
import linecache
import sys
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

# Built-in components rest on these too, so a store lists their versions instead of holding to one.
PLATFORM = frozenset({"cvicube", "numpy", "numba", "scipy", "sklearn", "pandas", *sys.stdlib_module_names})
_MOST_PARSED = 100  # files; a larger package is known by its bytes, and what it imports is not followed


def short_digest(content: bytes) -> str:
    return f"sha256:{sha256(content).hexdigest()[:16]}"


def source_of(code: FunctionType | ModuleType) -> str:
    """Return the source without comments or layout, or the bytecode's digest where its source cannot be read."""
    with suppress(OSError, TypeError, SyntaxError):
        if isinstance(code, ModuleType) or _is_current(code.__code__):
            text = inspect.getsource(code if isinstance(code, ModuleType) else code.__code__)
            return ast.unparse(ast.parse(textwrap.dedent(text)))
    parts = [
        (part.co_code, part.co_names, [_constant(c, code.__doc__) for c in part.co_consts if type(c) is not CodeType])
        for part in (nested(code.__code__) if isinstance(code, FunctionType) else [])
    ]
    return f"{code.__name__} {short_digest(str(parts).encode())}"


def without_docstrings(source: str | bytes) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        is_documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        if is_documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree)


def nested(code: CodeType) -> list[CodeType]:
    return [code, *(part for c in code.co_consts if isinstance(c, CodeType) for part in nested(c))]


def imported_by(code: CodeType, module: str) -> set[str]:
    """Return the top-level names that some code of a module imports, at any depth."""
    names = set()
    for part in nested(code):
        steps = [step for step in dis.get_instructions(part) if step.opname != "EXTENDED_ARG"]
        # Two steps before an import lies the number of its leading dots.
        names |= {module if steps[i - 2].argval else s.argval for i, s in enumerate(steps) if s.opname == "IMPORT_NAME"}
        if {"import_module", "__import__"} & set(part.co_names):
            names |= {text for text in part.co_consts if isinstance(text, str)}
    return {top for name in names if (top := name.partition(".")[0]).isidentifier()} - PLATFORM


def package_digests(names: Iterable[str]) -> dict[str, str]:
    """Return a digest of each of these packages or modules that can be found, and of those that they import."""
    digests, waiting, seen = {}, set(names), set(PLATFORM)
    while waiting := waiting - seen:
        seen.add(name := waiting.pop())
        if files := files_of(name):
            read = [_read(file, len(files) <= _MOST_PARSED, name, *_stamp(file)) for file in files]
            digests[name] = _as_loaded(name, short_digest("".join(digest for digest, _ in read).encode()))
            waiting.update(*(imports for _, imports in read))
    return dict(sorted(digests.items()))


def files_of(name: str) -> list[Path]:
    """Return the code files of a top-level module or package, without importing it."""
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None or not spec.submodule_search_locations:
        return [Path(spec.origin)] if spec and spec.origin and Path(spec.origin).is_file() else []
    return sorted(
        file
        for folder in spec.submodule_search_locations
        for file in Path(folder).rglob("*")
        if file.name.endswith((".py", *EXTENSION_SUFFIXES)) and "tests" not in file.relative_to(folder).parts
    )


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_ctime_ns, status.st_size


@lru_cache(maxsize=2**14)
def _read(file: Path, parse: bool, package: str, *stamp: int) -> tuple[str, set[str]]:
    content = file.read_bytes()
    if parse and file.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            imports = imported_by(compile(content, file, "exec", dont_inherit=True), package)
            return short_digest(f"{file.name} {without_docstrings(content)}".encode()), imports
    return short_digest(content), set()


def _as_loaded(name: str, digest: str) -> str:
    """A module that is edited after its import is neither its old nor its new self, until it is imported again."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    first = digest if spec is None else vars(spec).setdefault("cvicube_digest", digest)
    return digest if first == digest else f"{digest}, but imported as {first}"


def _is_current(code: CodeType) -> bool:
    """Whether a function's file still holds the code that runs. In a long session it may have been edited since."""
    file = Path(code.co_filename)
    if file.suffix != ".py" or not file.is_file():
        return True
    linecache.checkcache(code.co_filename)
    return code in _compiled("".join(linecache.getlines(code.co_filename)))


@lru_cache(maxsize=32)
def _compiled(source: str) -> set[CodeType]:
    return set(nested(compile(source, "", "exec", dont_inherit=True)))


def _constant(value: object, docstring: str | None) -> object:
    if isinstance(value, tuple):
        return [_constant(item, None) for item in value]
    return sorted(value, key=str) if isinstance(value, frozenset) else None if value == docstring else value
