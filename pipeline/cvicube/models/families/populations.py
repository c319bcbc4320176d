"""Single populations as they really come: skewed, curved, discrete, at uneven depth, with outliers.

Each kind is a way of recording hidden Gaussian traits. Given traits with groups in them, the same kind draws clusters,
so that no way of recording speaks for or against clusters by itself.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import expit, ndtr, ndtri, softmax

from cvicube.core.arrays import Floats
from cvicube.models.base import Model
from cvicube.models.families.choices import Draw, ball, count, directions, rotation, scale
from cvicube.models.families.omics import as_array, log_expression
from cvicube.models.families.tables import as_recorded

Traits = Callable[[int], Floats]  # from a number of features to rows of standardised values
Kind = Callable[[Generator, Traits], Floats]


def gaussian(rng: Generator, traits: Traits) -> Floats:
    return _in_units(rng, traits(_few(rng, 1)))


def wide_gaussian(rng: Generator, traits: Traits) -> Floats:
    X = traits(_many(rng))
    return X * np.exp(rng.normal(0, rng.choice([0, 0.4]), X.shape[1])) + _baseline(rng, X)


def scaled_rows(rng: Generator, traits: Traits) -> Floats:
    """Samples of uneven quality or brightness."""
    X = traits(_many(rng) if rng.random() < 0.8 else _few(rng))
    gains, baseline = np.exp(rng.normal(0, scale(rng, 0.05, 0.6), (len(X), 1))), _baseline(rng, X)
    X = X * gains + baseline if rng.random() < 0.6 else (X + baseline) * gains
    return X + rng.normal(0, rng.choice([0, 0, 0.5]), (len(X), 1))


def noise(rng: Generator, traits: Traits) -> Floats:
    """Many independent features, in rows that differ a little in scale."""
    n = len(traits(1))
    X = rng.normal(size=(n, count(rng, 100, 2000))) * rng.lognormal(0, rng.uniform(0, 0.25), (n, 1))
    return X + _baseline(rng, X)


def skewed(rng: Generator, traits: Traits) -> Floats:
    from scipy.stats import gamma

    Z = traits(_few(rng, 1))
    if rng.random() < 0.35:
        return _in_units(rng, gamma.ppf(ndtr(Z.clip(-6, 6)), scale(rng, 0.5, 4)))
    X = np.exp(Z * rng.choice([0.3, 0.5, 0.8, 1, 1, 1.5]))
    return _in_units(rng, X * rng.choice([-1, 1], X.shape[1]) if rng.random() < 0.15 else X)


def skewed_factors(rng: Generator, traits: Traits) -> Floats:
    """Skewed or flat causes, each of which moves many features."""
    Z = traits(count(rng, 1, 6))
    causes = -np.log(ndtr(-Z.clip(-6, 6))) if rng.random() < 0.6 else 3.5 * ndtr(Z)
    return _embedded(rng, causes, scale(rng, 0.05, 0.6))


def heavy_tails(rng: Generator, traits: Traits) -> Floats:
    Z, freedom = traits(_any(rng)), rng.choice([2, 3, 3, 4, 5])
    return Z / np.sqrt(rng.chisquare(freedom, (len(Z), 1) if rng.random() < 0.5 else Z.shape) / freedom)


def outliers(rng: Generator, traits: Traits) -> Floats:
    X = traits(_any(rng))
    (n, d), chance = X.shape, rng.random()
    rows = rng.choice(n, count(rng, 1, max(1, n // 20)), replace=False)
    if chance < 0.2:
        rows = rows[:3]  # more would be a group
        X[rows] += rng.uniform(3, 12)
    elif chance < 0.6:
        X[rows] += directions(rng, len(rows), d) * scale(rng, 4, 20) * max(1, d**0.5 / 3)
    elif chance < 0.85:
        X[rows] *= scale(rng, 2, 10)
    else:
        X[rows, rng.integers(d, size=len(rows))] += scale(rng, 6, 100)
    return X


def uniform(rng: Generator, traits: Traits) -> Floats:
    """A filled box or ball."""
    n, d = traits(1).shape[0], _few(rng, 1) if rng.random() < 0.6 else 2
    X = _in_units(rng, rng.random((n, d)) if rng.random() < 0.65 else ball(rng, n, d))
    return X @ rotation(rng, d) if rng.random() < 0.25 else X


def curved(rng: Generator, traits: Traits) -> Floats:
    """A parabola, an arc, a wave or a whole ring."""
    z = traits(1)[:, 0]
    t, shape = z if rng.random() < 0.5 else 3.5 * (ndtr(z) - 0.5), rng.integers(7)
    if shape < 3:
        X = np.c_[t, scale(rng, 0.2, 1.5) * t**2]
    elif shape < 6:
        angle = t * rng.uniform(0.4, 1.3)
        X = 2 * np.c_[np.cos(angle), np.sin(angle)] if shape < 5 else np.c_[t, np.sin(2 * angle)]
    else:
        X = 2 * np.c_[np.cos(2 * np.pi * ndtr(z)), np.sin(2 * np.pi * ndtr(z))]
    noise = scale(rng, 0.07, 0.6)
    if rng.random() < 0.3:
        return _embedded(rng, X, noise)
    X = np.c_[X, np.zeros((len(X), rng.choice([0, 0, 0, 1, 3, 8])))]
    return X + rng.normal(0, noise, X.shape)


def gradient(rng: Generator, traits: Traits) -> Floats:
    """Features that rise, fall or peak along one continuous course, as in differentiation."""
    time, d = ndtr(traits(1)), _any(rng)
    when, shape = rng.random(d), rng.integers(4)
    if shape < 2:
        X = time * rng.normal(0, 2, d)
    elif shape == 2:
        X = expit((time - when) * scale(rng, 3, 12)) * rng.normal(0, 2, d)
    else:
        X = np.exp(-np.square((time - when) / rng.uniform(0.2, 0.5))) * rng.normal(0, 2, d)
    return X + rng.normal(0, scale(rng, 0.1, 1.5), X.shape)


def binary_items(rng: Generator, traits: Traits) -> Floats:
    Z = traits(_few(rng) if rng.random() < 0.8 else count(rng, 30, 300))
    return 1.0 * (rng.choice([0, 0, 0.5, 1.2]) + rng.normal(0, rng.choice([0, 0.5, 0.8]), Z.shape[1]) < Z)


def ratings(rng: Generator, traits: Traits) -> Floats:
    Z, top = traits(_few(rng)), rng.choice([3, 4, 5, 5, 5, 7, 10])
    if rng.random() < 0.35:
        return np.ceil(top * ndtr(Z))
    centres = (top + 1) / 2 + rng.normal(0, rng.choice([0, 0.15]) * top, Z.shape[1])
    return np.round(centres + Z * top * rng.uniform(0.15, 0.35)).clip(1, top)


def small_counts(rng: Generator, traits: Traits) -> Floats:
    Z = traits(_few(rng))
    means = scale(rng, 0.5, 20) * np.exp(rng.normal(0, rng.choice([0, 0.7]), Z.shape[1]))
    return 1.0 * rng.poisson(means * np.exp(Z * rng.choice([0, 0.3, 0.6, 1])))


def sequencing(rng: Generator, traits: Traits) -> Floats:
    """Overdispersed counts at unequal depths: raw, logged, or normalised and logged."""
    Z = traits(_many(rng) if rng.random() < 0.85 else count(rng, 5, 50))
    depths = rng.normal(rng.uniform(-1, 5), rng.uniform(0.1, 1.1), (len(Z), 1))
    if rng.random() < 0.2:
        depths = depths.mean() + depths.std() * rng.uniform(-1.7, 1.7, depths.shape)
    levels = Z * rng.uniform(0.2, 0.9) * (rng.random() < 0.7) + depths + rng.normal(0, rng.uniform(0.8, 2), Z.shape[1])
    shape = scale(rng, 1, 30)
    X = 1.0 * rng.poisson(np.exp(levels.clip(max=14)) * rng.gamma(shape, 1 / shape, Z.shape))
    X *= rng.random(X.shape) >= rng.choice([0, 0, 0, 0.3])  # dropouts
    return [X, X, np.log2(1 + X), np.log1p(1e4 * X / (1 + X.sum(axis=1, keepdims=True)))][rng.integers(4)]


def intensities(rng: Generator, traits: Traits) -> Floats:
    if rng.random() < 0.3:
        return as_array(rng, log_expression(1.0, rng, np.zeros(len(traits(1)), np.int64)))
    return as_array(rng, traits(_many(rng)))


def compositions(rng: Generator, traits: Traits) -> Floats:
    Z = traits(count(rng, 3, 200))
    if rng.random() < 0.5:
        shares = rng.dirichlet(scale(rng, 0.7, 5) * np.exp(rng.normal(0, rng.choice([0, 0.5]), Z.shape[1])), len(Z))
    else:
        shares = softmax(Z * rng.uniform(0.4, 1.3) + rng.normal(0, 1, Z.shape[1]), axis=1)
    depths = (scale(rng, 200, 20_000) * rng.lognormal(0, 0.6, len(Z))).astype(int) + 1
    return shares if rng.random() < 0.7 else 1.0 * rng.multinomial(depths, shares)


def censored(rng: Generator, traits: Traits) -> Floats:
    """Values with a detection limit, or with zeros where a reading failed."""
    Z = traits(_any(rng))
    X, limit = np.exp(Z * rng.uniform(0.4, 1)), rng.uniform(-1.2, 0.3)
    return [np.maximum(Z, limit), X * (limit < Z), X * (rng.normal(size=Z.shape) > limit)][rng.integers(3)]


def repeated_rows(rng: Generator, traits: Traits) -> Floats:
    """Replicates, exact or nearly so."""
    X = traits(_any(rng))
    n, times = len(X), rng.integers(2, 4)
    if n < 60:
        return X.repeat(times, axis=0) if n >= 8 else X
    if rng.random() < 0.3:
        return X[rng.integers(n, size=n)]
    return X[np.arange(n) // times] + rng.normal(0, rng.choice([0, 0.001, 0.03]), X.shape)


def mixed_table(rng: Generator, traits: Traits) -> Floats:
    """Measurements in their own units, beside flags and grades."""
    Z = traits(count(rng, 3, 30))
    coded = np.where(rng.random(Z.shape[1]) < 0.6, rng.normal(0, 0.7, Z.shape[1]) < Z, np.round(Z).clip(-1, 2))
    X = as_recorded(rng, Z)[:, : Z.shape[1]]
    X = np.where(rng.random(Z.shape[1]) < rng.choice([0, 0.2, 0.5]), coded, X)
    return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9) if rng.random() < 0.3 else X


def derived_features(rng: Generator, traits: Traits) -> Floats:
    """Products and ratios of a few sizes, as the areas and shapes of seeds are."""
    Z = traits(count(rng, 2, 5))
    powers = rng.integers(-1, 3, (Z.shape[1], count(rng, 4, 20)))
    logs = scale(rng, 0.05, 0.4) * Z @ powers
    return _in_units(rng, np.exp(logs + rng.normal(0, scale(rng, 0.005, 0.1), logs.shape)))


def records(rng: Generator, traits: Traits) -> Floats:
    """Measurements beside categories that have nothing to do with them, as numbers or as a column for each."""
    Z = traits(count(rng, 1, 10))
    X = np.where(rng.random(Z.shape[1]) < 0.3, np.exp(Z * rng.uniform(0.2, 1)), Z)
    columns, indicators = [np.where(rng.random(Z.shape[1]) < 0.3, np.round(8 * X) / 8, X)], rng.random() < 0.15
    for levels in rng.choice([2, 2, 2, 3, 3, 4, 6], count(rng, 1, 8)):
        codes = rng.choice(levels, (len(Z), 1), p=-np.sort(-rng.dirichlet(np.full(levels, rng.choice([3, 100])))))
        columns.append(codes == np.arange(levels) if indicators else codes)
    columns[0] = columns[0] * np.exp(rng.choice([0, 1, 3]) * rng.exponential(size=Z.shape[1]))
    return np.hstack(columns)


def bounded(rng: Generator, traits: Traits) -> Floats:
    """Proportions, or scores with a floor and a ceiling."""
    Z = traits(_few(rng, 1))
    Z = Z * rng.uniform(0.4, 1.2) + rng.normal(0, 1, Z.shape[1])
    return expit(Z) if rng.random() < 0.6 else Z.clip(-2, 2)


def imputed(rng: Generator, traits: Traits) -> Floats:
    """Gaps filled with the feature's median."""
    Z = traits(_any(rng))
    X = np.exp(Z * rng.choice([0.05, 0.6]))
    return _in_units(rng, np.where(rng.random(X.shape) < rng.uniform(0.03, 0.3), np.median(X, axis=0), X))


def surface(rng: Generator, traits: Traits) -> Floats:
    """A sphere, a saddle, a folded sheet or a rolled one."""
    n = len(traits(1))
    u, v = rng.uniform(-1, 1, (2, n))
    fold, turn = 1.5 * np.pi * u, np.pi * (3 + 1.5 * u)
    X = [
        directions(rng, n, count(rng, 3, 10)),
        np.c_[u, v, u * u - v * v],
        np.c_[np.sin(fold), v, np.sign(u) * (np.cos(fold) - 1)],
        np.c_[turn * np.cos(turn), 10 * v, turn * np.sin(turn)] / 10,
    ][rng.integers(4)]
    return X + rng.normal(0, scale(rng, 0.01, 0.2), X.shape)


def genotypes(rng: Generator, traits: Traits) -> Floats:
    n, d = len(traits(1)), _many(rng)
    return 1.0 * rng.binomial(2, rng.uniform(0.05, 0.5, d), (n, d))


def methylation(rng: Generator, traits: Traits) -> Floats:
    Z = traits(_many(rng))
    return expit(Z * rng.uniform(0.3, 1) + rng.normal(0, 2.5, Z.shape[1]))


def power_law(rng: Generator, traits: Traits) -> Floats:
    return ndtr(-traits(_few(rng)).clip(-6, 6)) ** (-1 / rng.uniform(1.5, 4))


def rankings(rng: Generator, traits: Traits) -> Floats:
    Z = traits(count(rng, 5, 20))
    return 1.0 * (Z + rng.normal(0, 0.7, Z.shape[1])).argsort(axis=1).argsort(axis=1)


def random_walks(rng: Generator, traits: Traits) -> Floats:
    return np.exp(0.05 * rng.normal(size=(len(traits(1)), count(rng, 10, 200))).cumsum(axis=1))


def funnel(rng: Generator, traits: Traits) -> Floats:
    """A spread that grows with the first feature."""
    Z = traits(count(rng, 2, 10))
    return np.c_[Z[:, 0], Z[:, 1:] * np.exp(rng.uniform(0.3, 0.8) * Z[:, :1])]


def spectra(rng: Generator, traits: Traits) -> Floats:
    """One peak, whose place and height vary."""
    Z, grid = traits(2), np.linspace(-4, 4, count(rng, 20, 200))
    X = np.exp(0.2 * Z[:, :1] - np.square(grid - rng.uniform(0.2, 0.7) * Z[:, 1:]) / 2)
    return X + rng.normal(0, scale(rng, 0.02, 0.2), X.shape)


def triangle(rng: Generator, traits: Traits) -> Floats:
    """Even mixtures of three pure types."""
    return _embedded(rng, 4 * rng.dirichlet(np.ones(3), len(traits(1))), scale(rng, 0.05, 0.5))


def word_counts(rng: Generator, traits: Traits) -> Floats:
    n, d = len(traits(1)), _many(rng)
    shares = 1 / np.arange(1, d + 1)
    return 1.0 * rng.multinomial(rng.lognormal(5, 0.7, n).astype(int) + 5, shares / shares.sum())


def rounded(rng: Generator, traits: Traits) -> Floats:
    """A coarse instrument."""
    Z = traits(_few(rng))
    step = rng.uniform(0.3, 1.5, Z.shape[1])
    return np.round(Z / step) * step


def survival_times(rng: Generator, traits: Traits) -> Floats:
    """Weibull times, which stop at the end of the study."""
    times = (-np.log(ndtr(traits(_few(rng)).clip(-6, 6)))) ** (1 / rng.uniform(0.8, 3))
    return np.minimum(times, np.quantile(times, rng.uniform(0.85, 1)))


def maxima(rng: Generator, traits: Traits) -> Floats:
    d = _few(rng)
    return traits(5 * d).reshape(-1, d, 5).max(axis=2)


def angles(rng: Generator, traits: Traits) -> Floats:
    """The sines and cosines of directions that cluster about one."""
    Z = traits(count(rng, 1, 6))
    turns = Z * rng.uniform(0.3, 1) + rng.uniform(0, 2 * np.pi, Z.shape[1])
    return np.c_[np.sin(turns), np.cos(turns)]


def seasons(rng: Generator, traits: Traits) -> Floats:
    """A yearly cycle, whose level, size and timing vary."""
    Z, year = traits(3), np.linspace(0, 2 * np.pi, count(rng, 12, 100), endpoint=False)
    X = 0.3 * Z[:, :1] + np.exp(0.3 * Z[:, 1:2]) * np.sin(year + rng.uniform(0.1, 0.8) * Z[:, 2:])
    return X + rng.normal(0, scale(rng, 0.1, 0.6), X.shape)


def cytometry(rng: Generator, traits: Traits) -> Floats:
    """Lognormal markers with spillover and background, on the arcsinh scale."""
    Z = traits(count(rng, 4, 30))
    d = Z.shape[1]
    X = np.exp(0.7 * Z + rng.uniform(0, 5, d)) @ (np.eye(d) + 0.1 * np.eye(d, k=1))
    return np.arcsinh((X + rng.normal(0, 3, X.shape)) / 5)


def growth_curves(rng: Generator, traits: Traits) -> Floats:
    Z, ages = traits(3), np.linspace(-3, 3, count(rng, 5, 40))
    X = np.exp(0.15 * Z[:, :1]) * expit(np.exp(0.3 * Z[:, 1:2]) * (ages - 0.6 * Z[:, 2:]))
    return X + rng.normal(0, 0.03, X.shape)


def species(rng: Generator, traits: Traits) -> Floats:
    """Presence or absence at sites along two environmental gradients."""
    sites, optima = traits(2), rng.normal(0, 1.5, (count(rng, 15, 200), 2))
    chances = 0.8 * np.exp(-np.square(sites[:, None] - optima).sum(axis=2) / rng.uniform(3, 10))
    return 1.0 * (rng.random(chances.shape) < chances)


def images(rng: Generator, traits: Traits) -> Floats:
    """The pixels of one spot, which is never quite in the middle."""
    pixels = np.argwhere(np.ones((12, 12))) - 5.5
    X = np.exp(-np.square(pixels - rng.uniform(0.3, 1.2) * traits(2)[:, None]).sum(axis=2) / 12)
    return np.round(200 * X + rng.normal(0, 10, X.shape)).clip(0, 255)


def exam_marks(rng: Generator, traits: Traits) -> Floats:
    Z = traits(_few(rng))
    return 1.0 * rng.binomial(rng.integers(5, 40, Z.shape[1]), expit(0.8 * Z + rng.normal(0.7, 0.5, Z.shape[1])))


def returns(rng: Generator, traits: Traits) -> Floats:
    """Daily returns, whose volatility drifts."""
    Z = traits(_any(rng))
    drift = rng.normal(size=(len(Z), 1)).cumsum(axis=0)
    return Z * np.exp(0.4 * drift / drift.std())


def tail_dependence(rng: Generator, traits: Traits) -> Floats:
    """Gaussian features that fall together but rise apart: Clayton's copula."""
    n, strength = len(traits(1)), rng.uniform(0.5, 3)
    ratios = rng.exponential(size=(n, _few(rng))) / rng.gamma(1 / strength, size=(n, 1))
    return ndtri((1 + ratios) ** (-1 / strength))


def weighted_words(rng: Generator, traits: Traits) -> Floats:
    """Tf-idf weights of documents on one topic, at unit length."""
    X = word_counts(rng, traits)
    X *= 1 + np.log((1 + len(X)) / (1 + (X > 0).sum(axis=0)))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def delta_ct(rng: Generator, traits: Traits) -> Floats:
    """Cycle thresholds, which stop at 40, less those of a reference gene."""
    Z = traits(count(rng, 8, 100))
    cycles = np.minimum(Z + rng.uniform(20, 38, Z.shape[1]) + rng.normal(size=(len(Z), 1)), 40)
    return cycles[:, 1:] - cycles[:, :1]


def log_ratios(rng: Generator, traits: Traits) -> Floats:
    """Centred log ratios of sparse counts, as microbiomes are analysed."""
    Z = traits(count(rng, 20, 300))
    shares = softmax(Z + rng.normal(0, 2, Z.shape[1]), axis=1)
    logs = np.log(0.5 + rng.multinomial(rng.lognormal(8, 0.5, len(Z)).astype(int), shares))
    return logs - logs.mean(axis=1, keepdims=True)


def spending(rng: Generator, traits: Traits) -> Floats:
    """Sums of a random number of purchases, which is often none."""
    Z = traits(_few(rng))
    return rng.gamma(2 * rng.poisson(np.exp(0.6 * Z + rng.uniform(0, 2, Z.shape[1]))), 10)


def quantile_normalised(rng: Generator, traits: Traits) -> Floats:
    X = traits(_many(rng))
    X = 0.5 * X + rng.gamma(4, 1, X.shape[1])
    return np.sort(X, axis=1).mean(axis=0)[X.argsort(axis=1).argsort(axis=1)]


def interactions(rng: Generator, traits: Traits) -> Floats:
    """A few features, and all their products."""
    Z = traits(count(rng, 2, 5))
    first, second = np.triu_indices(Z.shape[1])
    return np.c_[Z, Z[:, first] * Z[:, second]]


def correlated_traits(rng: Generator, n: int, d: int) -> Floats:
    """Return standard Gaussian features: independent, driven by one trait or by several, or a chain."""
    Z, chance = rng.normal(size=(n, d)), rng.random()
    if chance < 0.35:
        return Z
    if chance < 0.42:
        from scipy.signal import lfilter

        carried = rng.uniform(0.5, 0.95)
        Z[:, 1:] *= np.sqrt(1 - carried**2)
        return lfilter([1], [1, -carried], Z)
    factors = 1 if chance < 0.58 else count(rng, 2, 30)
    loadings = rng.normal(rng.choice([0, 0, 3]) * (np.arange(factors) == 0), 1, (d, factors)).T
    if rng.random() < 0.2:
        loadings = 1.0 * (np.arange(factors)[:, None] == rng.integers(factors, size=d))
    loadings *= np.arange(1, factors + 1)[:, None] ** -rng.uniform(0, 1) * scale(rng, 0.25, 2.5)
    return (Z + rng.normal(size=(n, factors)) @ loadings) / np.sqrt(1 + np.square(loadings).sum(axis=0))


def sample_size(rng: Generator) -> int:
    return count(rng, *[(6, 30), (30, 400), (400, 2000)][rng.choice(3, p=[0.2, 0.71, 0.09])])


def _few(rng: Generator, least: int = 2) -> int:
    return count(rng, 2, 30) if rng.random() < 0.93 else least


def _many(rng: Generator) -> int:
    return count(rng, 50, 1500)


def _any(rng: Generator) -> int:
    return _few(rng) if rng.random() < 0.7 else _many(rng)


def _in_units(rng: Generator, X: Floats) -> Floats:
    return X * np.exp(rng.normal(0, rng.choice([0, 0, 0.5, 2]), X.shape[1]))


def _baseline(rng: Generator, X: Floats) -> Floats:
    return rng.choice([0, 1]) * rng.normal(8, rng.uniform(0, 2), X.shape[1])


def _embedded(rng: Generator, X: Floats, noise: float) -> Floats:
    d = max(_any(rng), X.shape[1])
    return X @ directions(rng, X.shape[1], d) * max(1, d / 8) ** 0.5 + rng.normal(0, noise, (len(X), d))


def _one_population(sigma2: float, rng: Generator, kind: Kind, n: int | None = None) -> Draw:
    size = n or sample_size(rng)
    X = kind(rng, lambda d: correlated_traits(rng, size, d))
    return sigma2**0.5 * X, np.zeros(len(X), np.int64)


def _models(*kinds: Kind) -> dict[str, Model]:
    return {f"one_{kind.__name__}": Model(f"one_{kind.__name__}", _one_population, {"kind": kind}) for kind in kinds}


RECORDINGS: tuple[Kind, ...] = (
    *(gaussian, gaussian, wide_gaussian, wide_gaussian, scaled_rows, skewed, skewed_factors, heavy_tails, outliers),
    *(curved, gradient, binary_items, ratings, small_counts, sequencing, sequencing, intensities, compositions),
    *(censored, mixed_table, derived_features, records, records, bounded, imputed, methylation, rounded),
)
"""The kinds that keep the groups in their traits. The commonest are listed twice."""

TRAINING = _models(
    *RECORDINGS,
    *(uniform, surface, repeated_rows, genotypes, power_law, rankings, random_walks, funnel, spectra, triangle),
    *(word_counts, noise, angles, interactions),
)
"""The kinds on which the structure verdict is trained and calibrated."""

UNSEEN = _models(
    *(survival_times, maxima, seasons, cytometry, growth_curves, species, images, exam_marks, returns),
    *(tail_dependence, weighted_words, delta_ct, log_ratios, spending, quantile_normalised),
)
"""The kinds on which it is only measured."""
