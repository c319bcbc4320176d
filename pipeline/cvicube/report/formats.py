"""Tables as text for a terminal, Markdown and LaTeX. In each, users' names stay text."""

import re
import textwrap
from collections.abc import Callable

from cvicube.report.tables import Table

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}


def as_text(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]

    def line(cells: list[str]) -> str:
        return "  ".join([cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])])

    body = _body(table, line, lambda heading: f"-- {heading}")
    return "\n".join([table.title, line(table.header), *body, *(textwrap.fill(note, 100) for note in table.notes)])


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        # An underscore inside a word, or a lone pair of brackets, means nothing and is left readable.
        return re.sub(r"[\\`*<>|&$~]|\b_|_\b|\](?=[(\[])", r"\\\g<0>", " ".join(text.splitlines()))

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    columns = len(table.header) - 1
    body = _body(table, line, lambda heading: f"| *{heading}* |" + " |" * columns)
    lines = [f"**{escape(table.title)}**", "", line(table.header), "| --- |" + " ---: |" * columns, *body]
    return "\n".join([*lines, "", " ".join(map(escape, table.notes))]).rstrip()


def as_latex(table: Table) -> str:
    """Return a `table` environment that needs no package."""

    def escape(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    def line(cells: list[str]) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    columns = len(table.header)
    body = _body(table, line, lambda heading: rf"\hline\multicolumn{{{columns}}}{{l}}{{\emph{{{heading}}}}} \\")
    caption = escape(" ".join([f"{table.title}.", *table.notes]))
    opening = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'r' * (columns - 1)}}}",
    ]
    closing = [r"\hline", r"\end{tabular}", r"\end{table}"]
    return "\n".join([*opening, r"\hline", line(table.header), r"\hline", *body, *closing])


def _body(table: Table, line: Callable[[list[str]], str], heading: Callable[[str], str]) -> list[str]:
    lines = []
    for position, row in enumerate(table.rows):
        if position in table.headings:
            lines.append(heading(table.headings[position]))
        lines.append(line(row))
    return lines


FORMATS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}
