"""Making a store's arrays, and growing them.

Readers believe only the root file, which is written last. An extension that is cut short is therefore invisible to
them, and the next driver repairs it by laying the store out again.
"""

import json
import math
import os
import shutil
from pathlib import Path
from typing import Any

from cvicube.store.layout import Layout
from cvicube.store.lock import beside
from cvicube.store.messages import Messages
from cvicube.study import DIMS
from cvicube.study.blocks import LABELS, TIMED_REALIZATIONS, TIMES, VARIABLES

CHUNK_VALUES = 2**17
_SHORT_CHUNK = 16  # realizations, or algorithms
_CHUNK_POINTS = 1024


def create(path: Path, layout: Layout) -> None:
    """Make an empty store, which appears at `path` whole or not at all."""
    drafted(path, layout, Messages()).rename(path.resolve())


def drafted(path: Path, layout: Layout, messages: Messages) -> Path:
    """Make an empty store beside `path`, and return where."""
    draft = beside(path, "draft")
    shutil.rmtree(draft, ignore_errors=True)
    lay_out(draft, layout, messages)
    return draft


def lay_out(path: Path, layout: Layout, messages: Messages) -> None:
    """Bring every array to the layout's shape, and write the coordinates and the root file."""
    import zarr

    root = zarr.open_group(path, mode="a", zarr_format=3, use_consolidated=False)
    status: Any = root.get("status")
    chunks, coords = chunk_shape(layout.shape) if status is None else status.chunks, layout.coords()
    for name in layout.variables:
        dims, dtype, blank = VARIABLES[name]
        extras = {"coordinates": " ".join(key for key, (dim, _) in coords.items() if key != dim and dim in dims)}
        options = {"chunks": _chunks_of(name, chunks), "dtype": dtype, "fill_value": blank, "attributes": extras}
        if (array := _array(root, name, dims, layout.shape_of(name), **options)).attrs.asdict() != extras:
            array.update_attributes(extras)
    for name, (dim, values) in coords.items():
        length = CHUNK_VALUES if dim == "realization" else 1024
        old: Any = root.get(name)
        if old is not None and (old.dtype.kind == "f") != (values.dtype.kind == "f"):  # a factor that gained a word
            shutil.rmtree(path / name)
        dtype_or_text = str if values.dtype == object else values.dtype
        _array(root, name, (dim,), values.shape, chunks=(length,), dtype=dtype_or_text)[:] = values
    commit(path, layout, messages)


def commit(path: Path, layout: Layout, messages: Messages) -> None:
    """Replace the root file. Zarr would write its attributes and its consolidated metadata in two steps."""
    import zarr

    said: dict[str, Any] = {"first_seen": messages.failures, "reasons": messages.reasons}
    zarr.open_group(path / "failures", mode="a", zarr_format=3).update_attributes(said)
    names = sorted(["failures", *layout.variables, *layout.coords()])
    members = {name: json.loads((path / name / "zarr.json").read_bytes()) for name in names}
    root = {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": layout.attrs,
        "consolidated_metadata": {"kind": "inline", "must_understand": False, "metadata": members},
    }
    draft = path / "zarr.partial"
    with draft.open("w") as file:
        json.dump(root, file, indent=2)
        file.flush()
        os.fsync(file.fileno())  # a chunk lost to a power cut can be computed again, but this file cannot
    draft.replace(path / "zarr.json")


def chunk_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return chunks of about a megabyte. What a small study leaves free is room for algorithms and indices to come."""
    _, _, realizations, algorithms, indices = shape
    while 2 * algorithms * indices * max(realizations, 256) <= CHUNK_VALUES:
        algorithms, indices = (2 * algorithms, indices) if algorithms < indices else (algorithms, 2 * indices)
    length = max(1, CHUNK_VALUES // (algorithms * indices))
    return 1, 1, length - length % _SHORT_CHUNK or length, algorithms, indices


def count_files(layout: Layout, chunks: tuple[int, ...]) -> int:
    """Return how many files and folders a finished store has."""
    count = 3 * (len(layout.variables) + len(layout.coords())) - len(layout.variables) + 4
    for name in layout.variables:
        shape = list(layout.shape_of(name))
        shape[2] = min(shape[2], TIMED_REALIZATIONS) if name in TIMES else shape[2]
        count += math.prod(-(-size // step) for size, step in zip(shape, _chunks_of(name, chunks), strict=True))
    return count + (layout.shape[2] - 1) // CHUNK_VALUES


def _chunks_of(name: str, chunks: tuple[int, ...]) -> tuple[int, ...]:
    """Times are few and labels are long, so their chunks are short. None reaches past a chunk of statuses."""
    steps = dict(zip(DIMS, chunks, strict=True), point=_CHUNK_POINTS)
    if name in (*TIMES, *LABELS):
        steps["realization"] = max(step for step in range(1, _SHORT_CHUNK + 1) if chunks[2] % step == 0)
    if name in LABELS:
        steps["algorithm"] = min(steps["algorithm"], _SHORT_CHUNK)
    return tuple(steps[dim] for dim in VARIABLES[name].dims)


def _array(root: Any, name: str, dims: tuple[str, ...], shape: tuple[int, ...], **options: Any) -> Any:
    from zarr.codecs import BloscCodec, Crc32cCodec

    array = root.get(name)
    if array is None:
        # Scores hardly compress. LZ4 is there to drop a chunk's unused part at nearly the speed of a copy.
        codecs = BloscCodec(cname="lz4", clevel=1, shuffle="noshuffle"), Crc32cCodec()
        keys = {"name": "default", "separator": "."}
        return root.create_array(
            name, shape=shape, dimension_names=dims, compressors=codecs, chunk_key_encoding=keys, **options
        )
    if array.shape != shape:
        array.resize(shape)
    return array
