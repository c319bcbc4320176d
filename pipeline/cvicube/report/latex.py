"""Tables in LaTeX that needs no package and fits the page of the plain article class, which is among the narrowest."""

import re
import string
import unicodedata
from collections.abc import Iterable

from cvicube.report.formats import UNDEFINED, TextTable, runs

_WIDTH, _HEIGHT = 345, 530  # in points: the text's width, and a float's height
# In points: a digit's width, a line's height, and the space beside a cell.
_FONTS = {"small": (4.7, 11, 3.5), "footnotesize": (4.3, 9.5, 3), "scriptsize": (4.05, 8, 2)}
_FLOATS = 15  # LaTeX holds only so many tables that it has not yet placed
_NAME, _HEADING = 36, 15  # the width of a line of each, in digits
_WIDTHS = dict.fromkeys(string.ascii_lowercase, 1.07) | dict.fromkeys(string.digits + "aceogz", 1.0)
_WIDTHS |= (
    dict.fromkeys("ijl.,:;[]!|' ", 0.65) | dict.fromkeys("frst()_", 0.85) | {"m": 1.7, "w": 1.5, "M": 2, "W": 2.1}
)
_BOLD = 1.15

_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': r"\texttt{\char34}"}
_ESCAPES |= {character: "\\" + character for character in "&%$#_{}"} | {character: character for character in "ßøØæÆłŁ"}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi circ pi rho varsigma sigma tau"
_ESCAPES |= {chr(0x3B1 + i): rf"$\{name}$" for i, name in enumerate(f"{_GREEK} upsilon phi chi psi omega".split())}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def as_latex(tables: Iterable[TextTable]) -> str:
    """Return `table` environments. A table that fits in no font size continues in further ones."""
    floats = [part for table in tables for part in _floats(table)]
    return "\n\n\\clearpage\n\n".join("\n\n".join(floats[i : i + _FLOATS]) for i in range(0, len(floats), _FLOATS))


def escape(text: str) -> str:
    """Return text that pdfLaTeX prints as it is. A character that it has no glyph for is given by its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _character(character: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", character))
    if character in _ESCAPES or " " <= character <= "~":
        return _ESCAPES.get(character, character)
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(character):04X})"


def _floats(table: TextTable) -> list[str]:
    caption = " ".join([f"{table.title}.", *table.notes])
    header = [_lines(name, _HEADING) for name in table.header]
    names = [_lines(str(name), _NAME) for name in table.text.index]
    font, parts = _layout(table, header, names, caption)
    cells = [row[1:] for row in table.rows(_cell, r"\textbf{{{}}}".format)]
    floats: list[str] = []
    for rows, columns in parts:
        words = (f"{table.title}, continued." if floats else caption).split()
        top = [_stack(header[0], "l"), *(_stack(header[1 + j], "r") for j in columns)]
        body = [" & ".join([_stack(names[i], "l"), *(cells[i][j] for j in columns)]) + r" \\" for i in rows]
        heading = rf"\hline\multicolumn{{{len(top)}}}{{l}}{{\emph{{%s}}}} \\"
        lines = [
            r"\begin{table}[htbp]",
            r"\centering",
            r"\caption{" + " ".join(r"\allowbreak{}".join(map(escape, _lines(word, _NAME))) for word in words) + "}",
            rf"\smallskip\{font}\setlength{{\tabcolsep}}{{{_FONTS[font][2]}pt}}",
            rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
            r"\hline",
            " & ".join(top) + r" \\",
            r"\hline",
            *table.with_headings(body, heading.__mod__, rows.start),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
        floats.append("\n".join(lines))
    return floats


def _layout(
    table: TextTable, header: list[list[str]], names: list[list[str]], caption: str
) -> tuple[str, list[tuple[range, range]]]:
    """Return the largest font among those that need the fewest floats, and each float's rows and columns."""
    cells = table.text.replace(UNDEFINED, "--").map(_width).max().to_numpy() * _BOLD
    widths = [max(_width(line) for name in names for line in name), *cells]
    widths = [max(width, *map(_width, top)) for width, top in zip(widths, header, strict=True)]
    heights = [len(name) + 1.05 * (position in table.headings) for position, name in enumerate(names)]
    room = _HEIGHT - 12 * (_width(caption) / 60 + 2) - 11 * max(map(len, header))

    def parts(font: str) -> list[tuple[range, range]]:
        digit, line, gap = _FONTS[font]
        first, *others = (digit * width + 2 * gap for width in widths)
        return [(rows, columns) for columns in runs(others, _WIDTH - first) for rows in runs(heights, room / line)]

    return min(((font, parts(font)) for font in _FONTS), key=lambda layout: len(layout[1]))


def _cell(text: str) -> str:
    return "--" if text == UNDEFINED else re.sub(r"(?<![\w-])-(?=\d)", "$-$", escape(text))


def _lines(name: str, width: int) -> list[str]:
    """Break a long name after its commas, brackets and underscores, or else anywhere."""
    words = re.split(r"(?<=[,_\[ ])", name)
    pieces = [piece for word in words for piece in ([word] if _width(word) <= width else word)]
    return ["".join(pieces[run.start : run.stop]).strip() for run in runs(list(map(_width, pieces)), width)]


def _stack(lines: list[str], side: str) -> str:
    return escape(lines[0]) if len(lines) == 1 else rf"\shortstack[{side}]{{" + r"\\".join(map(escape, lines)) + "}"


def _width(text: str) -> float:
    """Return an upper estimate of the printed width, in digits."""
    return sum(_WIDTHS.get(each) or (11 if _character(each).startswith("(U+") else 1.7) for each in text)
