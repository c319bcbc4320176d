"""Inputs, and what R's packages give for them, as `data/r/clusterings.R` wrote them."""

from pathlib import Path

import numpy as np


def _array(rows, *values):
    return np.array([value.replace("NA", "nan") for value in values], float).reshape(int(rows), -1).squeeze()


_LINES = (Path(__file__).parent / "data" / "r" / "clusterings.txt").read_text().splitlines()
R = {name: _array(*rest) for name, *rest in map(str.split, _LINES)}
