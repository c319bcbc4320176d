"""Formats for genes by samples: GenePattern's GCT and CLS, Cluster 3.0's CDT and PCL, and GEO's series matrix."""

import re
from dataclasses import replace

import pandas as pd

from cvicube.core.names import some
from cvicube.files.layout import split, spread
from cvicube.files.lines import Lines
from cvicube.files.sheet import Hints, Sheet, column_names
from cvicube.files.text import read_rows

GENES_BY_SAMPLES = ("genes", "samples")


def read_gct(lines: Lines, hints: Hints) -> Sheet:
    """Version 1.3 adds any number of annotations of the genes and of the samples."""
    sizes = [int(size) for size in re.findall(r"\d+", lines[1])]
    if len(sizes) not in (2, 4):
        raise lines.error(1, "a GCT file gives its numbers of genes and samples here")
    genes, samples, about_genes, about_samples = [*sizes, 1, 0][:4]
    sheet = _genes_by_samples(lines[2], lines[3 + about_samples :], hints, first_sample=1 + about_genes)
    names = sheet.frame.columns[1 + about_genes :]
    if (len(sheet.frame), len(names)) != (genes, samples):
        found = f"the file holds {len(sheet.frame)} and {len(names)}"
        raise lines.error(1, f"{genes} genes and {samples} samples are declared, but {found}")
    described = [split(line, _separator(lines[2])) for line in lines[3 : 3 + about_samples]]
    sheet.column_labels = _by_sample({row[0]: row[1 + about_genes :] for row in described}, names)
    return sheet


def read_cls(lines: Lines) -> Sheet:
    """The classes of a GCT file's samples: a line of counts, a line of names, and a line of names or their numbers."""
    if len(lines) != 3 or not lines[1].startswith("#"):
        raise ValueError(f"{lines.source} lacks the three lines of a CLS file of classes")
    names = {str(number): name for number, name in enumerate(lines[1][1:].split())}
    classes = lines[2].split()
    classes = [names[one] for one in classes] if set(classes) <= set(names) else classes
    return Sheet.of(lines.source, pd.DataFrame({"class": classes}))


def read_cdt(lines: Lines, hints: Hints) -> Sheet:
    """The columns up to GWEIGHT describe the genes, and the rows up to EWEIGHT describe the samples."""
    separator = _separator(lines[0])
    header = [name.strip().upper() for name in split(lines[0], separator)]
    id_at = int(header[0] == "GID")
    first_sample = 1 + max([id_at, *(j for j, name in enumerate(header) if name in ("NAME", "GWEIGHT", "GORDER"))])
    top = [split(line, separator) for line in lines[1:200]]
    start = next((i + 1 for i, row in enumerate(top) if row[0].strip().upper() == "EWEIGHT"), 0)
    weighted = "GWEIGHT" in header and any("".join(row[1:first_sample]).strip() for row in top[-1:])
    for name, *rest in top[start:]:
        unweighted = weighted and not "".join(rest[: first_sample - 1]).strip()
        if not (unweighted or name == "EORDER" or (name == "AID" and "ARRY" in "".join(rest))):  # AID is also a gene
            break
        start += 1
    sheet = _genes_by_samples(lines[0], lines[1 + start :], hints, id_at, first_sample)
    described = {row[0]: row[first_sample:] for row in top[:start]}
    sheet.column_labels = _by_sample(described, sheet.frame.columns[first_sample:])
    return sheet


def read_geo(lines: Lines, hints: Hints) -> Sheet:
    """The lines about the samples serve as their labels."""
    table = lines.where([not line.startswith(("!", '"!')) for line in lines])
    if len(table) < 2:
        raise ValueError(f"{lines.source} has no expression values; GEO keeps them in the series' supplementary files")
    if not any("series_matrix_table_end" in line for line in lines[-3:]):
        raise lines.error(-1, "the file is cut short: there is no !series_matrix_table_end")
    sheet = _genes_by_samples(table[0], table[1:], hints)
    samples = sheet.frame.columns[1:]
    about = [split(line, _separator(table[0])) for line in lines if line.startswith(("!Sample_", '"!Sample_'))]
    described: dict[str, list[str]] = {}
    for key, *values in sorted(about, key=lambda row: row[0].endswith("_ch2")):
        key = key.removeprefix("!Sample_")
        for j, value in enumerate(values[: len(samples)]):
            trait = key
            if key.startswith("characteristics") and ":" in value:  # samples may list their traits in any order
                trait, value = (part.strip() for part in value.split(":", 1))
                trait += "_ch2" * (key.endswith("_ch2") and trait in described and _in_channel_1(trait, about))
            column = described.setdefault(trait, [""] * len(samples))
            column[j] = "; ".join(filter(None, [column[j], value]))
    sheet.column_labels = _by_sample(described, samples)
    if both := [trait for trait in described if f"{trait}_ch2" in described]:
        sheet.notes.append(f"Of the two channels, the first gives {some(both)}; add _ch2 to a name for the second.")
    return sheet


def _in_channel_1(trait: str, about: list[list[str]]) -> bool:
    first = (values for key, *values in about if key.endswith("characteristics_ch1"))
    return any(value.partition(":")[0].strip() == trait for values in first for value in values)


def _separator(header: str) -> str:
    """These formats use tabs, unless a spreadsheet has saved the file again."""
    return "\t" if "\t" in header else max(";,", key=header.count)


def _genes_by_samples(header: str, rows: Lines, hints: Hints, id_at: int = 0, first_sample: int = 1) -> Sheet:
    separator = _separator(header)
    names = column_names(split(header.rstrip(separator + " "), separator))
    if len(names) <= first_sample:
        raise ValueError(f"{rows.source}: the header names no samples")
    has_commas = separator != "\t" or any(re.search(r"\t-?[\d.]+,\d+(\t|$)", line) for line in spread(rows, 100))
    decimal = hints.decimal or (None if has_commas else ".")
    hints = replace(hints, text=[*hints.text, *names[:first_sample]], decimal=decimal)
    unpaired = b'"' in rows.utf8 and any(line.count('"') % 2 for line in rows)  # then it is a mark within a name
    sheet = read_rows(rows, names, separator, hints, quoted=not unpaired)
    return replace(sheet, id_column=names[id_at], annotations=names[:first_sample], axes=GENES_BY_SAMPLES)


def _by_sample(described: dict[str, list[str]], samples: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({key: dict(zip(samples, values, strict=False)) for key, values in described.items()}, samples)
