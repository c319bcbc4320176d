"""SLURM profiles, and the job scripts made from them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from cvicube.execution.profile import Profile

SMALL = "cores: 2\nmemory: 4GB\n"


def load(tmp_path, text):
    (tmp_path / "profile.yaml").write_text(text)
    return Profile.load(tmp_path / "profile.yaml")


@pytest.mark.parametrize("file", sorted(Path(__file__).parents[2].glob("cluster/*.yaml")), ids=lambda file: file.name)
def test_the_shipped_profiles_give_one_thread_to_a_worker_and_use_tls(file):
    script = Profile.load(file).preview()
    assert "--nthreads 1" in script
    assert "--protocol tls" in script


@pytest.mark.parametrize(
    "text",
    [
        SMALL + "walltime: 12:00:00\njob_extra_directives: [--qos=long]\nqueue: big",
        SMALL + "Walltime: '12:00:00'\njob-extra-directives: --qos=long\npartition: big\naccount: null",
        (SMALL + "walltime: 12:00:00\njob_extra:\n  - --qos=long\nqueue: big").replace(" ", "\N{NO-BREAK SPACE}"),
        "jobqueue:\n slurm:\n  {cores: 2, memory: 4GB, walltime: 12:00:00, job-extra: [--qos=long], queue: big}",
        "\ufeff" + (SMALL + "walltime: 12:00:00\njob_extra: [--qos=long]\nqueue: big").replace("\n", "\r\n"),
    ],
)
def test_profiles_as_people_write_them(tmp_path, text):
    lines = load(tmp_path, text).preview().splitlines()
    assert {"#SBATCH -t 12:00:00", "#SBATCH --qos=long", "#SBATCH -p big", "#SBATCH --cpus-per-task=2"} <= set(lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALL + "waltime: 5", "did you mean 'walltime'"),
        ("cores: 2", "'memory' is required"),
        ("cores: many\nmemory: 1GB", "cores = 'many'"),
        ("cores: 2\nmemory: 16", "with a unit"),
        ("cores: 2\nmemory: 400MB", "each worker needs 500MB"),
        (SMALL + "job_extra_directives: [--array=1-9]", "submits jobs singly"),
        (SMALL + "processes: 3", "more than cores"),
        (SMALL + "security: false", "security"),
        (SMALL + "protocol: tcp", "protocol"),
        (SMALL + 'queue: "a\\ntouch oops"', "one line"),
        ("", "init --slurm"),
        ("cores: [", "profile.yaml"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize("has_home", [True, False])
def test_a_node_without_the_home_folder_keeps_kernels_beside_the_logs(tmp_path, has_home):
    keys = {"python": "sh -c 'printenv NUMBA_CACHE_DIR; true'", "log_directory": str(tmp_path)}
    script = Profile.load({"cores": 1, "memory": "1GB"} | keys).preview()
    environment = {"HOME": str(tmp_path if has_home else tmp_path / "absent"), "PATH": os.defpath}
    said = subprocess.check_output(["bash", "-c", script], env=environment, text=True)
    assert said == ("" if has_home else f"{tmp_path / '.kernels'}\n")


def test_ctrl_c_still_interrupts_once_dask_jobqueue_is_loaded():
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += "import cvicube.execution.profile; signal.raise_signal(signal.SIGINT)"
    assert "KeyboardInterrupt" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr


def test_paths_reach_the_worker_as_text(tmp_path):
    odd = tmp_path / "it's a; `touch oops` $(touch oops) folder"
    odd.mkdir()
    python = odd / "python"
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    python.chmod(0o755)
    profile = Profile.load({"cores": 1, "memory": "1GB", "python": str(python), "local_directory": f"$NODE{odd}"})
    script = profile.script("tls://127.0.0.1:1", keys=odd)
    words = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, env={"NODE": "/a b"}, text=True).splitlines()
    assert {str(odd / "key.pem"), f"/a b{odd}"} <= set(words)
    assert not (tmp_path / "oops").exists()
