"""Study files, in TOML. The presets are study files too."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from cvicube.core.names import look_up, unknown

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"), key=lambda p: p.stem)}

_REQUIRED = ("models", "algorithms", "indices")
_KEYS = (*_REQUIRED, "sigma2", "realizations", "seed", "name", "extends")
_NUMBERS: dict[str, type] = {"sigma2": float, "realizations": int, "seed": int}
_ENTRY_KEYS = ("use", "name", "k", "sweep")  # a plug-in's own parameters keep their letter case


def preset_path(name: str) -> Path:
    return look_up("preset", name, PRESETS)


def read_study_file(path: Path) -> dict[str, Any]:
    """Return the arguments of `Study`. `extends` names a preset that supplies the keys which the file leaves out."""
    settings = _lower_keys(tomllib.loads(path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")))
    for key in settings:
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
    for key in settings.keys() & _NUMBERS.keys():
        settings[key] = _unquoted(settings[key], _NUMBERS[key])
    inherited = read_study_file(preset_path(settings.pop("extends"))) if "extends" in settings else {}
    for axis in _REQUIRED:
        if axis in settings:
            entries = settings[axis] if isinstance(settings[axis], list) else [settings[axis]]
            settings[axis] = [_anchored(entry, path.parent) for entry in entries]
        elif axis not in inherited:
            raise ValueError(f"the key {axis!r} is missing; `cvicube init` writes an example")
    return inherited | {"name": path.stem} | settings


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    lowered = {key.lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("two keys differ only in their letter case")
    return lowered


def _unquoted(value: Any, number: type) -> Any:
    """Read "50" as 50. `Study` names whatever is still not a number."""
    if isinstance(value, list):
        return [_unquoted(item, number) for item in value]
    with suppress(ValueError):
        return number(value) if isinstance(value, str) else value
    return value


def _anchored(entry: Any, folder: Path) -> Any:
    """Make the paths in an entry relative to the study file."""
    if isinstance(entry, str):
        return str(folder / entry) if re.search(r"\.py:\w+$", entry) else entry
    if not isinstance(entry, dict):
        return entry
    entry = {key.lower() if key.lower() in _ENTRY_KEYS else key: value for key, value in entry.items()}
    for key in entry.keys() & {*_REQUIRED, "sigma2", "realizations"}:
        raise ValueError(f"{key!r} landed inside an entry; move it above the first [[table]] heading")
    anchored = {key: _anchored(value, folder) if key == "use" else value for key, value in entry.items()}
    return anchored | ({"path": str(folder / entry["path"])} if isinstance(entry.get("path"), str) else {})
