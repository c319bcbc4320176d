"""The laws that every tool obeys: row ids, seeds, rejected input, metrics, and the methods of a result."""

import json
import pickle
from functools import cache, partial
from html import escape

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import cvicube
from cvicube.report.style import offscreen

CLASSES = np.random.default_rng(0).permutation(np.arange(60) % 3)
X = np.random.default_rng(1).normal(size=(60, 3)) + 12 * np.eye(3)[CLASSES]
X.flags.writeable = False  # no tool may change its input
IDS = pd.Index([f"sample {i}" for i in np.random.default_rng(2).permutation(60)], name="id")
FRAME = pd.DataFrame(X, IDS, ["a", "b", "c"])

# Each tool with options that keep it quick, and that make it draw random numbers.
TOOLS = {
    "score": partial(cvicube.score, labels=CLASSES, indices=["silhouette", "stability_knn"], algorithm="pam"),
    "null_test": cvicube.null_test,
    "choose_k": partial(cvicube.choose_k, k=4, indices=["silhouette"]),
    "stable_range": partial(cvicube.stable_range, algorithm="leiden", sweep={"resolution": [0.3, 0.6, 4]}),
    "advise": partial(cvicube.advise, k=[2, 3, 4]),
    "calibrate": partial(cvicube.calibrate, k=[2, 3], algorithms="pam", indices=["silhouette", "dunn"], draw_size=30),
    "consensus": partial(cvicube.consensus, k=[2, 3, 4], resamples=10, references=19),
    "diagnose": partial(cvicube.diagnose, labels=CLASSES, resamples=5),
}
every_tool = pytest.mark.parametrize("tool", TOOLS)
every_result = pytest.mark.parametrize("tool", [name for name in TOOLS if name != "score"])  # it gives a Series


@cache
def on_frame(tool):
    return TOOLS[tool](FRAME, random_state=7)


def findings(result):
    """Return all that a tool found, without the record of how it was called."""
    if isinstance(result, pd.Series):
        return result.to_dict()
    return {key: value for key, value in result.to_dict().items() if key not in ("options", "steps", "notes")}


def finds_the_classes(result):
    if isinstance(result, pd.Series):
        return result["silhouette"] > 0.5
    return (
        result.pvalue <= 0.05
        if result.request.tool == "null_test"
        else adjusted_rand_score(CLASSES, result.labels) == 1
    )


def test_no_tool_is_left_out():
    functions = {name: getattr(cvicube, name) for name in cvicube.__all__}
    returned = {name: getattr(one, "__annotations__", {}).get("return") for name, one in functions.items()}
    assert {name for name, one in returned.items() if hasattr(one, "write_report")} - {"hopkins", "power"} <= set(TOOLS)


@every_result
def test_rows_keep_their_ids(tool):
    result = on_frame(tool)
    assert finds_the_classes(result)
    pd.testing.assert_index_equal(result.to_frame().index, IDS)
    assert tool == "null_test" or np.array_equal(result.to_frame()["cluster"], result.labels)


def test_scores_follow_the_ids_of_labels():
    labels = pd.Series(CLASSES, IDS).sort_index()
    assert findings(TOOLS["score"](FRAME, labels=labels, random_state=7)) == findings(on_frame("score"))
    pd.testing.assert_index_equal(cvicube.silhouette_widths(FRAME, labels).index, IDS)


@every_tool
def test_the_seed_and_the_values_decide_the_result(tool):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    named = pd.DataFrame(X.copy(), columns=FRAME.columns)
    assert findings(TOOLS[tool](named, random_state=np.int64(7))) == findings(on_frame(tool))
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@every_tool
def test_a_generator_gives_its_stream(tool):
    rng = np.random.default_rng(3)
    first, again = (TOOLS[tool](X, random_state=one) for one in (rng, np.random.default_rng(3)))
    assert findings(first) == findings(again)
    assert rng.random() != np.random.default_rng(3).random()


@every_tool
@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (FRAME.assign(b=FRAME["b"].mask(IDS[4] == IDS)), {}, f"(?s)(?=.*{IDS[4]})(?=.*\\bb\\b)"),
        (np.where(np.arange(180).reshape(60, 3) == 7, np.inf, X), {}, "row 3, column 2"),
        (X.reshape(60, 3, 1), {}, "a row for each point"),
        (np.full((60, 2), "text"), {}, "real numbers"),
        (X, {"metric": "euclidian"}, "did you mean 'euclidean'"),
        (X, {"metric": "precomputed"}, "square"),
        (X, {"random_state": "banana"}, "random_state"),
        (X, {"use": "X_pca"}, "`use=`"),
        (FRAME, {"columns": ["a", "z"]}, "'z'"),
    ],
    ids=["gap", "infinity", "shape", "text", "metric", "distances", "seed", "use", "columns"],
)
def test_bad_input_is_refused_with_its_cause(tool, data, options, message):
    with pytest.raises(ValueError, match=message) as refusal:
        TOOLS[tool](data, **options)
    assert " --" not in str(refusal.value), "an error in Python names keywords, not flags"


@every_result
def test_points_that_are_all_equal_are_refused(tool):
    with pytest.raises(ValueError, match="all points are equal"):
        TOOLS[tool](np.ones((60, 2)))


@every_tool
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (X, {"metric": "cosine"}),
        (cdist(X, X, "cityblock"), {"metric": "precomputed"}),
        (FRAME.assign(a=FRAME["a"].mask(np.arange(60) == 4), kind=np.array([*"xyz"])[CLASSES]), {"metric": "gower"}),
        (csr_array(X), {}),
        (anndata.AnnData(np.ones((60, 2)), obsm={"X_embedding": X.copy()}), {"use": "X_embedding"}),
        (FRAME.assign(income=np.linspace(0, 1e5, 60) ** 1.1), {"columns": ["a", "b", "c"]}),
    ],
    ids=["cosine", "distances", "mixed", "sparse", "AnnData", "columns"],
)
def test_every_kind_of_data_is_taken(tool, data, options):
    assert finds_the_classes(TOOLS[tool](data, **options))


@every_result
def test_a_result_records_what_a_methods_section_needs(tool):
    result = on_frame(tool)
    record = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (record["tool"], record["version"], record["seed"]) == (tool, cvicube.__version__, 7)
    assert (record["verdict"], record["notes"]) == (result.verdict, result.notes)
    assert record["options"]["metric"] == "euclidean"
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@every_result
def test_the_preparation_is_on_record(tool):
    steps = TOOLS[tool](cvicube.read_table(FRAME, standardize=True)).to_dict()["steps"]
    assert steps == ["Scaled each feature to mean 0 and variance 1."]


@every_result
def test_a_result_shows_itself(tool, tmp_path):
    result, ax = on_frame(tool), offscreen()
    assert " ".join(repr(result).split()).startswith(result.verdict)
    assert escape(result.verdict) in result._repr_html_()
    figure = ax.figure
    drawn = result.plot(ax=ax)
    assert (drawn if isinstance(drawn, Figure) else drawn.figure) is figure
    assert any(one.has_data() for one in figure.axes)
    result.write_report(tmp_path / "report.html")
    assert result.verdict[:20] in (tmp_path / "report.html").read_text(encoding="utf-8")
