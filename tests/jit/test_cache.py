import os
import subprocess
import sys
import time

import pytest

from cvicube.jit import cache

KERNEL = """
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import zeros
from cvicube.jit.lanes import load, store, total

@inline
def fill(values, n):
    store(load(values, 0) + n, values, 0)

@kernel
def work(n):
    values = zeros(16)
    fill(values, n)
    return total(load(values, 0))
"""
CROWD = """
import fcntl, multiprocessing, mine
fcntl.flock = fcntl.lockf = None

def work(n):
    gate.wait()
    return mine.work(n)

forking = multiprocessing.get_context("fork")
gate = forking.Barrier(100)
with forking.Pool(100) as pool:
    assert pool.map(work, range(100), chunksize=1) == [16 * n for n in range(100)]
"""


@pytest.fixture
def start(tmp_path):
    """Return a function that starts a process which prints `work(2)`, with a home and a /tmp of its own."""
    for folder in ("home", "tmp", "code"):
        (tmp_path / folder).mkdir()
    (tmp_path / "code/mine.py").write_text(KERNEL)
    environment = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp"), "PYTHONDONTWRITEBYTECODE": "1"}

    def start(first="", folder="code", **variables):
        command = [sys.executable, "-c", f"{first}\nimport mine; print(mine.work(2))"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=tmp_path / folder, env=environment | variables, **pipes)

    return start


def compiles(process, value=32.0):
    out, err = process.communicate(timeout=300)
    assert out == f"{value}\n", err
    return "compiling" in err


def test_a_kernel_is_compiled_once_for_all_processes_and_copies_and_again_when_it_changes(start, tmp_path):
    out, err = start(CROWD).communicate(timeout=300)
    assert (out, err.count("compiling")) == ("32.0\n", 1), err
    (kept,) = (tmp_path / "home").rglob("work-*")
    assert list(kept.parent.iterdir()) == [kept]
    assert kept.parent.stat().st_mode & 0o077 == 0
    assert not any((tmp_path / "tmp").iterdir())

    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/mine.py").write_text(KERNEL)
    assert not compiles(start(folder="copy"))
    (tmp_path / "copy/mine.py").write_text(KERNEL.replace("+ n", "- n"))
    assert compiles(start(folder="copy"), value=-32.0)
    assert compiles(start(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES=""))


def test_a_source_that_is_edited_after_its_import_does_not_spoil_the_cache(start):
    edit = "import mine, pathlib; p = pathlib.Path('mine.py'); p.write_text(p.read_text().replace('+ n', '- n'))"
    assert compiles(start(edit))
    assert compiles(start(), value=-32.0)


MOVED = """
import builtins
def hiding(name, globals=None, locals=None, fromlist=(), level=0, real=builtins.__import__):
    if fromlist and name.startswith("numba.core.") and (globals or {}).get("__name__", "").startswith("cvicube"):
        raise ImportError(name)
    return real(name, globals, locals, fromlist, level)
builtins.__import__ = hiding
"""
RENAMED = "from numba.core.compiler import CompileResult; del CompileResult._reduce, CompileResult._rebuild"


@pytest.mark.parametrize("change", [MOVED, RENAMED], ids=["moved", "renamed"])
def test_kernels_are_right_without_numbas_private_parts(start, tmp_path, change):
    compiles(start(change))
    assert not list(tmp_path.rglob("work-*"))


def test_a_score_is_right_without_numbas_private_parts(start, tmp_path):
    check = """
import numpy as np, cvicube, sklearn.metrics
X, labels = np.random.default_rng(0).normal(size=(50, 3)), np.arange(50) % 3
assert np.allclose(cvicube.silhouette_widths(X, labels), sklearn.metrics.silhouette_samples(X, labels))
"""
    compiles(start(MOVED + check))
    assert not list(tmp_path.rglob("_add_strip-*"))


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """The chosen folder, and the one on the node."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "chosen"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "node"))
    cache._folders.cache_clear()
    yield [tmp_path / name / f"cvicube-{os.getuid()}" for name in ("chosen", "node")]
    cache._folders.cache_clear()


def test_a_damaged_or_renamed_file_is_not_loaded(folders):
    cache.write("a", b"code")
    assert cache.read("a") == b"code"
    stored = (folders[0] / "a").read_bytes()
    (folders[0] / "b").write_bytes(stored)
    (folders[0] / "a").write_bytes(stored.replace(b"code", b"node"))
    assert cache.read("a") is cache.read("b") is None


def test_a_folder_that_others_can_write_is_not_used(folders):
    cache.write("planted", b"code")
    folders[0].chmod(0o777)
    cache._folders.cache_clear()
    assert cache.read("planted") is None
    assert cache.writable_folder() == folders[1]


def test_a_read_only_folder_is_read_and_the_rest_goes_to_the_node(folders, monkeypatch):
    cache.write("old", b"1")
    cache._folders.cache_clear()
    monkeypatch.setattr(os, "access", lambda folder, mode: folder != folders[0])  # root ignores modes
    cache.write("new", b"2")
    assert (cache.read("old"), cache.read("new")) == (b"1", b"2")
    assert [file.name for file in folders[1].iterdir()] == ["new"]


def test_without_any_folder_nothing_fails(folders):
    for folder in folders:
        folder.parent.touch()
    with cache.turn("a"):
        cache.write("a", b"1")
    assert cache.read("a") is None


def test_the_least_used_files_make_room(folders, monkeypatch):
    for days, name in enumerate("abc", start=2):
        cache.write(name, bytes(68))
        os.utime(folders[0] / name, (0, time.time() - days * 86_400))
    cache.read("c")
    monkeypatch.setattr(cache, "MAX_BYTES", 250)
    cache._evict_least_used.cache_clear()
    cache.write("d", bytes(68))
    assert sorted(file.name for file in folders[0].iterdir()) == ["a", "c", "d"]


def test_the_claim_of_a_killed_process_is_taken_over(folders):
    claim = cache.writable_folder() / ".a.claim"
    claim.touch()
    os.utime(claim, (0, 0))
    with cache.turn("a"):
        cache.write("a", b"1")
    assert [file.name for file in folders[0].iterdir()] == ["a"]
