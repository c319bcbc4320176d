"""`kendall` against a loop over SciPy, the coverage of its intervals, and a cube larger than the memory allowed.

python benchmarks/kendall.py speed results/brun2007.zarr
python benchmarks/kendall.py coverage
python benchmarks/kendall.py memory --gigabytes 2
"""

import argparse
import os
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import xarray as xr

import cvicube
from cvicube.analysis import summary
from cvicube.study import DIMS

MEMORY_LIMIT = 10**9


def cube_of(score, error):
    variables = {"score": (DIMS, score), "status": (DIMS, np.ones_like(score, np.uint8)), "error": (DIMS[:4], error)}
    coords = {dim: np.arange(size) for dim, size in zip(DIMS, score.shape, strict=True)}
    return xr.Dataset(variables, coords).assign_coords(greater_is_better=("index", np.zeros(score.shape[4], bool)))


def cpu_time(work):
    start = time.process_time()
    return work(), time.process_time() - start


def speed(store):
    from scipy.stats import kendalltau

    def one(x, y):
        keep = ~np.isnan(x + y)
        return kendalltau(x[keep], y[keep]).statistic

    cube = cvicube.open_cube(store).compute()
    cvicube.kendall(cube.head(2))
    print(f"{'reduced over':22}{'taus':>9}{'SciPy loop':>12}{'kendall':>10}{'ratio':>8}{'largest difference':>20}")
    for dims in ["algorithm"], ["realization"], ["sigma2", "realization"]:
        loop = {"input_core_dims": [dims, dims], "vectorize": True}
        with warnings.catch_warnings(action="ignore"):
            theirs, slow = cpu_time(lambda loop=loop: xr.apply_ufunc(one, cube.score, cube.error, **loop))
        ours, fast = cpu_time(lambda dims=dims: cvicube.kendall(cube, dims))
        assert (ours.isnull() == theirs.isnull()).all()
        worst = abs(ours - theirs).max().item()
        print(f"{', '.join(dims):22}{ours.size:9,}{slow:11.2f}s{fast:9.3f}s{slow / fast:7.0f}x{worst:20.1e}")


def coverage():
    """Each simulation is one `model` of a cube. With ties, the true tau comes from two million realizations."""
    rng = np.random.default_rng(0)

    def simulate(tau, simulations, levels, realizations, tied):
        rho = np.sin(np.pi * tau / 2)
        own, shared = (rng.normal(size=(2, simulations, size, realizations, 1)) for size in (levels, 1))
        x, noise = (own + shared) / np.sqrt(2)
        error = rho * x + np.sqrt(1 - rho**2) * noise
        return cube_of(x[..., None], np.maximum(np.round(2 * error), -1) if tied else error)

    taus = -0.8, -0.4, 0, 0.4, 0.6, 0.8
    print("Share of 1,000 simulations, of 100 realizations each, whose 95% interval holds the true tau")
    print(f"{'tau before any ties':42}" + "".join(f"{tau:7}" for tau in taus))
    for name, question, levels, tied in [
        ("one level", "level", 1, False),
        ("one level, errors with many ties", "level", 1, True),
        ("five dependent levels, averaged", "level", 5, False),
        ("five dependent levels, pooled, with ties", "pooled", 5, True),
    ]:
        shares = []
        for tau in taus:
            truth = cvicube.kendall(simulate(tau, 1, 1, 2_000_000, True)).item() if tied else tau
            found = summary(simulate(tau, 1000, levels, 100, tied), question, by="model")
            shares.append(((found.low <= truth) & (truth <= found.high)).mean().item())
        print(f"{name:42}" + "".join(f"{share:7.1%}" for share in shares))


def write_cube(path, gigabytes):
    """One model at one noise level, the hardest shape: every stored chunk has a part in every tau."""
    import dask.array as da

    realizations, rng = int(gigabytes * 1e9 / (8 * 12 * 20)), da.random.default_rng(0)
    error = rng.integers(0, 100, (1, 1, realizations, 12), chunks=(1, 1, 2048, 12)) / 200
    score = error[..., None] + rng.integers(0, 100, (*error.shape, 20), chunks=(*error.chunks, 20)) / 200
    cube_of(score, error).to_zarr(path, consolidated=False)


def reduce_within_limit(path):
    import dask

    cube = xr.open_zarr(path, consolidated=False)
    cvicube.kendall(cube.head(2).compute())
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    with dask.config.set(scheduler="synchronous"):
        tau, seconds = cpu_time(cvicube.kendall(cube).compute)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return cube.score.nbytes, peak, seconds, tau[0, -1, -1].item()


def memory(gigabytes):
    from scipy.stats import kendalltau

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread reserves buffers, which would count against the limit
    with (
        tempfile.TemporaryDirectory() as path,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        pool.submit(write_cube, path, gigabytes).result()
        size, peak, seconds, tau = pool.submit(reduce_within_limit, path).result()
        last = xr.open_zarr(path, consolidated=False).isel(algorithm=-1, index=-1)
        assert np.isclose(tau, kendalltau(last.score, last.error).statistic, rtol=0, atol=1e-12)
    print(
        f"scores {size / 1e9:.2f} GB, limit {MEMORY_LIMIT / 1e9:.2f} GB, peak {peak / 1e9:.2f} GB, CPU {seconds:.0f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("speed").add_argument("store")
    parts.add_parser("coverage")
    parts.add_parser("memory").add_argument("--gigabytes", type=float, default=2)
    arguments = vars(parser.parse_args())
    {"speed": speed, "coverage": coverage, "memory": memory}[arguments.pop("part")](**arguments)
