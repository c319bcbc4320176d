"""The driver's side of a Zarr store: what is missing, and writing it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cvicube.core.status import Status
from cvicube.store.creation import commit, create, lay_out
from cvicube.store.gaps import compact, covering, indexer, whole_block, whole_study
from cvicube.store.layout import MAX_MESSAGES, Layout
from cvicube.store.lock import locked
from cvicube.store.reading import Damaged, Reader, Tile
from cvicube.store.summary import Summary
from cvicube.study import Block, Results, Study

if TYPE_CHECKING:
    import xarray as xr


@contextmanager
def open_store(path: str | Path, study: Study, retry_failed: bool = False) -> Iterator["Store"]:
    """Lock the study's store, creating, extending or repairing it as needed. Any other path is refused."""
    path = Path(path).expanduser()
    if _is_taken(path):
        _extended(Reader(path), study)  # refuse before leaving even a lock file
    with ExitStack() as stack:
        with _explaining_write_errors(path):
            path.resolve().parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(path))
            if _is_taken(path):
                reader = Reader(path)
                lay_out(path, _extended(reader, study), reader.failures)
            else:
                create(path, Layout.of(study))
            store = Store(Reader(path), study)
            store.repair()
            if retry_failed:
                store.forget_failures()
        yield store


def missing_from(path: str | Path | None, study: Study) -> list[Block]:
    """Return the blocks that a run would compute, without changing the store."""
    if path is None or not _is_taken(Path(path).expanduser()):
        return whole_study(study)
    reader = Reader(path)
    reader.layout = _extended(reader, study)
    return Store(reader, study).missing()


class Store:
    """A study's part of a store, which may hold more than the study, and in another order.

    Blocks count along the study's axes, and tiles along the store's.
    """

    def __init__(self, reader: Reader, study: Study) -> None:
        self.reader, self.study, self.layout = reader, study, Layout.of(study)
        self.positions = reader.layout.positions_of(self.layout)
        self.damage: list[str] = []
        self._arrays: dict[str, Any] = {}

    def repair(self) -> None:
        """Clear away half-written files, and make the cells of damaged chunks pending again."""
        for leftover in list(self.reader.path.rglob("*.partial")):
            leftover.unlink()
        for tile, files in self.reader.chunk_files().items():
            try:
                self.reader.verified_status(tile)
            except Damaged as error:
                self.damage.append(error.fault)
                for file in files:
                    file.unlink()

    def forget_failures(self) -> None:
        """Make the study's failed values pending again."""
        for tile in self._written_tiles():
            status = self._status(tile)
            if (failed := status == Status.FAILED.value).any():
                status[failed] = Status.PENDING
                first = tile[2] * self.reader.tile_length
                rows = slice(first, first + len(status))
                columns = self.positions["algorithm"], self.positions["index"]
                self._array("status").oindex[*tile[:2], rows, *columns] = status
        tiles = self.reader.chunk_files()
        if not any((self.reader.read("status", tile) == Status.FAILED.value).any() for tile in tiles):
            self._keep_failures({})

    def missing(self) -> list[Block]:
        blocks, written = [], self._written_tiles()
        length, realizations = self.reader.tile_length, self.study.realizations
        for (model, m), (sigma2, s) in product(*(enumerate(self.positions[dim]) for dim in ("model", "sigma2"))):
            for is_written, run in groupby(range(0, realizations, length), lambda r: (m, s, r // length) in written):  # noqa: B023
                firsts = list(run)
                if not is_written:
                    rows = range(firsts[0], min(firsts[-1] + length, realizations))
                    blocks.append(whole_block(self.study, model, sigma2, rows))
                    continue
                for first in firsts:
                    blocks += covering(self._status((m, s, first // length)) == 0, model, sigma2, first)
        return blocks

    def write(self, block: Block, results: Results) -> None:
        """Write values first and statuses last, so that a kill at any moment leaves cells done or pending."""
        algorithms, indices = (
            indexer(compact([self.positions[dim][i] for i in chosen]))
            for dim, chosen in [("algorithm", block.algorithms), ("index", block.indices)]
        )
        model, sigma2 = self.positions["model"][block.model], self.positions["sigma2"][block.sigma2]
        cells, error = (model, sigma2, indexer(block.realizations), algorithms), results.error
        with _explaining_write_errors(self.reader.path):
            if len(block.indices) < self.reader.layout.shape[4]:  # a new index that crashes must not erase the error
                error = np.where(np.isnan(error), self._array("error").oindex[cells], error)
            self._record_failures(block, results)
            self._array("score").oindex[*cells, indices] = results.score
            self._array("error").oindex[cells] = error
            self._array("status").oindex[*cells, indices] = results.status

    def summary(self) -> Summary:
        summary = Summary(self.study.name, self.study.shape, self.reader.failures)
        for tile in self._written_tiles():
            summary.count(self._status(tile))
        return summary

    def cube(self) -> "xr.Dataset":
        """Return the study's part of the store, in the study's order."""
        selection = {dim: indexer(compact(positions)) for dim, positions in self.positions.items()}
        cube = self.reader.cube().isel(selection).isel(realization=slice(self.study.realizations))
        return cube.assign_attrs({key: self.layout.attrs[key] for key in ("study", "labels")})

    def _written_tiles(self) -> set[Tile]:
        models, levels = set(self.positions["model"]), set(self.positions["sigma2"])
        chunks = -(-self.study.realizations // self.reader.tile_length)
        return {
            (m, s, chunk) for m, s, chunk in self.reader.chunk_files() if m in models and s in levels and chunk < chunks
        }

    def _status(self, tile: Tile) -> NDArray[np.uint8]:
        """Return the study's statuses within a tile. Whatever the arrays have not grown to hold yet is pending."""
        stored = self.reader.read("status", tile)
        rows = min(self.reader.tile_length, self.study.realizations - tile[2] * self.reader.tile_length)
        status = np.zeros((rows, *self.reader.layout.shape[3:]), np.uint8)
        status[: len(stored), : stored.shape[1], : stored.shape[2]] = stored[:rows]
        return status.take(self.positions["algorithm"], axis=1).take(self.positions["index"], axis=2)

    def _array(self, name: str) -> Any:
        import zarr

        if name not in self._arrays:
            array = zarr.open_array(self.reader.path / name, mode="r+")
            self._arrays[name] = array.with_config({"write_empty_chunks": True})  # saves comparing every value with NaN
        return self._arrays[name]

    def _record_failures(self, block: Block, results: Results) -> None:
        failures = dict(self.reader.failures)
        place = self.study.models[block.model].name, self.study.sigma2[block.sigma2]
        for message, (realization, algorithm) in results.failures.items():
            if len(failures) < MAX_MESSAGES:
                failures.setdefault(message, [*place, realization, self.study.algorithms[algorithm].name])
        self._keep_failures(failures)

    def _keep_failures(self, failures: dict[str, list[Any]]) -> None:
        if failures != self.reader.failures:
            commit(self.reader.path, self.reader.layout, failures)
            self.reader.failures = failures


def _is_taken(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def _extended(reader: Reader, study: Study) -> Layout:
    try:
        return reader.layout.extended_by(Layout.of(study))
    except ValueError as error:
        raise ValueError(f"cannot continue {reader.path}: {error}") from None


@contextmanager
def _explaining_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Finished cells are kept, and the same command continues once this is put right."
        raise OSError(f"cannot write {path}: {error.strerror or error}. {advice}") from error
