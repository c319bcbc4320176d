"""The report: one HTML file that needs nothing else."""

import json
import shlex
from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import matplotlib as mpl
import numpy as np
import xarray as xr

from cvicube.analysis import QUESTIONS, paper, summary
from cvicube.analysis.chunks import in_memory_if_small
from cvicube.analysis.rankings import best_first
from cvicube.analysis.selection import families
from cvicube.analysis.tau import checked
from cvicube.core.status import Status
from cvicube.report import figures, style, verdicts
from cvicube.report.figures.answers import ranking_size
from cvicube.report.tables import comparison_tables, results, tables

MAX_MODELS_DRAWN = 12
MAX_LINES = 14


class Picture(NamedTuple):
    caption: str
    source: str


def check_page_name(path: str | Path, given_as: str = "") -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{given_as}{path}: the report is a web page, so its name must end in .html")


def write_report(cube: xr.Dataset, path: str | Path) -> None:
    """Write the report of a cube, finished or not."""
    check_page_name(path)
    Path(path).write_text(render_report(cube), encoding="utf-8")


def render_report(cube: xr.Dataset) -> str:
    """Return the report as HTML. A tool that made the cube may add its `notes` and `command` as attributes."""
    cube = in_memory_if_small(checked(cube))
    usable = cube.isel(index=(cube["kind"] != "external").to_numpy())
    shown = {question: results(cube, question, oriented=True) for question in ("error", "pooled", "level")}
    picking = {question: results(cube, question) for question in ("choice", "regret")}
    by_model = {question: summary(cube, question, by="model") for question in ("pooled", "level")} | picking
    sweeps = {
        family: summary(usable.isel(algorithm=members), "regret", by="model")
        for family, members in families(cube).items()
        if 1 < len(members) < cube.sizes["algorithm"] and usable.sizes["index"]
    }
    ranked = {question: result.sel(index=usable["index"]) for question, result in by_model.items()}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("page.html").render(
        name=paper.study_name(cube),
        sizes=cube.sizes,
        opening=[*cube.attrs.get("notes", []), *_opening(ranked["regret"], shown["level"].sel(index=usable["index"]))],
        command=cube.attrs.get("command"),
        models=[_model(cube, i, ranked, shown, sweeps) for i in range(cube.sizes["model"])],
        overall=[tables(result, intervals=True)[0] for result in picking.values() if cube.sizes["algorithm"] > 1],
        overview=_overview(usable, ranked["regret"]),
        comparison=_comparison(cube),
        statuses=_statuses(cube),
        failures=cube.attrs.get("failures", []),
        provenance=_provenance(cube),
        rule=verdicts.RULE,
        most_drawn=MAX_MODELS_DRAWN,
        shade=_shade,
    )


def _opening(regrets: xr.Dataset, taus: xr.Dataset) -> list[str]:
    if not regrets.sizes["index"]:
        return ["The study has only external indices. They see the true classes, so none can judge real data."]
    return [*verdicts.on_every_model(regrets), *verdicts.on_every_algorithm(taus)]


def _model(
    cube: xr.Dataset,
    position: int,
    ranked: dict[str, xr.Dataset],
    shown: dict[str, xr.Dataset],
    sweeps: dict[str, xr.Dataset],
) -> dict[str, Any]:
    """Gather one model's sentences, figures and tables."""
    name = str(cube["model"].to_numpy()[position])
    ranked = {question: result.isel(model=position) for question, result in ranked.items()}
    sentences, algorithms = [], []
    if ranked["level"].sizes["index"]:
        if cube.sizes["algorithm"] > 1:
            sentences.append(verdicts.on_picking(ranked["regret"]))
        for family, regrets in sweeps.items():
            sentences.append(verdicts.on_picking(regrets.isel(model=position), f"setting of {family}"))
        if cube.sizes["sigma2"] > 1:
            sentences.append(verdicts.on_pooling(ranked["pooled"], ranked["level"]))
        level = shown["level"].isel(model=position).sel(index=ranked["level"]["index"])
        algorithms = [(each, *verdicts.on_tracking(level.sel(algorithm=each))) for each in cube["algorithm"].to_numpy()]
    section: dict[str, Any] = {
        "name": name,
        "sentences": sentences,
        "algorithms": algorithms,
        "pictures": [],
        "tables": [],
    }
    section["tally"] = verdicts.tally([grade for _, grade, _ in algorithms])
    if cube.sizes["sigma2"] == 1:
        del ranked["pooled"]
    if position < MAX_MODELS_DRAWN:
        section["pictures"] = _pictures(cube, name, ranked)
        wanted = [result for question, result in shown.items() if question in ("error", *ranked)]
        section["tables"] = [tables(result.isel(model=[position]))[0] for result in wanted]
    return section


def _pictures(cube: xr.Dataset, model: str, ranked: dict[str, xr.Dataset]) -> list[Picture]:
    ranked = {question: best_first(result) for question, result in ranked.items() if result["value"].count()}
    pictures = [
        _picture(QUESTIONS[question].text, figures.ranking, result, size=ranking_size(result))
        for question, result in ranked.items()
    ]
    if ranked and cube.sizes["sigma2"] > 1 and cube.sizes["algorithm"] <= MAX_LINES:
        pictures.append(_picture("Mean error at each noise level.", figures.error_against_variance, cube, model))
    if "level" in ranked:
        best = str(ranked["level"]["index"].to_numpy()[0])
        caption = f"{best}, the best at one noise level, against error for all algorithms."
        pictures.append(_picture(caption, figures.index_against_error, cube, best, model))
    return pictures


def _overview(usable: xr.Dataset, regrets: xr.Dataset) -> list[Picture]:
    if not regrets["value"].count():
        return []
    order = best_first(regrets.dropna("index", how="all", subset=["value"]))["index"].to_numpy().tolist()
    names = [name for name in order if name in (*order[:3], verdicts.USUAL, order[-1])]
    caption = "What it costs to pick the algorithm by an index, from the best indices to the worst."
    return [_picture(caption, figures.regret, usable.head(model=MAX_MODELS_DRAWN), names, size=(5.2, 3.4))]


def _comparison(cube: xr.Dataset) -> dict[str, Any] | None:
    if not paper.is_the_papers(cube) or not all(paper.published_part(cube).values()):
        return None
    comparison = paper.compare(cube)
    picture = _picture("Tables 8-13.", figures.published_against_reproduced, comparison, size=(4.2, 4.2))
    return {"picture": picture, "tables": comparison_tables(comparison)[::-1]}


def _statuses(cube: xr.Dataset) -> dict[str, Any]:
    """Count the values in each state, and name where those that are not numbers lie."""
    counts = xr.Dataset(
        {state.name: (cube["status"] == state.value).sum(["sigma2", "realization"]) for state in Status}
    )
    counts = counts.compute()
    rows = []
    for state in Status:
        count = counts[state.name]
        if state != Status.OK and count.any():
            axes = ("model", "algorithm", "index")
            totals = (count.sum([other for other in axes if other != dim]).to_series() for dim in axes)
            where = [
                "all" if t.all() and len(t) > 1 else verdicts.listed(t[t > 0].nlargest(len(t)).index) for t in totals
            ]
            label = "undefined: " * state.undefined + state.name.lower().replace("_", " ")
            rows.append([label, f"{count.sum().item():,}", *where])
    pending, failed = (counts[name].sum().item() for name in ("PENDING", "FAILED"))
    return {"rows": rows, "total": cube["status"].size, "pending": pending, "failed": failed}


def _provenance(cube: xr.Dataset) -> dict[str, Any]:
    from cvicube.study import Study

    study = json.loads(cube.attrs.get("study", "{}"))
    settings = {"seed": study.get("seed", 0), "realizations": study.get("realizations", cube.sizes["realization"])}
    try:
        is_preset = (
            json.loads(json.dumps(Study.preset(study.get("name", "")).replace(**settings).definition())) == study
        )
    except ValueError:
        is_preset = False
    options = [part for key, value in settings.items() for part in (f"--{key}", str(value))]
    return {
        "command": shlex.join(
            ["cvicube", "run", study["name"] if is_preset else "STUDY.toml", "-o", "OUT.zarr", *options]
        ),
        "is_preset": is_preset,
        "definition": json.dumps(study, indent=2, ensure_ascii=False),
        "versions": json.loads(cube.attrs.get("versions", "{}")),
    }


def _picture(caption: str, draw: Callable[..., Any], *args: Any, size: tuple[float, float] = style.SIZE) -> Picture:
    buffer = BytesIO()
    style.save(draw(*args, ax=style.offscreen(size)), buffer, "png", dpi=160)
    return Picture(caption, f"data:image/png;base64,{b64encode(buffer.getvalue()).decode()}")


def _shade(tau: float) -> str:
    """Return a cell's background, pale enough for dark text."""
    return "#eee" if np.isnan(tau) else mpl.colors.to_hex(mpl.colormaps[style.DIVERGING](0.5 + 0.26 * tau))
