"""Making a store's arrays, and growing them.

Readers believe only the root file, which is written last. An extension that is cut short is therefore invisible to
them, and the next driver repairs it by laying the store out again.
"""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from cvicube.store.layout import VARIABLES, Layout
from cvicube.store.lock import beside

CHUNK_VALUES = 2**17


def create(path: Path, layout: Layout) -> None:
    """Make an empty store, which appears at `path` whole or not at all."""
    draft = beside(path, "draft")
    shutil.rmtree(draft, ignore_errors=True)
    lay_out(draft, layout, failures={})
    draft.rename(path.resolve())


def lay_out(path: Path, layout: Layout, failures: dict[str, list[Any]]) -> None:
    """Bring every array to the layout's shape, and write the coordinates and the root file."""
    import zarr

    root = zarr.open_group(path, mode="a", zarr_format=3, use_consolidated=False)
    chunks, coords = chunk_shape(layout.shape), layout.coords()
    for name, (dims, dtype, blank) in VARIABLES.items():
        extras = [key for key, (dim, _) in coords.items() if key != dim and dim in dims]
        options = {"dtype": dtype, "fill_value": blank, "attributes": {"coordinates": " ".join(extras)}}
        _array(root, name, dims, layout.shape[: len(dims)], chunks=chunks[: len(dims)], **options)
    for name, (dim, values) in coords.items():
        length = CHUNK_VALUES if dim == "realization" else 1024
        dtype_or_text = str if values.dtype == object else values.dtype
        _array(root, name, (dim,), values.shape, chunks=(length,), dtype=dtype_or_text)[:] = values
    commit(path, layout, failures)


def commit(path: Path, layout: Layout, failures: dict[str, list[Any]]) -> None:
    """Replace the root file. Zarr would write its attributes and its consolidated metadata in two steps."""
    import zarr

    zarr.open_group(path / "failures", mode="a", zarr_format=3).update_attributes({"first_seen": failures})
    members = {file.parent.name: json.loads(file.read_bytes()) for file in sorted(path.glob("*/zarr.json"))}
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
    return 1, 1, max(1, CHUNK_VALUES // (algorithms * indices)), algorithms, indices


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
