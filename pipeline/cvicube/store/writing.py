"""The driver's side of a Zarr store: making it ready for a study, and writing what comes back."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cvicube.core.arrays import Bools, Floats
from cvicube.core.status import Status
from cvicube.store.blocks import compact, covering, indexer
from cvicube.store.creation import commit, create, lay_out
from cvicube.store.layout import Layout
from cvicube.store.lock import beside, locked
from cvicube.store.messages import Messages
from cvicube.store.pending import Survey, is_taken
from cvicube.store.reading import Reader, locate
from cvicube.store.summary import Summary
from cvicube.study import AXES, Block, Results, Study
from cvicube.study.blocks import LABELS, TIMED_REALIZATIONS, TIMES, VARIABLES

if TYPE_CHECKING:
    import xarray as xr


@contextmanager
def open_store(
    path: str | Path, study: Study, retry_failed: bool = False, recompute: Iterable[str] = ()
) -> Iterator["Store"]:
    """Lock the study's store, creating, extending or repairing it as needed. Any other path is refused."""
    if is_taken(path := locate(path)):
        Reader(path)  # put no lock beside what is not a store
    with ExitStack() as stack:
        with explaining_write_errors(path):
            check_lock = stack.enter_context(holding(path))
            if not is_taken(path):
                (layout := Layout.of(study)).find(recompute)
                create(path, layout)
            store = Store(Survey(Reader(path), study, retry_failed, recompute), check_lock)
        yield store


@contextmanager
def holding(path: Path) -> Iterator[Callable[[], None]]:
    """Lock a store, which need not exist yet, and clear away what a killed command left beside it."""
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    with locked(path) as check_lock:
        locate(path)
        for leftover in ("old", "draft"):
            shutil.rmtree(beside(path, leftover), ignore_errors=True)
        yield check_lock


class Store:
    """A study's part of a store. Values are written before their statuses, and erased after them."""

    def __init__(self, survey: Survey, check_lock: Callable[[], None]) -> None:
        self._check_lock = check_lock
        self.survey, self.study, self.positions = survey, survey.study, survey.positions
        self.reader, self.path, self.layout = survey.reader, survey.reader.path, survey.own
        self._arrays: dict[str, Any] = {}
        self._missing = survey.missing()
        self.damage = list(survey.damage.values())
        self._repair()
        self._erase_stale()  # under the old definitions, so that no kill leaves old values under new ones
        self._lay_out(survey.layout, self.reader.messages.without(survey.stale))
        if survey.retry_failed:
            self._forget_failures()
        if survey.retry_failed or survey.stale:
            self._forget_spent_messages()

    def missing(self) -> list[Block]:
        return self._missing

    def write(self, block: Block, results: Results) -> list[Block]:
        """Keep a block's results. Return the cells that must be scored again, as their partition has changed."""
        self._check_lock()
        where = {
            "model": self.positions["model"][block.model],
            "sigma2": self.positions["sigma2"][block.sigma2],
            "algorithm": indexer(compact([self.positions["algorithm"][i] for i in block.algorithms])),
            "index": indexer(compact([self.positions["index"][i] for i in block.indices])),
        }
        is_part = len(block.indices) < self.reader.layout.shape[4]
        with explaining_write_errors(self.path):
            points = max([values.shape[-1] for name, values in results.arrays.items() if name in LABELS], default=0)
            if points > self.reader.layout.points:
                self._lay_out(replace(self.reader.layout, points=points), self.reader.messages)
            outdated = self._erase_outdated(block, where, results.error) if is_part else []
            if block.indices:
                self._say(self.reader.messages | Messages.of(self.study, block, results))
            for name, values in results.arrays.items():
                dims, _, blank = VARIABLES[name]
                rows = (
                    [r for r in block.realizations if r < TIMED_REALIZATIONS] if name in TIMES else block.realizations
                )
                at = where | {"realization": indexer(rows), "point": slice(values.shape[-1])}
                cells, values = tuple(at[dim] for dim in dims), values[: len(rows)]
                if is_part and "index" not in dims:  # a fit that fails this time must not erase what is known
                    values = np.where(is_blank(values, blank), self._array(name).oindex[cells], values)
                if values.size:
                    self._array(name).oindex[cells] = values
        return outdated

    def summary(self) -> Summary:
        summary = Summary(self.study.name, self.study.shape, self.reader.messages.failures)
        for _, status in self._statuses():
            summary.count(status)
        return summary

    def cube(self) -> "xr.Dataset":
        """Return the study's part of the store, in the study's order."""
        chosen = {dim: indexer(compact(positions)) for dim, positions in self.positions.items()}
        part = self.reader.cube().isel(chosen).isel(realization=slice(self.study.realizations))
        layout = replace(self.layout, points=self.reader.layout.points if self.study.keep_labels else 1)
        return layout.dataset({name: part[name].data for name in layout.variables}, self.reader.messages)

    def _repair(self) -> None:
        """Clear away half-written files, and make the cells of damaged chunks pending again."""
        files = self.reader.chunk_files() if self.survey.damage else {}
        damaged = [file for tile in files if tile in self.survey.damage for file in files[tile]]
        for file in [*self.path.rglob("*.partial"), *damaged]:
            file.unlink()

    def _erase_stale(self) -> None:
        """Erase what is to be computed again from the whole store, also where this study does not reach."""
        stored, stale = self.reader.layout.study, self.survey.stale
        at = {dim: [i for i, name in enumerate(stored[axis]) if (axis, name) in stale] for axis, dim in AXES.items()}
        for tile, files in self.reader.chunk_files().items() if stale else []:
            if tile[0] in at["model"]:
                for file in files:
                    file.unlink()
                continue
            where = {"model": tile[0], "sigma2": tile[1], "realization": self.reader.rows(tile)}
            for name in [name for name in reversed(self.reader.arrays) if any(f.parent.name == name for f in files)]:
                dims, _, blank = VARIABLES[name]
                for dim in [dim for dim in ("algorithm", "index") if at[dim] and dim in dims]:
                    array = self._array(name).with_config({"write_empty_chunks": False})
                    array.oindex[tuple((where | {dim: at[dim]}).get(each, slice(None)) for each in dims)] = blank

    def _erase_outdated(self, block: Block, where: dict[str, Any], error: Floats) -> list[Block]:
        """Erase and return the cells that now have another error, if they hold scores that the block does not."""
        cells = where["model"], where["sigma2"], indexer(block.realizations), where["algorithm"]
        if not (changed := is_other_partition(self._array("error").oindex[cells], error)).any():
            return []
        changed &= np.delete(self._array("status").oindex[cells], where["index"], axis=-1).any(axis=-1)
        for name in ("status", "score"):
            stored = self._array(name).oindex[cells]
            self._array(name).oindex[cells] = np.where(changed[..., None], VARIABLES[name].blank, stored)
        rows, columns = np.array(block.realizations), np.array(block.algorithms)
        return [
            Block(
                *block[:2],
                compact(rows[list(part.realizations)].tolist()),
                compact(columns[list(part.algorithms)].tolist()),
                range(len(self.study.indices)),
            )
            for part in covering(changed[..., None], *block[:2], first=0)
        ]

    def _forget_failures(self) -> None:
        for tile, status in self._statuses():
            if (failed := status == Status.FAILED.value).any():
                status[failed] = Status.PENDING
                first = self.reader.rows(tile).start
                columns = self.positions["algorithm"], self.positions["index"]
                self._array("status").oindex[*tile[:2], first : first + len(status), *columns] = status

    def _forget_spent_messages(self) -> None:
        if not has_failures(self.reader):
            self._say(replace(self.reader.messages, failures={}))

    def _statuses(self) -> Iterator[tuple[tuple[int, int, int], NDArray[np.uint8]]]:
        """Yield the study's statuses within each tile that has any."""
        models, levels = set(self.positions["model"]), set(self.positions["sigma2"])
        for tile in self.reader.chunk_files():
            first = self.reader.rows(tile).start
            if tile[0] in models and tile[1] in levels and first < self.study.realizations:
                yield tile, self.survey.own_part(self.reader.read("status", tile), first)

    def _lay_out(self, layout: Layout, messages: Messages) -> None:
        lay_out(self.path, layout, messages)
        self.reader, self._arrays = Reader(self.path), {}

    def _array(self, name: str) -> Any:
        import zarr

        if name not in self._arrays:
            array = zarr.open_array(self.path / name, mode="r+")
            self._arrays[name] = array.with_config({"write_empty_chunks": True})  # saves comparing every value with NaN
        return self._arrays[name]

    def _say(self, messages: Messages) -> None:
        if messages != self.reader.messages:
            commit(self.path, self.reader.layout, messages)
            self.reader.messages = messages


def has_failures(reader: Reader) -> bool:
    return any((reader.read("status", tile) == Status.FAILED.value).any() for tile in reader.chunk_files())


def is_other_partition(stored_error: Floats, error: Floats) -> Bools:
    """Mark the cells whose two fits differ, as they may on another CPU or release, or if a plug-in takes no seed."""
    return np.abs(stored_error - error) > 1e-12


def is_blank(values: NDArray[Any], blank: Any) -> Bools:
    return np.isnan(values) if np.isnan(blank) else values == blank


@contextmanager
def explaining_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Finished cells are kept, and the same command continues once this is put right."
        raise OSError(f"cannot write {path}: {error.strerror or error}. {advice}") from error
