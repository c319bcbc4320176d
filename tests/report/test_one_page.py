"""The report on one data set, as a browser shows it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_samples

import cvicube
from point_sets import blobs

MARKUP = "<script>console.error(1)</script><b id=injected>$x_"
X, CLASSES = blobs(60, 2, spread=12.0)


@pytest.fixture(scope="module")
def result():
    """A consensus, in which a feature's name is markup and reaches the options, a note and an axis."""
    frame = pd.DataFrame(X * [1, 1e3], columns=["x", MARKUP])
    return cvicube.consensus(frame, k=[2, 3], resamples=10, references=0, columns=["x", MARKUP], random_state=7)


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    result.write_report(path := tmp_path_factory.mktemp("report") / "report.html")
    return path


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_is_offline_and_opens_with_the_verdict_and_a_picture(watched_page, result, report, width):
    page, problems, requests = watched_page
    page.goto(report.as_uri())

    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert page.locator("script, #injected").count() == 0
    assert MARKUP in page.inner_text(".note")
    assert page.inner_text(".verdict") == result.verdict
    assert page.locator("img").first.bounding_box()["y"] < 600
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    images = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.width])")
    assert len(images) >= 3
    assert all(natural > 0 and 300 <= shown <= width for natural, shown in images)


def test_the_page_has_the_clusters_the_methods_and_figures_to_save(browser, result, report):
    page = browser.new_page(offline=True)
    page.goto(report.as_uri())

    rows = [row.split("\t") for row in page.locator("table").first.locator("tbody tr").all_inner_texts()]
    widths = pd.Series(silhouette_samples(X * [1, 1e3], result.labels)).groupby(result.labels).mean()
    assert [int(row[1]) for row in rows] == np.bincount(result.labels).tolist()
    assert [float(row[2]) for row in rows] == pytest.approx(widths.tolist(), abs=1e-3)
    assert f"cvicube {cvicube.__version__} with the seed 7" in page.inner_text("#methods")
    assert "Monti" in page.inner_text("ul")
    for kind, start in {"PDF": b"%PDF", "SVG": b"<?xml"}.items():
        with page.expect_download() as saved:
            page.get_by_role("link", name=kind).first.click()
        assert saved.value.path().read_bytes().startswith(start)


def test_a_name_that_is_not_a_page_is_refused(result, tmp_path):
    (data := tmp_path / "data.csv").write_text("kept")
    with pytest.raises(ValueError, match=r"must end in \.html"):
        result.write_report(data)
    assert data.read_text() == "kept"
