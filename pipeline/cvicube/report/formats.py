"""A table of text, and how it is written for a terminal and in Markdown. In each, users' names stay text."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cvicube.core.arrays import Bools

UNDEFINED = "undefined"
_TERMINAL_WIDTH = 160


@dataclass
class TextTable:
    """A table as printed. `values` holds the numbers behind its first cells, and `best` marks the bold ones."""

    title: str
    text: pd.DataFrame
    values: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)
    """The heading, if any, to print above a row, by its position."""
    best: Bools | None = None
    greater_is_better: bool | None = None

    @property
    def header(self) -> list[str]:
        return [str(self.text.index.name or ""), *map(str, self.text.columns)]

    def rows(self, plain: Callable[[str], str] = str, bold: Callable[[str], str] = str) -> list[list[str]]:
        """Return each row's name and cells, passed through `plain`, and the best cells through `bold` as well."""
        best = np.zeros(self.text.shape, bool) if self.best is None else self.best
        return [
            [
                plain(str(name)),
                *(bold(plain(cell)) if mark else plain(cell) for cell, mark in zip(cells, marks, strict=True)),
            ]
            for (name, *cells), marks in zip(self.text.itertuples(), best, strict=True)
        ]

    def with_headings(self, lines: list[str], heading: Callable[[str], str], start: int = 0) -> Iterator[str]:
        """Yield the lines of the rows from `start` on, with the headings between them."""
        for position, line in enumerate(lines, start):
            if position in self.headings:
                yield heading(self.headings[position])
            yield line

    def _repr_markdown_(self) -> str:
        return as_markdown(self)


def numbers(values: pd.DataFrame, digits: int) -> pd.DataFrame:
    return values.map(lambda value: UNDEFINED if np.isnan(value) else f"{value:z.{digits}f}")


def runs(sizes: list[float], room: float) -> list[range]:
    """Split positions into the fewest consecutive runs whose sizes fit the room, each with at least one."""
    starts, used = [0], 0.0
    for position, size in enumerate(sizes):
        if used + size > room and position > starts[-1]:
            starts.append(position)
            used = 0
        used += size
    return list(map(range, starts, [*starts[1:], len(sizes)]))


def as_text(table: TextTable, bold: Callable[[str], str] = str) -> str:
    """Return the table in aligned columns. Those that do not fit a wide terminal follow in further blocks."""
    plain = [table.header, *table.rows()]
    first, *widths = (max(map(len, column)) for column in zip(*plain, strict=True))
    cells = [
        [
            row[0].ljust(first),
            *(
                " " * (width - len(text)) + shown
                for width, text, shown in zip(widths, row[1:], styled[1:], strict=True)
            ),
        ]
        for row, styled in zip(plain, [table.header, *table.rows(bold=bold)], strict=True)
    ]
    blocks = []
    for run in runs([width + 2 for width in widths], _TERMINAL_WIDTH - first):
        header, *lines = ("  ".join([row[0], *row[1:][run.start : run.stop]]).rstrip() for row in cells)
        blocks.append("\n".join([header, *table.with_headings(lines, "-- {}".format)]))
    return "\n".join([table.title, "\n\n".join(blocks), *(textwrap.fill(note, 100) for note in table.notes)])


def as_markdown(table: TextTable) -> str:
    def escape(text: str) -> str:
        # An underscore inside a word, or a lone pair of brackets, means nothing and is left readable.
        return re.sub(r"[\\`*<>|&$~]|\b_|_\b|\](?=[(\[])", r"\\\g<0>", " ".join(text.splitlines()))

    columns = len(table.header) - 1
    header, *lines = (
        f"| {' | '.join(row)} |" for row in [list(map(escape, table.header)), *table.rows(escape, "**{}**".format)]
    )
    body = table.with_headings(lines, lambda heading: f"| *{heading}* |" + " |" * columns)
    notes = " ".join(map(escape, table.notes))
    return "\n".join(
        [f"**{escape(table.title)}**", "", header, "| --- |" + " ---: |" * columns, *body, "", notes]
    ).rstrip()
