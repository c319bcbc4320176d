"""What a cube holds besides its values: axes, labels, and the study that they came from."""

import json
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from cvicube.core.status import Status
from cvicube.study import DIMS, Study

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
MAX_MESSAGES = 1000
MAX_REALIZATIONS = 10**8  # their coordinate is held in memory

# Each variable's dimensions, type and value before it is computed. Status is last because it is written last.
VARIABLES: dict[str, tuple[tuple[str, ...], str, Any]] = {
    "score": (DIMS, "float64", np.nan),
    "error": (DIMS[:4], "float64", np.nan),
    "status": (DIMS, "uint8", int(Status.PENDING)),
}
_COMPONENTS = {"models": "model", "algorithms": "algorithm", "indices": "index"}


@dataclass(frozen=True)
class Layout:
    study: dict[str, Any]
    """As `Study.definition` returns it. Its order is the order of the axes."""
    labels: dict[str, dict[str, list[Any]]]
    """By name, each algorithm's [family, swept] and each index's [kind, greater_is_better]."""
    versions: dict[str, str]

    @classmethod
    def of(cls, study: Study) -> Self:
        if study.realizations > MAX_REALIZATIONS:
            raise ValueError(f"realizations = {study.realizations:,}; a cube holds at most {MAX_REALIZATIONS:,}")
        labels: dict[str, dict[str, list[Any]]] = {
            "algorithms": {a.name: [a.family, a.swept] for a in study.algorithms},
            "indices": {i.name: [i.kind, i.greater_is_better] for i in study.indices},
        }
        return cls(study.definition(), labels, library_versions())

    @classmethod
    def from_attrs(cls, attrs: Mapping[str, Any]) -> Self:
        return cls(*(json.loads(attrs[key]) for key in ("study", "labels", "versions")))

    @property
    def attrs(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **{key: json.dumps(value) for key, value in vars(self).items()}}

    @property
    def shape(self) -> tuple[int, ...]:
        axes = [self.study[axis] for axis in ("models", "sigma2", "algorithms", "indices")]
        return *map(len, axes[:2]), self.study["realizations"], *map(len, axes[2:])

    def coords(self) -> dict[str, tuple[str, NDArray[Any]]]:
        """Return each coordinate's dimension and values."""
        family, swept = zip(*self.labels["algorithms"].values(), strict=True)
        kind, greater_is_better = zip(*self.labels["indices"].values(), strict=True)
        return {
            **{dim: (dim, np.array(list(self.study[axis]), object)) for axis, dim in _COMPONENTS.items()},
            "sigma2": ("sigma2", np.array(self.study["sigma2"])),
            "realization": ("realization", np.arange(self.study["realizations"])),
            "family": ("algorithm", np.array(family, object)),
            "swept": ("algorithm", np.array(swept, float)),
            "kind": ("index", np.array(list(map(str, kind)), object)),
            "greater_is_better": ("index", np.array(greater_is_better, bool)),
        }

    def dataset(self, values: Mapping[str, Any], failures: Iterable[str]) -> "xr.Dataset":
        import xarray as xr

        variables = {name: (dims, values[name]) for name, (dims, _, _) in VARIABLES.items()}
        return xr.Dataset(variables, self.coords(), self.attrs | {"failures": list(failures)})

    def extended_by(self, new: "Layout") -> "Layout":
        """Return the layout that holds both. Axes only grow, so every stored value keeps its place."""
        self._check_same_study(new)
        study = new.study | {axis: self.study[axis] | new.study[axis] for axis in _COMPONENTS}
        study["sigma2"] = list(dict.fromkeys(self.study["sigma2"] + new.study["sigma2"]))
        study["realizations"] = max(self.study["realizations"], new.study["realizations"])
        labels = {axis: self.labels[axis] | new.labels[axis] for axis in self.labels}
        versions = {
            library: ", ".join(dict.fromkeys([*self.versions.get(library, now).split(", "), now]))
            for library, now in new.versions.items()
        }
        return Layout(study, labels, versions)

    def positions_of(self, part: "Layout") -> dict[str, list[int]]:
        """Return where a part's models, noise levels, algorithms and indices lie along these axes."""
        positions = {}
        for axis, dim in (_COMPONENTS | {"sigma2": "sigma2"}).items():
            place = {label: position for position, label in enumerate(self.study[axis])}
            positions[dim] = [place[label] for label in part.study[axis]]
        return positions

    def _check_same_study(self, new: "Layout") -> None:
        old_name, new_name = self.study["name"], new.study["name"]
        if old_name != new_name and any(self.study[axis].keys() - new.study[axis].keys() for axis in _COMPONENTS):
            raise ValueError(f"it holds the study {old_name!r}, not {new_name!r}; choose another output")
        if self.study["seed"] != new.study["seed"]:
            raise ValueError(
                f"it was run with seed {self.study['seed']}, not {new.study['seed']}; choose another output"
            )
        changed = [
            f"{dim} {name!r}"
            for axis, dim in _COMPONENTS.items()
            for name in self.study[axis]
            if name in new.study[axis] and self._identity(axis, name) != new._identity(axis, name)
        ]
        if changed:
            raise ValueError(
                f"the definition of {', '.join(changed)} has changed since these results were stored; "
                "give the new version another name, or choose another output"
            )

    def _identity(self, axis: str, name: str) -> str:
        direction = self.labels["indices"][name] if axis == "indices" else None
        return json.dumps([self.study[axis][name], direction], sort_keys=True)


@cache
def library_versions() -> dict[str, str]:
    libraries = "cvicube", "numpy", "numba", "scipy", "scikit-learn"
    return {"python": platform.python_version(), **{library: version(library) for library in libraries}}
