import json
import re
from html import unescape

import numpy as np
import pytest

from cvicube.report.page import render_report, write_report
from synthetic_cubes import factorial, real_sets, telling_cube, tied_cube, unfinished

MARKUP = "<script>console.error(1)</script><b id=injected>"
ONE_MODEL = telling_cube(20).isel(model=[0])


def verdicts(cube):
    page = re.sub('<table class="numbers">.*?</table>', "", render_report(cube), flags=re.DOTALL)
    return unescape(re.sub("<.*?>", " ", page[page.index('id="ranking"') : page.index('id="gaps"')]))


@pytest.mark.usefixtures("no_pictures")
class TestVerdicts:
    def test_name_the_good_index_and_never_an_external_one(self):
        text = verdicts(telling_cube())
        assert "on all 2 models: good." in text
        assert "for 8 of the 8 pairs" in text
        assert text.count("Pick the algorithm by good") == 2
        assert text.count("Trust good (") == 8
        assert "one does better than random and one does worse, most of all wrong_way" in text
        assert "Pointing the wrong way: wrong_way" in text
        assert "oracle" not in text

    def test_an_index_that_knows_only_the_noise_is_not_trusted(self):
        assert verdicts(ONE_MODEL.sel(index=["noise_only", "oracle"])).count("Trust no index") == 4

    def test_a_tie_is_called_one(self):
        text = verdicts(ONE_MODEL.sel(index=["good", "wrong_way", "good"]).assign_coords(index=["a", "b", "c"]))
        assert "a and c tie for the best regret" in text
        assert "Pick the algorithm by a or c, which tie" in text
        assert "Trusted most often, for 4: a and c." in text

    def test_a_hundred_models_get_one_ranking_and_a_row_each(self):
        cube = factorial(real_sets(100, realizations=2), d=[2, 4, 8, 16] * 25)
        page, text = render_report(cube), verdicts(cube)
        assert len(text.split()) < 400 and "Friedman's test over 100 models" in text
        assert page.count('<th scope="row">model') == 100 and "d=16" in page

    def test_a_sweep_gets_its_own_pick(self):
        assert "Pick the setting of km by good" in verdicts(
            ONE_MODEL.assign_coords(family=("algorithm", ["km"] * 3 + ["em"]))
        )

    @pytest.mark.parametrize(
        ("cube", "expected"),
        [
            (ONE_MODEL.head(realization=3), "needs at least 10 realizations"),
            (ONE_MODEL.assign(error=0 * ONE_MODEL.error), "Undefined: constant error"),
            (unfinished(ONE_MODEL, model=0), "Undefined: too few cells"),
            (ONE_MODEL.sel(index=["oracle"]), "only external indices"),
            (tied_cube((1, 1, 1, 1, 1), missing=0), "Undefined: too few cells"),
        ],
    )
    def test_say_why_there_is_none(self, cube, expected):
        text = verdicts(cube)
        assert expected in text
        assert "Trust" not in text and "nan" not in text


def test_only_an_html_file_is_written(tmp_path):
    (study := tmp_path / "study.toml").write_text("kept")
    with pytest.raises(ValueError, match=r"must end in \.html"):
        write_report(ONE_MODEL, study)
    assert study.read_text() == "kept"


@pytest.fixture(scope="module")
def awkward_report(tmp_path_factory):
    """An unfinished study, with a failure, in which every name is markup."""
    cube = unfinished(ONE_MODEL, realization=slice(15, None))
    cube["status"][0, 0, 0, 0, 0], cube["score"][0, 0, 0, 0, 0] = 3, np.nan
    cube = cube.assign_coords({dim: [MARKUP, *cube[dim].values[1:]] for dim in ("model", "algorithm", "index")})
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(cube.assign_attrs(study=json.dumps({"name": MARKUP}), failures=[f"boom {MARKUP}"]), path)
    return path


@pytest.mark.parametrize("width", [1280, 360])
def test_in_a_browser(watched_page, awkward_report, width):
    page, problems, requests = watched_page
    page.goto(awkward_report.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")

    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [awkward_report.as_uri()]
    assert page.locator("script, #injected").count() == 0
    for text in (f"{MARKUP}: which indices", f"boom {MARKUP}", "240 of 960 values are pending"):
        assert text in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    images = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.width])")
    assert len(images) >= 6
    assert all(natural > 0 and 300 <= shown <= width for natural, shown in images)
    sizes = "[...document.querySelectorAll('p, td')].map(each => parseFloat(getComputedStyle(each).fontSize))"
    assert min(page.evaluate(sizes)) >= 13
