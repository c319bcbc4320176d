"""What an algorithm returns."""

from typing import NamedTuple

from cvicube.algorithms.tree import Trees
from cvicube.core.arrays import Floats, Ints


class Fit(NamedTuple):
    """The result for a stack of views: each array's first axis is the view."""

    labels: Ints  # 0, 1, ... by first appearance; there may be fewer clusters than were asked for
    trees: Trees | None = None
    memberships: Floats | None = None  # (view, component, point); component c is the cluster with label c
    log_likelihood: Floats | None = None
    free_parameters: int | None = None
    note: str | None = None  # something that a person should know before trusting the labels

    @property
    def whole_memberships(self) -> Floats | None:
        """The first view's memberships with a row a point, as `measure` takes them."""
        return None if self.memberships is None else self.memberships[0].T
