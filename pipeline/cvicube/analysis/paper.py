"""What Brun et al. (2007) published, and how far a cube is from it."""

import json
from importlib.resources import files

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis.correlations import correlation, kendall_details

TABLE_NUMBERS = {f"model{i}": 7 + i for i in range(1, 7)}
CAVEAT = (
    "The paper gives no class means or sizes. The class geometry was fitted to these same tables, leaving out the "
    "stability rows, so only the stability rows are an independent check."
)
PEARSON = 0.98  # section 9.3: the mean correlation of these two indices with the error
_LINEAR = ("rand", "hubert_normalized")
_AS_PRINTED = {
    "trace_balanced": "trace_w",
    "det_balanced": "det_w",
    "invariant_balanced": "invariant",
    "hubert_between": "hubert_within",
    "silhouette": "silhouette_clusters",
}


def study_name(cube: xr.Dataset) -> str:
    return json.loads(cube.attrs.get("study", "{}")).get("name", "study")


def is_the_papers(cube: xr.Dataset) -> bool:
    return study_name(cube) in ("brun2007", "brun2007-printed")


def published(as_printed: bool = False) -> pd.DataFrame:
    """Return the 888 values of tables 8-13. With `as_printed`, five rows map to the indices that the text defines."""
    with files(__package__).joinpath("published_tau.csv").open() as file:
        table = pd.read_csv(file).rename(columns={"abs_tau": "published"})
    return table.replace({"index": _AS_PRINTED}) if as_printed else table


def published_part(cube: xr.Dataset) -> dict[str, list[str]]:
    """Return the cube's models, algorithms and indices that tables 8-13 show, in their order."""
    table = _published_for(cube)
    return {dim: [name for name in table[dim].unique() if name in cube[dim]] for dim in ("model", "algorithm", "index")}


def compare(cube: xr.Dataset) -> pd.DataFrame:
    """Return a row for each published value that the cube covers, with the `reproduced` absolute tau and the `gap`."""
    part = published_part(cube)
    for dim, names in part.items():
        if not names:
            example = published()[dim].iloc[0]
            raise ValueError(
                f"the study has no {dim} of the paper's tables 8-13, such as {example!r}; run the preset brun2007"
            )
    ours = kendall_details(cube.sel(part)).reset_coords(drop=True).to_dataframe().reset_index()
    table = _published_for(cube).merge(ours.astype(dict.fromkeys(part, object)), on=list(part))
    table.insert(5, "reproduced", table.pop("tau").abs())
    table.insert(6, "gap", (table["reproduced"] - table["published"]).abs())
    return table


def pearson(cube: xr.Dataset) -> pd.Series:
    """Return what section 9.3 gives as 0.98: two indices' mean absolute Pearson correlation with the error."""
    part = published_part(cube) | {"index": [name for name in _LINEAR if name in cube["index"]]}
    if not part["index"]:
        return pd.Series(dtype=float)
    return abs(correlation(cube.sel(part), method="pearson")).to_series().groupby("index", sort=False).mean()


def gaps(comparison: pd.DataFrame) -> pd.DataFrame:
    """Sum up a comparison: over all values, apart for the fitted and the stability rows, and for each model."""
    stability = is_stability(comparison)
    groups = {
        "all": comparison,
        "fitted rows": comparison[~stability],
        "stability rows": comparison[stability],
        **{str(model): rows for model, rows in comparison.groupby("model")},
    }
    return pd.DataFrame.from_dict({name: _gap(rows["gap"]) for name, rows in groups.items() if len(rows)}, "index")


def is_stability(comparison: pd.DataFrame) -> pd.Series:
    return comparison["index"].str.startswith("stability")


def _gap(gap: pd.Series) -> dict[str, float]:
    within = (gap <= 0.1).sum() / gap.count() if gap.count() else np.nan
    return {
        "values": len(gap),
        "defined": gap.count(),
        "mean gap": gap.mean(),
        "within 0.1": within,
        "worst": gap.max(),
    }


def _published_for(cube: xr.Dataset) -> pd.DataFrame:
    return published(as_printed=study_name(cube) == "brun2007-printed")
