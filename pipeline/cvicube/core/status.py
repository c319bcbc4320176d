"""Why a value is, or is not, a number."""

from enum import IntEnum


class Status(IntEnum):
    """The state of one value. Stores hold these numbers, so they never change."""

    PENDING = 0
    OK = 1
    SKIPPED = 2  # the index does not apply, as when it needs coordinates and there are only distances
    FAILED = 3
    ONE_CLUSTER = 4
    TOO_FEW_POINTS = 5
    ZERO_DISTANCE = 6
    SINGULAR = 7
    NOT_FINITE = 8

    @property
    def undefined(self) -> bool:
        return self > Status.FAILED


class Undefined(ValueError):
    """Raised by an index or algorithm that has no value for this input. The message is the reason.

    Parameters
    ----------
    reason : str
        What tables and reports show in place of the value.
    status : Status, optional
        The number that a cube's `status` holds for it.

    Examples
    --------
    >>> import numpy as np
    >>> def spread(X, labels):
    ...     if X.shape[1] > 5:
    ...         raise Undefined("too many features")
    ...     return X[labels == 0].std()
    >>> spread(np.eye(6), np.arange(6) % 2)
    Traceback (most recent call last):
    cvicube.core.status.Undefined: too many features
    """

    def __init__(self, reason: str, status: Status = Status.NOT_FINITE) -> None:
        super().__init__(reason)
        self.status = status


def as_undefined(name: str, problem: Exception) -> Undefined:
    """Apply the tools' one rule for an index that raises: `Undefined` is a missing value, and all else an error."""
    if isinstance(problem, Undefined):
        return problem
    raise ValueError(f"{name} raised {type(problem).__name__}: {problem}") from problem
