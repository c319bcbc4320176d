"""Telling an author whether their model, algorithm or index obeys the laws."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from cvicube.algorithms import ALGORITHMS, FROM_SCIKIT_LEARN, Algorithm, algorithm
from cvicube.core import plugins
from cvicube.core.names import look_up
from cvicube.indices import INDICES, Index, index
from cvicube.indices.plain import arguments
from cvicube.models import MODELS, Model, model
from cvicube.study.laws import ADVISORY, Law, laws_of

Role = Literal["model", "algorithm", "index"]


class Finding(NamedTuple):
    law: str
    fault: str | None  # None if the law holds
    required: bool


@dataclass(frozen=True, repr=False)
class Checked:
    """What `check` returns. It is true if every required law holds.

    Attributes
    ----------
    passed : bool
        Whether every required law holds.
    findings : dict
        For each law: its text, the `fault` or None, and whether it is `required`.
    """

    subject: str
    findings: dict[str, Finding]

    @property
    def passed(self) -> bool:
        return not any(finding.fault and finding.required for finding in self.findings.values())

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [f"{self.subject} {'obeys the laws' if self else 'breaks a law'}."]
        for law, fault, required in self.findings.values():
            lines.append(f"  {'FAIL' if required else 'note'}  {law} No: {fault}" if fault else f"  ok    {law}")
        return "\n".join(lines)


def check(use: Any, role: Role | None = None, **params: Any) -> Checked:
    """Try a model, algorithm or index, with these parameters, against the laws that a study relies on.

    Parameters
    ----------
    use : str, function or component
        A built-in's name, `file.py:name`, or the thing itself.
    role : {"model", "algorithm", "index"}, optional
        Which of the three it is, if its arguments do not show that.
    **params
        Its own parameters.

    Returns
    -------
    Checked
        True if every required law holds. Print it to see them all.

    Examples
    --------
    >>> check("silhouette").passed
    True
    """
    use = plugins.load(use) if plugins.is_reference(use) else use
    builders: dict[str, Callable[..., Any]] = {"model": model, "algorithm": algorithm, "index": _index}
    component = look_up("role", role or _role(use), builders)(use, **params)
    findings = {law.__name__: _try(law, component) for law in laws_of(component)}
    subject = f"The {type(component).__name__.lower()} {component.name}"
    if isinstance(component, Index):
        subject += f" ({component.kind}, {'greater' if component.greater_is_better else 'smaller'} is better)"
    return Checked(subject, findings)


def _index(use: Any, **params: Any) -> Index:
    try:
        return index(use, **params)
    except ValueError:  # if only its direction is unknown, the laws say why
        params.setdefault("greater_is_better", True)
        return index(use, **params)


def _role(use: Any) -> str:
    if isinstance(use, str):
        roles = {"index": [*INDICES], "algorithm": [*ALGORITHMS, *FROM_SCIKIT_LEARN], "model": [*MODELS, "labelled"]}
        return look_up("name", use, {name: role for role, names in roles.items() for name in names})
    if isinstance(use, Model | Algorithm | Index):
        return type(use).__name__
    if hasattr(use, "fit_predict"):
        return "algorithm"
    if not callable(use):
        raise ValueError(f"{use!r} is not a model, an algorithm or an index")
    names = arguments(use)
    if hasattr(use, "declaration") or any("label" in name for name in names):
        return "index"
    if names[:1] == ["sigma2"]:
        return "model"
    if {"k", "n_clusters"} & set(names) or (names[:1] == ["X"] and set(names[1:]) <= {"rng", "seed", "random_state"}):
        return "algorithm"
    return "model" if names[1:2] == ["rng"] else "index"


def _try(law: Law, component: Any) -> Finding:
    try:
        fault = law(component)
    except Exception as error:
        fault = f"it raised {type(error).__name__}: {error}"
    return Finding(str(law.__doc__), fault, law not in ADVISORY)
