"""NumPy's errors and its comparisons."""

import random

import numpy as np
from labels import bugs


def values():
    return np.random.randn(random.randint(20, 400))


@bugs("rounding", "nan", "inf", "shape", "sign")
def test_allclose(bug):
    x = values()
    wrong = {"rounding": x.astype("f2"), "nan": np.sqrt(x), "inf": np.where(x > 1, np.inf, x), "shape": x[1:]}
    np.testing.assert_allclose(wrong.get(bug, -x), x)


@bugs("off-by-one", "wrapped", "dtype")
def test_array_equal(bug):
    x = (values() * 1000).astype("i4")
    wrong = {"off-by-one": x + 1, "wrapped": x.astype("i1").astype("i4"), "dtype": x.astype("i8")}
    np.testing.assert_array_equal(wrong[bug], x, strict=True)


@bugs("single", "half")
def test_almost_equal(bug):
    x = values()
    np.testing.assert_array_almost_equal(x.astype("f4" if bug == "single" else "f2"), x, decimal=12)


@bugs("mean", "variance")
def test_statistics(bug):
    x = values().reshape(1, -1) + np.random.randn(30, 1)
    np.testing.assert_allclose(x.astype("f4" if bug == "mean" else "f8").mean(1), x.mean(1), rtol=1e-12)
    np.testing.assert_allclose(x.astype("f4").var(1), x.var(1), rtol=1e-12)


@bugs("broadcast", "reshape", "matmul", "axis")
def test_shapes(bug):
    x = values()
    calls = {"broadcast": lambda: x + x[:7], "reshape": lambda: x.reshape(401, -1), "matmul": lambda: x @ x[:7]}
    calls.get(bug, lambda: x.sum(random.randint(1, 5)))()


@bugs("and", "shift", "cast")
def test_ufunc(bug):
    x = values()
    {"and": lambda: x & x, "shift": lambda: x << x, "cast": lambda: np.add(x, x, out=x.astype("i4"))}[bug]()


@bugs("overflow", "divide", "invalid")
def test_floating_point_errors(bug):
    with np.errstate(all="raise"):
        np.exp(values() * 1e4 + 1e6) if bug == "overflow" else np.log(values() * (bug == "invalid"))


@bugs("int8", "uint8")
def test_integer_range(bug):
    np.array(random.choice([-1, 1]) * random.randint(300, 10**6), dtype=bug)


@bugs("singular", "square", "half")
def test_linalg(bug):
    n = random.randint(2, 9)
    np.linalg.inv(np.zeros((n, n + (bug == "square")), "f2" if bug == "half" else "f8"))


@bugs("memory", "dimensions")
def test_allocation(bug):
    np.ones([random.choice([2**44, 2**52, 2**55])] if bug == "memory" else [1] * random.randint(70, 99))
