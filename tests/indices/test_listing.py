"""`cvicube list` and the reference page, which both come from the declarations."""

import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cvicube.algorithms import ALGORITHMS
from cvicube.cli import app
from cvicube.indices import INDICES
from cvicube.models import MODELS
from cvicube.study.file import PRESETS


def listed(*arguments):
    return CliRunner().invoke(app, ["list", *arguments], catch_exceptions=False).stdout


def test_everything_is_listed_with_its_parameters():
    text = listed()
    names = {line.split()[0] for line in text.splitlines() if line and line[0] not in " #"}
    assert names >= {*MODELS, *ALGORITHMS, *INDICES, *PRESETS, "labelled", "dbscan"}
    assert "path (required)" in text
    assert 'covariance="full" (diagonal | spherical | pooled)' in text
    assert "silhouette" not in listed("Models")


def test_the_reference_page_is_current():
    page = (Path(__file__).parents[2] / "docs" / "indices.md").read_text(encoding="utf-8")
    assert page.endswith(listed("indices", "--format", "markdown")), "paste in `cvicube list indices -f markdown`"


@pytest.mark.parametrize("index", INDICES.values(), ids=INDICES)
def test_every_index_names_its_source(index):
    assert re.search(r"(19|20)\d\d\)", index.summary)
