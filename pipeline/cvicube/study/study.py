"""A study: which models, noise levels, algorithms and indices, and how many times."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Iterable
from html import escape
from numbers import Real
from pathlib import Path
from typing import Any, Self

from cvicube.algorithms import Algorithm, expand
from cvicube.core.component import from_entry
from cvicube.core.counts import whole_number
from cvicube.core.names import unknown
from cvicube.indices import Index, index
from cvicube.models import Model, model

DIMS = ("model", "sigma2", "realization", "algorithm", "index")
MAX_VALUES = 10**11


@dataclasses.dataclass(frozen=True, init=False, eq=False, repr=False)
class Study:
    """Every algorithm, on every realization of every model at every noise level, scored by every index.

    Each model, algorithm or index is a name, an object, a function, `file.py:name`, or a dict that holds one of these
    under `use` beside its parameters.

    >>> Study(models=["model1"], algorithms=["ward", {"use": "kmeans", "k": [2, 3]}], indices=["dunn"]).shape
    (1, 1, 100, 3, 1)
    """

    models: tuple[Model, ...]
    algorithms: tuple[Algorithm, ...]
    indices: tuple[Index, ...]
    sigma2: tuple[float, ...]
    realizations: int
    seed: int
    name: str

    def __init__(
        self,
        models: Any,
        algorithms: Any,
        indices: Any,
        sigma2: float | Iterable[float] = 1.0,
        realizations: int = 100,
        seed: int = 0,
        name: str = "study",
    ) -> None:
        vars(self).update(
            models=_components("models", models, lambda use, **params: [model(use, **params)]),
            algorithms=_components("algorithms", algorithms, expand),
            indices=_components("indices", indices, lambda use, **params: [index(use, **params)]),
            sigma2=_noise_levels(sigma2),
            realizations=whole_number("realizations", realizations, least=1, most=None),
            seed=whole_number("seed", seed, least=0, most=None),
            name=str(name),
        )
        if math.prod(self.shape) > MAX_VALUES:
            raise ValueError(f"the study has {math.prod(self.shape):,} values; the limit is {MAX_VALUES:,}")

    @classmethod
    def preset(cls, name: str) -> Self:
        """Return a study that ships with cvicube. `cvicube list presets` names them."""
        from cvicube.study.file import preset_path

        return cls.from_file(preset_path(name))

    @classmethod
    def from_file(cls, path: str | Path) -> Self:
        """Read a TOML study file. Paths inside it are relative to its folder."""
        from cvicube.study.file import read_study_file

        try:
            return cls(**read_study_file(Path(path)))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    @classmethod
    def load(cls, preset_or_file: str) -> Self:
        """Return the study that a command line names."""
        is_file = Path(preset_or_file).is_file() or Path(preset_or_file).suffix.lower() == ".toml"
        return cls.from_file(preset_or_file) if is_file else cls.preset(preset_or_file)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        for key in changes.keys() - vars(self).keys():
            raise unknown("field of a study", key, vars(self))
        return dataclasses.replace(self, **changes)

    @property
    def shape(self) -> tuple[int, int, int, int, int]:
        """The cube's length along each of `DIMS`."""
        return len(self.models), len(self.sigma2), self.realizations, len(self.algorithms), len(self.indices)

    @property
    def cells(self) -> int:
        return math.prod(self.shape[:4])

    def definition(self) -> dict[str, Any]:
        """Return the study as JSON types, with each component's definition under its name."""
        return {
            "name": self.name,
            "seed": self.seed,
            "realizations": self.realizations,
            "sigma2": list(self.sigma2),
            **{axis: {c.name: c.definition() for c in getattr(self, axis)} for axis in _COMPONENT_AXES},
        }

    def _rows(self) -> dict[str, str]:
        return {
            **{axis: ", ".join(c.name for c in getattr(self, axis)) for axis in _COMPONENT_AXES},
            "sigma2": ", ".join(f"{level:g}" for level in self.sigma2),
            "realizations": str(self.realizations),
            "seed": str(self.seed),
            "cells": f"{self.cells:,}",
        }

    def __repr__(self) -> str:
        return "\n".join([f"Study {self.name}", *(f"  {key:13}{value}" for key, value in self._rows().items())])

    def _repr_html_(self) -> str:
        left = 'style="text-align: left"'
        rows = "".join(f"<tr><th>{key}</th><td {left}>{escape(value)}</td></tr>" for key, value in self._rows().items())
        return f"<table><caption {left}><b>Study {escape(self.name)}</b></caption>{rows}</table>"


_COMPONENT_AXES = ("models", "algorithms", "indices")


def _components(axis: str, given: Any, build: Callable[..., list[Any]]) -> tuple[Any, ...]:
    built = []
    is_one = isinstance(given, str | dict) or not isinstance(given, Iterable) or hasattr(given, "fit")
    for entry in [given] if is_one else given:
        built += from_entry(axis, entry, build)
    _check_axis(axis, [component.name for component in built], "; give each its own `name`")
    return tuple(built)


def _noise_levels(given: Any) -> tuple[float, ...]:
    levels = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for level in levels:
        if isinstance(level, bool) or not isinstance(level, Real) or not 0 <= float(level) < math.inf:
            raise ValueError(f"sigma2 = {level!r}: a noise level is a variance, a finite number of at least 0")
    _check_axis("sigma2", levels)
    return tuple(map(float, levels))


def _check_axis(axis: str, labels: list[Any], advice: str = "") -> None:
    if not labels:
        raise ValueError(f"{axis} is empty; a study needs at least one")
    label, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{axis} holds {label!r} {count} times{advice}")
