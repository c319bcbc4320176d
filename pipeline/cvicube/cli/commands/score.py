"""`score`: the validity indices of a clustering in a file."""

import json
import math
import textwrap
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cvicube.cli.arguments import must_be_new, names_in
from cvicube.cli.data import Reader, reads_table
from cvicube.cli.output import save_table

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()
Format = StrEnum("Format", ["text", "json", "csv"])
Noise = StrEnum("Noise", ["omit", "nearest", "singletons", "cluster"])
_WHERE = "COLUMN_OR_FILE"


@app.command(rich_help_panel="Your own data")
@reads_table
def score(
    read: Reader,
    labels: Annotated[list[str], typer.Option(metavar=_WHERE, help="The clustering. Repeat it to compare several.")],
    truth: Annotated[str | None, typer.Option(metavar=_WHERE, help="True classes, for the external indices.")] = None,
    indices: Annotated[
        str | None, typer.Option(metavar="A,B", help="Names, or `file.py:name`. By default, all that are affordable.")
    ] = None,
    metric: Annotated[str, typer.Option(metavar="M", help="One of SciPy's, or `precomputed`.")] = "euclidean",
    algorithm: Annotated[
        str | None, typer.Option(metavar="NAME", help="What made the labels, for the indices that cluster again.")
    ] = None,
    noise: Annotated[Noise, typer.Option(case_sensitive=False, help="What to do with noise points.")] = Noise.omit,
    noise_label: Annotated[str, typer.Option(metavar="LABEL", help="The label that marks noise.")] = "-1",
    seed: Annotated[int, typer.Option(help="For the indices that cluster again.")] = 0,
    widths: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each point's silhouette width to this new file.")
    ] = None,
    format: Annotated[Format, typer.Option("--format", "-f", case_sensitive=False)] = Format.text,
) -> None:
    """Score a clustering with every validity index that applies."""
    from cvicube.geometry.metrics import metric_named
    from cvicube.tools import score as tool

    if widths:
        must_be_new(widths)
    metric = metric_named(metric)
    table = read(labels=[*labels, truth], distances=metric == "precomputed")
    labelings = {name: table.labels[name] for name in labels}
    marker = int(noise_label) if noise_label.removeprefix("-").isdecimal() else noise_label
    scores = tool.score(
        table.data,
        labelings,
        None if truth is None else table.labels[truth],
        names_in(indices),
        metric,
        algorithm=algorithm,
        noise=noise.value,  # type: ignore[arg-type]
        noise_label=marker,
        random_state=seed,
    )
    typer.echo({Format.text: _text, Format.json: _json, Format.csv: _csv}[format](scores))
    for note in _notes(scores, noise):
        typer.echo(textwrap.fill(note, 120, subsequent_indent="    "), err=True)
    if widths:
        import pandas as pd

        each = {
            name: tool.silhouette_widths(table.data, one, metric, noise_label=marker) for name, one in labelings.items()
        }
        save_table(pd.DataFrame(each) if len(each) > 1 else each[labels[0]], widths)


def _direction(scores: "pd.DataFrame", index: str) -> str:
    return "greater" if scores.attrs["greater_is_better"][index] else "smaller"


def _reasons(scores: "pd.DataFrame", index: str) -> str:
    undefined = scores.attrs["undefined"]
    reasons = {name: its[index] for name, its in undefined.items() if index in its}
    return "; ".join(why if len(undefined) == 1 else f"{name}: {why}" for name, why in reasons.items())


def _text(scores: "pd.DataFrame") -> str:
    rows = [["index", *(["value"] if scores.shape[1] == 1 else scores.columns), "better", ""]]
    for index, values in zip(scores.index, scores.to_numpy().tolist(), strict=True):
        shown = ["undefined" if math.isnan(value) else f"{value:.6g}" for value in values]
        rows.append([index, *shown, _direction(scores, index), _reasons(scores, index)])
    first, *widths, _, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(first), *map(str.rjust, values, widths), better, why] for name, *values, better, why in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def _json(scores: "pd.DataFrame") -> str:
    values = {name: {i: None if math.isnan(v) else v for i, v in its.items()} for name, its in scores.to_dict().items()}
    by_labeling: dict[str, Any] = {"scores": values, **{key: scores.attrs[key] for key in ("undefined", "noise")}}
    if len(values) == 1:
        by_labeling = {key: part[scores.columns[0]] for key, part in by_labeling.items()}
    return json.dumps(by_labeling | {key: scores.attrs[key] for key in ("greater_is_better", "left_out")}, indent=2)


def _csv(scores: "pd.DataFrame") -> str:
    import pandas as pd

    from cvicube.files import csv_text

    about = [(_direction(scores, index), _reasons(scores, index)) for index in scores.index]
    values = scores.set_axis(["value"], axis=1) if scores.shape[1] == 1 else scores
    table = pd.concat([values, pd.DataFrame(about, scores.index, ["better", "undefined"])], axis=1)
    return csv_text(table).rstrip("\n")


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
    by_reason: dict[str, list[str]] = {}
    for index, why in scores.attrs["left_out"].items():
        by_reason.setdefault(why, []).append(index)
    return notes + [f"Left out, as {why}: {', '.join(names)}." for why, names in by_reason.items()]
