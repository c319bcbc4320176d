"""Whether the index that `calibrate` ranks first picks better than silhouette, and what it costs.

python benchmarks/calibrate.py [--draws 10]    simulated families that neither it nor `advise` was built on
python benchmarks/calibrate.py FOLDER          files GROUP_NAME.csv.gz: features, then `label`, where 0 is noise
python benchmarks/calibrate.py --cost          time against scikit-learn, and memory on large sets
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import cvicube
from cvicube.core.seeds import rng_for
from cvicube.geometry import Agreement, encode
from cvicube.models.families import UNSEEN
from timing import best_seconds, blobs, header, row


def outcome(X, truth, classed):
    """Judge each index's pick by the truth, on the rows that `calibrate` fitted its candidates to."""
    result = cvicube.calibrate(X)
    classed, labelings = classed[result.rows], result.candidates["labels"].to_pandas()
    classes = encode(truth[result.rows][classed])
    errors = labelings.apply(lambda labels: Agreement(classes, encode(labels.to_numpy()[classed])).error, axis=1)
    regrets = {name: errors[pick] - errors.min() for name, pick in result.picks.items()}
    return regrets | {
        "first": regrets[result.best],
        "random": errors.mean() - errors.min(),
        "promised": result.ranking["regret"].iloc[0],
        "estimated error": result.errors["error"].iloc[0],
        "true error": errors[result.errors.index[0]],
        "disagree": not result.models_agree,
        "unlike": not result.resembles,
    }


def simulated(draws):
    for name, family in UNSEEN.items():
        for draw in range(draws):
            X, truth = family.draw(1.0, rng_for("calibrate benchmark", name, draw))
            yield name, outcome(X, truth, np.full(len(X), True))


def labelled(folder):
    for path in sorted(Path(folder).glob("*.csv.gz")):
        frame, group = pd.read_csv(path), path.name.partition("_")[0]
        truth = frame.pop("label").to_numpy()
        yield group if group in ("expression", "uci") else "others", outcome(frame.to_numpy(float), truth, truth != 0)


def show(outcomes):
    groups, rows = zip(*outcomes, strict=True)
    table = pd.DataFrame(rows, groups, dtype=float)
    columns = ["first", "silhouette", "random", "promised", "estimated error", "true error", "disagree", "unlike"]
    header("group", "sets", *columns)
    for group, part in [*table.groupby(level=0, sort=False), ("all", table)]:
        row(group, len(part), *(f"{part[column].mean():.3f}" for column in columns))
    gain = table["silhouette"] - table["first"]
    print(f"\nGain over silhouette: {gain.mean():.3f} +- {1.96 * gain.sem():.3f} (95%).", end=" ")
    print(f"Better on {sum(gain > 0)} sets, the same on {sum(gain == 0)} and worse on {sum(gain < 0)}.")
    fixed = table.drop(columns=[column for column in columns if column != "silhouette"]).dropna(axis=1).mean()
    print(f"The best single index, known only afterwards: {fixed.idxmin()}, {fixed.min():.3f}.")
    warned = table[["disagree", "unlike"]].any(axis=1)
    print(f"Regret with a warning about the models: {table['first'][warned].mean():.3f};", end=" ")
    print(f"without: {table['first'][~warned].mean():.3f}.")


def one_large(n, d):
    X, start = blobs(n, d, 5, seed=0)[0], time.process_time()
    cvicube.calibrate(X)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def cost():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        header("n", "d", "CPU seconds", "peak GB")
        for n, d in (100_000, 10), (100, 20_000), (1_000_000, 10), (100, 200_000):
            row(f"{n:,}", f"{d:,}", *(f"{figure:.2f}" for figure in pool.submit(one_large, n, d).result()))
    X = blobs(1000, 10, 5)[0]
    contenders = {
        "calibrate": lambda: cvicube.calibrate(X),
        "sweep": lambda: [silhouette_score(X, KMeans(k, n_init=10).fit_predict(X)) for k in range(2, 17)],
    }
    ours, theirs = best_seconds(contenders, clock=time.process_time).values()
    header("CPU seconds at n = 1,000, d = 10", "calibrate", "scikit-learn's sweep", "ratio")
    row("", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--draws", type=int, default=10, help="from each family")
    parser.add_argument("--cost", action="store_true")
    arguments = parser.parse_args()
    if arguments.cost:
        cost()
    else:
        show(labelled(arguments.folder) if arguments.folder else simulated(arguments.draws))
