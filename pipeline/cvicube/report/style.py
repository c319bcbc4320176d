"""The look that every figure shares. Nothing here changes Matplotlib's global settings."""

from itertools import cycle, islice
from pathlib import Path
from typing import IO, Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PURPLE, SKY, RED = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"
INK, GREY, FAINT = "#222222", "#777777", "#E4E4E4"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
SEQUENTIAL, DIVERGING = "viridis", "RdBu"
SIZE = (5.0, 3.6)
SMALL = 8


def axes(ax: Axes | None = None, size: tuple[float, float] = SIZE, projection: str | None = None) -> Axes:
    """Return the given axes, or those of a new pyplot figure, in the shared style."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot(projection=projection)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL)
    ax.set_axisbelow(True)
    if ax.name == "3d":  # the layout leaves no room for the third axis's labels
        ax.set_box_aspect(None, zoom=0.85)  # type: ignore[call-arg]
        ax.locator_params(nbins=4)
    return ax


def offscreen(size: tuple[float, float] = SIZE, projection: str | None = None) -> Axes:
    """Return axes that pyplot does not know of, for figures that are only saved."""
    return Figure(figsize=size, layout="constrained").add_subplot(projection=projection)


def series(count: int) -> list[dict[str, Any]]:
    """Return a colour and a marker for each of `count` series, so that colour never has to tell them apart alone."""
    pairs = zip(cycle(PALETTE), cycle(MARKERS))
    return [{"color": color, "marker": marker} for color, marker in islice(pairs, count)]


def plain(name: object) -> str:
    """Return a name that Matplotlib will draw as it is, and not as mathematics."""
    return str(name).replace("$", r"\$")


def short(name: object) -> str:
    """Return `plain(name)`, less its middle if it is too long for a tick or a legend."""
    text = str(name)
    return plain(text if len(text) <= 30 else f"{text[:17]}…{text[-12:]}")


def legend(ax: Axes, title: str | None = None) -> None:
    """Put the legend beside the axes, where it hides nothing."""
    ax.legend(title=title, frameon=False, fontsize=SMALL, title_fontsize=SMALL, loc="upper left", bbox_to_anchor=(1, 1))


def save(drawn: Axes | Figure, target: str | Path | IO[bytes], format: str | None = None, dpi: int = 200) -> None:
    """Write a figure as PDF, SVG or PNG, by the file's suffix. A PDF embeds TrueType fonts, as journals ask."""
    figure = drawn.get_figure(root=True)
    assert figure is not None
    with mpl.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "cvicube"}):
        figure.savefig(target, format=format, dpi=dpi)
