"""The report of a study: one HTML file that needs nothing else."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis import QUESTIONS, paper
from cvicube.analysis.bootstrap import MIN_REALIZATIONS
from cvicube.analysis.chunks import in_memory_if_small
from cvicube.analysis.cubes import (
    checked,
    coordinate,
    factors,
    is_external,
    select,
    with_target,
    without_standard_errors,
)
from cvicube.analysis.friedman import rank_over_data_sets
from cvicube.analysis.questions import answerable, performance
from cvicube.analysis.rankings import best_first, summarize
from cvicube.analysis.reasons import status_in_words
from cvicube.analysis.sweeps import asked_k_sweeps, found_k_sweeps, sweeps
from cvicube.core.status import Status
from cvicube.report import figures, style, verdicts, web
from cvicube.report.figures.answers import ranking_size
from cvicube.report.figures.ranks import diagram_size
from cvicube.report.formats import TextTable, numbers
from cvicube.report.paper_tables import comparison_tables
from cvicube.report.tables import results, scale_of, tables, with_overall
from cvicube.study import DIMS, Study
from cvicube.study.file import PRESETS
from cvicube.study.writing import as_toml

MAX_MODELS_DRAWN = 12
MAX_LINES = 14


class Picture(NamedTuple):
    caption: str
    source: str


def write_report(
    cube: xr.Dataset, path: str | Path, *, question: str | None = None, target: str | None = None, source: bool = False
) -> None:
    """Write one HTML page that ranks a study's indices, with the figures and tables behind the ranking.

    Parameters
    ----------
    cube : xarray.Dataset
        A study's results, finished or not.
    path : str or pathlib.Path
        A name that ends in .html.
    question : str, optional
        The one of `analysis.QUESTIONS` that ranks the indices; by default the most telling that the study can answer.
    target : str, optional
        An external index of the study, to take the place of the error.
    source : bool
        Add the study's whole definition, which holds the source of its plug-ins.

    Examples
    --------
    >>> import tempfile, cvicube
    >>> cube = cvicube.run(cvicube.Study("process1", "ward", "silhouette", realizations=3))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(cube, f"{folder}/report.html")
    """
    web.check_page_name(path)
    Path(path).write_text(render_report(cube, question, target, source), encoding="utf-8")


def render_report(
    cube: xr.Dataset, question: str | None = None, target: str | None = None, source: bool = False
) -> str:
    """Return the report as HTML. A tool that made the cube may add its `notes` and `command` as attributes."""
    cube = in_memory_if_small(with_target(select(checked(cube), **dict.fromkeys(DIMS)), target))
    usable = cube.isel(index=~is_external(cube).to_numpy())
    leading = None
    if usable.sizes["index"]:
        leading = performance(usable, question) if question else next(answerable(usable), None)
    in_detail = cube.sizes["model"] <= (MAX_MODELS_DRAWN if cube.sizes["realization"] >= MIN_REALIZATIONS else 1)
    return web.render(
        "page.html",
        name=paper.study_name(cube),
        sizes=without_standard_errors(cube, cube).sizes,
        target=cube.attrs.get("target"),
        notes=cube.attrs.get("notes", []),
        has_usable=bool(usable.sizes["index"]),
        overall=None if leading is None else _overall(leading, usable),
        factors=[] if leading is None else _by_factor(leading),
        details=_details(cube) if in_detail else None,
        each_model=None if in_detail or leading is None else _each_model(leading),
        comparison=_comparison(cube),
        statuses=_statuses(cube),
        failures=cube.attrs.get("failures", []),
        command=cube.attrs.get("command"),
        study_file=_study_file(cube),
        definition=source and json.dumps(json.loads(cube.attrs.get("study", "{}")), indent=2, ensure_ascii=False),
        versions=json.loads(cube.attrs.get("versions", "{}")),
        shades=_shades,
    )


def _overall(answers: xr.Dataset, usable: xr.Dataset) -> dict[str, Any]:
    """Gather the one ranking that the page opens with, and the tests behind it."""
    question, ranked = answers.attrs["question"], best_first(summarize(answers))
    section: dict[str, Any] = {
        "sentences": [verdicts.on_ranking(ranked)],
        "pictures": [],
        "tables": tables(ranked, True),
    }
    if ranked["value"].count():
        section["pictures"].append(
            _picture(QUESTIONS[question].text, figures.ranking, ranked, size=ranking_size(ranked))
        )
    if ranked.sizes["index"] > 1 and (ranks := rank_over_data_sets(answers))["data_sets"] > 1:
        section["sentences"].append(verdicts.on_ranks(ranks))
        caption = "Mean ranks over the data sets. A bar joins indices that are not shown to differ."
        section["diagram"] = _picture(caption, figures.critical_difference, ranks, size=diagram_size(ranks))
    if question == "k":  # the true k is not always that of the best partition
        section["tables"] += tables(regrets := summarize(performance(usable, "regret")), intervals=True)
        section["sentences"].insert(1, verdicts.on_ranking(regrets))
    return section


def _by_factor(answers: xr.Dataset) -> list[TextTable]:
    dims = [dim for dim in ("sigma2", "algorithm") if answers["value"].sizes.get(dim, 1) > 1]
    return [tables(with_overall(answers, name))[0] for name in [*factors(answers), *dims]]


def _each_model(answers: xr.Dataset) -> TextTable:
    """Return a row for each of many models."""
    result = summarize(answers, "model")
    factor, digits = scale_of(result.attrs["question"])
    values = factor * result["value"].to_pandas()
    best = values.max(axis=1) if result.attrs["greater_is_better"] else values.min(axis=1)
    shown = pd.DataFrame({"best": best, **values.filter([verdicts.USUAL])})
    shown[QUESTIONS[result.attrs["question"]].baseline] = factor * result["baseline"].to_pandas().mean(axis=1)
    tied = [values.columns[(row - best[name]).abs() < 1e-9] for name, row in values.iterrows()]
    leaders = [
        "all tie" if 1 < len(names) == values.shape[1] else verdicts.listed(names, most=2) if len(names) else ""
        for names in tied
    ]
    text = numbers(shown, digits).assign(**{"the best indices": leaders})
    return TextTable(f"The best {result.attrs['measure']}{' (%)' * (factor > 1)} on each model", text, shown.iloc[:0])


def _details(cube: xr.Dataset) -> dict[str, Any]:
    """Gather the verdicts, figures and tables of each of a few models."""
    asked = {
        "k": bool(found_k_sweeps(cube)),
        "level": True,
        "pooled": cube.sizes["sigma2"] > 1,
        "regret": True,
        "choice": not asked_k_sweeps(cube),
    }
    answers = {question: performance(cube, question) for question, wanted in asked.items() if wanted}
    usable = answers["level"]["index"][~is_external(answers["level"])]
    by_model = {question: summarize(found, "model") for question, found in answers.items()}
    shown = {
        question: with_overall(answers[question], ["model", "algorithm"])
        for question in answers.keys() & {"level", "pooled"}
    }
    shown = {"error": results(cube, "error", by=["model", "sigma2"]), **dict(sorted(shown.items()))}
    ranked = {question: result.sel(index=usable) for question, result in by_model.items()}
    by_sweep = {
        family: summarize(performance(part, "regret"), "model").sel(index=usable)
        for family, part in sweeps(cube).items()
        if part.sizes["algorithm"] < cube.sizes["algorithm"]
    }
    picking = [with_overall(answers[question], "model") for question in ("regret", "choice") if question in answers]
    opening = (
        [*verdicts.on_every_model(ranked["regret"]), *verdicts.on_every_algorithm(shown["level"].sel(index=usable))]
        if usable.size
        else []
    )
    if cube.sizes["realization"] == 1 and coordinate(cube, "is_fixed", "model", False).all():
        del shown["level"]  # a whole file is one data set, so nothing varies at one noise level
    return {
        "sentences": opening,
        "rule": verdicts.RULE if "level" in shown else None,
        "tables": [tables(result, intervals=True)[0] for result in picking if cube.sizes["algorithm"] > 1],
        "models": [_model(cube, i, ranked, shown, by_sweep) for i in range(cube.sizes["model"])],
    }


def _model(
    cube: xr.Dataset,
    position: int,
    ranked: dict[str, xr.Dataset],
    shown: dict[str, xr.Dataset],
    by_sweep: dict[str, xr.Dataset],
) -> dict[str, Any]:
    """Gather one model's sentences, figures and tables."""
    name = str(cube["model"].to_numpy()[position])
    ranked = {question: result.isel(model=position) for question, result in ranked.items()}
    sentences, algorithms = [], []
    if ranked["level"].sizes["index"]:
        if "k" in ranked:
            sentences.append(verdicts.on_ranking(ranked["k"]))
        if cube.sizes["algorithm"] > 1:
            sentences.append(verdicts.on_picking(ranked["regret"]))
        for family, regrets in by_sweep.items():
            sentences.append(verdicts.on_picking(regrets.isel(model=position), f"setting of {family}"))
        if "pooled" in ranked:
            sentences.append(verdicts.on_pooling(ranked["pooled"], ranked["level"]))
    if ranked["level"].sizes["index"] and "level" in shown:
        level = shown["level"].isel(model=position).sel(index=ranked["level"]["index"])
        algorithms = [(each, *verdicts.on_tracking(level.sel(algorithm=each))) for each in cube["algorithm"].to_numpy()]
    return {
        "name": name,
        "sentences": sentences,
        "algorithms": algorithms,
        "tally": verdicts.tally([grade for _, grade, _ in algorithms]),
        "pictures": _pictures(cube, name, ranked),
        "tables": [tables(result.isel(model=[position]))[0] for result in shown.values()],
    }


def _pictures(cube: xr.Dataset, model: str, ranked: dict[str, xr.Dataset]) -> list[Picture]:
    ranked = {question: best_first(result) for question, result in ranked.items() if result["value"].count()}
    pictures = [
        _picture(QUESTIONS[question].text, figures.ranking, result, size=ranking_size(result))
        for question, result in ranked.items()
    ]
    if "target" in cube.attrs:  # the other figures draw the error itself
        return pictures
    if ranked and cube.sizes["sigma2"] > 1 and cube.sizes["algorithm"] <= MAX_LINES:
        pictures.append(_picture("Mean error at each noise level.", figures.error_against_variance, cube, model))
    if "level" in ranked:
        best = str(ranked["level"]["index"].to_numpy()[0])
        caption = f"{best}, which no index beats at one noise level, against error for all algorithms."
        pictures.append(_picture(caption, figures.index_against_error, cube, best, model))
    return pictures


def _comparison(cube: xr.Dataset) -> dict[str, Any] | None:
    if not paper.is_the_papers(cube) or not all(paper.published_part(cube).values()):
        return None
    comparison = paper.compare(cube)
    picture = _picture("Tables 8-13.", figures.published_against_reproduced, comparison, size=(4.2, 4.2))
    return {"picture": picture, "tables": comparison_tables(comparison, paper.pearson(cube))[::-1]}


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
            label = "undefined: " * state.undefined + status_in_words(state)
            rows.append([label, f"{count.sum().item():,}", *where])
    pending, failed = (counts[name].sum().item() for name in ("PENDING", "FAILED"))
    return {"rows": rows, "total": cube["status"].size, "pending": pending, "failed": failed}


def _study_file(cube: xr.Dataset) -> str | None:
    """Return a study file that gives the cube again, unless the cube came from no study."""
    study = json.loads(cube.attrs.get("study", "{}"))
    if "models" not in study:
        return None
    settings = {key: study[key] for key in ("name", "seed", "realizations")}
    if study["name"] in PRESETS and _as_stored(Study.preset(study["name"]).replace(**settings)) == study:
        return "".join(
            f"{key} = {json.dumps(value)}\n" for key, value in {"extends": study["name"], **settings}.items()
        )
    return as_toml(cube.attrs)


def _as_stored(study: Study) -> dict[str, Any]:
    return json.loads(json.dumps(study.definition()))


def _picture(caption: str, draw: Callable[..., Any], *args: Any, size: tuple[float, float] = style.SIZE) -> Picture:
    return Picture(caption, web.embedded(draw(*args, ax=style.offscreen(size)), "png"))


def _shades(table: TextTable) -> np.ndarray:
    """Return the cells' backgrounds: the better, the bluer, and pale enough for dark text."""
    shades = np.full(table.text.shape, "", object)
    values = table.values.to_numpy(float)
    if (
        table.greater_is_better is not None
        and np.isfinite(values).any()
        and values.shape[1] > 1
        and np.nanmax(values) > np.nanmin(values)
    ):
        merit = (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values))
        merit = merit if table.greater_is_better else 1 - merit
        colors = mpl.colormaps["Blues"](0.45 * merit, bytes=True)
        for place in np.argwhere(~np.isnan(values)):
            shades[*place] = "#{:02x}{:02x}{:02x}".format(*colors[*place])
    return shades
