"""Loading a user's code from `file.py:name`."""

import sys
from contextlib import suppress
from hashlib import sha256
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from cvicube.core.names import unknown
from cvicube.core.sources import imported_by, package_digests, short_digest

FOLDERS: set[str] = set()
"""The plug-ins' folders that were added to `sys.path`."""
_HELPERS: dict[str, str] = {}


def is_reference(name: object) -> bool:
    return isinstance(name, str) and ":" in name


def load(reference: str) -> Any:
    """Return the object named by `file.py:name` or `installed.module:name`."""
    source, _, name = reference.rpartition(":")
    if source.endswith(".py") and not Path(source).is_file():
        raise ValueError(f"{reference}: there is no file {source}")
    try:
        module = _run(Path(source).resolve()) if source.endswith(".py") else import_module(source)
    except Exception as error:
        raise ValueError(f"{reference}: loading {source} raised {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        raise ValueError(f"{source}: {unknown('name', name, (n for n in vars(module) if not n.startswith('_')))}")
    return getattr(module, name)


def search(folder: str) -> None:
    """Let plug-ins import from their folder when they are called, and not only while they are loaded."""
    if folder in FOLDERS and folder in sys.path:
        sys.path.remove(folder)
    if folder not in sys.path:  # after the libraries, and before the folders of earlier plug-ins
        sys.path.insert(next((i for i, entry in enumerate(sys.path) if entry in FOLDERS), len(sys.path)), folder)
        FOLDERS.add(folder)


def _run(path: Path) -> ModuleType:
    """Run a file as a module. It travels to workers by value, with the modules that it imports from beside it."""
    import cloudpickle

    search(str(path.parent))
    helpers = _helpers(path)
    name = f"{path.stem}_{sha256(bytes(path) + path.read_bytes() + str(helpers).encode()).hexdigest()[:12]}"
    if any(_HELPERS.get(helper, version) != version for helper, version in helpers.items()):
        for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] in helpers or loaded == name]:
            cached = getattr(sys.modules.pop(loaded), "__cached__", None)
            with suppress(OSError, TypeError):
                Path(cached).unlink()  # type: ignore[arg-type]
    _HELPERS.update(helpers)
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path)
    assert spec is not None
    before = set(sys.modules)
    module = sys.modules[name] = module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    try:
        # Not the loader, whose cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    finally:
        sys.path.remove(str(path.parent))
    for new in set(sys.modules) - before:
        file = Path(getattr(sys.modules[new], "__file__", None) or "")
        if new == name or file in (path.parent / f"{new}.py", path.parent / new / "__init__.py"):
            cloudpickle.register_pickle_by_value(sys.modules[new])
    package_digests(helpers)  # notes them as they were imported, so that a later edit shows
    return module


def _helpers(path: Path) -> dict[str, str]:
    """Return the place and digest of each module that a file imports from beside it, directly or through another."""
    found: dict[str, str] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        with suppress(SyntaxError):  # its import will say so
            for name in sorted(imported_by(compile(file.read_bytes(), file, "exec"), "") - found.keys()):
                files = sorted([*path.parent.glob(f"{name}.py"), *path.parent.glob(f"{name}/**/*.py")])
                if files:
                    found[name] = f"{path.parent} {short_digest(b''.join(map(Path.read_bytes, files)))}"
                    waiting += files
    invalidate_caches()
    return found
