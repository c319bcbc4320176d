"""From the entries of a study to its models, algorithms and indices."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar

import numpy as np

from cvicube.algorithms import Algorithm, Fit
from cvicube.algorithms.foreign import attach
from cvicube.core.arrays import Ints, Seeds
from cvicube.core.component import Component
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Views, encode
from cvicube.indices import Index, index
from cvicube.models import NOISE, FileModel, Model, models

C = TypeVar("C", bound=Component)

MAX_SWEEP = 10_000
PARTITIONS = "partitions"  # the key under which a realization's points share those that were computed elsewhere
RULES_WITH_ERRORS = ("one_standard_error", "clear_peak")


def models_of(use: Any, **params: Any) -> list[Model]:
    return _swept(models, use, **params)


def indices_of(use: Any, **params: Any) -> list[Index]:
    return _swept(lambda use, **settings: [index(use, **settings)], use, **params)


def _swept(build: Callable[..., list[C]], use: Any, sweep: Any = None, **params: Any) -> list[C]:
    """Build one entry at each combination of the values in `sweep`, under names such as `blobs[k=2,d=8]`."""
    if sweep is None:
        return build(use, **params)
    if not isinstance(sweep, Mapping) or not sweep:
        raise ValueError(f"sweep = {sweep!r}: give parameters and their values, such as {{k = [2, 4], d = [2, 8]}}")
    levels = {key: _levels(key, values) for key, values in sweep.items()}
    for key in levels.keys() & {*params, "name", "use"}:
        raise ValueError(f"{key} is both set and swept; remove one of them")
    if (count := math.prod(map(len, levels.values()))) > MAX_SWEEP:
        raise ValueError(f"the sweep has {count:,} combinations; the limit is {MAX_SWEEP:,}")
    built = []
    for values in product(*levels.values()):
        setting = dict(zip(levels, values, strict=True))
        suffix = ",".join(f"{key}={value}" for key, value in setting.items())
        built += [replace(one, name=f"{one.name}[{suffix}]") for one in build(use, **params | setting)]
    return built


def split_name(name: str) -> tuple[str, dict[str, str]]:
    """Return a name without the part that a sweep added, and the settings in that part."""
    if not (found := re.fullmatch(r"(.+?)\[(\w+=.*)\]", name)):
        return name, {}
    return found[1], dict(part.split("=", 1) for part in re.split(r"(?:,|\]\[)(?=\w+=)", found[2]))


def with_standard_errors(indices: Sequence[Index]) -> list[Index]:
    """Add `NAME_se` for each index whose rule for k reads its standard error."""
    names = {one.name for one in indices}
    lacking = [one for one in indices if one.rule in RULES_WITH_ERRORS and not one.params.get("standard_error")]
    errors = [index(one, f"{one.name}_se", standard_error=True) for one in lacking if f"{one.name}_se" not in names]
    return [*indices, *errors]


def given_partitions(files: Iterable[Model]) -> list[Algorithm]:
    """Return the partitions that came with labelled files, as algorithms."""
    names = [name for one in files if isinstance(one, FileModel) for name in one.function.whole.partitions]
    return [
        Algorithm(name, given, {"partition": name}, family=split_name(name)[0], takes_k=False)
        for name in dict.fromkeys(names)
    ]


def given(views: Views, k: None, seeds: Seeds, partition: str) -> Fit:
    """A partition that was computed elsewhere. Its noise points join their nearest cluster, as any algorithm's do."""
    partitions: Mapping[str, Ints] = views.points.shared(PARTITIONS, dict)
    if (labels := partitions.get(partition)) is None:
        raise Undefined("this data set has no such partition", Status.SKIPPED)
    if views.dropped is not None or not np.array_equal(views.rows, [np.arange(len(labels))]):
        raise Undefined("it clusters the data again, and the partition was computed elsewhere", Status.SKIPPED)
    return Fit(attach(views.points, encode(labels), labels == NOISE)[None])


def _levels(key: str, values: Any) -> list[Any]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable) or not (values := list(values)):
        raise ValueError(f"{key} = {values!r}: a sweep needs a list of values")
    return values
