import math

import numba
import numpy as np
import pytest
from scipy import stats

from cvicube.jit import lanes
from cvicube.jit.arrays import zeros
from cvicube.jit.lanes import load, store
from cvicube.jit.random import uniform


@numba.njit
def _operations(x, y):
    out, a, b = zeros(7, lanes.WIDTH), load(x, 0), load(y, 0)
    store((a - 1) * b / 2.0 + a, out, 0, 0)
    store(lanes.where((a < b) & (b != 0.0), a, lanes.positions(3)), out, 1, 0)
    store(lanes.minimum(a, b) + lanes.maximum(a, 0), out, 2, 0)
    store(lanes.sqrt(lanes.absolute(a)), out, 3, 0)
    store(lanes.power(lanes.absolute(a), 1.5), out, 4, 0)
    store(lanes.exp(-60.0 * lanes.absolute(a)), out, 5, 0)
    return out, lanes.total(a), lanes.product(a), lanes.least(a), lanes.greatest(a), lanes.anywhere(a == b)


def test_lanes_agree_with_numpy():
    a, b = np.random.default_rng(0).normal(size=(2, lanes.WIDTH))
    out, *reduced = _operations(a, b)
    expected = [
        (a - 1) * b / 2 + a,
        np.where(a < b, a, np.arange(3, 3 + lanes.WIDTH)),
        np.minimum(a, b) + np.maximum(a, 0),
        np.sqrt(abs(a)),
        abs(a) ** 1.5,
        np.exp(-60 * abs(a)),
        0 * a,
    ]
    np.testing.assert_allclose(out, expected, rtol=1e-12)
    assert reduced == pytest.approx([a.sum(), math.prod(a), a.min(), a.max(), False])
    assert out.ctypes.data % 64 == 0


def test_random_numbers_are_uniform_and_unrelated():
    draw = numba.njit(lambda seed, n: [uniform(np.uint64(seed), i) for i in range(n)])
    first, second = np.array(draw(1, 5000)), np.array(draw(2, 5000))
    assert stats.kstest(first, "uniform").pvalue > 0.01
    assert abs(np.corrcoef([first[1:], first[:-1], second[1:]])[0, 1:]).max() < 0.05
