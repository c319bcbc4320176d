"""Checking the counts that users give."""

from numbers import Integral
from typing import Any


def whole_number(name: str, value: Any, least: int, most: int | None = 1_000_000) -> int:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise ValueError(f"{name} = {value!r}: it must be a whole number {span}")
    return int(value)
