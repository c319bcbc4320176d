"""Study files, in TOML. The presets are study files too."""

import glob
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from cvicube.core.names import look_up, unknown

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"), key=lambda p: p.stem)}

REQUIRED = ("models", "algorithms", "indices")
_KEYS = (*REQUIRED, "sigma2", "realizations", "seed", "name", "keep_labels", "extends")
_NUMBERS: dict[str, type] = {"sigma2": float, "realizations": int, "seed": int}
_PATHS = ("use", "path", "annotation")
_ENTRY_KEYS = ("use", "name", "k", "sweep")  # a plug-in's own parameters keep their letter case


def preset_path(name: str) -> Path:
    return look_up("preset", name, PRESETS)


def read_study_file(path: Path) -> dict[str, Any]:
    """Return the arguments of `Study`. `extends` names a preset that supplies the keys which the file leaves out."""
    settings = _lower_keys(_parsed(path))
    for key in settings:
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
    for key in settings.keys() & _NUMBERS.keys():
        settings[key] = _unquoted(settings[key], _NUMBERS[key])
    inherited = read_study_file(preset_path(settings.pop("extends"))) if "extends" in settings else {}
    for axis in REQUIRED:
        if axis in settings:
            entries = settings[axis] if isinstance(settings[axis], list) else [settings[axis]]
            settings[axis] = [_anchored(entry, path.parent) for entry in entries]
        elif axis == "algorithms" and any("partitions" in m for m in settings.get("models", []) if isinstance(m, dict)):
            settings[axis] = inherited.get(axis, [])
        elif axis not in inherited:
            raise ValueError(f"the key {axis!r} is missing; `cvicube init` writes an example")
    return inherited | {"name": path.stem} | settings


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text := path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " "))
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it with that encoding") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = ":\n" + text.split("\n")[int(place[1]) - 1][:200] if place else ""
        raise ValueError(f"it is not valid TOML. {error}{line}") from None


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
    for key in entry.keys() & {*REQUIRED, "sigma2", "realizations", "keep_labels"}:
        raise ValueError(f"{key!r} landed inside an entry; move it above the first [[table]] heading")
    anchored = {key: _anchored(value, folder) if key == "use" else value for key, value in entry.items()}
    if isinstance(path := entry.get("path"), str):
        is_glob = glob.has_magic(path) and not (folder / path).exists()
        anchored["path"] = (
            path if path.startswith("~") else str(Path(glob.escape(str(folder)) if is_glob else folder) / path)
        )
    if isinstance(entry.get("annotation"), str):
        anchored["annotation"] = str(folder / entry["annotation"])
    return anchored


def relative_to(folder: Path, entry: Any) -> Any:
    """Return an entry with its paths as the study file in `folder` had them."""
    if isinstance(entry, dict):
        return {key: relative_to(folder, value) if key in _PATHS else value for key, value in entry.items()}
    if not isinstance(entry, str):
        return entry
    return entry.removeprefix(f"{glob.escape(str(folder))}{os.sep}").removeprefix(f"{folder}{os.sep}")
