"""CPU time of `read_table` beside `pandas.read_csv` on tall and wide tables: python benchmarks/reading.py"""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from cvicube.files import read_table
from timing import best_seconds, header, row

SHAPES = [(200_000, 10), (2_000_000, 10), (20_000, 100), (100, 20_000)]


def main():
    header("table", "`read_csv`", "`read_table`", "ratio")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows, features in SHAPES:
            values = np.random.default_rng().normal(size=(rows, features)).round(6)
            pd.DataFrame(values).add_prefix("x").add_prefix("p", axis=0).to_csv(path)
            readers = {reader: partial(reader, path) for reader in (pd.read_csv, read_table)}
            plain, ours = best_seconds(readers, 10, time.process_time).values()
            row(f"{rows:,} x {features:,}", f"{plain:.2f} s", f"{ours:.2f} s", f"{ours / plain:.2f}")


if __name__ == "__main__":
    main()
