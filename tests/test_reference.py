"""Every public name is documented in full, the docstrings' examples run, and the API reference is current."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import numpy as np
import pytest

import cvicube

PACKAGE = Path(cvicube.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)
reference = SimpleNamespace(**run_path(str(Path(__file__).parents[1] / "docs" / "make_api.py")))


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Under the module's own name, an index that an example declares would join the built-in ones for later tests.
    names = {"cvicube": cvicube, "np": np, "__name__": "__main__"}
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert not doctest.testmod(import_module(module), extraglobs=names, optionflags=flags, verbose=False).failed


@pytest.mark.parametrize("name", cvicube.__all__)
def test_a_public_name_has_an_example_and_explains_every_parameter(name):
    documented = getattr(cvicube, name)
    sections = reference.sections(documented)
    explained = {
        one for names, *_ in reference.items(sections.get("Parameters", "")) for one in re.findall(r"\w+", names)
    }
    assert explained == set(inspect.signature(documented).parameters)
    assert ">>> " in sections.get("Examples", "")
    assert inspect.isclass(documented) or {"Returns", "Yields"} & set(sections)


def test_the_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run `python docs/make_api.py`"
