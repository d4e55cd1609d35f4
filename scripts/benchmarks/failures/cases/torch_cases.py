"""Eager torch, on random shapes and values."""

import io
import random

import torch
from labels import bugs
from torch import nn
from torch.nn import functional as F


def size():
    return random.randint(5, 40)


@bugs("rounding", "nan", "sign", "shape", "dtype")
def test_matmul(bug):
    a, b = torch.randn(size(), 16), torch.randn(16, size())
    expected = a @ b
    actual = {
        "rounding": (a.half().float() @ b.half().float()),
        "nan": expected.sqrt(),
        "sign": -expected,
        "shape": expected[1:],
        "dtype": expected.double(),
    }[bug]
    torch.testing.assert_close(actual, expected)


@bugs("forward", "backward")
def test_two_comparisons(bug):
    x = torch.randn(size(), 8, requires_grad=True)
    y = F.gelu(x)
    (grad,) = torch.autograd.grad(y.sum(), x)
    torch.testing.assert_close(F.gelu(x, approximate="tanh") if bug == "forward" else y, y)
    torch.testing.assert_close(grad.half().float(), grad)


@bugs("biased", "overflow", "squared")
def test_scalar(bug):
    x = torch.randn(2000)
    actual = {"biased": x.var(unbiased=False), "overflow": x.var() / 0, "squared": x.square().sum()}[bug]
    torch.testing.assert_close(actual, x.var())


@bugs("bfloat", "axis")
def test_softmax(bug):
    x = torch.randn(size(), size()) * 3
    torch.testing.assert_close(x.bfloat16().softmax(1).float() if bug == "bfloat" else x.softmax(0), x.softmax(1))


@bugs("epsilon", "no-mean")
def test_layer_norm(bug):
    x = torch.randn(size(), 32) + 1
    actual = F.layer_norm(x, [32], eps=1e-3) if bug == "epsilon" else F.rms_norm(x, [32])
    torch.testing.assert_close(actual, F.layer_norm(x, [32]))


@bugs("off-by-one", "garbage")
def test_indices(bug):
    indices = torch.randn(size(), 9).argmax(1)
    actual = indices + 1 if bug == "off-by-one" else torch.randint(2**40, indices.shape)
    torch.testing.assert_close(actual, indices)


@bugs("last-element", "all-zero")
def test_tail(bug):
    x = torch.randn(1000 + size())
    actual = torch.zeros_like(x) if bug == "all-zero" else torch.cat([x[:-1], x[-1:] + 2])
    torch.testing.assert_close(actual, x)


@bugs("first", "second")
def test_outputs(bug):
    expected = {"logits": torch.randn(size()), "hidden": torch.randn(size())}
    key = "logits" if bug == "first" else "hidden"
    torch.testing.assert_close(expected | {key: expected[key].bfloat16().float()}, expected)


@bugs("device", "layout", "stride")
def test_attributes(bug):
    x = torch.randn(size(), size())
    actual = {"device": x.to("meta"), "layout": x.to_sparse(), "stride": x.t().contiguous().t()}[bug]
    torch.testing.assert_close(actual, x, check_stride=True)


@bugs("uint16", "uint32", "other-op")
def test_missing_dtype(bug):
    x = torch.ones(size()).to(torch.uint32 if bug == "uint32" else torch.uint16)
    x.neg() if bug == "other-op" else x + x


@bugs("e4m3", "e5m2")
def test_float8(bug):
    torch.randn(size()).to(torch.float8_e4m3fn if bug == "e4m3" else torch.float8_e5m2).sum()


@bugs("roll", "cumsum", "other-backend")
def test_missing_kernel(bug):
    x = torch.randn(size(), 4)
    x = x.to_mkldnn() if bug == "other-backend" else x.to_sparse()
    x.cumsum(0) if bug == "cumsum" else x.roll(1)


@bugs("inner", "dtypes", "rank")
def test_linear(bug):
    x = {"inner": torch.ones(size(), size()), "dtypes": torch.ones(size(), 3).double(), "rank": torch.tensor(1.0)}[bug]
    nn.Linear(3, size())(x)


@bugs("channels", "kernel", "rank", "bias")
def test_convolution(bug):
    shapes = {"channels": (1, size(), 9, 9), "kernel": (1, 3, 2, random.randint(1, 4)), "rank": (size(), size())}
    nn.Conv2d(3, size(), 5)(torch.ones(shapes.get(bug, (1, 3, 9, 9)), dtype=torch.half if bug == "bias" else None))


@bugs("index", "dimension", "mask")
def test_indexing(bug):
    x = torch.ones(size(), 3)
    if bug == "dimension":
        x.sum(random.choice([-5, 4]))
    x[random.choice([-99, 50]) if bug == "index" else torch.ones(2, dtype=torch.bool)]


@bugs("size", "stride", "broadcast")
def test_view(bug):
    x = torch.ones(size(), 6)
    {"size": lambda: x.view(43, -1), "stride": lambda: x.t().view(-1), "broadcast": lambda: x + x.t()[:2, :4]}[bug]()


@bugs("in-place", "twice", "no-grad")
def test_backward(bug):
    x = torch.randn(size(), requires_grad=bug != "no-grad")
    y = x.exp()
    for _ in range(random.randint(1, 4) if bug == "in-place" else 0):
        y.add_(1)
    y.sum().backward()
    y.sum().backward()


@bugs("sqrt", "pow")
def test_anomaly(bug):
    x = -torch.rand(size(), requires_grad=True)
    with torch.autograd.set_detect_anomaly(True):
        (x.sqrt() if bug == "sqrt" else x**0.3).sum().backward()


@bugs("jacobian", "forward-mode")
def test_gradcheck(bug):
    class Square(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: (ctx.save_for_backward(x), x * x)[1])
        backward = staticmethod(lambda ctx, grad: grad * ctx.saved_tensors[0] * (3 if bug == "jacobian" else 2))

    x = torch.randn(random.randint(2, 6), dtype=torch.double, requires_grad=True)
    torch.autograd.gradcheck(Square.apply, x, check_forward_ad=bug == "forward-mode")


@bugs("cholesky", "singular", "half")
def test_linalg(bug):
    x = torch.eye(size())
    x[random.randrange(5)] = 0
    torch.linalg.cholesky(x) if bug == "cholesky" else torch.linalg.inv(x.half() if bug == "half" else x)


@bugs("missing", "unexpected", "size")
def test_state_dict(bug):
    model = nn.Linear(size(), 2)
    state = model.state_dict()
    edits = {"missing": {"weight": state["weight"]}, "unexpected": state | {"scale": torch.ones(1)}}
    model.load_state_dict(edits.get(bug) or nn.Linear(3, 2).state_dict())


@bugs("truncated", "global", "other-global")
def test_load(bug):
    file = io.BytesIO()
    torch.save({"global": nn.ReLU(), "other-global": range(3)}.get(bug, torch.ones(size())), file)
    torch.load(io.BytesIO(file.getvalue()[: -size()] if bug == "truncated" else file.getvalue()))


@bugs("key", "collate")
def test_data_loader(bug):
    class Rows(torch.utils.data.Dataset):
        def __len__(self):
            return 8

        def __getitem__(self, index):
            return {}["label"] if bug == "key" else torch.ones(index + 1)

    list(torch.utils.data.DataLoader(Rows(), batch_size=2, shuffle=True, num_workers=1))


def scripted(x: torch.Tensor, reshape: bool):
    return x.view(43, -1) if reshape else x @ x


@bugs("reshape", "matmul")
def test_torchscript(bug):
    torch.jit.script(scripted)(torch.ones(size(), 3), bug == "reshape")


@bugs("memory", "overflow")
def test_allocation(bug):
    torch.empty([2**40 * size()] * (1 if bug == "memory" else 2))


@bugs("item", "random", "in-place")
def test_vmap(bug):
    functions = {"item": torch.Tensor.item, "random": torch.rand_like, "in-place": torch.zeros(()).add_}
    torch.vmap(functions[bug])(torch.ones(size()))


@bugs("cuda", "xpu")
def test_no_device(bug):
    torch.ones(size(), device=bug)


@bugs("target", "dtype")
def test_loss(bug):
    target = torch.full([4], 50 + size(), dtype=torch.long if bug == "target" else torch.int16)
    F.cross_entropy(torch.randn(4, size()), target)
