"""A SLURM profile, which is a YAML file of dask-jobqueue's keys, and the job script that it stands for."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import dask
import yaml
from dask.utils import parse_bytes
from pydantic import ConfigDict, Field, PositiveInt, TypeAdapter, ValidationError

from cvicube.core.names import unknown
from cvicube.execution.clusters import ANY_LOOPBACK_PORT, LOOPBACK, WORKER_ENVIRONMENT, WORKER_SETTINGS
from cvicube.execution.jobqueue import SLURMJob
from cvicube.execution.slurm_commands import directives, option

LEAST_MEGABYTES = 500  # a worker that compiles, and the process that watches it: benchmarks/worker_memory.py

_Line = Annotated[str, Field(pattern=r"^[^\r\n]*$")]
_AddressKey = Literal["host", "port", "interface", "contact_address"]
_ADDRESS_KEYS = get_args(_AddressKey)
_KEYS: dict[str, Any] = {
    **dict.fromkeys(["cores", "processes", "job_cpu"], PositiveInt),
    **dict.fromkeys(["memory", "job_mem", "walltime", "queue", "account", "job_name", "interface"], _Line),
    **dict.fromkeys(["python", "shebang", "worker_command", "death_timeout"], _Line),
    **dict.fromkeys(["log_directory", "local_directory", "shared_temp_directory"], _Line),
    **dict.fromkeys(["job_extra_directives", "job_directives_skip", "worker_extra_args"], list[_Line]),
    "job_script_prologue": list[str],
    "scheduler_options": dict[_AddressKey, Any],
    "nanny": bool,
    "security": Literal[True],
    "protocol": Literal["tls", "tls://"],
}
_OTHER_NAMES = {
    "name": "job_name",
    "partition": "queue",
    "project": "account",
    "extra": "worker_extra_args",
    "job_extra": "job_extra_directives",
    "env_extra": "job_script_prologue",
    "header_skip": "job_directives_skip",
}


@dataclass(frozen=True)
class Profile:
    job: dict[str, Any]
    """Arguments of dask-jobqueue's `SLURMJob`."""
    scheduler: dict[str, Any]
    logs: Path
    shared: Path
    """A folder that the nodes can read, for the keys."""

    @classmethod
    def load(cls, source: "str | Path | Mapping[str, Any] | Profile") -> "Profile":
        if isinstance(source, Profile):
            return source
        try:
            keys = _checked(source if isinstance(source, Mapping) else _parsed(Path(source)))
        except (ValueError, yaml.YAMLError) as error:
            raise ValueError(f"{'profile' if isinstance(source, Mapping) else source}: {error}") from None
        logs = _folder(keys.pop("log_directory", "cvicube-logs"))
        shared = _folder(keys.pop("shared_temp_directory")) if "shared_temp_directory" in keys else logs
        if interface := dask.config.get("jobqueue.slurm.interface", None):
            keys.setdefault("interface", interface)
        configured = dask.config.get("jobqueue.slurm.scheduler-options", None) or {}
        scheduler = keys.pop("scheduler_options", {key: configured[key] for key in _ADDRESS_KEYS if key in configured})
        job = {"processes": keys["cores"], "job_name": "cvicube", "python": sys.executable} | keys
        profile = cls(job, scheduler, logs, shared)
        for word in directives(profile.preview()):
            if re.fullmatch(r"--(array(=.*)?|wait)|-a.*|-W", word):
                raise ValueError(f"the directive {word} cannot be used: cvicube submits jobs singly, and watches them")
        return profile

    @property
    def partitions(self) -> str:
        return option(self.preview(), "p", "partition") or os.environ.get("SBATCH_PARTITION", "")

    @property
    def clusters(self) -> list[str]:
        """The clusters that jobs may go to, or none for the default one."""
        variable = os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS", "")
        names = option(self.preview(), "M", "clusters?") or variable
        return [name for name in names.split(",") if name not in ("", "all")]

    def __str__(self) -> str:
        asked = "cores", "job_cpu", "memory", "job_mem", "walltime", "queue", "account"
        request = ", ".join(f"{key} {self.job[key]}" for key in asked if key in self.job)
        return f"the profile's job ({request})"

    def preview(self) -> str:
        return self.script("tls://SCHEDULER:PORT", self.shared / ".run")

    def script(self, scheduler: str, keys: Path) -> str:
        """Return the job script. dask-jobqueue pastes its arguments into it as they are, so they are quoted here."""
        job = dict(self.job)
        python = [job["python"]] if Path(job["python"]).exists() else shlex.split(job["python"])
        job["python"] = " ".join(map(_path_word, python))
        job |= {key: _path_word(job[key]) for key in ["local_directory"] if key in job}
        job |= {key: shlex.quote(job[key]) for key in ["job_name", "queue", "account", "interface"] if key in job}
        job["job_script_prologue"] = [*job.get("job_script_prologue", []), *_exports()]
        # With a read-only home, each job would compile anew into its own /tmp.
        job["job_script_prologue"] += [
            '[ -n "${NUMBA_CACHE_DIR:-}" ] || [ -w "${XDG_CACHE_HOME:-${HOME:-}}" ] || '
            f"export NUMBA_CACHE_DIR={shlex.quote(str(self.shared / '.kernels'))}"
        ]
        files = {"--tls-ca-file": keys / "cert.pem", "--tls-cert": keys / "cert.pem", "--tls-key": keys / "key.pem"}
        is_local = scheduler.startswith("tls://127.") and "interface" not in job
        job["worker_extra_args"] = [
            *(["--host", LOOPBACK] if is_local else []),  # or a worker listens on every network
            *job.get("worker_extra_args", []),
            *["--no-dashboard", "--dashboard-address", ANY_LOOPBACK_PORT],
            *(f"{option} {shlex.quote(str(file))}" for option, file in files.items()),
        ]
        return SLURMJob(scheduler, name="job-$SLURM_JOB_ID", protocol="tls", **job).job_script()


class _Loader(yaml.SafeLoader):
    """Keeps integers as text. YAML would read the walltime 12:00:00 as 43200, which SLURM takes for minutes."""


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_str)


def _parsed(path: Path) -> Any:
    return yaml.load(path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" "), _Loader)  # as web pages have them


def _checked(given: Any) -> dict[str, Any]:
    for section in ("jobqueue", "slurm"):  # as in Dask's own configuration files
        given = given.get(section, given) if isinstance(given, Mapping) else given
    if not isinstance(given, Mapping):
        raise ValueError("a profile holds lines such as 'cores: 8'; `cvicube init --slurm` writes one")
    keys = {}
    for spelling, value in given.items():
        key = str(spelling).lower().replace("-", "_")
        key = _OTHER_NAMES.get(key, key)
        if key not in _KEYS:
            raise unknown("key", spelling, _KEYS)
        if value is not None:
            keys[key] = _validated(key, value)
    for key in sorted({"cores", "memory"} - keys.keys()):
        raise ValueError(f"the key {key!r} is required")
    if keys.get("processes", 1) > keys["cores"]:
        raise ValueError(f"processes = {keys['processes']} is more than cores = {keys['cores']}")
    if parse_bytes(keys["memory"]) < keys.get("processes", keys["cores"]) * LEAST_MEGABYTES * 10**6:
        advice = f"each worker needs {LEAST_MEGABYTES}MB or more; give the whole job's, with a unit, as in '16GB'"
        raise ValueError(f"memory = {keys['memory']!r}: {advice}")
    return {key: value for key, value in keys.items() if key not in ("security", "protocol")}


def _validated(key: str, value: Any) -> Any:
    adapter = TypeAdapter(_KEYS[key], config=ConfigDict(coerce_numbers_to_str=True))
    is_list_of_one = isinstance(value, str) and getattr(_KEYS[key], "__origin__", None) is list
    try:
        return adapter.validate_python([value] if is_list_of_one else value)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = "it must be one line" if problem["type"] == "string_pattern_mismatch" else problem["msg"].lower()
        raise ValueError(f"{key} = {value!r}: {reason}") from None


def _exports() -> list[str]:
    settings = {f"DASK_{key.upper().replace('.', '__').replace('-', '_')}": v for key, v in WORKER_SETTINGS.items()}
    return [f"export {name}={shlex.quote(str(value))}" for name, value in (WORKER_ENVIRONMENT | settings).items()]


def _folder(text: str) -> Path:
    return Path(os.path.expandvars(text)).expanduser().absolute()


def _path_word(path: str) -> str:
    """Quote a path for the shell, leaving only variables such as $TMPDIR for the node to fill in."""
    parts = re.split(r"(\$\w+|\$\{\w+\})", re.sub(r"^~(?=/)", "$HOME", path))
    return "".join(f'"{part}"' if i % 2 else shlex.quote(part) for i, part in enumerate(parts) if part)
