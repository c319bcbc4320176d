"""What the HTML reports share."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cvicube.report import style

_MEDIA = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}


def check_page_name(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path}: the report is a web page, so its name must end in .html")


def render(template: str, /, **values: Any) -> str:
    """Fill in one of this folder's templates. Users' text stays text."""
    loader = jinja2.PackageLoader(__package__, "")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.get_template(template).render(values)


def embedded(drawn: Axes | Figure, format: str) -> str:
    """Return an address that holds the figure."""
    style.save(drawn, content := BytesIO(), format, dpi=150)
    return f"data:{_MEDIA[format]};base64,{b64encode(content.getvalue()).decode()}"
