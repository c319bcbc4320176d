"""What cvicube offers, described from the declarations."""

import inspect
import json
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, get_args, get_origin

from cvicube.algorithms import ALGORITHMS, FROM_SCIKIT_LEARN
from cvicube.core.component import Component
from cvicube.indices import Index
from cvicube.indices.defaults import DEFAULT_FEATURES, DEFAULT_POINTS, built_in, cost_of
from cvicube.models import MODELS
from cvicube.models.catalogue import FROM_FILE
from cvicube.study.file import PRESETS


class Entry(NamedTuple):
    name: str
    summary: str
    parameters: list[str]
    traits: Mapping[str, str] = {}


def models() -> list[Entry]:
    return [*(_entry(model, given=2) for model in MODELS.values()), _entry(FROM_FILE, given=0)]


def algorithms() -> list[Entry]:
    foreign = [
        Entry(name, f"scikit-learn's {home.partition(':')[2]}, with its own parameters.", [])
        for name, home in FROM_SCIKIT_LEARN.items()
    ]
    return [*(_entry(algorithm, given=3) for algorithm in ALGORITHMS.values()), *foreign]


def indices() -> list[Entry]:
    return [_entry(index, given=1)._replace(traits=_traits(index)) for index in built_in()]


def presets() -> list[Entry]:
    """A preset's first line is a comment that says what it is for."""
    firsts = {name: path.read_text(encoding="utf-8").partition("\n")[0] for name, path in PRESETS.items()}
    return [Entry(name, first.lstrip("# "), []) for name, first in firsts.items()]


SECTIONS: dict[str, Callable[[], list[Entry]]] = {f.__name__: f for f in (models, algorithms, indices, presets)}


def as_text(entries: list[Entry], width: int) -> str:
    lines = []
    for name, summary, parameters, traits in entries:
        lines.append(f"{name}  ({'; '.join(f'{key}: {value}' for key, value in traits.items())})" if traits else name)
        for text in filter(None, [summary, f"Parameters: {', '.join(parameters)}" if parameters else ""]):
            lines.append(textwrap.fill(text, width, initial_indent="    ", subsequent_indent="    "))
    return "\n".join(lines)


def as_markdown(entries: list[Entry]) -> str:
    rows = [["name", *entries[0].traits, "what it is", "parameters"]]
    rows.append(["---"] * len(rows[0]))
    for name, summary, parameters, traits in entries:
        rows.append([f"`{name}`", *traits.values(), summary, ", ".join(f"`{one}`" for one in parameters)])
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def _traits(index: Index) -> dict[str, str]:
    cost = cost_of(index)
    size = f"n ≤ {DEFAULT_POINTS[cost]:,}" if cost in DEFAULT_POINTS else "always"
    return {
        "kind": index.kind,
        "better": "greater" if index.greater_is_better else "smaller",
        "needs": index.needs,
        "k by": "-" if index.kind == "external" else index.rule,
        "default": {"features": f"d ≤ {DEFAULT_FEATURES}", "matrices": "few features"}.get(cost, size),
    }


def _entry(component: Component, given: int) -> Entry:
    """`given` is the number of arguments that the engine passes."""
    parameters = list(inspect.signature(component.function).parameters.values())[given:]
    return Entry(component.name, component.summary, [_setting(one, component.params) for one in parameters])


def _setting(parameter: inspect.Parameter, params: Mapping[str, Any]) -> str:
    """Write a parameter as a study file would, with its other choices if it has a few."""
    value = params.get(parameter.name, parameter.default)
    if value is parameter.empty:
        return f"{parameter.name} (required)"
    others = [choice for choice in _choices(parameter.annotation) if choice != value]
    choices = f" ({' | '.join(others)})" if 0 < len(others) < 8 and parameter.name not in params else ""
    shown = f"{value:.4g}" if isinstance(value, float) else json.dumps(value, default=str)
    return parameter.name + ("" if value is None else f"={shown}") + choices


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(map(str, get_args(annotation)))
    parts = get_args(annotation)
    return [choice for part in parts for choice in _choices(part)]
