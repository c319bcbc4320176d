"""How far the presets are from the paper's tables, on several seeds. Exits non-zero if a target is missed.

python benchmarks/replication.py [--seeds 0 1 2] [--stores FOLDER]
"""

import argparse
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import cvicube
from cvicube.analysis import paper
from cvicube.analysis.paper_examples import compare_example

MAX_MEAN_GAP, MIN_DEFINED, MAX_Z = 0.035, 870, 3.5


def show(title, table, digits=3):
    print(f"\n{title}\n{table.round(digits).to_string()}")


def main(seeds, stores):
    def run(preset, seed):
        study = cvicube.Study.preset(preset).replace(seed=seed)
        return cvicube.run(study, stores and stores / f"{preset}-{seed}.zarr").compute()

    cubes = {f"seed {seed}": run("brun2007", seed) for seed in seeds}
    runs = {name: paper.compare(cube) for name, cube in cubes.items()}
    printed = {f"printed, seed {seeds[0]}": paper.compare(run("brun2007-printed", seeds[0]))}
    together = xr.concat(list(cubes.values()), "realization", data_vars="minimal", coords="minimal", compat="override")
    comparisons = runs | {"together": paper.compare(together)} | printed
    gaps = {name: paper.gaps(comparison) for name, comparison in comparisons.items()}
    overall = pd.DataFrame({name: table.loc["all"] for name, table in gaps.items()})
    show("Tables 8-13", overall)
    show("Mean gap", pd.DataFrame({name: table["mean gap"] for name, table in gaps.items()}))
    columns = pd.concat(runs).groupby(["model", "algorithm"])["gap"].mean()
    show("Worst columns, over all seeds", columns.nlargest(4))
    if len(runs) > 1:
        apart = [(a["reproduced"] - b["reproduced"]).abs().mean() for a, b in combinations(runs.values(), 2)]
        print(f"\nTwo seeds differ from each other by {np.mean(apart):.3f}.")
    print(paper.CAVEAT)
    show(f"Section 9.3's {paper.PEARSON}", pd.DataFrame({name: paper.pearson(cube) for name, cube in cubes.items()}))

    table_1 = pd.concat({seed: compare_example(run("brun2007-table1", seed)) for seed in seeds}, axis=1)
    show("Table 1, by seed", table_1, 2)
    for preset in ("brun2007-table6", "brun2007-table6-reread"):
        show(preset, pd.concat({seed: compare_example(run(preset, seed)) for seed in seeds}, axis=1))

    ours, z = overall[list(runs)], table_1.xs("z", axis=1, level=1).abs()
    met = ours.loc["mean gap"].max() <= MAX_MEAN_GAP and ours.loc["defined"].min() >= MIN_DEFINED
    return 0 if met and z.max(axis=None) <= MAX_Z else "A target was missed."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--stores", type=Path, help="keep the stores in this folder, and continue those there")
    sys.exit(main(**vars(parser.parse_args())))
