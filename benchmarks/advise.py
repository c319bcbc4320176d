"""How well `advise` picks, how honest its interval is, and what it costs.

python benchmarks/advise.py labelled FOLDER    files GROUP_NAME.csv.gz: features, then `label`, where 0 is noise
python benchmarks/advise.py simulated
python benchmarks/advise.py beside-indices --draws 20
python benchmarks/advise.py speed
python benchmarks/advise.py memory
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
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

import cvicube
from cvicube.analysis.ranker import FEATURES, candidates, with_ranker
from cvicube.analysis.rankings import summary
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points, Splits
from cvicube.models.families import UNSEEN
from cvicube.study import fit_and_score
from cvicube.tools.advice.advising import SAMPLE

CLASSICAL = ["silhouette", "calinski_harabasz", "davies_bouldin", "icl"]


def outcome(X, truth, classed=slice(None)):
    """An answer of "no clusters" has an ARI of 0 and no interval, so it counts as a miss."""
    advice = cvicube.advise(X)
    ari, (low, high) = adjusted_rand_score(truth[classed], advice.labels[classed]), advice.interval
    return {
        "ari": ari,
        "expected": np.nan_to_num(advice.expected_ari),
        "covered": low <= ari <= high,
        "width": high - low,
        "no clusters": not advice.has_clusters,
        "unfamiliar": advice.unfamiliar,
    }


def classical_picks(X, truth):
    """The ARI of what each index picks among the same candidates, and of the best one, on at most SAMPLE points."""
    rows = np.random.default_rng(0).permutation(len(X))[:SAMPLE]
    splits, truth, indices = Splits(Points(X[rows]), 0), truth[rows], [cvicube.index(name) for name in CLASSICAL]
    indices[-1] = cvicube.index("icl", covariance="full" if X.shape[1] < len(X) / 20 else "spherical")
    fits = [fit_and_score(splits, one, None, indices) for one in candidates()]
    aris = np.array([adjusted_rand_score(truth[truth != 0], labels[truth != 0]) for labels, _ in fits])
    scores = np.array([scores.values for _, scores in fits]) * [2 * one.greater_is_better - 1 for one in indices]
    picks = np.nan_to_num(scores, nan=-np.inf).argmax(axis=0)
    return dict(zip(CLASSICAL, aris[picks], strict=True)) | {"best": aris.max()}


def labelled(folder):
    """Only groups are printed, so that nobody is tempted to tune to one set."""
    rows = []
    for path in sorted(Path(folder).glob("*.csv.gz")):
        frame = pd.read_csv(path)
        truth, group = frame.pop("label").to_numpy(), path.name.partition("_")[0]
        X, group = frame.to_numpy(float), group if group in ("expression", "uci") else "others"
        rows.append({"group": group, **outcome(X, truth, truth != 0), **classical_picks(X, truth)})
    show(rows)


def simulated(draws):
    rows = [
        {"group": name, **outcome(*family.draw(1.0, rng_for("benchmark", name, draw)))}
        for name, family in UNSEEN.items()
        for draw in range(draws)
    ]
    show(rows)
    shapes = [(n, d) for n in (30, 100, 300, 1000) for d in (1, 2, 3, 10, 50)] + [(50, 2000)]
    for name, cloud in {"Gaussians": "normal", "uniform boxes": "uniform"}.items():
        answers = []
        for draw in range(2 * draws):
            rng, (n, d) = rng_for("benchmark", name, draw), shapes[draw % len(shapes)]
            X = getattr(rng, cloud)(size=(n, d)) * (rng.uniform(0.3, 3, d) if draw % 2 else 1)
            answers.append(not cvicube.advise(X).has_clusters)
        print(f"single {name}: {np.mean(answers):.1%} of {len(answers)} answers are 'no clusters'")


def beside_indices(draws):
    study = cvicube.Study(list(UNSEEN.values()), candidates(), [*FEATURES, *CLASSICAL[:3]], realizations=draws, seed=1)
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
    ari = outcome(X, truth)["ari"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{n:,} x {d:,}: {time.process_time() - start:.1f} CPU s, {peak:.2f} GB at the peak, ARI {ari:.3f}"


def memory():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for shape in (100_000, 10), (100, 20_000), (1_000_000, 10), (100, 200_000):
            print(pool.submit(one_large, *shape).result())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for function in (labelled, simulated, beside_indices, speed, memory):
        command = commands.add_parser(function.__name__.replace("_", "-"))
        command.set_defaults(function=function)
        if function is labelled:
            command.add_argument("folder")
        if function in (simulated, beside_indices):
            command.add_argument("--draws", type=int, default=50, help="from each family")
    arguments = vars(parser.parse_args())
    arguments.pop("function")(**arguments)
