"""The manual's examples run. A block with a title is a file; a `text` block is only shown."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def script_of(page):
    """Return one program for the page, so that its Python blocks share a namespace and all run in order."""
    steps = []
    for language, title, code in BLOCK.findall(page.read_text()):
        if title:
            steps.append(f"__import__('pathlib').Path({title!r}).write_text({code!r})")
        elif language == "python":
            steps.append(code)
        elif language == "bash":
            steps.append(f"__import__('subprocess').run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)")
    return "\n".join(steps)


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "MPLBACKEND": "Agg",
    }
    command = [sys.executable, "-c", script_of(page)]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
