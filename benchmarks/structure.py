"""How often the verdict on structure claims clusters, where there are none and where there are some.

python benchmarks/structure.py single --draws 40
python benchmarks/structure.py groups --draws 40
python benchmarks/structure.py real FOLDER        index.csv and NAME.npz; each set's study is left out
python benchmarks/structure.py labelled FOLDER    files GROUP_NAME.csv.gz: features, then `label`
python benchmarks/structure.py speed
"""

import argparse
import time
from itertools import cycle, product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from cvicube import null_test
from cvicube.analysis.structure import verdict
from cvicube.analysis.structure.training import left_out, left_out_verdicts
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points
from cvicube.models.families.choices import ball, directions
from cvicube.models.families.populations import TRAINING, UNSEEN


def curved(rng, n, d):
    t = rng.normal(size=n)
    return np.c_[t, 0.5 * t**2, np.zeros((n, d - 2))] + rng.normal(0, 0.3, (n, d))


def with_outlier(rng, n, d):
    return np.r_[rng.normal(size=(n - 1, d)), directions(rng, 1, d) * (10 + d**0.5)]


def counts(rng, n, d, subtypes=1):
    """Negative binomial counts at depths that vary fiftyfold. A subtype raises a tenth of the genes fourfold."""
    raised = 4.0 ** (rng.random((subtypes, d)) < 0.1)
    means = rng.lognormal(2, 1.2, d) * raised[np.arange(n) % subtypes] * rng.lognormal(0, 1, (n, 1))
    return 1.0 * rng.negative_binomial(5, 5 / (5 + means))


def patients(rng, n, d, kinds=1):
    """Four measurements, in two of which kinds differ by 6 SD, beside categories and gaps."""
    Z = rng.normal(size=(n, 4)) + 6 * (np.arange(n) % kinds)[:, None] * [1, 0, 1, 0]
    table = pd.DataFrame({"age": np.round(50 + 4 * Z[:, 0]), "bmi": 26 + 3 * Z[:, 1], "crp": np.exp(0.3 * Z[:, 2])})
    table["platelets"] = np.where(rng.random(n) < 0.05, np.nan, 250_000 + 40_000 * Z[:, 3])
    for column in range(d - 4):
        table[f"answer {column}"] = pd.Categorical(rng.choice(list("abcd")[: 2 + column % 3], n))
    return Points(table, "gower")


def as_distances(X, metric="euclidean"):
    return Points(squareform(pdist(X, metric)), "precomputed")


def blobs(rng, centres, sizes):
    X = np.repeat(centres, sizes, axis=0)
    return X + rng.normal(size=X.shape)


def equidistant(rng, sizes, d):
    """Blobs whose centres are 10 SD apart, or 1.5 SD in a fifth of many features."""
    axes = np.linalg.qr(rng.normal(size=(d, len(sizes))))[0].T
    return blobs(rng, axes * max(10, 1.5 * (d / 5) ** 0.5) / 2**0.5, sizes)


def line(rng, n, d):
    return blobs(rng, np.eye(1, d) * [[0], [10], [20]], [n, 4 * n, n])


def with_income(rng, n, d):
    return np.c_[equidistant(rng, [n // 3] * 3, d), rng.normal(5e4, 1e4, n)]


def grid(rng, n, side):
    return blobs(rng, 10.0 * np.argwhere(np.ones((side, side))), n // side**2)


def rings(rng, n, count):
    return directions(rng, n, 2) * (1 + np.arange(n) % count)[:, None] + rng.normal(0, 0.07, (n, 2))


def moons(rng, n, d):
    angle, side = rng.uniform(0, np.pi, n), np.arange(n) % 2 * 2 - 1
    return side[:, None] * np.c_[np.cos(angle) - 0.5, np.sin(angle) - 0.25] + rng.normal(0, 0.06, (n, 2))


def shapes(sizes, features):
    return [(n, d) for d in features for n in sizes]


SIZES = 30, 60, 200, 500
FEW, MANY = shapes(SIZES, (2, 4, 10)), shapes((12, 30, 60, 150), (200, 1000))
PLAIN = {
    "Gaussian": (lambda rng, n, d: rng.normal(size=(n, d)), FEW + MANY),
    "Gaussian, 8 to 12 points": (lambda rng, n, d: rng.normal(size=(n, d)), shapes((8, 10, 12), (2, 5, 50, 1000))),
    "rows of uneven scale": (lambda rng, n, d: rng.normal(size=(n, d)) * rng.lognormal(0, 0.1, (n, 1)), MANY),
    "lognormal": (lambda rng, n, d: rng.lognormal(size=(n, d)), FEW),
    "curved cloud": (curved, shapes(SIZES, (2, 3))),
    "yes-or-no items": (lambda rng, n, d: rng.integers(2, size=(n, d)), shapes(SIZES, (4, 8, 20))),
    "five-point items": (lambda rng, n, d: rng.integers(5, size=(n, d)), FEW),
    "Poisson": (lambda rng, n, d: rng.poisson(rng.choice([1, 3]), (n, d)), shapes(SIZES, (3, 10))),
    "each row three times": (lambda rng, n, d: rng.normal(size=(n // 2, d)).repeat(3, axis=0), FEW),
    "uniform box": (lambda rng, n, d: rng.random((n, d)), FEW),
    "uniform ball": (ball, FEW),
    "one outlier": (with_outlier, FEW + MANY),
    "counts at uneven depth": (counts, MANY),
    "the same, logged": (lambda rng, n, d: np.log2(1 + counts(rng, n, d)), MANY),
    "mixed table under Gower": (patients, shapes(SIZES, (6, 9))),
    "distances alone": (lambda rng, n, d: as_distances(rng.lognormal(size=(n, d)), "cityblock"), FEW),
}
GROUPS = {
    "4 + 4, few features": (equidistant, [([4, 4], d) for d in (2, 3, 5, 10)]),
    "4 + 4, many features": (equidistant, [([4, 4], d) for d in (50, 200, 1000, 5000)]),
    "10 to 20 points": (equidistant, shapes([[5, 5], [4, 8], [4, 4, 4], [10, 10], [5] * 4], (5, 20, 1000))),
    "30 to 500 points": (equidistant, shapes([[15, 15], [20] * 3, [40] * 5, [250] * 2], (5, 50, 1000))),
    "unequal sizes": (equidistant, shapes([[45, 5], [190, 10], [300, 30, 15]], (3, 20, 500))),
    "three on a line": (line, shapes((10, 50), (1, 2, 10))),
    "9 to 49 on a grid": (grid, [(180, 3), (250, 5), (500, 5), (1000, 5), (980, 7)]),
    "a noise column in large units": (with_income, shapes((60, 150), (3, 6))),
    "rings": (rings, shapes((300, 600), (2, 3))),
    "moons": (moons, shapes((150, 400), (2,))),
    "count subtypes at uneven depth": (lambda rng, n, d: counts(rng, n, d, 2), shapes((8, 20, 60), (500, 2000))),
    "the same, logged": (lambda rng, n, d: np.log2(1 + counts(rng, n, d, 2)), shapes((8, 20, 60), (500, 2000))),
    "the same, sparse": (lambda rng, n, d: sparse.csr_array(counts(rng, n, d, 3)), shapes((30, 100), (1000,))),
    "mixed table under Gower": (lambda rng, n, d: patients(rng, n, d, 2), shapes((60, 200), (6, 9))),
    "distances alone": (lambda rng, n, d: as_distances(equidistant(rng, n, d)), shapes([[5, 5], [30] * 3], (3, 300))),
    "50,000 points": (equidistant, shapes([[25_000] * 2, [48_000, 1000, 1000]], (3, 10))),
}


def is_clustered(data):
    return verdict(data if isinstance(data, Points) else Points(data)).clustered


def rates(kinds, draws):
    def rate(name, draw, its_shapes):
        taken = zip(range(draws), cycle(its_shapes))
        return np.mean([is_clustered(draw(rng_for("benchmark", name, number), *shape)) for number, shape in taken])

    return {name: rate(name, *kind) for name, kind in kinds.items()}


def show(title, shares):
    print(f"{title}: {np.mean(list(shares.values())):.1%}")
    print(*(f"  {name:32}{share:7.1%}" for name, share in shares.items()), sep="\n", flush=True)


def single(draws):
    show("Plain kinds", rates(PLAIN, draws))
    for title, models in {"Kinds that training never saw": UNSEEN, "New draws of training's kinds": TRAINING}.items():
        kinds = {name: (lambda rng, model: model.draw(1.0, rng)[0], [[model]]) for name, model in models.items()}
        show(title, rates(kinds, draws))


def groups(draws):
    show("Plainly separated groups", rates(GROUPS, draws))


def real(folder):
    table = pd.read_csv(folder / "index.csv", index_col="name").join(left_out_verdicts(folder))
    print(table.groupby(["hard", "group"])["clustered"].agg(["sum", "size"]))
    print("Missed:", table.query("not clustered")["pvalue"].round(2).to_dict())
    alone = []
    for name, group in table["group"].items():
        with np.load(folder / f"{name}.npz") as file, left_out(folder, name):
            X, labels = file["X"], file["label"]
            alone.append((group, is_clustered(X[labels == np.bincount(labels).argmax()])))
    print("Each set's largest class alone:")
    print(pd.DataFrame(alone, columns=["group", "clustered"]).groupby("group")["clustered"].agg(["sum", "size"]))


def speed():
    """The median of five data sets, after one that loads the kernels."""
    for n, d in (40, 1000), (200, 10), (1000, 10), (2000, 1000):
        taken = {"population": [], "gaussian": []}
        for number, (null, times) in product(range(6), taken.items()):
            if null == "population" or n * d < 100_000:
                X, start = rng_for("speed", number).normal(size=(n, d)), time.process_time()
                null_test(X, null=null)
                times.append(time.process_time() - start)
        print(n, "x", d, {null: f"{np.median(times[1:]):.3f} CPU s" for null, times in taken.items() if times})


def labelled(folder):
    """Only groups are printed, so that nobody is tempted to tune to one set."""
    found = [
        (path.name.partition("_")[0], is_clustered(pd.read_csv(path).drop(columns="label").to_numpy(float)))
        for path in sorted(folder.glob("*.csv.gz"))
    ]
    print(pd.DataFrame(found, columns=["group", "clustered"]).groupby("group")["clustered"].agg(["sum", "size"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for function in (single, groups, real, labelled, speed):
        command = commands.add_parser(function.__name__)
        command.set_defaults(function=function)
        if function in (real, labelled):
            command.add_argument("folder", type=Path)
        if function in (single, groups):
            command.add_argument("--draws", type=int, default=40, help="of each kind")
    arguments = vars(parser.parse_args())
    arguments.pop("function")(**arguments)
