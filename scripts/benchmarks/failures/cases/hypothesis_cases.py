"""Properties, for which each seed finds an example of its own."""

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from labels import bugs

settings.register_profile("cases", database=None, deadline=None, derandomize=False)
settings.load_profile("cases")

FLOATS = st.floats(-1e3, 1e3, width=32)
VECTORS = arrays.arrays("f4", st.integers(1, 9), elements=FLOATS)


@bugs("length", "order")
@given(values=st.lists(st.integers()))
def test_sort(bug, values):
    result = sorted(set(values)) if bug == "length" else sorted(values, key=abs)
    assert len(result) == len(values)
    assert result == sorted(values)


@bugs("rounding", "shape", "nan")
@given(x=VECTORS)
def test_round_trip(bug, x):
    x = torch.from_numpy(x)
    torch.testing.assert_close(
        {"rounding": x.bfloat16().float(), "shape": x[:4], "nan": x * x.sign() / x.sign()}[bug], x
    )


@bugs("rounding", "dtype")
@given(x=VECTORS)
def test_numpy_round_trip(bug, x):
    np.testing.assert_allclose(x.astype("f2").astype("f4") if bug == "rounding" else x.astype("f8"), x, strict=True)


@bugs("dtype", "value")
@given(dtype=st.sampled_from([torch.int8, torch.int16, torch.int32]), n=st.integers(-100, 100))
def test_messages(bug, dtype, n):
    x = torch.tensor([n, n], dtype=dtype)
    out = x.sum() if bug == "dtype" else x.sum(dtype=dtype).abs()
    assert out.dtype == dtype, f"out.dtype={out.dtype}, but should be {dtype} [sum({x})]"
    assert out == x.sum(dtype=dtype), f"sum({x}) is {out}"


@bugs("unsigned", "complex")
@given(data=st.data())
def test_drawn_dtype(bug, data):
    missing = [torch.uint16, torch.uint32, torch.uint64] if bug == "unsigned" else [torch.cfloat, torch.cdouble]
    dtype = data.draw(st.sampled_from([torch.float32, *missing]))
    torch.ones(data.draw(st.integers(1, 5)), dtype=dtype).argmax()


@bugs("empty", "axis")
@given(shape=arrays.array_shapes(min_side=0), axis=st.integers(-4, 4))
def test_reduction(bug, shape, axis):
    torch.ones(shape).amax(0) if bug == "empty" else torch.ones(shape).sum(axis)


@bugs("encode", "parse")
@given(text=st.text(min_size=1))
def test_text(bug, text):
    text.encode("ascii") if bug == "encode" else float(text)


@bugs("overflow", "negative")
@given(n=st.integers())
def test_integers(bug, n):
    torch.tensor(abs(n), dtype=torch.int16) if bug == "overflow" else torch.ones(max(min(n, 9), -99))
