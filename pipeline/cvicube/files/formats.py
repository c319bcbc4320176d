"""Each file format, read into a Sheet."""

import gzip
import io
import re
import warnings
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cvicube.core.names import look_up
from cvicube.files.cells import number_like
from cvicube.files.layout import SPACES, split
from cvicube.files.lines import Lines
from cvicube.files.sheet import Hints, Sheet, column_names, some
from cvicube.files.text import read_rows, read_text

MAX_SPARSE_CELLS = 500_000_000  # 4 GB once dense
GENES_BY_SAMPLES = ("genes", "samples")


def read_sheet(path: Path, hints: Hints) -> Sheet:
    """Read a file. Binary formats are known by their extension, and text formats by their content."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        if suffix in _BINARY:
            with opener(path, "rb") as file:
                sheet = _read_binary(suffix, str(path), file, hints)
        else:
            # Bytes that are not UTF-8 stay distinct, so two names never merge.
            with opener(path, "rt", encoding="utf-8-sig", errors="backslashreplace") as text:
                sheet = _read_lines(Lines.of(str(path), text), suffix, hints)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    if sheet.frame.empty:
        raise ValueError(f"{path} holds no data")
    return sheet


def _read_lines(lines: Lines, suffix: str, hints: Hints) -> Sheet:
    if any("\0" in line for line in lines[:100]):
        raise ValueError(f"{lines.source} is not UTF-8 text; save it as CSV UTF-8, or give it its format's extension")
    first = next((line for line in lines if not line.startswith("%")), "").strip().lower()
    if first.startswith("@relation"):
        return _arff(lines, hints)
    if first.startswith("!series_"):
        return _geo(lines, hints)
    if re.fullmatch(r'"?#1\.[23]\W*', first) and len(lines) > 2:
        return _gct(lines, hints)
    if suffix in (".cdt", ".pcl") or "\tgweight\t" in first:
        return _cdt(lines, hints)
    return read_text(lines, hints)


def _arff(lines: Lines, hints: Hints) -> Sheet:
    """Weka's format. SciPy's reader takes no string attribute and names no line, so the rows go to pandas."""
    lines = lines.where([not line.lstrip().startswith("%") for line in lines])
    start = next((i + 1 for i, line in enumerate(lines) if line.strip().lower().startswith("@data")), None)
    declared = re.findall(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(\S+)""", "\n".join(lines[:start]))
    if start is None or not declared:
        raise ValueError(f"{lines.source} lacks the @attribute lines or the @data line of an ARFF file")
    rows, names = lines[start:], column_names(name.strip("'\"") for name, _ in declared)
    if rows and rows[0].lstrip().startswith("{"):
        raise rows.error(0, "sparse ARFF is not supported; save the file with every value written out")
    nominal = [name for name, (_, kind) in zip(names, declared, strict=True) if kind.startswith("{")]
    separator = "," if any("," in line for line in rows[:1]) else SPACES
    quote = '"' if any('"' in line for line in rows) else "'"
    hints = replace(hints, decimal=".", text=[*hints.text, *nominal])
    return replace(read_rows(rows, names, separator, hints, len(names), quote), annotations=nominal)


def _expression(header: str, rows: Lines, hints: Hints, id_at: int = 0, first_sample: int = 1) -> Sheet:
    """Read genes by samples, where the columns before the first sample describe the genes."""
    separator = max("\t;,", key=header.count)
    names = column_names(split(header.rstrip(separator + " "), separator))
    if len(names) <= first_sample:
        raise ValueError(f"{rows.source}: the header names no samples")
    sheet = read_rows(rows, names, separator, replace(hints, text=[*hints.text, *names[:first_sample]]))
    return replace(sheet, id_column=names[id_at], annotations=names[:first_sample], axes=GENES_BY_SAMPLES)


def _gct(lines: Lines, hints: Hints) -> Sheet:
    """GenePattern's format. Version 1.3 adds any number of annotations of the genes and of the samples."""
    sizes = [int(size) for size in re.findall(r"\d+", lines[1])]
    if len(sizes) not in (2, 4):
        raise lines.error(1, "a GCT file gives its numbers of genes and samples here")
    genes, samples, about_genes, about_samples = [*sizes, 1, 0][:4]
    sheet = _expression(lines[2], lines[3 + about_samples :], hints, first_sample=1 + about_genes)
    names = sheet.frame.columns[1 + about_genes :]
    if (len(sheet.frame), len(names)) != (genes, samples):
        found = f"the file holds {len(sheet.frame)} and {len(names)}"
        raise lines.error(1, f"{genes} genes and {samples} samples are declared, but {found}")
    described = [split(line, "\t") for line in lines[3 : 3 + about_samples]]
    sheet.column_labels = _by_sample({row[0]: row[1 + about_genes :] for row in described}, names)
    return sheet


def _cdt(lines: Lines, hints: Hints) -> Sheet:
    """Cluster 3.0's format: an optional tree node, the id, a name and a weight come before the samples."""
    header = [name.upper() for name in re.split(r"[\t;,]", lines[0].replace('"', ""))]
    id_at = int(header[0] == "GID")
    known = [j for j, name in enumerate(header) if name in ("NAME", "GWEIGHT", "GORDER")]
    rows = lines[1:].where([not re.match(r'"?(AID|EWEIGHT|EORDER)\b', line) for line in lines[1:]])
    return _expression(lines[0], rows, hints, id_at, max([id_at, *known]) + 1)


def _geo(lines: Lines, hints: Hints) -> Sheet:
    """A GEO series matrix. Its lines about the samples serve as their labels."""
    table = lines.where([not line.startswith(("!", '"!')) for line in lines])
    if len(table) < 2:
        raise ValueError(f"{lines.source} has no expression values; GEO keeps them in the series' supplementary files")
    if not any("series_matrix_table_end" in line for line in lines[-3:]):
        raise lines.error(-1, "the file is cut short: there is no !series_matrix_table_end")
    sheet = _expression(table[0], table[1:], hints)
    described: dict[str, list[str]] = {}
    for key, *values in (split(line, "\t") for line in lines if line.startswith("!Sample_")):
        if key.startswith("!Sample_characteristics"):
            for j, (trait, _, value) in enumerate(value.partition(":") for value in values):
                described.setdefault(trait.strip(), [""] * sheet.frame.shape[1])[min(j, sheet.frame.shape[1] - 1)] = (
                    value
                )
        elif key.startswith(("!Sample_title", "!Sample_source_name")):
            described[key.removeprefix("!Sample_")] = values
    sheet.column_labels = _by_sample(described, sheet.frame.columns[1:])
    return sheet


def _by_sample(described: dict[str, list[str]], samples: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({key: dict(zip(samples, values, strict=False)) for key, values in described.items()}, samples)


def _read_binary(suffix: str, source: str, file: io.IOBase, hints: Hints) -> Sheet:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and old layouts, not about values
            return _BINARY[suffix](source, file, hints)
    except Exception as error:  # each library has its own errors for a damaged file
        if isinstance(error, ValueError) and source in str(error):
            raise
        raise ValueError(f"cannot read {source} as {suffix}: {error}") from error


def _excel(source: str, file: io.IOBase, hints: Hints) -> Sheet:
    """People lay out a worksheet as they do a text file, so it is read as one."""
    with pd.ExcelFile(file) as book:
        names = book.sheet_names
        for name in [look_up("sheet", hints.sheet, dict(zip(names, names, strict=True)))] if hints.sheet else names:
            grid = book.parse(name, header=None, dtype=object, na_filter=False)
            if hints.labels_only or grid.head(100).map(str).map(number_like).any(axis=1).sum() > 1:
                break  # not a cover page
    text = grid.replace(r"[\r\n]+", " ", regex=True).to_csv(sep="\t", header=False, index=False, lineterminator="\n")
    sheet = read_text(Lines.of(source, io.StringIO(text)), hints, "\t")
    if len(names) > 1:
        sheet.notes.insert(0, f"The worksheet is {name!r} (--sheet chooses among {some(names)}).")
    return sheet


def _numpy(source: str, file: io.IOBase, hints: Hints) -> Sheet:
    """One array, or an archive of a matrix and vectors of labels."""
    loaded = np.load(io.BytesIO(file.read()), allow_pickle=False)
    arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    if "format" in arrays and "shape" in arrays:
        raise ValueError(f"{source} is a sparse matrix, and an absent entry need not mean 0; save it as a dense array")
    matrices = [name for name, array in arrays.items() if array.ndim == 2 or len(arrays) == 1]
    if len(matrices) != 1 or arrays[matrices[0]].ndim not in (1, 2):
        shapes = some(f"{name} {array.shape}".strip() for name, array in arrays.items())
        raise ValueError(f"{source} must hold one matrix of points by features, but holds {shapes}")
    matrix = arrays.pop(matrices[0])
    frame = pd.DataFrame(matrix.astype(matrix.dtype.newbyteorder("=") if matrix.dtype != bool else int))
    if not matrix.dtype.names:
        frame.columns += 1
    vectors = pd.DataFrame({name: array for name, array in arrays.items() if array.shape == (len(frame),)})
    return replace(_from_frame(source, frame, vectors), has_header=bool(matrix.dtype.names))


def _parquet(source: str, file: io.IOBase, hints: Hints) -> Sheet:
    frame = pd.read_parquet(file)
    sheet = _from_frame(source, frame)
    sheet.annotations += list(sheet.frame.select_dtypes("category"))
    return sheet


def _h5ad(source: str, file: io.IOBase, hints: Hints) -> Sheet:
    try:
        import anndata
        import h5py
    except ImportError:
        raise ValueError(f"reading {source} needs anndata: pip install 'cvicube[h5ad]'") from None
    with h5py.File(file) as store:
        matrix, cells, genes = (anndata.io.read_elem(store[part]) for part in ("X", "obs", "var"))
    if not isinstance(matrix, np.ndarray):
        if (size := len(cells) * len(genes)) > MAX_SPARSE_CELLS:
            raise ValueError(
                f"{source} holds {size:,} values, past the limit of {MAX_SPARSE_CELLS:,}; save fewer genes"
            )
        matrix = matrix.toarray()
    sheet = _from_frame(source, pd.DataFrame(matrix, cells.index, genes.index), cells)
    return replace(sheet, axes=("samples (cells)", "genes"), column_labels=genes.set_axis(column_names(genes.index)))


def _from_frame(source: str, frame: pd.DataFrame, annotations: pd.DataFrame | None = None) -> Sheet:
    has_ids = frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex)
    width = frame.shape[1]
    parts = [frame] if annotations is None or annotations.empty else [frame, annotations]
    if has_ids:
        parts.append(pd.DataFrame({frame.index.name or "id": frame.index.to_flat_index()}))
    frame = pd.concat([part.set_axis(pd.RangeIndex(1, len(frame) + 1)) for part in parts], axis=1)
    frame.columns = names = column_names(frame.columns)
    return Sheet(source, frame, "row", id_column=names[-1] if has_ids else None, annotations=names[width:])


_BINARY: dict[str, Callable[[str, io.IOBase, Hints], Sheet]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], _excel),
    **dict.fromkeys([".npy", ".npz"], _numpy),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    ".h5ad": _h5ad,
}
