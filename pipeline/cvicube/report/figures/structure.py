"""Tests of structure."""

from matplotlib.axes import Axes

from cvicube.core.arrays import Floats
from cvicube.report import style


def null_draws(draws: Floats, observed: float, name: str, title: str, ax: Axes | None = None) -> Axes:
    """Draw a histogram of a statistic under the null, and a line at its value on the data."""
    ax = style.axes(ax)
    low, high = min(draws.min(), observed), max(draws.max(), observed)
    width = max((draws.max() - draws.min()) / 20, (high - low) / 120, 1e-9 * abs(high)) or 0.05
    bins = int((draws.max() - draws.min()) / width) + 1
    ax.hist(
        draws,
        bins,
        range=(draws.min(), draws.min() + bins * width),
        color=style.SKY,
        label=f"{len(draws):,} null draws",
    )
    ax.axvline(observed, color=style.RED, lw=2, label="the data")
    ax.set(xlabel=style.plain(name), ylabel="draws", title=style.plain(title))
    ax.margins(y=0.2)
    ax.legend(frameon=False, fontsize=style.SMALL, loc="upper center")
    return ax
