"""Loading a user's code from `file.py:name`."""

import sys
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from cvicube.core.names import unknown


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


def _run(path: Path) -> ModuleType:
    """Run a file as a module. It travels to workers by value, with the modules that it imports from beside it."""
    import cloudpickle

    name = f"{path.stem}_{sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}"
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
    return module
