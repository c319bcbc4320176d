"""Reading a Zarr store, which a driver may be writing at the same time."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from cvicube.core.status import Status
from cvicube.store.layout import FORMAT_VERSION, VARIABLES, Layout
from cvicube.study import DIMS

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

Tile = tuple[int, int, int]
"""A model, a noise level and a chunk of realizations, with every algorithm and index."""


class Damaged(ValueError):
    """A chunk fails its checksum, or is missing though its cells were finished."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged: {self.fault}; run the study again to recompute it"

    @property
    def fault(self) -> str:
        return self.args[1]


def open_cube(path: str | Path) -> "xr.Dataset":
    """Open a store as a lazy cube. Values are read, and their checksums tested, when they are used."""
    return Reader(path).cube()


def read_failures(path: str | Path) -> "pd.DataFrame":
    """Return each distinct failure message, with the cell where it was first seen."""
    import pandas as pd

    rows = [(message, *cell) for message, cell in Reader(path).failures.items()]
    return pd.DataFrame(rows, columns=["message", *DIMS[:4]])


class Reader:
    """A store as its root file describes it. That one file is replaced whole, so it is always consistent."""

    def __init__(self, path: str | Path) -> None:
        import zarr

        self.path = Path(path).expanduser().absolute()
        if not self.path.exists():
            raise ValueError(f"there is no store at {path}")
        if not (self.path / "zarr.json").is_file():
            raise ValueError(f"{path} is not a cvicube store")
        try:
            root: Any = zarr.open(self.path, mode="r", zarr_format=3)
            found = root.attrs.get("format_version") if "study" in root.attrs else None
            if found == FORMAT_VERSION:
                self.layout = Layout.from_attrs(root.attrs)
                self.arrays = {name: root[name] for name in VARIABLES}
                self.failures: dict[str, list[Any]] = dict(root["failures"].attrs["first_seen"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: its zarr.json cannot be read ({error})") from error
        if found is None:
            raise ValueError(f"{path} is not a cvicube store")
        if found != FORMAT_VERSION:
            raise ValueError(f"{path} has the newer format {found}; upgrade cvicube, which reads {FORMAT_VERSION}")
        self.tile_length: int = self.arrays["status"].chunks[2]

    def chunk_files(self) -> dict[Tile, list[Path]]:
        """Return the files of each tile that has any, those of `status` first."""
        files: dict[Tile, list[Path]] = {}
        for name in reversed(VARIABLES):
            for file in (self.path / name).glob("c.*[0-9]"):
                model, sigma2, chunk = map(int, file.name.split(".")[1:4])
                files.setdefault((model, sigma2, chunk), []).append(file)
        return files

    def read(self, name: str, tile: Tile) -> NDArray[Any]:
        """Return one variable of a tile. Values whose status is yet to be written read as NaN."""
        status = self._decode("status", tile)
        if name == "status":
            return status
        values, ok = self._decode(name, tile), status == Status.OK.value
        if name == "score":
            lost, values[~ok] = np.isnan(values[ok]).any(), np.nan
        else:
            lost, values[~status.any(axis=-1)] = ok.any() and np.isnan(values).all(), np.nan
        if lost:
            raise self._damaged(name, tile, "is missing")
        return values

    def verified_status(self, tile: Tile) -> NDArray[np.uint8]:
        """Return a tile's statuses, having checked the values that they vouch for."""
        return [self.read(name, tile) for name in VARIABLES][-1]

    def cube(self) -> "xr.Dataset":
        import dask.array as da

        chunks = da.core.normalize_chunks((1, 1, self.tile_length, -1, -1), self.layout.shape)
        values = {
            name: da.map_blocks(
                partial(self._dask_block, name),
                name=f"{name}-{uuid4().hex}",  # a store changes, so nothing read earlier may be reused
                chunks=chunks[: len(dims)],
                meta=np.empty((0,) * len(dims), dtype),
            )
            for name, (dims, dtype, _) in VARIABLES.items()
        }
        return self.layout.dataset(values, self.failures)

    def _dask_block(self, name: str, block_id: tuple[int, ...]) -> NDArray[Any]:
        return self.read(name, (block_id[0], block_id[1], block_id[2]))[None, None]

    def _decode(self, name: str, tile: Tile) -> NDArray[Any]:
        model, sigma2, chunk = tile
        try:
            return self.arrays[name][model, sigma2, chunk * self.tile_length : (chunk + 1) * self.tile_length]
        except (ValueError, RuntimeError) as error:
            raise self._damaged(name, tile, "fails its checksum") from error

    def _damaged(self, name: str, tile: Tile, fault: str) -> Damaged:
        return Damaged(self.path, f"the chunk {name}/c.{'.'.join(map(str, tile))}.* {fault}")
