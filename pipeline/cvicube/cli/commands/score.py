"""`score`: the validity indices of a clustering in a file."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cvicube
from cvicube.cli.arguments import Indices, NoiseLabel, Params, check_output, configured, label_of, names_in, option
from cvicube.cli.data import as_flags
from cvicube.cli.tool import Format, Run, save, tool_command

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()
Noise = StrEnum("Noise", ["omit", "nearest", "singletons", "cluster"])
_WHERE = "COLUMN_OR_FILE"


@tool_command(app, omit=["output", "plot", "report"])
def score(
    run: Run,
    labels: Annotated[
        list[str] | None,
        option(metavar=_WHERE, help="The clustering. Repeat it, or give a file of several, to compare."),
    ] = None,
    truth: Annotated[str | None, option(metavar=_WHERE, help="True classes, for the external indices.")] = None,
    indices: Indices = None,
    algorithm: Annotated[
        str | None, option(metavar="NAME", help="What made the labels, for the indices that cluster again.")
    ] = None,
    params: Params = None,
    memberships: Annotated[
        Path | None, option(metavar="FILE", help="Each point's share in each cluster, for the fuzzy indices.")
    ] = None,
    annotation: Annotated[
        Path | None, option(metavar="FILE", help="The rows' functional classes, for the biological indices.")
    ] = None,
    noise: Annotated[
        Noise | None, option(help="What to do with noise: by default omit, or cluster where labelings differ in it.")
    ] = None,
    noise_label: NoiseLabel = "-1",
    widths: Annotated[Path | None, option(metavar="OUT.csv", help="Save each point's silhouette width.")] = None,
) -> None:
    """Score a clustering with every validity index that applies."""
    from cvicube.files import write_csv
    from cvicube.indices.annotation import Annotation
    from cvicube.report import plain

    if not (labels or memberships):
        raise ValueError("give the clustering with --labels, as a column of FILE or a file of its own")
    check_output(widths, run.overwrite)
    table = run.read([truth], labelings=labels or (), memberships=memberships)
    labelings = table.labelings or {"cluster": table.memberships.idxmax(axis=1)}  # type: ignore[union-attr]
    options: dict[str, Any] = {"algorithm": configured(algorithm, params), "memberships": table.memberships}
    options |= {"noise": noise, "noise_label": label_of(noise_label), "return_widths": bool(widths)}
    options["annotation"] = annotation and Annotation.of(annotation, run.reader.options["encoding"])
    found = run.compute(cvicube.score, table, labelings, truth, names_in(indices), **options)
    scores, by_point = found if widths else (found, None)

    typer.echo("\n".join(_sizes(name, its, len(labelings)) for name, its in scores.attrs["sizes"].items()), err=True)
    typer.echo(_json(scores) if run.format == Format.json else _table(scores, run.format))
    left_out = {name: why for name, why in scores.attrs["left_out"].items() if _is_general(name)}
    for note in [*scores.attrs["notes"], *plain.left_out(left_out)]:
        typer.echo(plain.paragraph(as_flags(note)), err=True)
    if by_point is not None:
        frame = by_point if len(labelings) > 1 else by_point.set_axis(["silhouette"], axis=1)
        save(widths, lambda path: write_csv(frame, path, index=True))


def _is_general(name: str) -> bool:
    """Whether the index is missed by those who have neither memberships nor annotations."""
    return cvicube.index(name).needs not in ("memberships", "annotation")


def _sizes(name: str, sizes: dict[Any, int], labelings: int) -> str:
    from cvicube.files.sheet import count

    ranked = sorted(sizes.items(), key=lambda item: -item[1])
    shown = [f"{label} ({size:,})" for label, size in ranked]
    shown = shown if len(shown) <= 20 else [*shown[:10], "...", *shown[-5:]]
    return f"{name}: " * (labelings > 1) + count(len(sizes), "cluster") + f", with sizes: {', '.join(shown)}."


def _table(scores: "pd.DataFrame", format: Format) -> str:
    import pandas as pd

    from cvicube.files import csv_text
    from cvicube.report import plain

    is_one, is_csv, errors = scores.shape[1] == 1, format == Format.csv, scores.attrs["standard_errors"]
    remarks = scores.attrs["undefined"]
    if not is_csv:
        estimates = {
            name: {i: f"estimate, ± {e:.2g} (standard error)" for i, e in its.items()} for name, its in errors.items()
        }
        remarks = {name: its | estimates[name] for name, its in remarks.items()}
    about = []
    for index, greater in scores.attrs["greater_is_better"].items():
        said = [f"{name}: " * (not is_one) + its[index] for name, its in remarks.items() if index in its]
        about.append(("greater" if greater else "smaller", "; ".join(said)))
    parts = [scores.set_axis(["value"], axis=1) if is_one else scores]
    parts.append(pd.DataFrame(about, scores.index, ["better", "undefined" * is_csv]))
    if is_csv and any(errors.values()):
        named = {"standard_error" + f" of {name}" * (not is_one): its for name, its in errors.items()}
        parts.append(pd.DataFrame(named, scores.index, dtype=float))
    table = pd.concat(parts, axis=1)
    return csv_text(table).rstrip("\n") if is_csv else plain.aligned(table, "{:.6g}", "undefined")


def _json(scores: "pd.DataFrame") -> str:
    from cvicube.report.plain import json_types

    by_labeling = {"scores": scores.to_dict()}
    by_labeling |= {key: scores.attrs[key] for key in ("k", "sizes", "noise", "undefined", "standard_errors")}
    if scores.shape[1] == 1:
        by_labeling = {key: part[scores.columns[0]] for key, part in by_labeling.items()}
    return json.dumps(json_types(by_labeling | scores.attrs | by_labeling), indent=2)
