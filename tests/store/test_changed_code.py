"""A store never mixes the values of two versions of a plug-in, wherever the change lies."""

import sys
from contextlib import nullcontext
from importlib import invalidate_caches

import pytest

import cvicube
from cvicube.execution import fill
from cvicube.store import open_store
from toy_studies import assert_same, compute

STUDY = """
realizations = 2
models = "blobs"
algorithms = "ward"
indices = { use = "mine.py:margin", greater_is_better = true }
"""
HELPER = 'def weight():\n    """A weight."""\n    return 1.0\n'
PLUG_INS = {
    "at the top": "from helper import weight\ndef margin(X, labels):\n    return weight() * X.sum()\n",
    "as a module": "import helper\ndef margin(X, labels):\n    return helper.weight() * X.sum()\n",
    "in the function": "def margin(X, labels):\n    from helper import weight\n    return weight() * X.sum()\n",
    "through another": "def margin(X, labels):\n    import middle\n    return middle.weight() * X.sum()\n",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Return what loads the study as a new process would. The folder `site` stands for site-packages."""
    (tmp_path / "site" / "helper").mkdir(parents=True)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "middle.py").write_text("from helper import weight\n")
    (tmp_path / "study.toml").write_text(STUDY)

    def forget():
        for name in [name for name in sys.modules if name.startswith(("helper", "middle", "mine_"))]:
            del sys.modules[name]
        invalidate_caches()

    yield lambda: forget() or cvicube.Study.from_file(tmp_path / "study.toml")
    forget()


@pytest.mark.parametrize("place", ["beside", "installed"])
@pytest.mark.parametrize("imported", PLUG_INS)
def test_a_changed_helper_is_refused_but_its_docstring_may_change(tmp_path, monkeypatch, load, imported, place):
    helper, store = tmp_path / "helper.py", tmp_path / "out.zarr"
    if place == "installed":
        sys.path.append(str(tmp_path / "site"))
        monkeypatch.setattr("cvicube.core.provenance._LIBRARY_FOLDERS", (str(tmp_path / "site"),))
        (tmp_path / "site" / "helper" / "__init__.py").write_text("from .inner import weight\n")
        helper = tmp_path / "site" / "helper" / "inner.py"
    helper.write_text(HELPER)
    (tmp_path / "mine.py").write_text(PLUG_INS[imported])
    assert compute(load(), store) == 2

    helper.write_text(HELPER.replace("A weight.", "Better words.") + "# and a comment\n")
    (tmp_path / "mine.py").write_text(PLUG_INS[imported].replace("labels):\n", 'labels):\n    """Words."""\n'))
    assert compute(load(), store) == 0

    helper.write_text(HELPER.replace("1.0", "2.0"))
    with pytest.raises(ValueError, match=r"index 'margin' has changed.*--recompute margin"):
        compute(load().replace(realizations=3), store)
    assert_same(cvicube.run(load(), store, recompute="margin"), cvicube.run(load()))


@pytest.mark.parametrize("imported", PLUG_INS)
def test_an_edit_within_one_session_takes_effect(tmp_path, load, imported):
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "mine.py").write_text(PLUG_INS[imported])
    before = cvicube.run(load())["score"]
    (tmp_path / "helper.py").write_text(HELPER.replace("1.0", "2.0"))
    assert (cvicube.run(tmp_path / "study.toml")["score"] == 2 * before).all()


def test_a_helper_that_is_edited_during_a_run_stops_it(tmp_path, load):
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "mine.py").write_text(PLUG_INS["in the function"])
    study = load()
    with open_store(tmp_path / "out.zarr", study) as store:
        (tmp_path / "helper.py").write_text(HELPER.replace("1.0", "2.0"))
        with pytest.raises(ValueError, match="the code of helper is not what the driver saw"):
            fill(store, nullcontext())
        assert store.summary().done == 0
