"""Real worker processes on this machine."""

import ctypes
import json
import os
import sys
import urllib.error
import urllib.request

import psutil
import pytest
from distributed import Client, Security

import cvicube
from cvicube.core.status import Status
from cvicube.execution import attach, local_cluster, spread
from cvicube.execution.quarantine import Quarantine
from cvicube.study import Block, draw
from toy_studies import assert_same, by_x, by_y, toy, until

pytestmark = pytest.mark.xdist_group("local_cluster")


@pytest.fixture(scope="module")
def client():
    before = dict(os.environ)
    with local_cluster(2) as client:
        assert os.environ.get("MALLOC_TRIM_THRESHOLD_") == before.get("MALLOC_TRIM_THRESHOLD_")
        yield client
    assert os.environ.get("OMP_NUM_THREADS") == before.get("OMP_NUM_THREADS")


def test_two_workers_give_the_bits_of_one_process_and_a_cell_alone_gives_them_too(client, tmp_path):
    study = cvicube.Study.preset("brun2007").replace(realizations=2)
    expected = cvicube.run(study)
    assert_same(cvicube.run(study, tmp_path / "out.zarr", client), expected)
    alone = study.replace(models=study.models[-1:], sigma2=study.sigma2[-1:], algorithms=study.algorithms[1:2])
    assert_same(cvicube.run(alone, client=client), expected.isel(model=[-1], sigma2=[-1], algorithm=[1]))


def test_spread_keeps_order_sends_closures_and_raises_what_they_raise(client):
    offset = 7
    assert spread(lambda x: x + offset, range(500), client) == list(range(7, 507))
    assert os.getpid() not in spread(lambda _: os.getpid(), range(4), client)
    assert spread(abs, [], client) == []
    with pytest.raises(ZeroDivisionError):
        spread(lambda x: 1 / x, [1, 0], client)


def test_workers_have_one_thread(client):
    assert spread(lambda _: os.environ["OMP_NUM_THREADS"], [0], client) == ["1"]


@pytest.mark.parametrize("keys", [None, Security.temporary], ids=["no keys", "other keys"])
def test_a_client_without_the_keys_cannot_connect(client, keys):
    address = client.scheduler.address
    assert address.startswith("tls://127.0.0.1:")
    with pytest.raises(OSError):
        Client(address if keys else address.replace("tls", "tcp"), security=keys and keys(), timeout=1)


def test_everything_listens_on_loopback_and_serves_no_page(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    addresses = [c.laddr.ip for process in processes for c in process.net_connections() if c.status == "LISTEN"]
    assert len(addresses) >= 5
    assert set(addresses) == {"127.0.0.1"}
    port, direct = client.cluster.scheduler.http_server.port, urllib.request.ProxyHandler({})
    with pytest.raises(urllib.error.HTTPError, match="404"):
        urllib.request.build_opener(direct).open(f"http://127.0.0.1:{port}/json/identity.json")


def test_work_that_a_worker_cannot_import_is_refused_before_it_starts(client, tmp_path, monkeypatch):
    (tmp_path / "only_on_the_driver.py").write_text("def halves(X, k):\n    return X[:, 0] > 0\n")
    monkeypatch.syspath_prepend(tmp_path)
    from only_on_the_driver import halves

    with pytest.raises(ValueError, match=r"cannot import.*only_on_the_driver"):
        cvicube.run(toy(algorithms=[halves]), client=client)


def crashing_study(crash):
    """Return a study whose second algorithm crashes on realization 3 at the first noise level."""
    mark = float(draw(toy(), 0, 0, 3)[0].whole.points.X[0, 0])

    def crasher(X, k):
        if X[0, 0] == mark:
            crash()
        return by_y(X, k)

    return toy(algorithms=[by_x, {"use": crasher, "name": "by_y"}])


def assert_only_that_cell_failed(cube, status=Status.FAILED):
    expected, cell = cvicube.run(toy()), {"sigma2": 1.0, "realization": 3, "algorithm": "by_y"}
    for name, value in {"status": status, "score": float("nan"), "error": float("nan"), "found_k": 0}.items():
        expected[name].loc[cell] = value
    assert_same(cube, expected)


def test_a_cell_that_kills_its_worker_fails_alone(client):
    with pytest.warns(UserWarning, match=r"by_y: Crash: it ended its process \(Segmentation fault\)"):
        assert_only_that_cell_failed(cvicube.run(crashing_study(lambda: ctypes.string_at(0)), client=client))


def test_a_cell_that_calls_exit_fails_alone(client):
    with pytest.warns(UserWarning, match="exit code 3"):
        assert_only_that_cell_failed(cvicube.run(crashing_study(lambda: sys.exit(3)), client=client))


def test_a_cell_that_takes_even_the_watching_worker_with_it_stays_pending_alone(client, tmp_path):
    driver = os.getpid()

    def kill_the_worker():
        if os.getppid() != driver:
            os.kill(os.getppid(), 9)
        os._exit(1)

    with pytest.raises(OSError, match=r"1 of 20 cells lost their worker each time.*by_y .*realization 3"):
        cvicube.run(crashing_study(kill_the_worker), tmp_path / "out.zarr", client)
    assert_only_that_cell_failed(cvicube.open_cube(tmp_path / "out.zarr"), Status.PENDING)
    until(lambda: len(client.nthreads()) == 2)


def test_what_a_quarantined_cell_prints_does_not_spoil_its_results():
    study = crashing_study(lambda: print("chatter", flush=True))
    results = Quarantine(study).evaluate(Block(0, 0, range(5), range(2), range(2)))
    assert results.score.tobytes() == cvicube.run(toy()).score.values[0, 0].tobytes()


def test_spread_survives_a_lost_worker_and_says_so_once(client, tmp_path, capsys):
    def die_once(x):
        if x == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return x

    assert spread(die_once, range(20), client) == list(range(20))
    assert capsys.readouterr().err.count("A worker was lost") == 1


def test_a_bad_scheduler_file_is_named(tmp_path):
    (tmp_path / "scheduler.json").write_text(json.dumps([]))
    with pytest.raises(ValueError, match="not a Dask scheduler file"), attach(tmp_path / "scheduler.json"):
        pass
