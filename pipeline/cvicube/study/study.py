"""A study: which models, noise levels, algorithms and indices, and how many times."""

import dataclasses
import math
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable
from html import escape
from numbers import Real
from pathlib import Path
from typing import Any, Self

from cvicube.algorithms import Algorithm, expand
from cvicube.core.component import as_list, components, from_entry
from cvicube.core.counts import whole_number
from cvicube.core.names import some, unknown
from cvicube.indices import Index
from cvicube.models import FileModel, Model
from cvicube.study.entries import given, given_partitions, indices_of, models_of, with_standard_errors
from cvicube.study.file import preset_path, read_study_file, relative_to
from cvicube.study.writing import entry_of, is_plain

DIMS = ("model", "sigma2", "realization", "algorithm", "index")
AXES = {"models": "model", "algorithms": "algorithm", "indices": "index"}
MAX_VALUES = 10**11
MAX_SIGMA2 = 1e270  # beyond it, squared distances overflow
USUAL_REALIZATIONS = 100


@dataclasses.dataclass(frozen=True, init=False, eq=False, repr=False)
class Study:
    """Every algorithm, on every realization of every model at every noise level, scored by every index.

    Parameters
    ----------
    models, algorithms, indices : entry or list of entries
        An entry is a name, an object, a function, `file.py:name`, or a dict that holds one of these under `use`
        beside its parameters. A dict's `sweep` gives lists of values, and stands for each of their combinations.
    sigma2 : float or list of float, default 1
        Noise levels. Each multiplies a model's base covariance.
    realizations : int, optional
        Data sets for each model and noise level: 100, or 1 if every model is a whole file.
    seed : int, default 0
        With the names, it decides every random number.
    name : str
        The title of the report.
    keep_labels : bool, default False
        Whether the cube also holds every partition and the true classes.

    Examples
    --------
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
    keep_labels: bool

    def __init__(
        self,
        models: Any,
        algorithms: Any,
        indices: Any,
        sigma2: float | Iterable[float] = 1.0,
        realizations: int | None = None,
        seed: int = 0,
        name: str = "study",
        *,
        keep_labels: bool = False,
    ) -> None:
        if not isinstance(keep_labels, bool):
            raise ValueError(f"keep_labels = {keep_labels!r}: it must be true or false")
        typed: dict[Any, Any] = {}
        models = _built("models", models, models_of, typed)
        partitions = given_partitions(models)
        listed = [one for one in as_list(algorithms) if getattr(one, "function", None) is not given]
        listed = [one for one in listed if one not in [partition.name for partition in partitions]]
        indices = _built("indices", indices, indices_of, typed)
        if realizations is None:
            realizations = (
                1 if all(isinstance(one, FileModel) and one.is_fixed for one in models) else USUAL_REALIZATIONS
            )
        vars(self).update(
            models=tuple(models),
            algorithms=tuple(_built("algorithms", listed + partitions, expand, typed)),
            indices=tuple(with_standard_errors(indices)),
            sigma2=_noise_levels(sigma2),
            realizations=whole_number("realizations", realizations, least=1, most=None),
            seed=whole_number("seed", seed, least=0, most=None),
            name=str(name),
            keep_labels=keep_labels,
            _typed=typed,
        )
        if math.prod(self.shape) > MAX_VALUES:
            raise ValueError(f"the study has {math.prod(self.shape):,} values; the limit is {MAX_VALUES:,}")

    @classmethod
    def preset(cls, name: str) -> Self:
        """Return a study that ships with cvicube. `cvicube list presets` names them."""
        return cls.from_file(preset_path(name))

    @classmethod
    def from_file(cls, path: str | Path) -> Self:
        """Read a TOML study file. Paths inside it are relative to its folder."""
        try:
            study = cls(**read_study_file(Path(path)))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        vars(study)["_typed"] = {key: relative_to(Path(path).parent, entry) for key, entry in study._typed.items()}
        return study

    @classmethod
    def load(cls, preset_or_file: str) -> Self:
        """Return the study that a command line names."""
        is_file = Path(preset_or_file).is_file() or Path(preset_or_file).suffix.lower() == ".toml"
        return cls.from_file(preset_or_file) if is_file else cls.preset(preset_or_file)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        known = [field.name for field in dataclasses.fields(self)]
        for key in changes.keys() - known:
            raise unknown("field of a study", key, known)
        study = dataclasses.replace(self, **changes)
        for axis in AXES:
            given = set(map(id, as_list(changes.get(axis, getattr(self, axis)))))
            kept = {(axis, one.name) for one in getattr(self, axis) if id(one) in given}
            study._typed.update({key: self._typed[key] for key in kept & self._typed.keys()})
        return study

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
            **{axis: {c.name: c.definition() for c in getattr(self, axis)} for axis in AXES},
        } | ({"keep_labels": True} if self.keep_labels else {})

    def entries(self) -> dict[str, dict[str, Any]]:
        """Return, by axis and name, the entry of a study file that gives each component."""
        return {
            axis: {one.name: self._typed.get((axis, one.name)) or entry_of(one) for one in getattr(self, axis)}
            for axis in AXES
        }

    @property
    def _typed(self) -> dict[Any, Any]:
        """By axis and name, each component's entry, where that was text and numbers."""
        return vars(self)["_typed"]

    def _rows(self) -> dict[str, str]:
        return {
            **{axis: some((one.name for one in getattr(self, axis)), 50) for axis in AXES},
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


def _built(axis: str, entries: Any, build: Callable[..., list[Any]], typed: dict[Any, Any]) -> list[Any]:
    built = []
    for entry in as_list(entries):
        built += (some := from_entry(axis, entry, build))
        typed |= {(axis, one.name): entry for one in some} if is_plain(entry) else {}
    return components(axis, built, lambda one: [one])


def _noise_levels(sigma2: Any) -> tuple[float, ...]:
    levels = as_list(sigma2)
    for level in levels:
        if isinstance(level, bool) or not isinstance(level, Real) or not 0 <= level <= MAX_SIGMA2:  # type: ignore[operator]
            raise ValueError(f"sigma2 = {reprlib.repr(level)}: a noise level is a variance, from 0 to {MAX_SIGMA2:g}")
    if not levels:
        raise ValueError("sigma2 is empty; give at least one")
    level, count = Counter(map(float, levels)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"sigma2 holds {level:g} {count} times")
    return tuple(map(float, levels))
