import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_expit, log_softmax, softmax
from sklearn.datasets import make_blobs

from cvicube.analysis.ranker import FEATURES, Ranker, network, shipped, training
from cvicube.analysis.ranker.calibration import calibration
from cvicube.analysis.ranker.context import ARE_RELATIVE, IN_A_SPACE, IN_SPACES
from cvicube.analysis.ranker.trained import SHIPPED
from cvicube.models.families import FAMILIES, SINGLE_CLOUDS, STRUCTURED, UNSEEN

INPUTS = IN_SPACES + len(ARE_RELATIVE) - IN_A_SPACE


@pytest.mark.parametrize("name", FAMILIES)
def test_families_draw_what_they_say(name):
    for seed, sigma2 in itertools.product(range(3), [0.25, 1.0, 4.0]):
        X, classes = FAMILIES[name].draw(sigma2, np.random.default_rng(seed))
        assert len(X) >= 6
        assert (classes.max() == 0) == (name in SINGLE_CLOUDS)
    assert np.array_equal(X, FAMILIES[name].draw(sigma2, np.random.default_rng(seed))[0])
    assert sum(name in group for group in (STRUCTURED, SINGLE_CLOUDS, UNSEEN)) == 1


def test_the_gradient_is_the_slope_of_the_loss():
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, 0.1, part.shape) for part in shipped().networks[0]]
    inputs, ari, stands_for = rng.normal(size=(1, 6, INPUTS)), rng.random((1, 6)), rng.random((1, 6))
    worthy = softmax(ari / network._TEMPERATURE + stands_for)
    weight = softmax(network._forward(layers, inputs[0])[-1][:, 0] + stands_for) + softmax(stands_for)

    def loss(layers):
        score, odds = network._forward(layers, inputs[0])[-1].T
        picking = worthy * log_softmax(score + stands_for) + network._GREED * softmax(score + stands_for) * ari
        return -np.sum(picking + network._GUESSING * weight * (ari * log_expit(odds) + (1 - ari) * log_expit(-odds)))

    for i, slope in enumerate(network._gradient(layers, inputs, ari, stands_for)):
        step = 1e-7 * rng.normal(size=slope.shape)
        up, down = (loss([*layers[:i], layers[i] + way * step, *layers[i + 1 :]]) for way in (1, -1))
        assert (up - down) / 2 == pytest.approx(np.sum(slope * step), rel=1e-4)


def test_a_network_learns_from_the_inputs_that_it_is_shown():
    rng = np.random.default_rng(0)
    inputs = np.zeros((300, 30, INPUTS), np.int8)
    inputs[..., -8:] = rng.integers(-48, 48, (300, 30, 1)) + rng.integers(-20, 20, (300, 30, 8))
    ari = np.exp(-np.abs(inputs[..., -8:].mean(axis=2)) / 30, dtype=np.float32)
    lessons = [network.Lesson(x[np.argsort(-y)], -np.sort(-y)) for x, y in zip(inputs[:250], ari, strict=False)]
    layers = network.learn(lessons, np.full(250, 1 / 250), ARE_RELATIVE, 3_000, rng)
    picked = [y[network.outputs(layers, x)[:, 0].argmax()] for x, y in zip(inputs[250:], ari[250:], strict=True)]
    assert np.mean(picked) > 0.8 > 0.55 > ari.mean()
    assert not layers[0][~ARE_RELATIVE].any()


def test_calibration_covers_what_it_should():
    rng = np.random.default_rng(0)
    guesses = rng.random(20_000)
    truths = rng.beta(1 + 5 * guesses**2, 6 - 5 * guesses**2)
    table = calibration(guesses[::2], truths[::2], 14, 0.8)
    mean, low, high = (np.interp(guesses[1::2], table[0], row) for row in table[1:])
    covered, places = (low <= truths[1::2]) & (truths[1::2] <= high), np.digitize(guesses[1::2], table[0, [1, -2]])
    assert covered[places == 1].mean() == pytest.approx(0.8, abs=0.01)  # past the outer groups the interval closes
    assert covered.mean() == pytest.approx(0.8, abs=0.03)
    assert mean.mean() == pytest.approx(truths.mean(), abs=0.01)


def test_training_from_nothing_leaves_whole_studies_out(tmp_path, monkeypatch):
    sets = pd.DataFrame({"name": list("abcde"), "group": "tables", "hard": False})
    sets.assign(source=["mixology", "other", "mixology", "other", "other"]).to_csv(tmp_path / "index.csv")
    for seed, name in enumerate(sets["name"]):
        X, label = make_blobs(40, 5, random_state=seed)
        np.savez(tmp_path / name, X=X, label=label + 1)
    monkeypatch.setattr(training, "STRUCTURED", ["replicates"])
    ranker, left_out = training.train(tmp_path, realizations=8)
    assert left_out["a"] is left_out["c"] is not left_out["b"]
    assert len(ranker.networks) == training.FOLDS * len(left_out["a"].networks)

    ranker.save(tmp_path / "ranker.npz")
    features = np.random.default_rng(0).normal(size=(9, len(FEATURES)))
    again = Ranker.load(tmp_path / "ranker.npz").judge(features).score
    assert again == pytest.approx(ranker.judge(features).score, abs=0.02)
    assert np.ptp(again) > 0.1


def test_the_shipped_arrays_are_small_and_plain():
    assert SHIPPED.stat().st_size < 2_000_000
    with np.load(SHIPPED, allow_pickle=False) as arrays:
        assert all(array.dtype.kind in "fiU" for array in arrays.values())
    assert (np.diff(shipped().real) >= 0).all()


def test_the_shipped_interval_holds_the_expected_ari():
    judged = shipped().judge(np.random.default_rng(0).normal(size=(100, len(FEATURES))))
    assert ((judged.low <= judged.expected_ari) & (judged.expected_ari <= judged.high)).all()
    assert (np.diff(shipped().simulated) >= 0).all()
