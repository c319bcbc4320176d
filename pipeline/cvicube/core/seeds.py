"""Seeds come from names, so a result depends on what it is and not on where or when it is computed."""

from hashlib import blake2b, shake_128
from typing import TypeAlias

import numpy as np

from cvicube.core.arrays import Seeds

RandomState: TypeAlias = "int | np.integer | np.random.Generator | np.random.RandomState | None"


def seed_for(*names: object) -> int:
    """Return the 64-bit seed of a path of strings and numbers, such as (seed, model, sigma2, realization)."""
    return int.from_bytes(blake2b(_spelling(names), digest_size=8).digest(), "little")


def seeds_for(count: int, *names: object) -> Seeds:
    """Return a seed for each of `count` views. Asking for more leaves the first ones as they were."""
    return np.frombuffer(bytearray(shake_128(_spelling(names)).digest(8 * count)), "<u8")


def rng_for(*names: object) -> np.random.Generator:
    return np.random.default_rng(seed_for(*names))


def seed_from(random_state: RandomState) -> int:
    """Return an integer as it is, or one drawn from a NumPy generator or, for None, from the system."""
    if isinstance(random_state, int | np.integer) and not isinstance(random_state, bool):
        return int(random_state)
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int(np.random.default_rng(random_state).integers(2**63))
    raise ValueError(f"random_state = {random_state!r}: give a whole number, a NumPy generator or None")


def _spelling(names: tuple[object, ...]) -> bytes:
    return "\0".join(map(str, names)).encode()
