"""The short pipeline gives what Python gives."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cvicube.jit import inline, kernel
from cvicube.jit.arrays import zeros
from cvicube.jit.internals.compiler import KernelCompiler

seeded = settings(derandomize=True, max_examples=100, deadline=None)
small = st.integers(-20, 20)
reals = st.floats(-1e6, 1e6) | st.sampled_from([math.nan, math.inf, -math.inf])


@kernel
def sums_of_ranges(start, stop, step):
    first = second = third = 0
    for i in range(stop):
        first = (3 * first + i + 1) % 1009
    for i in range(start, stop):
        second = (3 * second + i + 1) % 1009
    for i in range(start, stop, step):
        third = (3 * third + i + 1) % 1009
    return first, second, third


@seeded
@given(small, small, small.filter(bool))
def test_ranges_rise_and_fall_as_in_python(start, stop, step):
    assert sums_of_ranges(start, stop, step) == sums_of_ranges.py_func(start, stop, step)


@kernel
def arithmetic(x, y, i, j):
    extremes = min(x, y), max(x, y), min(x, i), max(i, y, x), min(i, j, 3), max(i, j)
    return extremes, (x + y, x - i, x * y, x**2, i * j - i, int(i / 3)), (x < y, x <= i, i > j, i >= j, x == y, x != y)


@seeded
@given(reals, reals, small, small)
def test_arithmetic_and_extremes_treat_every_float_as_python_does(x, y, i, j):
    for found, expected in zip(arithmetic(x, y, i, j), arithmetic.py_func(x, y, i, j), strict=True):
        np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol=1e-15)


@inline
def fill(row, values):
    for i in range(len(row)):
        row[i] = values[i] + values.size


@kernel
def with_first_axes_swapped(cube):
    out = zeros(cube.shape[1], len(cube), cube.shape[2])
    for a in range(len(cube)):
        for b, row in enumerate(cube[a]):
            fill(out[b, a], row)
            out[b][a, 0] -= cube[a, b, 0]
    return out[0], out


@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, lambda a: a[::-1, :, ::2], np.float32, np.int64])
def test_items_and_parts_of_arrays_of_any_layout_and_type(layout):
    cube = layout(np.arange(60.0).reshape(3, 4, 5))
    expected = cube.transpose(1, 0, 2) + cube.shape[2]
    expected[:, :, 0] = cube.shape[2]
    part = with_first_axes_swapped(cube)[0]
    with_first_axes_swapped(-cube)  # would take the memory, had the part not kept it
    np.testing.assert_array_equal(part, expected[0])
    np.testing.assert_array_equal(with_first_axes_swapped(cube)[1], expected)


def test_numbas_own_compiler_takes_over_where_its_parts_have_changed(monkeypatch):
    monkeypatch.setattr(KernelCompiler, "define_pipelines", lambda self: self.renamed)
    step = 2  # a closure is not kept on disk
    with pytest.warns(DeprecationWarning, match="compiles cvicube slowly"):
        assert kernel(lambda n: min(n, step) + 1)(5) == 3


def test_checking_bounds_refuses_an_index_from_the_end(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    script = "import numpy, cvicube.jit; cvicube.jit.kernel(lambda a, i: a[i])(numpy.zeros(3), -1)"
    assert "IndexError" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
