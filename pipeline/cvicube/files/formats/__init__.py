"""Telling a file's format, and reading it into a Sheet."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

from cvicube.files.formats import arff, arrays, excel, expression, market, single_cell
from cvicube.files.formats.opening import opened, suffix_of, through_library
from cvicube.files.lines import Lines
from cvicube.files.sheet import Hints, Sheet
from cvicube.files.text import read_text

EXCEL = (".xlsx", ".xlsm", ".xls")
_BINARY: dict[str, Callable[[str, IO[bytes], Hints], Sheet]] = {
    **dict.fromkeys(EXCEL, excel.read_excel),
    **dict.fromkeys([".npy", ".npz"], arrays.read_numpy),
    **dict.fromkeys([".parquet", ".pq"], arrays.read_parquet),
    ".h5ad": single_cell.read_h5ad,
    ".h5": single_cell.read_h5,
}
# Formats that are not read: their extensions, and how they begin.
_REFUSED = {
    "R data": (".rds .rda .rdata", rb"RD[XAB][23]\n|X\n\0\0\0"),
    "MATLAB": (".mat", rb"MATLAB \d"),
    "SPSS": (".sav .zsav .por", rb"\$FL[23]"),
    "Stata": (".dta", rb"<stata_dta>"),
    "SAS": (".sas7bdat .xpt", rb"HEADER RECORD\*"),
    "Loom": (".loom", None),
    "HDF5": (".hdf5 .hdf .h5seurat .h5mu .nc", rb"\x89HDF"),
    "Zarr": (".zarr", None),
    "Feather": (".feather .arrow", rb"ARROW1"),
    "pickle": (".pkl .pickle .joblib", rb"\x80[\x02-\x05]"),
    "SQLite": (".sqlite .db", rb"SQLite format"),
    "OpenDocument": (".ods", None),
    "binary Excel": (".xlsb", rb"\xd0\xcf\x11\xe0"),
    "Word": (".doc .docx .rtf", rb"\{\\rtf"),
    "image": (".png .jpg .jpeg .tif .tiff", rb"\x89PNG|\xff\xd8\xff"),
    "PDF": (".pdf", rb"%PDF"),
    "ZIP or TAR": (".zip .tar .tgz .7z", rb"PK\x03\x04"),
    "gzip (its name must end in .gz)": ("", rb"\x1f\x8b"),
    "flow cytometry (FCS)": (".fcs", rb"FCS\d\.\d"),
    "BIOM": (".biom", None),
    "JSON": (".json .jsonl .ndjson .geojson", rb'\s*(\{\s*"[^"\n]*"\s*:|\[\s*[{\[])'),
    "YAML or TOML": (".yaml .yml .toml", None),
    "XML or HTML": (".xml .html .htm", rb"(?i)\s*<(\?xml|!doctype|html|table)"),
    "VCF": (".vcf", rb"##fileformat=VCF"),
    "sequence (FASTA, FASTQ, SAM)": (".fa .fasta .fna .fq .fastq .sam .bam", rb">.*\r?\n[A-Za-z]{10,}\r?\n"),
    "genome annotation (BED, GFF)": (".bed .gff .gff3 .gtf", rb"##gff-version"),
    "gene set (GMT)": (".gmt .gmx", None),
    "GenePattern RES": (".res", None),
    "GEO SOFT": (".soft", rb"\^(DATABASE|SERIES|DATASET) = "),
    "LIBSVM": (".libsvm .svm .svmlight", rb"[-+\d.]+( \d+:[-+\d.e]+){2,} *(\r?\n|$)"),
    "Git LFS pointer": ("", rb"version \S+git-lfs"),
}


def read_sheet(path: Path, hints: Hints) -> Sheet:
    """Read a file or a 10x folder. Binary formats are known by their extension, and text formats by their content."""
    suffix = suffix_of(path)
    if path.is_dir():
        _refuse_other_formats(path, suffix, b"")
        return read_sheet(market.matrix_in(path), hints)
    with opened(path) as file:
        if suffix in _BINARY:
            with through_library(path):
                sheet = _BINARY[suffix](str(path), file, hints)
        else:
            sheet = _read_by_content(path, suffix, file, hints)
    if not (len(sheet.frame) and (sheet.frame if sheet.matrix is None else sheet.matrix.values).shape[1]):
        raise ValueError(f"{path} holds no data")
    if hints.use and suffix not in (".h5ad", ".h5") and hints.use != "X":
        raise ValueError(f"`use=` chooses among the matrices of an AnnData, and {path} is not one")
    return sheet


def _read_by_content(path: Path, suffix: str, file: IO[bytes], hints: Hints) -> Sheet:
    start = file.peek(1000)[:1000].removeprefix(codecs.BOM_UTF8)  # type: ignore[attr-defined]
    if suffix == ".mtx" or start.lower().startswith(b"%%matrixmarket"):
        with through_library(path):
            return market.read_market(str(path), file, hints)
    _refuse_other_formats(path, suffix, start)
    content = file.read(path.stat().st_size) + file.read()  # after a peek, `read()` alone copies everything twice
    lines = Lines.decoded(str(path), content, hints.encoding)
    first = next((line for line in lines if not line.lstrip().startswith("%")), "").strip().lower()
    if first.startswith("@relation") or suffix == ".arff":
        return arff.read_arff(lines, hints)
    if first.startswith(("!series_", '"!series_')):
        return expression.read_geo(lines, hints)
    if re.fullmatch(r'"?#1\.[23]\W*', first) and len(lines) > 2:
        return expression.read_gct(lines, hints)
    if suffix in (".cdt", ".pcl") or "\tgweight\t" in first:
        return expression.read_cdt(lines, hints)
    if suffix == ".cls":
        return expression.read_cls(lines)
    return read_text(lines, hints)


def _refuse_other_formats(path: Path, suffix: str, start: bytes) -> None:
    for name, (suffixes, signature) in _REFUSED.items():
        if suffix in suffixes.split() or (signature and re.match(signature, start)):
            known = "CSV, Excel, Parquet, NumPy, Matrix Market or h5ad, with that format's extension"
            raise ValueError(f"{path} is in a format that is not read: {name}; save it as {known}")
