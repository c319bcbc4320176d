"""Seeds come from names, so a result depends on what it is and not on where or when it is computed."""

from hashlib import blake2b, shake_128

import numpy as np

from cvicube.core.arrays import Seeds


def seed_for(*names: object) -> int:
    """Return the 64-bit seed of a path of strings and numbers, such as (seed, model, sigma2, realization)."""
    return int.from_bytes(blake2b(_spelling(names), digest_size=8).digest(), "little")


def seeds_for(count: int, *names: object) -> Seeds:
    """Return a seed for each of `count` views. Asking for more leaves the first ones as they were."""
    return np.frombuffer(bytearray(shake_128(_spelling(names)).digest(8 * count)), "<u8")


def rng_for(*names: object) -> np.random.Generator:
    return np.random.default_rng(seed_for(*names))


def _spelling(names: tuple[object, ...]) -> bytes:
    return "\0".join(map(str, names)).encode()
