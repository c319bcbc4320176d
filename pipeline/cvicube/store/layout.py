"""What a cube holds besides its values: axes, coordinates, and the study that they came from."""

import json
import platform
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from cvicube.core.names import unknown
from cvicube.core.provenance import fingerprint, imports_in
from cvicube.indices import INDICES
from cvicube.store.messages import Messages
from cvicube.study import AXES, DIMS, Study
from cvicube.study.blocks import LABELS, VARIABLES
from cvicube.study.entries import split_name

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 2
MAX_REALIZATIONS = 10**8  # their coordinate is held in memory

Coordinates = dict[str, tuple[str, NDArray[Any]]]
Entry = tuple[str, str]
"""An axis and a name on it."""


@dataclass(frozen=True)
class Layout:
    study: dict[str, Any]
    """As `Study.definition` returns it. Its order is the order of the axes."""
    labels: dict[str, dict[str, Any]]
    """By name, each algorithm's [family, swept], each index's [kind, greater_is_better, rule], and each model's
    [whether its class -1 was noise]. In format 1 it was a class."""
    versions: dict[str, str]
    entries: dict[str, dict[str, Any]] = field(default_factory=dict)
    """As `Study.entries` returns them."""
    points: int = 1
    """The length of the point axis, which grows with the largest realization whose labels are kept."""

    @classmethod
    def of(cls, study: Study) -> Self:
        if study.realizations > MAX_REALIZATIONS:
            raise ValueError(f"realizations = {study.realizations:,}; a cube holds at most {MAX_REALIZATIONS:,}")
        labels: dict[str, dict[str, Any]] = {
            "models": {m.name: [True] for m in study.models},
            "algorithms": {a.name: [a.family, a.swept] for a in study.algorithms},
            "indices": {i.name: [i.kind, i.greater_is_better, i.rule] for i in study.indices},
        }
        return cls(study.definition(), labels, library_versions(), study.entries())

    @classmethod
    def from_attrs(cls, attrs: Mapping[str, Any]) -> Self:
        if attrs["format_version"] > 1:
            return cls(*(json.loads(attrs[key]) for key in cls.__dataclass_fields__))
        study, labels, versions = (json.loads(attrs[key]) for key in ("study", "labels", "versions"))
        labels["models"] = {name: [not _is_plug_in(model)] for name, model in study["models"].items()}
        for name, index in study["indices"].items():
            built_in = INDICES.get(name if isinstance(index["use"], dict) else str(index["use"]))
            labels["indices"][name].append(built_in.rule if built_in else "best")
        return cls(study, labels, versions)

    @property
    def attrs(self) -> dict[str, Any]:
        factors = {name: dim for name, (dim, _) in self._factors().items()}
        texts = {key: json.dumps(value) for key, value in (vars(self) | {"factors": factors}).items()}
        return {"format_version": FORMAT_VERSION, **texts}

    @property
    def variables(self) -> list[str]:
        return [name for name in VARIABLES if name not in LABELS or self.study.get("keep_labels")]

    @property
    def shape(self) -> tuple[int, ...]:
        axes = [self.study[axis] for axis in ("models", "sigma2", "algorithms", "indices")]
        return *map(len, axes[:2]), self.study["realizations"], *map(len, axes[2:])

    def shape_of(self, variable: str) -> tuple[int, ...]:
        sizes = dict(zip(DIMS, self.shape, strict=True), point=self.points)
        return tuple(sizes[dim] for dim in VARIABLES[variable].dims)

    def coords(self) -> Coordinates:
        """Return each coordinate's dimension and values."""
        return {"realization": ("realization", np.arange(self.study["realizations"]))} | self._named() | self._factors()

    def _named(self) -> Coordinates:
        family, swept = zip(*self.labels["algorithms"].values(), strict=True)
        kind, greater_is_better, rule = zip(*self.labels["indices"].values(), strict=True)
        models, algorithms = self.study["models"].values(), self.study["algorithms"].values()
        is_real = np.array([_is_file(model) for model in models])
        is_varied = np.array([any(model["params"].get(key) for key in ("size", "variance")) for model in models])
        return {
            **{dim: (dim, _texts(self.study[axis])) for axis, dim in AXES.items()},
            "sigma2": ("sigma2", np.array(self.study["sigma2"])),
            "model_family": ("model", _texts(split_name(name)[0] for name in self.study["models"])),
            "is_real": ("model", is_real),
            "is_fixed": ("model", is_real & ~is_varied),
            "family": ("algorithm", _texts(family)),
            "swept": ("algorithm", np.array(swept, float)),
            "asked_k": ("algorithm", np.array([algorithm["k"] for algorithm in algorithms], float)),
            "index_family": ("index", _texts(split_name(name)[0] for name in self.study["indices"])),
            "kind": ("index", _texts(kind)),
            "greater_is_better": ("index", np.array(greater_is_better, bool)),
            "rule": ("index", _texts(rule)),
        }

    def _factors(self) -> Coordinates:
        """Each parameter that a model or index sweeps. An entry that does not sweep it gives its one value."""
        factors: Coordinates = {}
        taken = {"realization", "point", "failures", *self._named(), *VARIABLES}
        for axis in ("models", "indices"):
            swept = [split_name(name)[1] for name in self.study[axis]]
            settings = [one["params"] | own for one, own in zip(self.study[axis].values(), swept, strict=True)]
            for key in dict.fromkeys(key for own in swept for key in own):
                name = key
                while name in taken or name in factors:
                    name = f"{AXES[axis]}_{name}"
                factors[name] = AXES[axis], _levels([setting.get(key) for setting in settings])
        return factors

    def dataset(self, values: Mapping[str, Any], messages: Messages) -> "xr.Dataset":
        import xarray as xr

        variables = {name: (VARIABLES[name].dims, values[name]) for name in self.variables}
        reasons = {name: messages.reasons[name] for name in self.study["indices"] if name in messages.reasons}
        said = {"failures": list(messages.failures), "reasons": json.dumps(reasons, sort_keys=True)}
        return xr.Dataset(variables, self.coords(), self.attrs | said)

    def joined(self, new: "Layout") -> "Layout":
        """Return the layout that holds both, with the new one's definitions. Every stored value keeps its place."""
        study = self.study | new.study | {axis: self.study[axis] | new.study[axis] for axis in AXES}
        study["sigma2"] = list(dict.fromkeys(self.study["sigma2"] + new.study["sigma2"]))
        study["realizations"] = max(self.study["realizations"], new.study["realizations"])
        labels = {axis: self.labels[axis] | new.labels[axis] for axis in AXES}
        entries = {axis: self.entries.get(axis, {}) | new.entries.get(axis, {}) for axis in AXES}
        both = [(library, one) for some in (self.versions, new.versions) for library, one in some.items()]
        versions = {
            library: ", ".join(dict.fromkeys(", ".join(one for name, one in both if name == library).split(", ")))
            for library, _ in both
        }
        return Layout(study, labels, versions, entries, max(self.points, new.points))

    def without(self, dropped: Collection[Entry]) -> "Layout":
        def pruned(table: dict[str, Any]) -> dict[str, Any]:
            axes = AXES.keys() & table.keys()
            return table | {a: {name: v for name, v in table[a].items() if (a, name) not in dropped} for a in axes}

        return replace(self, study=pruned(self.study), labels=pruned(self.labels), entries=pruned(self.entries))

    def find(self, names: Iterable[str]) -> set[Entry]:
        """Return the entries of these names.

        The name before a sweep stands for all of it, * for any text, and a prefix such as `index:` picks an axis.
        """
        known: dict[str, set[Entry]] = {}
        for axis, dim in AXES.items():
            for name in self.study[axis]:
                for spelling in {name, split_name(name)[0], split_name(name.removesuffix("_se"))[0]}:
                    for typed in (spelling, f"{dim}:{spelling}"):
                        known.setdefault(typed, set()).add((axis, name))
        for name in (names := list(names)):
            if "*" in name and name not in known:
                pattern = re.compile("[^:]*".join(map(re.escape, name.split("*"))))
                if matches := [some for key, some in known.items() if pattern.fullmatch(key)]:
                    known[name] = set().union(*matches)
            if name not in known:
                raise unknown("model, algorithm or index", name, [key for key in known if ":" not in key])
            if len(dims := sorted({AXES[axis] for axis, _ in known[name]})) > 1:
                raise ValueError(f"{name!r} is ambiguous; write {' or '.join(f'{dim}:{name}' for dim in dims)}")
        return {entry for name in names for entry in known[name]}

    def positions_of(self, part: "Layout") -> dict[str, list[int]]:
        """Return where a part's models, noise levels, algorithms and indices lie along these axes."""
        positions = {}
        for axis, dim in (AXES | {"sigma2": "sigma2"}).items():
            place = {label: position for position, label in enumerate(self.study[axis])}
            positions[dim] = [place[label] for label in part.study[axis]]
        return positions

    def changes(self, new: "Layout") -> dict[Entry, str]:
        """Return what differs, for each name under which the two would give other values."""
        return {
            (axis, name): _difference(old, new.study[axis][name])
            for axis in AXES
            for name, old in self.study[axis].items()
            if name in new.study[axis] and fingerprint(old) != fingerprint(new.study[axis][name])
        }

    def renamed_files(self, new: "Layout") -> list[tuple[str, str]]:
        """Return the old and the new name of each data file that only its name tells apart in the two."""
        ours, theirs = self.study["models"], new.study["models"]
        gone = {fingerprint(one): name for name, one in ours.items() if name not in theirs and _is_file(one)}
        added = {fingerprint(one): name for name, one in theirs.items() if name not in ours}
        return [(name, added[content]) for content, name in gone.items() if content in added]


def _difference(old: dict[str, Any], new: dict[str, Any]) -> str:
    before, after = (one | one["params"] for one in (old, new))
    for key in sorted((before.keys() | after.keys()) - {"use", "params"}):
        if fingerprint(before.get(key)) != fingerprint(after.get(key)):
            was, now = (json.dumps(one[key])[:60] if one.get(key) is not None else "unset" for one in (before, after))
            return f"{key} was {was} and is {now}"
    if isinstance(new["use"], str) and " revision " in new["use"]:
        return "cvicube has corrected it"
    if _is_file(old) and _is_file(new):
        parts = [key for key in ("classes", "partitions", "metric") if old["use"].get(key) != new["use"].get(key)]
        return f"its {parts[0]}" if parts and old["use"]["X"] == new["use"]["X"] else "its data"
    for package, _ in sorted(imports_in(new).items() - imports_in(old).items()):
        return f"the code of {package}" if package in imports_in(old) else f"the store has no record of {package}"
    return "its code"


def _is_file(model: dict[str, Any]) -> bool:
    return isinstance(model["use"], dict) and {"X", "classes"} <= model["use"].keys()


def _is_plug_in(model: dict[str, Any]) -> bool:
    return not _is_file(model) and not (isinstance(model["use"], str) and model["use"].isidentifier())


def _texts(values: Iterable[Any]) -> NDArray[Any]:
    return np.array(list(map(str, values)), object)


def _levels(values: list[Any]) -> NDArray[Any]:
    with suppress(ValueError):
        return np.array([np.nan if value is None else float(str(value)) for value in values])
    return _texts("" if value is None else value for value in values)


@cache
def library_versions() -> dict[str, str]:
    libraries = "cvicube", "numpy", "numba", "scipy", "scikit-learn", "pandas"
    return {"python": platform.python_version(), **{library: version(library) for library in libraries}}
