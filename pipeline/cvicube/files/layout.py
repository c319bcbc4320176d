"""Finding the table in lines of text: its separator, its header, and where its rows begin and end."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from cvicube.files.cells import MISSING, mostly_numbers, number, number_like
from cvicube.files.lines import Lines
from cvicube.files.names import may_name_a_summary, names_a_summary, names_ids_or_labels
from cvicube.files.sheet import Hints

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)
_SPOILT_VALUE = re.compile(r"(?<![\w.])\d+[.,\uff0e]\d")  # such as "about 2.5"
_INTEGER = re.compile(r"-?\d+")


def split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = " ".join(filter(None, line.strip().replace("\t", " ").split(" ")))
    if '"' in line and separator in line:
        try:
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # a cell of absurd length: this is not the separator
            return [line]
    return line.strip('"').split(separator)


def spread(lines: Sequence[str], most: int = 40) -> Sequence[str]:
    """Return a few lines from all through the list."""
    return lines[:: len(lines) // most + 1]


def declared_separator(lines: Lines) -> tuple[Lines, str | None]:
    """Take off a first line such as `sep=;`, which is written for Excel."""
    declared = re.fullmatch(r'"?sep=(.)"?\W*', lines[0]) if len(lines) > 1 else None
    return (lines[1:], declared[1]) if declared else (lines, None)


def find_separator(lines: Sequence[str], hints: Hints) -> str:
    """Return the separator that gives most lines the same width and, of those, lays bare the most numbers."""
    lines = [line for line in [*lines[:50], *spread(lines[50:])] if not line.startswith("#")] or lines
    lines = [*lines[:8], *spread(lines[8:], 8)] if len(lines[-1]) > 10_000 else lines
    first, body = lines[0], lines[len(lines) // 2 :]
    one_name = re.fullmatch(r"[^,;\t|\d][^,;\t|]*", first)
    if one_name and all(not is_word(line.strip()) and " " not in line.strip() for line in lines[1:]):
        return "\t"  # one column, in which any comma is a decimal mark

    def merit(separator: str) -> tuple[float, ...]:
        rows = [split(line, separator) for line in body]
        width = _usual_width(rows)
        if width == 1:
            return (0, 0, 0)
        starts = [row[0] for row in rows]
        if hints.labels_only and separator == SPACES and not mostly_numbers(starts):
            starts = [split(line, separator)[0] for line in lines]
            if len(set(starts)) < len(starts):
                return (0, 0, 0)  # "T cell" is one label, not an id and a label
        seen = [cell.strip() for row in rows for cell in row[:50]]
        numbers = sum(map(number_like, seen))
        rows += [split(line, separator) for line in lines[: len(lines) // 2]]
        return sum(len(row) == width for row in rows), numbers, numbers / len(seen)

    return max(SEPARATORS, key=merit)


@dataclass
class RowPattern:
    """The shape of the table's rows, learnt from the lower half of the lines, where no title or header is."""

    separator: str
    body: list[list[str]]
    width: int  # cells in a usual row
    filled: int  # the same, without the empty ones at the end
    seen: list[int]  # the columns that are looked at: not all, in a wide table
    numeric: list[int]

    @classmethod
    def of(cls, lines: Sequence[str], separator: str) -> "RowPattern":
        lower = spread(lines[len(lines) // 2 :], 8 if len(lines[-1]) > 10_000 else 40)
        rows = [split(line, separator) for line in lower]
        width = _usual_width(rows)
        body = [row for row in rows if len(row) == width]
        seen = sorted({*range(min(width, 50)), *range(max(width - 10, 0), width)})
        numeric = [j for j in seen if mostly_numbers(row[j].strip() for row in body)]
        return cls(separator, body, width, max(map(_filled, body)), seen, numeric)

    def cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in split(line, self.separator)]

    def top(self, lines: Sequence[str], header: bool | None) -> tuple[int | None, int]:
        """Return the position of the header, if there is one, and of the first row of data."""
        if not self.numeric and header is not False:  # only a telling name sets a header apart from other text
            for i, line in enumerate(lines[:10]):
                if _filled(row := self.cells(line)) >= self.filled and self._names_a_role(row):
                    return i, i + 1
        rows = []
        for line in lines[: len(lines) // 2 + 2]:
            rows.append(self.cells(line.removeprefix("# ")))
            if (not line.startswith("# ") or (rows[1:] and self._is_whole_row(line))) and self._is_data(rows[-1]):
                break
        else:
            rows = [self.cells(lines[0])]
        start = len(rows) - 1
        if header is False:
            return None, start
        fitting = [i for i in range(start) if self._fits(rows[i], comment=lines[i].startswith("#"))]
        best = max(fitting, key=lambda i: (not lines[i].startswith("# "), self._variety(rows[i]), i), default=None)
        if (best is None or _filled(rows[best]) < self.filled) and self._is_header(rows[start], best is None):
            return start, start + 1
        if best is None:
            return (start, start + 1) if header else (None, start)
        if self.width <= 2 and self._names_a_role(rows[start]):
            return start, start + 1
        start = best + 1
        while start < len(rows) - 1 and (lines[start].startswith("# ") or self._is_units(rows[start])):
            start += 1
        return best, start

    def end(self, lines: Sequence[str]) -> int:
        """Return the position after the last row of data, leaving out totals and footnotes."""
        end = settled = len(lines)
        while end > 2 and self.width > 1:
            row = self.cells(lines[end - 1])
            place, first = next(((j, cell) for j, cell in enumerate(row) if cell), (0, ""))
            above = [self.cells(line)[place : place + 1] for line in spread(lines[: end - 1], 8)]
            summary = may_name_a_summary(first) and [first] not in above
            remark = _filled(row) == 1 and (":" in first or (len(row) == 1 and " " in first))
            if not (summary or (remark and not number_like(first.split()[0]))):
                break
            end -= 1
            if not summary or names_a_summary(first):
                settled = end  # "SD" is a summary only below one such as "Mean"
        return settled

    def lacks_corner(self, header: list[str]) -> bool:
        """Whether the header is R's, with no cell above the row names."""
        if len(header) >= self.width or _filled(header) != self.filled - 1:
            return False
        starts = [row[0].strip() for row in self.body]
        return 0 not in self.numeric or (len(set(starts)) == len(starts) and all(map(_INTEGER.fullmatch, starts)))

    def _numeric_cells(self, row: list[str]) -> list[str]:
        return [row[j] if j < len(row) else "" for j in self.numeric]

    def _is_whole_row(self, line: str) -> bool:
        return len(self.cells(line)) == self.width > 1

    def _is_data(self, row: list[str]) -> bool:
        if not self.numeric:
            return _filled(row) >= self.filled
        values = self._numeric_cells(row)
        numbers, words = sum(map(number_like, values)), sum(map(is_word, values))
        real = any(number_like(cell) and not _INTEGER.fullmatch(cell) for cell in values)
        fits = len(row) >= self.filled and (self.separator != SPACES or len(row) == self.width)
        return fits and (numbers > words or (real and numbers == words) or (not words and any(values)))

    def _fits(self, row: list[str], comment: bool) -> bool:
        """Whether a line above the data could be its header."""
        if self.separator == SPACES or comment:
            return len(row) == self.width or (not comment and self.lacks_corner(row))
        words = sum(map(is_word, row))
        return words >= min(self.filled, 2) or self.lacks_corner(row) or _filled(row) >= self.filled

    def _variety(self, row: list[str]) -> float:
        corner = not row[0] or self.lacks_corner(row)
        names = {cell for cell in row[:50] if is_word(cell) and not _SPOILT_VALUE.search(cell)}
        return min(len(names) + corner / 2, self.filled)

    def _is_units(self, row: list[str]) -> bool:
        words = [j for j, cell in enumerate(row) if is_word(cell)]
        bracketed = all(row[j][0] in "([" for j in words)
        aligned = len(self.numeric) > 1 and all(j in self.numeric or j not in self.seen for j in words)
        return bool(words) and not any(map(number_like, row)) and (bracketed or aligned)

    def _names_a_role(self, row: list[str]) -> bool:
        below = {cell.strip() for other in self.body if other != row for cell in other[:50]}
        named = [row[j] for j in self.seen if j < len(row) and not re.search(r"\d$", row[j]) and row[j] not in below]
        return any(names_ids_or_labels(cell) for cell in named if cell.lower() not in ("no", "case"))

    def _is_header(self, row: list[str], alone: bool) -> bool:
        """Whether a row that could be data holds names: times, years, or the 0, 1, 2 that pandas writes."""
        if self._names_a_role(row) or (not row[0] and self.width > 1 and 0 not in self.numeric and self.body[0][0]):
            return True
        if not row[0] and self.lacks_corner(row[1:]):
            return alone
        if not alone:
            return False
        values, below = self._numeric_cells(row), [self._numeric_cells(other) for other in self.body if other != row]
        if len(values) >= 8 and _rises(values) and below and not any(map(_rises, below)):
            return True  # wavelengths, say
        if len(values) < 2 or not all(_INTEGER.fullmatch(cell) or is_word(cell) for cell in values):
            return False
        steps = _steps(values)
        real = sum(not _INTEGER.fullmatch(cell.strip()) for other in below for cell in other)
        if steps and min(steps) > 0 and real > 0.9 * len(below) * len(values):
            return len(values) > 2 or values == ["0", "1"]
        even = len(values) > 3 and len(steps) == 1 and min(steps) > 0
        return even and all(len(_steps(other)) != 1 for other in below)


def is_word(cell: str) -> bool:
    return cell not in MISSING and not number_like(cell)


def _rises(row: list[str]) -> bool:
    numbers = [number(cell.replace(",", "."), ".") for cell in row if cell]
    return all(a and b and a < b for a, b in pairwise(numbers))  # but not from 0, as distances along a line do


def _steps(row: list[str]) -> set[int]:
    return {b - a for a, b in pairwise(int(cell) for cell in row if _INTEGER.fullmatch(cell))}


def _filled(row: list[str]) -> int:
    return next((j for j in range(len(row), 0, -1) if row[j - 1].strip()), 0)


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width))
