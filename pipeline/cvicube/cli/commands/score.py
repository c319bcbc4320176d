"""`score`: the validity indices of a clustering in a file."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cvicube
from cvicube.cli.arguments import Indices, check_output, names_in, option
from cvicube.cli.tool import Format, Run, save, tool_command

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()
Noise = StrEnum("Noise", ["omit", "nearest", "singletons", "cluster"])
_WHERE = "COLUMN_OR_FILE"


@tool_command(app, omit=["workers", "output", "plot", "report"])
def score(
    run: Run,
    labels: Annotated[list[str], option(metavar=_WHERE, help="The clustering. Repeat it to compare several.")],
    truth: Annotated[str | None, option(metavar=_WHERE, help="True classes, for the external indices.")] = None,
    indices: Indices = None,
    algorithm: Annotated[
        str | None, option(metavar="NAME", help="What made the labels, for the indices that cluster again.")
    ] = None,
    noise: Annotated[Noise, option(help="What to do with noise points.")] = Noise.omit,
    noise_label: Annotated[str, option(metavar="LABEL", help="The label that marks noise.")] = "-1",
    widths: Annotated[Path | None, option(metavar="OUT.csv", help="Save each point's silhouette width.")] = None,
) -> None:
    """Score a clustering with every validity index that applies."""
    import pandas as pd

    from cvicube.files import write_csv
    from cvicube.report import plain

    check_output(widths, run.overwrite)
    table = run.read([*labels, truth])
    labelings, classes = {name: table.labels[name] for name in labels}, None if truth is None else table.labels[truth]
    marker = int(noise_label) if noise_label.removeprefix("-").isdecimal() else noise_label
    options: dict[str, Any] = {"algorithm": algorithm, "noise": noise.value, "noise_label": marker}
    scores = cvicube.score(
        table.data, labelings, classes, names_in(indices), run.metric, random_state=run.seed, **options
    )
    typer.echo(_json(scores) if run.format == Format.json else _table(scores, run.format))
    for note in [*_notes(scores, noise), *plain.left_out(scores.attrs["left_out"])]:
        typer.echo(plain.paragraph(note), err=True)
    if widths:
        each = {
            name: cvicube.silhouette_widths(table.data, one, run.metric, noise_label=marker)
            for name, one in labelings.items()
        }
        save(widths, lambda path: write_csv(pd.DataFrame(each) if len(each) > 1 else each[labels[0]], path, index=True))


def _table(scores: "pd.DataFrame", format: Format) -> str:
    import pandas as pd

    from cvicube.files import csv_text
    from cvicube.report import plain

    undefined, is_one, about = scores.attrs["undefined"], scores.shape[1] == 1, []
    for index, greater in scores.attrs["greater_is_better"].items():
        reasons = [f"{name}: " * (not is_one) + its[index] for name, its in undefined.items() if index in its]
        about.append(("greater" if greater else "smaller", "; ".join(reasons)))
    beside = pd.DataFrame(about, scores.index, ["better", "undefined" * (format == Format.csv)])
    table = pd.concat([scores.set_axis(["value"], axis=1) if is_one else scores, beside], axis=1)
    return csv_text(table).rstrip("\n") if format == Format.csv else plain.aligned(table, "{:.6g}", "undefined")


def _json(scores: "pd.DataFrame") -> str:
    from cvicube.report.plain import json_types

    by_labeling = {"scores": scores.to_dict(), **{key: scores.attrs[key] for key in ("undefined", "noise")}}
    if scores.shape[1] == 1:
        by_labeling = {key: part[scores.columns[0]] for key, part in by_labeling.items()}
    return json.dumps(json_types(scores.attrs | by_labeling), indent=2)


def _notes(scores: "pd.DataFrame", noise: Noise) -> list[str]:
    fate = {
        Noise.omit: "were left out",
        Noise.nearest: "joined their nearest cluster",
        Noise.singletons: "count as clusters of one",
        Noise.cluster: "count as one cluster",
    }[noise]
    shares = {name: share for name, share in scores.attrs["noise"].items() if share}
    notes = [f"In {name}, {100 * share:.3g}% of the points are noise, and {fate}." for name, share in shares.items()]
    if shares and noise == Noise.omit and scores.shape[1] > 1:
        notes.append(
            "Leaving points out flatters a clustering. To compare these on the same points, give --noise nearest."
        )
    return notes
