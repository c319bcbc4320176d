"""CPU time of `read_table` beside `pandas.read_csv` on tall and wide tables: python benchmarks/reading.py"""

import time
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from cvicube.files import read_table


def seconds(reader, path):
    return min(timeit.repeat(partial(reader, path), timer=time.process_time, number=1, repeat=3))


def main():
    print(f"{'table':>16} {'read_csv':>9} {'read_table':>11} {'ratio':>6}")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows, features in [(200_000, 10), (2_000_000, 10), (100, 20_000)]:
            values = np.random.default_rng(0).normal(size=(rows, features)).round(6)
            pd.DataFrame(values).add_prefix("x").add_prefix("p", axis=0).to_csv(path)
            plain, ours = seconds(pd.read_csv, path), seconds(read_table, path)
            print(f"{f'{rows:,} x {features:,}':>16} {plain:9.2f} {ours:11.2f} {ours / plain:6.2f}")


if __name__ == "__main__":
    main()
