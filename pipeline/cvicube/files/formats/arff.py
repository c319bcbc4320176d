"""Weka's format. SciPy's reader takes no string attribute or sparse row and names no line."""

import re
from dataclasses import replace

from cvicube.files.lines import Lines
from cvicube.files.sheet import Hints, Sheet, column_names
from cvicube.files.text import read_rows

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*|\w+)")
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s,%{{}}]+")
_SPECIAL = re.compile(r"""['"%{\s]""")
_NUMERIC = ("numeric", "real", "integer")


def read_arff(lines: Lines, hints: Hints) -> Sheet:
    """Numeric attributes are measurements and nominal ones categories. Strings and dates only describe the rows."""
    lines = lines.where([not line.lstrip().startswith("%") for line in lines])
    start = next((i + 1 for i, line in enumerate(lines) if line.strip().lower().startswith("@data")), 0)
    declared = [(i, found[1], found[2]) for i, line in enumerate(lines[:start]) if (found := _ATTRIBUTE.match(line))]
    if not declared:
        raise ValueError(f"{lines.source} lacks the @attribute lines or the @data line of an ARFF file")
    names = column_names(_unquoted(name) for _, name, _ in declared)
    nominal, described, absent = [], [], []
    for name, (position, _, kind) in zip(names, declared, strict=True):
        if kind.startswith("{"):
            nominal.append(name)
        elif kind.lower() in ("string", "date"):
            described.append(name)
        elif kind.lower() not in _NUMERIC:
            raise lines.error(position, f"the attribute {name!r} is of the type {kind!r}, which is not read")
        absent.append(_TOKEN.findall(kind + "}")[1] if kind.startswith("{") else "0")

    rows = lines[start:]
    if any(map(_SPECIAL.search, rows)):
        rows = rows.rewritten([_as_csv(rows, i, absent) for i in range(len(rows))])
    sheet = read_rows(
        rows, names, ",", replace(hints, decimal=".", text=[*hints.text, *nominal, *described]), len(names)
    )
    for name in nominal:
        sheet.frame[name] = sheet.frame[name].mask(sheet.frame[name].isin(["?", ""])).astype("category")
    return replace(sheet, annotations=described, decimal=None)  # so that a comma never marks thousands


def _as_csv(rows: Lines, position: int, absent: list[str]) -> str:
    """Return a row without its comment and weight. A sparse row is filled with zeros and first categories."""
    tokens = [token for token in _TOKEN.findall(rows[position]) if not token.startswith("%")]
    if tokens[0] == "{":
        values, pairs = list(absent), [token for token in tokens[1 : [*tokens, "}"].index("}")] if token != ","]
        if len(pairs) % 2 or not all(place.isdecimal() and int(place) < len(values) for place in pairs[::2]):
            raise rows.error(position, "a sparse row must pair each attribute's number, from 0, with its value")
        for place, value in zip(pairs[::2], pairs[1::2], strict=True):
            values[int(place)] = value
    else:
        values = tokens[: [*tokens, "{"].index("{")]
        if "," in values:  # only commas separate, so that an empty cell stays and a name may have spaces
            values = [cell.strip() for cell in " ".join("\0" if one == "," else one for one in values).split("\0")]
    return ",".join('"{}"'.format(_unquoted(value).replace('"', '""')) if value else "" for value in values)


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if re.fullmatch(_QUOTED, token) else token
