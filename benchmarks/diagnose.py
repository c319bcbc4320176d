"""How well `diagnose` merges clusters that were cut too fine, and what it costs beside scikit-learn's silhouette.

python benchmarks/diagnose.py simulated [--sets 100] [--seed 1]
python benchmarks/diagnose.py real FOLDER      index.csv (name, group, hard), and NAME.npz with X and label
python benchmarks/diagnose.py advised FOLDER   the picks of `advise` on the raw sets
python benchmarks/diagnose.py speed [--points 100000]
"""

import argparse
import resource
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

import cvicube
from cvicube.analysis.ranker.tasks import catalogue, whole_set
from cvicube.analysis.structure.merging import Merger, Rule
from cvicube.analysis.structure.training import left_out
from cvicube.geometry import Partition, Points, encode
from cvicube.tools.diagnosis.verdicts import judge
from practice_script import prepared
from timing import blobs, header, row

RULES = [Rule(*values) for values in product([0.5, 0.7, 0.9], [0.05, 0.1, 0.2])]


def cut(X, k, seed=0):
    return KMeans(k, n_init=3, random_state=seed).fit_predict(X)


def classes(rng, gap):
    """Return Gaussian classes whose two nearest means are `gap` apart, and the others not much further."""
    k, d = rng.integers(2, 9), rng.integers(5, 31)
    centres = max(rng.normal(size=(10, k, d)), key=lambda centres: pdist(centres).min() / pdist(centres).mean())
    truth = rng.choice(k, int(k * 25 * 10 ** rng.random()), p=rng.dirichlet(np.full(k, 10)))
    return rng.normal(size=(len(truth), d)) + centres[truth] * gap / pdist(centres).min(), truth, k


def curved(rng, shape):
    X = rng.normal(size=shape)
    return np.c_[2 * X[:, 0], X[:, 0] ** 2 + 0.4 * X[:, 1], 0.4 * X[:, 2:]]


SINGLE = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape) * rng.uniform(0.2, 1, shape[1]) ** rng.choice([0, 1, 3]),
    "uniform": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.lognormal(0, 0.6, shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(4, shape),
    "curved": curved,
}


def of_classes(rng, gap):
    X, truth, k = classes(rng, gap)
    pieces = cut(X, 2 * k + 1)
    merged, whole, joined = (cvicube.diagnose(X, one, resamples=0) for one in (pieces, truth, np.maximum(truth, 1)))
    agreements = [adjusted_rand_score(truth, one) for one in (pieces, merged.labels)]
    kept = np.array_equal(whole.labels, truth)
    return *agreements, kept, whole.clusters["split"].any(), joined.clusters["split"][1]


def of_one_population(X):
    pieces, whole = (cvicube.diagnose(X, labels, resamples=0) for labels in (cut(X, 3), np.zeros(len(X))))
    return pieces.k == 1, whole.clusters["split"].any()


def simulated(options):
    def draws(place, count):
        return [np.random.default_rng([options.seed, place, i]) for i in range(count)]

    header("SD apart", "sets", "ARI, cut", "ARI, merged", "all classes kept", "a false split", "two in one: split")
    for gap, count in (7, options.sets), (5, options.sets // 2), (4, options.sets // 2):
        means = np.mean([of_classes(rng, gap) for rng in draws(gap, count)], axis=0)
        row(gap, count, *(f"{one:.3f}" for one in means[:2]), *(f"{one:.0%}" for one in means[2:]))
    header("one population, cut into three", "sets", "merged into one", "uncut: a false split")
    for place, (name, draw) in enumerate(SINGLE.items(), 10):
        rngs = draws(place, options.sets if name == "Gaussian" else options.sets // 2)
        clouds = [draw(rng, (int(50 * 20 ** rng.random()), rng.choice([2, 5, 10, 30, 200]))) for rng in rngs]
        row(name, len(rngs), *(f"{one:.0%}" for one in np.mean(list(map(of_one_population, clouds)), axis=0)))


def under_each_rule(X, truth, seed):
    """Return the ARI of a cut into 2k + 1, and then that of its merging under each of RULES."""
    whole = Partition(Points(X), encode(cut(X, 2 * len(set(truth)) + 1, seed)))
    merger = Merger(whole, np.arange(whole.n))
    joins = [np.array([case.joins for case in judge(merger, whole.cluster_silhouettes, rule)]) for rule in RULES]
    return [adjusted_rand_score(truth, one[whole.labels]) for one in (np.arange(whole.k), *joins)]


def real(options):
    """Each set is judged by a network that did not see its study, and by the rule that is best on the other sets."""
    sets, found = pd.read_csv(options.folder / "index.csv", index_col="name").query("not hard"), []
    for name, group in sets["group"].items():
        with np.load(options.folder / f"{name}.npz") as data, left_out(options.folder, name):
            X, seeds = prepared(data["X"], group), range(options.seed, options.seed + options.cuts)
            found.append(np.mean([under_each_rule(X, data["label"], seed) for seed in seeds], axis=0))
    before, after = np.array(found)[:, 0], np.array(found)[:, 1:]
    chosen = (after.sum(axis=0) - after).argmax(axis=1)
    gains = {"gain": after[np.arange(len(sets)), chosen] - before, "shipped": after[:, RULES.index(Rule())] - before}
    table = pd.DataFrame({"cut": before} | gains, sets["group"])
    header("group", "sets", "ARI, cut", "gain, rule from the other sets", "gain, shipped rule", "sets that lose 0.05")
    for group, part in [*table.groupby("group"), ("all", table)]:
        row(group, len(part), *(f"{one:.3f}" for one in part.mean()), (part["gain"] < -0.05).sum())
    header("rule", "mean gain")
    for rule, gain in zip(RULES, after.mean(axis=0) - before.mean(), strict=True):
        row(rule, f"{gain:.3f}")


def advised(options):
    """Naming k-means as the algorithm keeps the clusters in the space as given."""
    found = []
    for name in catalogue(options.folder).index:
        X, truth = whole_set(options.folder, name)
        pick = cvicube.advise(X).labels
        merged = [cvicube.diagnose(X, pick, one, resamples=0).labels for one in (None, "kmeans")]
        found.append([adjusted_rand_score(truth, labels) for labels in (pick, *merged)])
    header("labels", "mean ARI", "sets that lose over 0.05")
    for name, ari in zip(["the pick", "merged", "merged, as given"], np.transpose(found), strict=True):
        row(name, f"{ari.mean():.3f}", (ari < np.array(found)[:, 0] - 0.05).sum())


def speed(options):
    X, _ = blobs(options.points, 50, 10)
    labels = KMeans(15, n_init=1).fit_predict(X)
    cvicube.diagnose(X[:6_000], labels[:6_000], resamples=2)
    start = time.process_time()
    cvicube.diagnose(X, labels).to_frame()
    ours, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    start = time.process_time()
    silhouette_score(X, labels)
    theirs = time.process_time() - start
    header("points x features", "diagnose, CPU s", "peak memory, GB", "silhouette_score, CPU s", "ratio")
    row(f"{len(X):,} x 50", f"{ours:.1f}", f"{peak:.2f}", f"{theirs:.1f}", f"{theirs / ours:.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["simulated", "real", "advised", "speed"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--sets", type=int, default=100)
    parser.add_argument("--cuts", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--points", type=int, default=100_000)
    options = parser.parse_args()
    {"simulated": simulated, "real": real, "advised": advised, "speed": speed}[options.what](options)
