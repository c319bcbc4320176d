"""Matrix Market files, alone or with the barcodes and genes that 10x Genomics puts beside them."""

import csv
import re
from pathlib import Path
from typing import IO

import pandas as pd

from cvicube.files.formats.arrays import annotated
from cvicube.files.formats.single_cell import cells_by_genes
from cvicube.files.matrix import Matrix
from cvicube.files.sheet import Hints, Sheet, some


def matrix_in(folder: Path) -> Path:
    """Return the matrix of a 10x folder."""
    found = sorted(path for path in folder.iterdir() if re.fullmatch(r"[^.].*\.mtx(\.gz)?", path.name))
    found = [path for path in found if path.with_suffix("") not in found]  # one that was also unpacked
    if len(found) != 1:
        held = f"several matrices ({some(path.name for path in found)}); name one" if found else "no matrix.mtx"
        raise ValueError(f"{folder} is a folder with {held}")
    return found[0]


def read_market(source: str, file: IO[bytes], hints: Hints) -> Sheet:
    """With barcodes beside the file, the cells are the points. Otherwise its rows are."""
    from scipy.io import mmread

    values = mmread(file, spmatrix=False)
    barcodes, genes = _beside(Path(source), hints, "barcodes"), _beside(Path(source), hints, "features", "genes")
    if barcodes is None:
        sheet = annotated(source, Matrix.of(values))
        sheet.notes.append("No barcodes.tsv lies beside it, so its rows are the points; `transpose=True` turns it.")
        return sheet
    if genes is None:
        raise ValueError(f"{source} has its barcodes beside it, but no features.tsv or genes.tsv")
    if values.shape not in ((len(genes), len(barcodes)), (len(barcodes), len(genes))):
        named = f"{len(genes):,} features and {len(barcodes):,} barcodes"
        raise ValueError(
            f"{source} is {values.shape[0]:,} by {values.shape[1]:,}, but the files beside it name {named}"
        )
    values = values.T if values.shape[1] == len(barcodes) else values
    return cells_by_genes(source, values, barcodes[0], genes[min(1, genes.shape[1] - 1)], genes.get(2))


def _beside(matrix: Path, hints: Hints, *kinds: str) -> pd.DataFrame | None:
    """Read the list that has the matrix's own prefix, as GEO's `GSM1_barcodes.tsv.gz` has."""
    prefix = re.sub(r"(matrix)?\.mtx(\.gz)?$", "", matrix.name)
    for name in (f"{prefix}{kind}{suffix}" for kind in kinds for suffix in (".tsv", ".tsv.gz")):
        if (path := matrix.with_name(name)).is_file():
            options = {"header": None, "dtype": str, "na_filter": False, "quoting": csv.QUOTE_NONE}
            return pd.read_csv(path, sep="\t", encoding=hints.encoding, **options)
    return None
