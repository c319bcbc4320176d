"""Classes beside the other things that real data shows: finer groups, gradients, uneven depth and few replicates."""

import numpy as np
from numpy.random import Generator

from cvicube.models.families.choices import Draw, class_sizes, classes_of, count, directions, scale, subdivided
from cvicube.models.families.omics import as_array, log_expression
from cvicube.models.families.tables import as_recorded


def nested(sigma2: float, rng: Generator) -> Draw:
    """Classes made of subtypes that are distinct too, though closer, and a batch that cuts across them all."""
    k, d = count(rng, 2, 6), count(rng, 4, 60)
    classes = classes_of(class_sizes(rng, k, 60, 600))
    apart = scale(rng, 4, 12)
    X = rng.normal(0, sigma2**0.5, (len(classes), d)) + apart * directions(rng, k, d)[classes]
    X += apart * rng.uniform(0.15, 0.45) * directions(rng, 3 * k, d)[subdivided(rng, classes)]
    X += apart * rng.uniform(0, 0.5) * directions(rng, 1, d) * (rng.random((len(X), 1)) < 0.4)
    return (as_recorded(rng, X) if rng.random() < 0.5 else X), classes


def gradients(sigma2: float, rng: Generator) -> Draw:
    """Each class is drawn out along a gradient, such as size or stage, that may outrun the gaps between them."""
    k, d = count(rng, 2, 6), count(rng, 3, 40)
    classes = classes_of(class_sizes(rng, k, 80, 800))
    n, apart = len(classes), scale(rng, 2.5, 7)
    headings = directions(rng, 1, d) + rng.uniform(0, 1) * directions(rng, k, d)
    along = rng.normal(size=(n, 1)) if rng.random() < 0.5 else rng.gamma(2, 0.7, (n, 1))
    X = rng.normal(0, sigma2**0.5, (n, d)) + apart * directions(rng, k, d)[classes]
    X += along * apart * scale(rng, 0.3, 1.2) * headings[classes]
    return (as_recorded(rng, X) if rng.random() < 0.6 else X), classes


def uneven_depths(sigma2: float, rng: Generator) -> Draw:
    """Counts whose depth varies up to a hundredfold between samples, raw or logged without being normalised."""
    classes = classes_of(class_sizes(rng, count(rng, 2, 5), 20, 200, least=5))
    levels = log_expression(sigma2, rng, classes)
    depths = rng.normal(rng.uniform(1, 5), rng.uniform(0.5, 1.2), (len(classes), 1))
    counts = rng.poisson(np.exp(np.minimum(0.7 * levels + depths + rng.normal(0, 1.3, levels.shape[1]), 14)))
    return (np.log2(1 + counts) if rng.random() < 0.4 else counts.astype(float)), classes


def replicates(sigma2: float, rng: Generator) -> Draw:
    """A designed experiment: a few conditions, with three to eight samples of each."""
    k = count(rng, 2, 5)
    classes = np.arange(k).repeat(max(count(rng, 3, 8), 8 // k))
    if rng.random() < 0.5:
        return as_array(rng, log_expression(sigma2 * scale(rng, 0.2, 1), rng, classes)), classes
    d = count(rng, 2, 500)
    means = rng.normal(size=(k, d)) * scale(rng, 1.5, 6) * d**-0.25
    return rng.normal(means[classes], sigma2**0.5), classes


def many_classes(sigma2: float, rng: Generator) -> Draw:
    """From 17 to 45 clouds, on a grid or scattered."""
    k, d = count(rng, 17, 45), 2 if rng.random() < 0.6 else count(rng, 3, 30)
    classes, side = classes_of(class_sizes(rng, k, 300, 1000, least=10)), round(k**0.5)
    if d == 2:
        means = np.column_stack(np.divmod(np.arange(k), side)) + rng.uniform(0, rng.choice([0, 0.4]), (k, 2))
    else:
        means = rng.normal(size=(k, d)) * k ** (1 / d) / (2 * d) ** 0.5
    return rng.normal(means[classes] * scale(rng, 4.5, 14), sigma2**0.5), classes
