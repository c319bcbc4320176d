import json
import pickle
import subprocess
import sys
from importlib.resources import files

import cloudpickle
import pytest

from cvicube.study import Block, Study, evaluate
from cvicube.study.file import PRESETS

MINIMAL = 'models = ["model1"]\nalgorithms = ["km"]\nindices = ["dunn"]\n'


def load(folder, text):
    (folder / "mine.toml").write_bytes(text.encode())
    return Study.from_file(folder / "mine.toml")


@pytest.mark.parametrize("path", [*PRESETS.values(), files("cvicube.study") / "template.toml"], ids=lambda p: p.name)
def test_shipped_studies_run(path):
    study = Study.from_file(path)
    results = evaluate(study, Block(0, 0, [0], range(len(study.algorithms)), range(len(study.indices))))
    assert not results.failures
    assert json.loads(json.dumps(study.definition())) == study.definition()


def test_the_papers_study_has_its_shape():
    assert Study.preset("brun2007").shape[:4] == (6, 5, 100, 12)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MINIMAL.replace("\n", "\r\n"),
        MINIMAL.title(),
        MINIMAL.replace(" ", "\N{NO-BREAK SPACE}") + 'realizations = "100"\nsigma2 = ["1"]',
        'models = "model1"\nalgorithms = "km"\nindices = " dunn"',
        'models = ["model1"]\nindices = ["dunn"]\n[[algorithms]]\nUse = "km"',
    ],
)
def test_a_file_as_people_type_it(tmp_path, text):
    assert load(tmp_path, text).definition() == load(tmp_path, MINIMAL).definition()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL + "realisations = 3", "did you mean 'realizations'"),
        (MINIMAL + "realizations = 0", "realizations = 0"),
        (MINIMAL + "seed = 'one'", "seed = 'one'"),
        (MINIMAL + "sigma2 = [1, -2]", "sigma2 = -2"),
        (MINIMAL + "sigma2 = [1, 1.0]", "2 times"),
        (MINIMAL + "sigma2 = " + "9" * 400, "a noise level is a variance"),
        (MINIMAL + "sigma2 = nan", "a noise level is a variance"),
        (MINIMAL.replace('"model1"', '{use = "model1", covariance = ' + "9" * 400 + "}"), "covariance"),
        (MINIMAL + "realizations = 1000000000000", "the limit is"),
        (MINIMAL + "sigma2 = 1,5", "not valid TOML.*line 4.*\nsigma2 = 1,5"),
        ("```toml\n" + MINIMAL + "```", "line 1.*\n```toml"),
        (MINIMAL + "extends = 'brun207'", "did you mean 'brun2007'"),
        (MINIMAL.replace("dunn", "silhoutte"), "did you mean 'silhouette'"),
        (MINIMAL.replace('["km"]', "[]"), "algorithms is empty"),
        (MINIMAL.replace('"km"', '"km", "km"'), "own `name`"),
        (MINIMAL.replace('"km"', "{starts = 2}"), "needs the key 'use'"),
        (MINIMAL.replace('"km"', '"gone.py:f"'), "there is no file"),
        (MINIMAL.replace('"model1"', '"gaussians"'), "'means' is required"),
        (MINIMAL.replace('"model1"', '{use = "model1", sizes = [1, 2, 3]}'), "3 entries for 2 classes"),
        (MINIMAL.replace('"model1"', '{use = "model1", covariance = [[1, 2], [2, 1]]}'), "positive semi-definite"),
        ('models = ["model1"]\n[[algorithms]]\nuse = "km"\nindices = ["dunn"]', "move it above"),
        ('models = ["model1"]', "'algorithms' is missing"),
    ],
)
def test_a_mistake_is_named_with_the_file(tmp_path, text, message):
    with pytest.raises(ValueError, match=rf"mine\.toml: .*{message}"):
        load(tmp_path, text)


def test_a_file_in_another_encoding_is_named(tmp_path):
    (tmp_path / "mine.toml").write_text(MINIMAL, encoding="utf-16")
    with pytest.raises(ValueError, match="not UTF-8"):
        Study.load(str(tmp_path / "mine.toml"))


def test_replace_names_an_unknown_field():
    with pytest.raises(ValueError, match="did you mean 'seed'"):
        Study.preset("brun2007").replace(sead=1)


def with_plugin(folder, cut=10, comment=""):
    (folder / "split.py").write_text(
        f"from neighbour_module import first\nCUT = {cut}\ndef split(X):\n    return first(X) > CUT {comment}\n"
    )
    (folder / "neighbour_module.py").write_text("def first(X):\n    return X[:, 0]\n")
    return load(folder, MINIMAL.replace('"km"', '"split.py:split"'))


def test_a_plugin_and_its_neighbours_travel_by_value(tmp_path):
    sent = cloudpickle.dumps(with_plugin(tmp_path))
    script = (
        "import pickle, sys; from cvicube.study import *; study = pickle.load(sys.stdin.buffer);"
        "pickle.dump(evaluate(study, Block(0, 0, [0], [0], [0])), sys.stdout.buffer)"
    )
    results = pickle.loads(subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True).stdout)
    assert results.error[0, 0] == 0


def test_a_definition_follows_the_code_and_not_its_comments(tmp_path):
    first = with_plugin(tmp_path).definition()
    assert with_plugin(tmp_path, comment="# why").definition() == first
    assert with_plugin(tmp_path, cut=11).definition() != first
