"""Wirch and Wang's two examples of an index with a trend in k, as a study."""

import numpy as np

import cvicube
from cvicube.analysis import picked_k


def four_clusters(sigma2, rng, uniform, n, d):
    classes = np.arange(n) % 4
    centres = np.pad([[0, 0], [0, 1], [1, 0], [1, 1]], [(0, 0), (0, d - 2)])
    return centres[classes] + (rng.uniform(-0.75, 0.75, (n, d)) if uniform else rng.normal(0, 0.125, (n, d))), classes


def test_separated_normal_clusters_turn_at_four_and_overlapping_uniform_ones_do_not():
    models = {"use": four_clusters, "sweep": {"uniform": [0, 1], "n": [50, 100, 150, 200], "d": [2, 4, 6, 8]}}
    study = cvicube.Study(models, {"use": "kmeans", "k": range(2, 11)}, "modified_hubert_normalized", realizations=2)
    picks = picked_k(cvicube.run(study))
    normal, uniform = (picks.sel(model=picks.uniform == flag) for flag in (0, 1))
    assert (normal == 4).all()
    assert (uniform == 0).mean() > 0.7 and (uniform == 4).mean() < 0.1
