"""What a study would add to a store: what is missing, damaged, failed or to be computed again."""

import shlex
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cvicube.core.arrays import Bools
from cvicube.core.status import Status
from cvicube.models import NOISE
from cvicube.store.blocks import covering, whole_block
from cvicube.store.layout import Entry, Layout
from cvicube.store.reading import Damaged, Reader, Tile
from cvicube.study import AXES, Block, Study, draw
from cvicube.study.entries import split_name

CHANGES_SHOWN = 5
_DRAWS_TRIED = 20


class Survey:
    """One reading of a store on a study's behalf. It changes nothing, so a dry run says what a run would.

    Blocks count along the study's axes, and tiles along the store's, which may hold more and in another order.
    """

    def __init__(self, reader: Reader, study: Study, retry_failed: bool = False, recompute: Iterable[str] = ()) -> None:
        self.reader, self.study, self.retry_failed, self.own = reader, study, retry_failed, Layout.of(study)
        self.stale = {(axis, name) for axis, name in self.own.find(recompute) if name in reader.layout.study[axis]}
        try:
            self._check_same_study()
        except ValueError as error:
            raise ValueError(f"cannot continue {reader.path}: {error}") from None
        self.layout = reader.layout.joined(self.own)
        self.positions = self.layout.positions_of(self.own)
        self.damage: dict[Tile, str] = {}
        """Known once `missing` has read the store."""

    @property
    def others(self) -> list[str]:
        """The store's models, algorithms and indices that are not the study's."""
        return [name for axis in AXES for name in self.reader.layout.study[axis] if name not in self.own.study[axis]]

    def missing(self) -> list[Block]:
        """Test every checksum, and return the blocks to compute."""
        length, realizations = self.reader.tile_length, self.study.realizations
        places = {dim: {at: i for i, at in enumerate(self.positions[dim])} for dim in ("model", "sigma2")}
        found: dict[tuple[int, int, int], list[Block]] = {}
        for tile in self.reader.chunk_files():
            try:
                values = self.reader.verified(tile)
            except Damaged as error:
                self.damage[tile] = error.fault
                continue
            model, sigma2, first = places["model"].get(tile[0]), places["sigma2"].get(tile[1]), tile[2] * length
            if model is not None and sigma2 is not None and first < realizations:
                found[model, sigma2, first] = list(self._missing_in(values, model, sigma2, first))
        blocks = []
        for model, sigma2 in product(range(len(self.study.models)), range(len(self.study.sigma2))):
            for is_read, run in groupby(range(0, realizations, length), lambda r: (model, sigma2, r) in found):  # noqa: B023
                firsts = list(run)
                if is_read:
                    blocks += [block for first in firsts for block in found[model, sigma2, first]]
                else:
                    rows = range(firsts[0], min(firsts[-1] + length, realizations))
                    blocks.append(whole_block(self.study, model, sigma2, rows))
        return blocks

    def own_part(self, stored: NDArray[Any], first: int) -> NDArray[Any]:
        """Return the study's part of a tile's statuses, or of a mask over its cells. Beyond the store it is 0."""
        rows = min(self.reader.tile_length, self.study.realizations - first)
        whole = np.zeros((rows, *self.layout.shape[3 : 2 + stored.ndim]), stored.dtype)
        whole[tuple(map(slice, stored.shape))] = stored[:rows]
        whole = whole.take(self.positions["algorithm"], axis=1)
        return whole.take(self.positions["index"], axis=2) if stored.ndim == 3 else whole

    def _missing_in(self, values: dict[str, NDArray[Any]], model: int, sigma2: int, first: int) -> Iterator[Block]:
        status = self.own_part(values["status"], first)
        pending = (status == Status.PENDING.value) | (self.retry_failed & (status == Status.FAILED.value))
        if self.stale:
            models, algorithms, indices = (self._is_stale(axis) for axis in AXES)
            pending |= models[model] | algorithms[:, None] | indices
        # A cell from format 1, or from before the labels were asked for, is clustered again but not scored.
        known: Any = "found_k" in values and (values["found_k"] > 0) & (values["true_k"] > 0)[:, None]
        if self.study.keep_labels:
            known &= "labels" in values and values["labels"][..., 0] >= 0
        refit = self.own_part(~np.isnan(values["error"]) & np.logical_not(known), first)
        return covering(pending, model, sigma2, first, refit)

    def _is_stale(self, axis: str) -> Bools:
        return np.array([(axis, name) in self.stale for name in self.own.study[axis]])

    def _check_same_study(self) -> None:
        old, new = self.reader.layout.study, self.own.study
        if old["name"] != new["name"] and any(old[axis].keys() - new[axis].keys() for axis in AXES):
            raise ValueError(f"it holds the study {old['name']!r}, not {new['name']!r}; choose another output")
        if old["seed"] != new["seed"]:
            raise ValueError(f"it was run with seed {old['seed']}, not {new['seed']}; choose another output")
        for was, now in self.reader.layout.renamed_files(self.own):
            raise ValueError(
                f"it holds the data of {now!r} as {was!r}, and tables would count that twice; give the file its old "
                f"name, or remove {was!r} with `cvicube drop`"
            )
        changes = self._with_new_noise() | self.reader.layout.changes(self.own)
        if changes := {entry: how for entry, how in changes.items() if entry not in self.stale}:
            flags = " ".join(f"--recompute {shlex.quote(name)}" for name in self._shortest_names(changes))
            raise ValueError(
                f"{described(changes)} since these results were stored. Compute "
                f"{'it' if len(changes) == 1 else 'each'} again with {flags} (recompute= in Python), "
                "give the new version another name, or choose another output"
            )

    def _shortest_names(self, entries: Collection[Entry]) -> Iterator[str]:
        """Name these entries and no other: by their axis or their sweep, where all of that is among them."""
        for axis, dim in AXES.items():
            names = [name for name in self.own.study[axis] if (axis, name) in entries]
            spared = {split_name(name)[0] for name in self.own.study[axis] if (axis, name) not in entries}
            short = dict.fromkeys(name if split_name(name)[0] in spared else split_name(name)[0] for name in names)
            elsewhere = {split_name(name)[0] for other in AXES.keys() - {axis} for name in self.own.study[other]}
            if len(short) > CHANGES_SHOWN and not spared:
                yield f"{dim}:*"
            else:
                yield from (f"{dim}:{name}" if name in elsewhere else name for name in short)

    def _with_new_noise(self) -> dict[Entry, str]:
        """In format 1 a plug-in's class -1 was a class. Only its draws tell whether it has one."""
        unsure = {name for name, (has_noise_rule,) in self.reader.layout.labels["models"].items() if not has_noise_rule}
        return {
            ("models", model.name): "its class -1 is now noise"
            for position, model in enumerate(self.study.models)
            if model.name in unsure and any(self._has_noise(position, draw) for draw in range(_DRAWS_TRIED))
        }

    def _has_noise(self, model: int, realization: int) -> bool:
        try:
            return NOISE in draw(self.study, model, realization % len(self.study.sigma2), realization)[1]
        except Exception:  # the run itself reports a model that raises
            return False


def described(changes: dict[Entry, str]) -> str:
    said = [f"{AXES[axis]} {name!r} has changed ({how})" for (axis, name), how in changes.items()]
    hidden = len(said) - CHANGES_SHOWN
    return ", ".join(said[:CHANGES_SHOWN]) + f", as have {hidden:,} more," * (hidden > 0)


def is_taken(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(path.iterdir()))
