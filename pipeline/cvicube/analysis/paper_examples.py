"""The paper's two worked examples, table 1 and table 6, beside a run of their presets."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis.cubes import select
from cvicube.analysis.paper import study_name
from cvicube.analysis.rankings import summary

# Mean error in %, over 100 realizations.
_TABLE_1 = {
    "process1": {"km": 7.03, "fcm": 6.92, "hi[eu,co]": 13.24, "hi[eu,si]": 48.81, "hi[eu,av]": 18.76},
    "process2": {"km": 18.9, "fcm": 13.97, "hi[eu,co]": 26.59, "hi[eu,si]": 46.14, "hi[eu,av]": 40.75},
}
# The means of the table's 10 realizations, and section 7's absolute tau over 1,000.
_TABLE_6_ERROR = 13.68
_TABLE_6 = {"dunn_mean_cen": (0.4379, 0.03), "silhouette": (0.4487, 0.36), "fom": (1.0469, 0.45), "rand": (0.7637, 1.0)}
_REREAD = {"dunn_mean_cen": "dunn_mean_max", "fom": "fom_in_sample"}


def is_example(cube: xr.Dataset) -> bool:
    return study_name(cube) in _EXAMPLES


def compare_example(cube: xr.Dataset) -> pd.DataFrame:
    """Return each `published` and `reproduced` value, and `z`: their difference in standard errors of both runs."""
    rows = _EXAMPLES[study_name(cube)](cube)
    table = pd.DataFrame.from_dict(rows, "index", columns=["published", "reproduced", "standard error"])
    return table.assign(z=(table["reproduced"] - table["published"]) / table["standard error"]).rename_axis("value")


def _table_1(cube: xr.Dataset) -> dict[str, tuple[float, float, float]]:
    return {
        f"{model}, {algorithm}: error in %": _mean(
            value, 100, 100 * select(cube, model=model, algorithm=algorithm).error
        )
        for model, errors in _TABLE_1.items()
        for algorithm, value in errors.items()
    }


def _table_6(cube: xr.Dataset, reread: bool = False) -> dict[str, tuple[float, float, float]]:
    published = {_REREAD.get(name, name) if reread else name: values for name, values in _TABLE_6.items()}
    cube = select(cube, model="process2", algorithm="fcm", index=list(published))
    rows = {"error in %": _mean(_TABLE_6_ERROR, 10, 100 * cube["error"])}
    rows |= {name: _mean(value, 10, cube["score"].sel(index=name)) for name, (value, _) in published.items()}
    for name, tau in summary(cube, "level").to_dataframe().iterrows():
        error = (tau["high"] - tau["low"]) / (2 * 1.96) * np.sqrt(1 + tau["realizations"] / 1000)
        rounding = 0.01 / np.sqrt(12)
        rows[f"{name}: absolute tau"] = published[str(name)][1], abs(tau["value"]), np.hypot(error, rounding)
    return rows


def _mean(published: float, their_count: int, values: xr.DataArray) -> tuple[float, float, float]:
    ours = values.to_series().dropna()
    return published, ours.mean(), ours.std() * np.sqrt(1 / their_count + 1 / max(len(ours), 1))


_EXAMPLES: dict[str, Callable[[xr.Dataset], dict[str, tuple[float, float, float]]]] = {
    "brun2007-table1": _table_1,
    "brun2007-table6": _table_6,
    "brun2007-table6-reread": partial(_table_6, reread=True),
}
