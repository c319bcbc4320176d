"""Cubes with known answers, built from plain arrays."""

import json

import numpy as np
import xarray as xr

DIMS = ("model", "sigma2", "realization", "algorithm", "index")


def cube_of(score, error, greater_is_better=False, kind="internal", **labels):
    """Wrap arrays over DIMS. A NaN score is marked undefined."""
    coords = {dim: [f"{dim}{i}" for i in range(size)] for dim, size in zip(DIMS, score.shape, strict=True)}
    coords |= {"sigma2": np.arange(1.0, score.shape[1] + 1), "realization": np.arange(score.shape[2])} | labels
    status = np.where(np.isnan(score), 4, 1).astype(np.uint8)
    cube = xr.Dataset({"score": (DIMS, score), "status": (DIMS, status), "error": (DIMS[:4], error)}, coords)
    cube = cube.assign_coords(
        family=("algorithm", list(coords["algorithm"])),
        swept=("algorithm", np.full(score.shape[3], np.nan)),
        kind=("index", np.broadcast_to(kind, score.shape[4])),
        greater_is_better=("index", np.broadcast_to(greater_is_better, score.shape[4])),
    )
    study = json.dumps({"name": "synthetic", "seed": 0})
    return cube.assign_attrs(format_version=1, study=study, versions="{}", failures=[])


def tied_cube(shape=(2, 3, 20, 4, 3), missing=0.1, seed=0):
    """Loosely related scores and errors, with many ties and some gaps."""
    rng = np.random.default_rng(seed)
    error = rng.integers(0, 8, shape[:4]) / 16
    score = np.round(8 * error[..., None] + rng.normal(size=shape))
    score[rng.random(shape) < missing] = np.nan
    error[rng.random(shape[:4]) < missing / 2] = np.nan
    return cube_of(score, error)


def telling_cube(realizations=30, seed=0):
    """Indices that are good, that point the wrong way, that know only the noise level, and that see the truth."""
    rng = np.random.default_rng(seed)
    shape = 2, 3, realizations, 4
    level = np.broadcast_to(np.arange(3.0)[:, None, None], shape)
    error = 0.15 * level + rng.uniform(0, 0.1, shape)
    scores = {
        "noise_only": level + rng.normal(0, 0.01, shape),
        "wrong_way": -error + rng.normal(0, 0.01, shape),
        "good": -error + rng.normal(0, 0.01, shape),
        "oracle": -error,
    }
    kinds = ["internal", "internal", "relative", "external"]
    return cube_of(np.stack(list(scores.values()), -1), error, [False, False, True, True], kinds, index=list(scores))


def unfinished(cube, **where):
    """Mark the cells at these positions as pending."""
    cube = cube.copy(deep=True)
    cube["score"][where], cube["status"][where] = np.nan, 0
    if "index" not in where:
        cube["error"][where] = np.nan
    return cube


def real_sets(count=40, indices=5, realizations=30, seed=0):
    """Real data sets, each subsampled many times. Every index is equally good on average, but not on each set."""
    rng = np.random.default_rng(seed)
    shape = count, 1, realizations, 6
    error = rng.uniform(0, 0.5, (count, 1, 1, 6)) + rng.normal(0, 0.005, shape)
    bias = rng.normal(0, 0.15, (count, 1, 1, 6, indices))
    cube = cube_of(error[..., None] + bias + rng.normal(0, 0.005, (*shape, indices)), error)
    return cube.assign_coords(is_real=("model", np.ones(count, bool)))


def factorial(cube, **factors):
    """Give the models these swept factors."""
    cube = cube.assign_coords({name: ("model", values) for name, values in factors.items()})
    return cube.assign_attrs(factors=json.dumps(dict.fromkeys(factors, "model")))


def silenced(cube, **where):
    """Mark the scores at these positions as undefined."""
    cube = cube.copy(deep=True)
    cube["score"][where], cube["status"][where] = np.nan, 4
    return cube
