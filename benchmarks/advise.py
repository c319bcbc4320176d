"""How well `advise` picks, how honest its interval is, and what it costs.

python benchmarks/advise.py real FOLDER        index.csv and NAME.npz; it first trains, unless --trained FILE exists
python benchmarks/advise.py labelled FOLDER    files GROUP_NAME.csv.gz: features, then `label`, where 0 is noise
python benchmarks/advise.py simulated
python benchmarks/advise.py beside-indices --draws 20
python benchmarks/advise.py speed
python benchmarks/advise.py memory
"""

import argparse
import pickle
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

import cvicube
import practice_script
from cvicube.analysis.ranker import FEATURES, candidates, tasks, with_ranker
from cvicube.analysis.ranker.training import train
from cvicube.analysis.rankings import summary
from cvicube.analysis.structure.training import left_out
from cvicube.core.seeds import rng_for
from cvicube.models.families import UNSEEN

CLASSICAL = ["silhouette", "calinski_harabasz", "davies_bouldin"]


def outcome(advice, truth, classed=slice(None)):
    """An answer of "no clusters" has an ARI of 0 and no interval, so it counts as a miss."""
    ari, (low, high) = adjusted_rand_score(truth[classed], advice.labels[classed]), advice.interval
    return {
        "ari": ari,
        "expected": np.nan_to_num(advice.expected_ari),
        "covered": low <= ari <= high,
        "width": high - low,
        "no clusters": not advice.has_clusters,
        "unfamiliar": advice.unfamiliar,
        "undecided": bool(advice.undecided),
    }


def real(folder, trained):
    """Each set is judged by a ranker and a verdict on structure that never saw its study."""
    folder, rows, subsamples = Path(folder), [], []
    if not trained.exists():
        trained.write_bytes(pickle.dumps(train(folder)))
    rankers = pickle.loads(trained.read_bytes()).left_out
    for name, group, hard in tasks.catalogue(folder)[["group", "hard"]].itertuples():
        X, truth = tasks.whole_set(folder, name)
        most = np.sort(rng_for("benchmark", name).permutation(len(X))[: len(X) * 9 // 10])
        with left_out(folder, name):
            advice, again = (cvicube.advise(rows, ranker=rankers[name]) for rows in (X, X[most]))
        Z = practice_script.prepared(X, group)
        habits = {
            way.__name__: adjusted_rand_score(truth, way(Z)) for way in (practice_script.kmeans, practice_script.leiden)
        }
        best = max(adjusted_rand_score(truth, labels) for labels in np.unique(advice.labelings, axis=0))
        shown = max(adjusted_rand_score(truth, one.labels) for one in (advice.pick, *advice.runners_up))
        rows.append(
            {"group": "hard" if hard else group, **outcome(advice, truth), **habits, "shown": shown, "best": best}
        )
        subsamples.append({"group": "undecided" if advice.undecided else "decided", "same k": again.k == advice.k})
    show([row for row in rows if row["group"] != "hard"])
    show([row | {"group": "hard" if row["group"] == "hard" else "not hard"} for row in rows])
    show(subsamples)


def labelled(folder):
    """Only groups are printed, so that nobody is tempted to tune to one set."""
    rows = []
    for path in sorted(Path(folder).glob("*.csv.gz")):
        frame = pd.read_csv(path)
        truth, group = frame.pop("label").to_numpy(), path.name.partition("_")[0]
        X, group = frame.to_numpy(float), group if group in ("expression", "uci") else "others"
        rows.append({"group": group, **outcome(cvicube.advise(X), truth, truth != 0)})
    show(rows)


def simulated(draws):
    rows = []
    for name, family in UNSEEN.items():
        for draw in range(draws):
            X, truth = family.draw(1.0, rng_for("benchmark", name, draw))
            rows.append({"group": name, **outcome(cvicube.advise(X), truth)})
    show(rows)


def beside_indices(draws):
    study = cvicube.Study(list(UNSEEN.values()), candidates(), [*FEATURES, *CLASSICAL], realizations=draws, seed=1)
    cube = with_ranker(cvicube.run(study))
    for question in ("choice", "regret"):
        print(question, summary(cube, question)[["value", "low", "high"]].to_dataframe().iloc[:, :3].round(3), sep="\n")


def show(rows):
    table = pd.DataFrame(rows)
    groups = pd.concat([table, table.assign(group="all")]).groupby("group", sort=False)
    print(pd.concat([groups.size().rename("sets"), groups.mean()], axis=1).round(3).to_string())


def speed():
    def sweep(X):
        return [silhouette_score(X, KMeans(k, n_init=10, random_state=0).fit_predict(X)) for k in range(2, 17)]

    X = make_blobs(1000, 10, centers=5, cluster_std=3, random_state=0)[0]
    times = {work: [] for work in (cvicube.advise, sweep)}
    for _ in range(4):
        for work, taken in times.items():
            start = time.perf_counter(), time.process_time()
            work(X)
            taken.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    ours, theirs = (np.min(taken, axis=0) for taken in times.values())
    for clock, a, b in zip(("wall", "CPU"), ours, theirs, strict=True):
        print(f"n = 1,000, d = 10, {clock} time: advise {a:.2f} s, scikit-learn's sweep {b:.2f} s, ratio {a / b:.2f}")


def one_large(n, d):
    X, truth = make_blobs(n, d, centers=5, cluster_std=2, random_state=0)
    start = time.process_time()
    ari = outcome(cvicube.advise(X), truth)["ari"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{n:,} x {d:,}: {time.process_time() - start:.1f} CPU s, {peak:.2f} GB at the peak, ARI {ari:.3f}"


def memory():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for shape in (100_000, 10), (100, 20_000), (1_000_000, 10), (100, 200_000):
            print(pool.submit(one_large, *shape).result())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for function in (real, labelled, simulated, beside_indices, speed, memory):
        command = commands.add_parser(function.__name__.replace("_", "-"))
        command.set_defaults(function=function)
        if function in (real, labelled):
            command.add_argument("folder")
        if function is real:
            command.add_argument("--trained", type=Path, default=Path("trained.pickle"))
        if function in (simulated, beside_indices):
            command.add_argument("--draws", type=int, default=20, help="from each family")
    arguments = vars(parser.parse_args())
    arguments.pop("function")(**arguments)
