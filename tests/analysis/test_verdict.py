"""The verdict on structure: quiet on single populations, and sure of plain groups."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from cvicube import null_test, read_table
from cvicube.analysis.structure import Verdict, training, verdict
from cvicube.analysis.structure.network import Ensemble, shipped
from cvicube.geometry import Points
from cvicube.models.families.choices import ball
from cvicube.models.families.populations import UNSEEN

TABLES = Path(__file__).parents[1] / "data" / "tables"


def curved(rng):
    t = rng.normal(size=200)
    return np.c_[t, t**2 / 2] + rng.normal(0, 0.3, (200, 2))


def counts(rng, n, subtypes):
    raised = 4.0 ** (rng.random((subtypes, 1000)) < 0.1)
    return 1.0 * rng.poisson(rng.lognormal(2, 1, 1000) * raised[np.arange(n) % subtypes] * rng.lognormal(0, 1, (n, 1)))


def patients(rng):
    table = pd.DataFrame({"age": rng.normal(50, 9, 200).round(), "platelets": rng.normal(25e4, 4e4, 200)})
    answers = {"sex": pd.Categorical(rng.choice(["F", "M"], 200)), "smoker": rng.random(200) < 0.3}
    return Points(table.mask(rng.random((200, 2)) < 0.05).assign(**answers), "gower")


def blobs(rng, centres, sizes):
    X = np.repeat(centres, sizes, axis=0)
    return X + rng.normal(size=X.shape)


def distances(X):
    return Points(cdist(X, X), "precomputed")


SINGLE = {
    "rows of uneven quality": lambda rng: rng.normal(size=(60, 1000)) * rng.lognormal(0, 0.1, (60, 1)),
    "lognormal": lambda rng: rng.lognormal(size=(200, 4)),
    "curved": curved,
    "binary": lambda rng: rng.integers(2, size=(200, 8)),
    "five-point items": lambda rng: rng.integers(5, size=(200, 2)),
    "Poisson": lambda rng: rng.poisson(3, (200, 3)),
    "each row three times": lambda rng: rng.normal(size=(100, 3)).repeat(3, axis=0),
    "square": lambda rng: rng.random((200, 2)),
    "ball": lambda rng: ball(rng, 200, 3),
    "one outlier": lambda rng: np.r_[rng.normal(size=(199, 2)), [[15, 15]]],
    "eight samples": lambda rng: rng.normal(size=(8, 1000)),
    "logged counts at uneven depth": lambda rng: np.log2(1 + counts(rng, 40, 1)),
    "mixed table": patients,
    "one shape at any scale": lambda rng: Points(rng.normal(3, 1, (90, 8)) * rng.lognormal(0, 1.5, (90, 1)), "cosine"),
    "distances": lambda rng: distances(rng.normal(size=(100, 5))),
}
GROUPS = {
    "three on a line": lambda rng: blobs(rng, [[0, 0], [10, 0], [20, 0]], [50, 200, 50]),
    "25 on a grid": lambda rng: blobs(rng, 10 * np.argwhere(np.ones((5, 5))), 20),
    "4 + 4 in a plane": lambda rng: blobs(rng, [[0, 0], [10, 10]], 4),
    "4 + 4 with many features": lambda rng: blobs(rng, [np.zeros(1000), 3.0 * (np.arange(1000) < 100)], 4),
    "one feature": lambda rng: blobs(rng, [[0], [8]], 30),
    "a small group": lambda rng: blobs(rng, 8 * np.eye(2, 5), [190, 10]),
    "subtypes at uneven depth": lambda rng: counts(rng, 20, 2),
    "the same, logged": lambda rng: np.log2(1 + counts(rng, 20, 2)),
    "the same, sparse": lambda rng: csr_array(counts(rng, 20, 2)),
    "shapes at any scale": lambda rng: Points(
        blobs(rng, 7 * np.eye(3, 8), 30) * rng.lognormal(0, 1.5, (90, 1)), "cosine"
    ),
    "the same, wide": lambda rng: Points(
        blobs(rng, 7 * np.eye(3, 60), 30) * rng.lognormal(0, 1.5, (90, 1)) + rng.normal(0, 20, (90, 1)), "correlation"
    ),
    "distances": lambda rng: distances(blobs(rng, 8 * np.eye(3), 20)),
}


def judged(data):
    return verdict(data if isinstance(data, Points) else Points(data))


def claims(draw, seeds):
    return sum(judged(draw(np.random.default_rng(seed))).clustered for seed in range(seeds))


@pytest.mark.parametrize("kind", SINGLE)
def test_one_population_is_seldom_called_clusters(kind):
    assert claims(SINGLE[kind], 10) <= 2


def test_nor_are_kinds_that_training_never_saw():
    found = [claims(lambda rng, model=model: model.draw(1.0, rng)[0], 4) for model in UNSEEN.values()]
    assert np.mean(found) / 4 <= 0.12


@pytest.mark.parametrize("kind", GROUPS)
def test_plain_groups_are_found(kind):
    assert claims(GROUPS[kind], 5) == 5


@pytest.mark.parametrize(
    ("name", "reading", "metric", "said"),
    [
        ("income.csv", {"ignore": "label"}, "euclidean", "'income'"),
        ("four_patterns.csv", {}, "euclidean", "repeat 4 patterns"),
        ("four_plus_four.csv", {"transpose": True}, "euclidean", "evidence"),
        ("five_plus_five.csv", {"transpose": True}, "euclidean", "evidence"),
        ("clinical.csv", {"ignore": "truth", "metric": "gower"}, "gower", "evidence"),
    ],
)
def test_the_groups_in_files_are_found(name, reading, metric, said):
    result = null_test(read_table(TABLES / name, **reading), metric=metric)
    assert result.verdict.startswith("There is more than one population")
    assert said in " ".join([result.verdict, *result.notes])


def test_many_points_are_judged_by_a_sample():
    result = null_test(blobs(np.random.default_rng(0), 8 * np.eye(2), [19_000, 1000]))
    assert result.pvalue <= 0.01
    assert result.to_frame()["tested"].sum() == 2000
    assert "random 2,000 of the 20,000" in repr(result)


def test_the_verdict_depends_on_neither_row_order_nor_seed_nor_form():
    X = counts(np.random.default_rng(0), 30, 2)
    score = null_test(X).statistic
    assert null_test(X[::-1], random_state=1).statistic == score
    assert null_test(csr_array(X)).statistic == score


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_do_not_decide(unit):
    rng = np.random.default_rng(0)
    assert judged(unit * blobs(rng, 8 * np.eye(3), 20)).clustered
    assert not judged(unit * rng.normal(size=(60, 3))).clustered


@settings(max_examples=60)
@given(st.integers(2, 30), st.sampled_from([1, 2, 5, 40]), st.sampled_from([0.02, 0.3, 1]), st.sampled_from([1, 3, 99]))
def test_any_table_gets_a_p_value(n, d, filled, levels):
    rng = np.random.default_rng([n, d])
    found = judged(rng.integers(1, levels + 1, (n, d)) * (rng.random((n, d)) < filled))
    assert np.isfinite(found.score)
    assert 0 < found.pvalue <= 1


def test_the_p_value_is_the_share_of_single_populations_that_score_as_high():
    result = null_test(np.random.default_rng(0).lognormal(size=(80, 3)))
    assert result.pvalue == (1 + np.sum(result.draws >= result.statistic)) / (1 + len(result.draws))
    assert len(result.draws) == 999


@pytest.mark.parametrize("n", [6, 40, 200, 2000])
def test_the_margin_is_positive_exactly_when_there_are_clusters(n):
    reference = shipped().reference_for(n)
    for score in np.r_[np.sort(reference)[-60:-40], np.sort(reference)[-60:-40] + 1e-4]:
        found = Verdict(score, reference)
        assert found.clustered == (found.margin > 0)


def test_the_populations_that_give_the_p_value_are_about_as_large():
    by_size = replace(shipped(), reference=shipped().sizes)
    for n in (10, 40, 200, 600):
        assert np.median(by_size.reference_for(n)) == pytest.approx(n, rel=0.2)


@pytest.mark.parametrize("d", [1, 2])
def test_rounded_values_are_not_taken_for_replicates(d):
    assert judged(np.round(3 * blobs(np.random.default_rng(0), [[0] * d, [5] * d], 150))).clustered


def test_the_evidence_is_what_the_shipped_networks_learned_from():
    assert np.allclose(training.probe(), shipped().probe, atol=0.02), "the evidence has changed: train again"


@pytest.fixture
def folder(tmp_path):
    names = [f"set{number}" for number in range(7)]
    pd.DataFrame({"name": names, "source": ["mixology"] * 3 + ["other"] * 4}).to_csv(tmp_path / "index.csv")
    for number, name in enumerate(names):
        X = blobs(np.random.default_rng(number), 8 * np.eye(3), 15)
        np.savez(tmp_path / f"{name}.npz", X=X, label=np.arange(45) // 15)
    return tmp_path


def test_training_gives_networks_that_can_be_saved_and_tell_their_examples_apart(folder):
    table = pd.DataFrame(filter(None, (training.example(folder, job) for job in training.jobs(range(1)))))
    training.fit(table).save(folder / "network.npz")
    ensemble = Ensemble(**np.load(folder / "network.npz"))
    scores = pd.Series(ensemble.score(np.stack(table["evidence"])), table["source"])
    assert scores[["plain", "real"]].median() > 0 > scores.filter(like="one_").median()


def test_a_set_is_judged_without_its_study(folder):
    X = np.random.default_rng(0).normal(size=(40, 3))
    scores = []
    for number in range(7):
        with training.left_out(folder, f"set{number}"):
            scores.append(judged(X).score)
    assert len(set(scores[:3])) == 1
    assert len(set(scores)) == 5
    assert judged(X).score == pytest.approx(np.mean(scores[2:]))
    assert training.left_out_verdicts(folder)["clustered"].tolist() == [True] * 7
