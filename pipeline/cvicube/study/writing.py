"""Writing a study back as a study file, for whoever wants to run it again."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cvicube.core.provenance import is_built_in
from cvicube.study.file import REQUIRED


def is_plain(value: Any) -> bool:
    """Whether a study file can hold a value."""
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_plain(item) for key, item in value.items())
    return all(map(is_plain, value)) if isinstance(value, list | tuple) else isinstance(value, str | int | float)


def entry_of(component: Any) -> dict[str, Any] | None:
    """Return the nearest thing to an entry for an object that was given in Python. It never holds source code."""
    code = getattr(component.function, "wrapped", component.function)
    name = getattr(code, "__name__", type(code).__name__)
    if is_built_in(code) and (name == "given" or component.params.get("standard_error")):
        return None  # a study adds these by itself
    module = getattr(code, "__module__", None) or ""
    use = f"{Path(code.__code__.co_filename).stem}.py:{name}" if hasattr(code, "__code__") else f"{module}:{name}"
    params = code.get_params(deep=False) if hasattr(code, "get_params") else {}
    params = {key: value for key, value in (params | dict(component.params)).items() if is_plain(value)}
    return _entry(component.name, component.definition() | {"params": params}, use)


def _entry(name: str, definition: Mapping[str, Any], plug_in: str = "FILE.py:FUNCTION") -> dict[str, Any]:
    use, params = definition["use"], definition["params"]
    if isinstance(use, dict) and "classes" in use:
        entry = {"use": "labelled", "path": f"{name}.csv"}
    elif isinstance(use, str) and re.fullmatch(r"\w+( revision \d+)?", use):
        function = use.partition(" ")[0]
        entry = {"use": name if name == f"varied_{function}" else function.replace("gaussian_blobs", "blobs")}
    else:
        entry = {"use": plug_in} | {key: definition[key] for key in definition.keys() & {"greater_is_better"}}
    family, k = definition.get("family", name), definition.get("k")
    settings = {"name": family} if family != entry["use"] else {}
    settings |= {key: value for key, value in params.items() if is_plain(value)} | ({"k": k} if k else {})
    settings |= {"metric": definition["metric"]} if isinstance(definition.get("metric"), str) else {}
    if family != name and (key := name[len(family) + 1 :].partition("=")[0]) in settings:
        settings["sweep"] = {key: [settings.pop(key)]}  # so that it keeps its family, and with it its seeds
    return entry | settings


def as_toml(attrs: Mapping[str, Any]) -> str:
    """Return a study file that runs the study of a cube with these attributes. It holds no source code."""
    study, known = json.loads(attrs["study"]), json.loads(attrs.get("entries", "{}"))
    keys = "name", "seed", "realizations", "sigma2", "keep_labels"
    lines = [f"{key} = {_toml(study[key])}" for key in keys if key in study]
    for axis in REQUIRED:
        entries = [known.get(axis, {}).get(name, _entry(name, one)) for name, one in study[axis].items()]
        lines += [f"{axis} = [", *dict.fromkeys(f"    {_toml(entry)}," for entry in entries if entry), "]"]
    return "\n".join(lines) + "\n"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        keys = [key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _toml(key) for key in value]
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in zip(keys, value.values(), strict=True)) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
