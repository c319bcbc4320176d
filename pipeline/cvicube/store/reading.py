"""Reading a Zarr store, which a driver may be writing at the same time."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from cvicube.core.status import Status
from cvicube.store.layout import FORMAT_VERSION, Layout
from cvicube.store.lock import beside
from cvicube.store.messages import Messages
from cvicube.study import DIMS
from cvicube.study.blocks import VARIABLES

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
    """Open a store as a lazy cube. Values are read, and their checksums tested, when they are used.

    Parameters
    ----------
    path : str or Path
        A store that `run` wrote, or is still writing.

    Returns
    -------
    xarray.Dataset
        All that the store holds.

    Examples
    --------
    >>> import cvicube
    >>> _ = cvicube.run(cvicube.Study("model1", "ward", "rand", realizations=2), store="ward.zarr")
    >>> open_cube("ward.zarr")["found_k"].values.ravel().tolist()
    [2, 2]
    """
    return Reader(path).cube()


def read_failures(path: str | Path) -> "pd.DataFrame":
    """Return each distinct failure message, with the cell where it was first seen."""
    import pandas as pd

    rows = [(message, *cell) for message, cell in Reader(path).messages.failures.items()]
    return pd.DataFrame(rows, columns=["message", *DIMS[:4]])


def locate(path: str | Path) -> Path:
    """Return a store's local path. If a kill came between the two renames that replace a store, make the second."""
    if re.match(r"[A-Za-z][\w+.:-]+:/", str(path)):  # a Path has already made one slash of two
        raise ValueError(f"a store is a folder on a file system, and {str(path).partition(':')[0]}:// is not one")
    path = Path(path).expanduser()
    if not path.exists() and beside(path, "old").exists():
        with suppress(FileNotFoundError):
            beside(path, "draft").rename(path.resolve())
    return path


class Reader:
    """A store as its root file describes it. That one file is replaced whole, so it is always consistent."""

    def __init__(self, path: str | Path) -> None:
        import zarr

        self.path = locate(path).absolute()
        if not self.path.exists():
            raise ValueError(f"there is no store at {path}")
        if not (self.path / "zarr.json").is_file():
            raise ValueError(f"{path} is not a cvicube store")
        try:
            root: Any = zarr.open(self.path, mode="r", zarr_format=3)
            found = root.attrs.get("format_version") if "study" in root.attrs else None
            if found in (1, FORMAT_VERSION):
                self.layout = Layout.from_attrs(root.attrs)
                names = ["score", "error", "status"] if found == 1 else self.layout.variables
                self.arrays = {name: root[name] for name in names}
                said = root["failures"].attrs
                self.messages = Messages(dict(said["first_seen"]), dict(said.get("reasons", {})))
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: its zarr.json cannot be read ({error})") from error
        if found is None:
            raise ValueError(f"{path} is not a cvicube store")
        if found not in (1, FORMAT_VERSION):
            raise ValueError(f"{path} has the newer format {found}; upgrade cvicube, which reads {FORMAT_VERSION}")
        self.tile_length: int = self.arrays["status"].chunks[2]

    def chunk_files(self) -> dict[Tile, list[Path]]:
        """Return the files of each tile that has any, those of `status` first."""
        files: dict[Tile, list[Path]] = {}
        for name, array in reversed(self.arrays.items()):
            for file in (self.path / name).glob("c.*[0-9]"):
                model, sigma2, chunk = map(int, file.name.split(".")[1:4])
                files.setdefault((model, sigma2, chunk * array.chunks[2] // self.tile_length), []).append(file)
        return files

    def rows(self, tile: Tile) -> slice:
        return slice(tile[2] * self.tile_length, min((tile[2] + 1) * self.tile_length, self.layout.shape[2]))

    def read(self, name: str, tile: Tile, status: NDArray[np.uint8] | None = None) -> NDArray[Any]:
        """Return one variable of a tile. Values whose status is yet to be written read as blank."""
        status = self._decode("status", tile) if status is None else status
        if name == "status":
            return status
        dims, dtype, blank = VARIABLES[name]
        if name not in self.arrays:  # it is newer than the store
            return np.full((len(status), *self.layout.shape_of(name)[3:]), blank, dtype)
        values, ok = self._decode(name, tile), status == Status.OK.value
        lost = np.isnan(values[ok]).any() if name == "score" else name == "error" and np.isnan(values).all()
        if lost and ok.any():
            raise self._damaged(name, tile, "is missing")
        others = tuple(axis for axis, dim in enumerate(DIMS[2:]) if dim not in dims)
        values[~(ok if name == "score" else status.any(axis=others))] = blank
        return values

    def verified(self, tile: Tile) -> dict[str, NDArray[Any]]:
        """Return every variable of a tile, having checked each against the statuses that vouch for it."""
        status = self.read("status", tile)
        return {name: self.read(name, tile, status) for name in self.arrays}

    def cube(self) -> "xr.Dataset":
        import dask.array as da

        values = {}
        for name in self.layout.variables:
            shape = self.layout.shape_of(name)
            values[name] = da.map_blocks(
                partial(self._dask_block, name),
                name=f"{name}-{uuid4().hex}",  # a store changes, so nothing read earlier may be reused
                chunks=da.core.normalize_chunks((1, 1, self.tile_length, -1, -1)[: len(shape)], shape),
                meta=np.empty((0,) * len(shape), VARIABLES[name].dtype),
            )
        return self.layout.dataset(values, self.messages)

    def _dask_block(self, name: str, block_id: tuple[int, ...]) -> NDArray[Any]:
        return self.read(name, (block_id[0], block_id[1], block_id[2]))[None, None]

    def _decode(self, name: str, tile: Tile) -> NDArray[Any]:
        try:
            return self.arrays[name][*tile[:2], self.rows(tile)]
        except (ValueError, RuntimeError) as error:
            raise self._damaged(name, tile, "fails its checksum") from error

    def _damaged(self, name: str, tile: Tile, fault: str) -> Damaged:
        return Damaged(self.path, f"the chunk {name}/c.{'.'.join(map(str, tile))}.* {fault}")
