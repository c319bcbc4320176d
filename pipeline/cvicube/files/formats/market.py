"""Matrix Market files, alone or with the lists of barcodes and genes that lie beside them."""

import re
from pathlib import Path
from typing import IO

import pandas as pd

from cvicube.core.names import some
from cvicube.files.formats.arrays import annotated
from cvicube.files.formats.opening import opened
from cvicube.files.formats.single_cell import cells_by_genes
from cvicube.files.layout import SPACES, split
from cvicube.files.lines import Lines
from cvicube.files.matrix import Matrix
from cvicube.files.sheet import Hints, Sheet
from cvicube.files.text import read_rows

_HEADER = re.compile(r"(?i)\W*(x|v1|0|id|index|name|symbol|(barcode|cell|gene|feature)s?([\W_]?[a-z]+)?)\b(?![-.])")


def matrix_in(folder: Path) -> Path:
    """Return the matrix of a 10x folder, or of the one folder in it that has any."""
    for pattern in ("[!.]*.mtx*", "*/[!.]*.mtx*"):
        if found := sorted(path for path in folder.glob(pattern) if path.name.endswith((".mtx", ".mtx.gz"))):
            break
    found = [path for path in found if path.with_suffix("") not in found]  # one that was also unpacked
    if len(found) != 1:
        held = f"several matrices ({some(path.relative_to(folder) for path in found)}); name one"
        raise ValueError(f"{folder} is a folder with {held if found else 'no matrix.mtx'}")
    return found[0]


def read_market(source: str, file: IO[bytes], hints: Hints) -> Sheet:
    """With barcodes beside the file, the cells are the points. Otherwise its rows are."""
    from scipy.io import mmread

    values = mmread(file, spmatrix=False)
    barcodes, genes = (_beside(Path(source), kind, hints) for kind in ("barcodes", "features|genes"))
    if barcodes is None:
        sheet = annotated(source, Matrix.of(values))
        sheet.notes.append("No barcodes.tsv lies beside it, so its rows are the points; `transpose=True` turns it.")
        return sheet
    if genes is None:
        raise ValueError(f"{source} has its barcodes beside it, but no features.tsv or genes.tsv")
    if values.shape not in _shapes(barcodes, genes):
        barcodes, genes = (lines[1:] if _HEADER.match(lines[0]) else lines for lines in (barcodes, genes))
    if values.shape not in _shapes(barcodes, genes):
        named = f"{len(genes):,} features and {len(barcodes):,} barcodes"
        raise ValueError(
            f"{source} is {values.shape[0]:,} by {values.shape[1]:,}, but the files beside it name {named}"
        )
    values = values.T if values.shape[1] == len(barcodes) else values
    cells, about = _columns(barcodes), _columns(genes)
    are_numbered = len(cells) > 1 and cells[0].iloc[0] in ("0", "1")  # as R and pandas write them
    return cells_by_genes(source, values, cells[int(are_numbered)], about.get(1, about[0]), about.get(2))


def _shapes(barcodes: Lines, genes: Lines) -> list[tuple[int, int]]:
    return [(len(genes), len(barcodes)), (len(barcodes), len(genes))]


def _beside(matrix: Path, kind: str, hints: Hints) -> Lines | None:
    """Read the list whose name begins most like the matrix's, as GEO's `GSM1_barcodes.tsv.gz` does."""
    names = sorted(path.name for path in matrix.parent.iterdir())
    lists = filter(None, (re.fullmatch(rf"(.*?)({kind})\.(tsv|txt|csv)(\.gz)?", name) for name in names))
    if not (fitting := [found for found in lists if matrix.name.startswith(found[1])]):
        return None
    path = matrix.with_name(max(fitting, key=lambda found: (len(found[1]), found[3] == "tsv"))[0])
    with opened(path) as file:
        return Lines.decoded(str(path), file.read(), hints.encoding)


def _columns(rows: Lines) -> dict[int, pd.Series]:
    last, is_csv = rows[-1], ".csv" in Path(rows.source).suffixes
    separator = "\t" if "\t" in last else "," if is_csv else SPACES if last.startswith('"') else "\t"
    names = [str(j) for j in range(len(split(last, separator)))]
    frame = read_rows(rows, names, separator, Hints(labels_only=True), quoted=is_csv or last.startswith('"')).frame
    return {j: frame[name] for j, name in enumerate(names)}
