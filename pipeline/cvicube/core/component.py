"""What models, algorithms and indices have in common: a name, a function and its parameters."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from cvicube.core.names import unknown
from cvicube.core.provenance import describe, is_built_in

T = TypeVar("T")
C = TypeVar("C", bound="Component")


@dataclass(frozen=True, eq=False, repr=False)
class Component:
    name: str
    function: Callable[..., Any]
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    def definition(self) -> dict[str, Any]:
        """Return, as JSON types, all that decides this component's results."""
        return {"use": describe(self.function), "params": describe(self.params)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


def from_entry(axis: str, entry: Any, build: Callable[..., T]) -> T:
    """Build from a name or object, or from a dict that holds one under `use` beside its parameters."""
    if not isinstance(entry, dict):
        return build(entry)
    if "use" not in entry:
        raise ValueError(f"{axis}: the entry {entry} needs the key 'use', which says what to run")
    return build(**entry)


def as_list(given: Any, most: int | None = None) -> list[Any]:
    """Return one entry, or the first `most` of several, as a list. A pipeline is one entry."""
    is_one = isinstance(given, str | dict) or not isinstance(given, Iterable) or hasattr(given, "fit")
    return [given] if is_one else list(islice(given, most))


def components(axis: str, given: Any, build: Callable[..., list[C]]) -> list[C]:
    """Return all that one entry, or several, build. There must be some, and their names must differ."""
    built = [one for entry in as_list(given) for one in from_entry(axis, entry, build)]
    if not built:
        raise ValueError(f"{axis} is empty; give at least one")
    name, count = Counter(one.name for one in built).most_common(1)[0]
    if count > 1:
        times = "twice" if count == 2 else f"{count} times"
        raise ValueError(f"{axis} holds {name!r} {times}; give each its own `name`")
    return built


def checked_params(owner: str, function: Callable[..., Any], given: int, params: Mapping[str, Any]) -> dict[str, Any]:
    """Check parameters against a function's signature, whose first `given` arguments are the engine's to pass."""
    parameters = list(inspect.signature(function).parameters.values())
    settable = {p.name: p for p in parameters[given:] if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    for key in params:
        if key not in settable and not takes_any:
            raise ValueError(f"{owner}: {unknown('parameter', key, settable)}")
    for key, parameter in settable.items():
        if parameter.default is parameter.empty and key not in params:
            raise ValueError(f"{owner}: the parameter {key!r} is required")
    if not is_built_in(function):
        return dict(params)
    return {key: _validated(owner, key, settable[key].annotation, value) for key, value in params.items()}


def _validated(owner: str, key: str, annotation: Any, value: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    adapter = TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True))
    try:
        return adapter.validate_python(value.tolist() if hasattr(value, "tolist") else value)
    except ValidationError as error:
        raise ValueError(f"{owner}: {key} = {value!r}: {error.errors()[0]['msg'].lower()}") from None
