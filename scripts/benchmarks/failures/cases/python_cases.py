"""Plain checks, child processes and the operating system."""

import concurrent.futures
import ctypes
import datetime
import hashlib
import importlib
import json
import os
import pickle
import random
import socket
import subprocess
import sys
import tempfile
import time
import unittest
import uuid
import zipfile

import pytest
import torch
from labels import bugs

check = unittest.TestCase()


@bugs("dtype", "values", "layout")
def test_three_asserts(bug):
    x = torch.randn(3, 4)
    y = {"dtype": x.int(), "values": x + 1, "layout": x.t().contiguous().t()}[bug]
    assert y.is_floating_point()
    assert torch.equal(x, y)
    assert y.is_contiguous()


@bugs("grad", "leaf")
def test_assert_true(bug):
    x = torch.randn(3, requires_grad=bug != "grad") * 2
    check.assertTrue(x.requires_grad)
    check.assertTrue(x.is_leaf)


@bugs("half", "long")
def test_assert_dtype(bug):
    out = torch.randn(2).to(getattr(torch, bug))
    assert out.dtype == torch.float32


@bugs("small", "nan")
def test_assert_below(bug):
    error = torch.rand(9) * 1e-3 + (torch.nan if bug == "nan" else 0)
    assert error.max() < 1e-6


@bugs("small", "nan")
def test_assert_with_figure(bug):
    error = float("nan") if bug == "nan" else random.random() / 1000
    assert error < 1e-9, f"cosine distance {error} is above the threshold"


@bugs("keys", "order")
def test_assert_containers(bug):
    state = {f"layer{n}.weight": random.random() for n in range(random.randint(8, 20))}
    loaded = list(state)[1:] if bug == "keys" else list(state)[::-1]
    assert set(loaded) == set(state)
    assert loaded == list(state)


def expect_sorted(values):
    assert values == sorted(values)


@bugs("keys", "values")
def test_helper_with_one_check(bug):
    shuffled = [2, *random.sample(range(3, 99), 9), 1]
    expect_sorted(shuffled if bug == "keys" else [])
    expect_sorted(shuffled[1:])


def expect_like(actual, expected):
    assert actual.stride() == expected.stride()
    assert actual.storage_offset() == expected.storage_offset()


@bugs("stride", "offset")
def test_helper_with_two_checks(bug):
    x = torch.ones(random.randint(8, 30))
    expect_like(x[::2] if bug == "stride" else x[random.randint(1, 5) :], x)


@bugs("count", "names", "none")
def test_unittest_checks(bug):
    names = [f"buf{random.randrange(99)}" for _ in range(random.randint(3, 30))]
    check.assertIsNotNone(None if bug == "none" else names)
    check.assertEqual(len(names), 2 if bug == "count" else len(names))
    check.assertEqual(names, [])


@bugs("silent", "wording", "other-error")
def test_expected_error(bug):
    with check.assertRaisesRegex(RuntimeError, "must be positive"):
        if bug == "wording":
            torch.ones(-random.randint(1, 9))
        if bug == "other-error":
            torch.ones(2, 3) @ torch.ones(random.randint(4, 9), 2)


@bugs("first", "second")
def test_did_not_raise(bug):
    with pytest.raises(IndexError):
        torch.ones(3)[0 if bug == "first" else 7]
    with pytest.raises(IndexError):
        torch.ones(3)[-1]


@bugs("exit", "segfault", "abort")
def test_return_code(bug):
    code = {"exit": "exit(1)", "segfault": "os.kill(os.getpid(), 11)", "abort": "os.abort()"}[bug]
    done = subprocess.run([sys.executable, "-c", f"import os; {code}"])
    assert done.returncode == 0


@bugs("one", "two", "killed")
def test_child_status(bug, tmp_path):
    script = tmp_path / "train.py"
    script.write_text({"one": "exit(1)", "two": "exit(2)", "killed": "import os; os.kill(os.getpid(), 9)"}[bug])
    subprocess.run([sys.executable, script, f"--port={random.randint(2000, 60000)}"], check=True)


@bugs("import", "key", "other-import")
def test_child_exception(bug, tmp_path):
    script = tmp_path / "serve.py"
    script.write_text({"import": "import torch_npu", "key": "{}['rank']", "other-import": "import triton_xpu"}[bug])
    subprocess.run([sys.executable, script], check=True, capture_output=True)


@bugs("value", "type")
def test_child_output_in_message(bug):
    code = "int('fast')" if bug == "value" else "len(4)"
    done = subprocess.run([sys.executable, "-"], input=code, capture_output=True, text=True)
    assert not done.stderr, f"the example failed:\n{done.stderr}"


@bugs("undeclared", "header")
def test_compiler_output(bug, tmp_path):
    source = tmp_path / f"{uuid.uuid4().hex}.cpp"
    body = "int f() { return tanh_fast(1); }" if bug == "undeclared" else "#include <acl/acl.h>"
    source.write_text("\n" * random.randrange(40) + body)
    subprocess.check_output(["g++", "-fsyntax-only", source], stderr=subprocess.STDOUT)


@bugs("value", "zero")
def test_process_pool(bug):
    with concurrent.futures.ProcessPoolExecutor(1) as pool:
        pool.submit(*((int, "auto") if bug == "value" else (divmod, 1, 0))).result()


@bugs("key", "other-key", "decode")
def test_wrapped_cause(bug):
    try:
        json.loads("{" if bug == "decode" else "{}")["hidden_size" if bug == "key" else "num_heads"]
    except Exception as error:
        raise RuntimeError("could not load the model's configuration") from error


@bugs("reshape", "dtype")
def test_fail_in_handler(bug):
    try:
        x = torch.ones(random.choice([5, 7, 11]))
        x.view(2, -1) if bug == "reshape" else x.bitwise_not()
    except RuntimeError:
        pytest.fail("the forward pass raised")


@bugs("absent", "folder", "not-a-folder")
def test_open(bug):
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file:
        open({"absent": f"{folder}/model.pt", "folder": folder, "not-a-folder": f"{file.name}/model.pt"}[bug]).close()


@bugs("hccl", "ze-loader")
def test_shared_library(bug):
    ctypes.CDLL(f"lib{bug.replace('-', '_')}.so.1")


@bugs("module", "other-module", "name")
def test_import(bug):
    if bug == "name":
        from torch.nn import FlashLinear  # noqa: F401
    importlib.import_module("torch_npu" if bug == "module" else "flash_attn")


@bugs("in-use", "closed")
def test_bind(bug):
    with socket.create_server(("127.0.0.1", 0)) as first:
        address = first.getsockname()
        if bug == "closed":
            first.close()
            first.listen()
        socket.create_server(address)


@bugs("lambda", "lock")
def test_pickle(bug):
    import threading

    pickle.dumps((lambda: 0) if bug == "lambda" else threading.Lock())


@bugs("not-zip", "member")
def test_archive(bug):
    with tempfile.NamedTemporaryFile(prefix="ckpt_", suffix=".pt") as file:
        if bug == "member":
            zipfile.ZipFile(file.name, "w").close()
        zipfile.ZipFile(file.name).read("data.pkl")


@bugs("checksum", "size")
def test_download(bug):
    data = os.urandom(random.randint(10, 99999))
    if bug == "size":
        raise OSError(f"download of {uuid.uuid4()} stopped after {len(data):,} bytes at {time.ctime()}")
    raise OSError(f"invalid hash value (expected 5c106cde, got {hashlib.sha256(data).hexdigest()})")


@bugs("worker", "lock")
def test_time_limit(bug):
    waited = datetime.timedelta(seconds=random.uniform(1, 9000))
    what = f"worker {os.getpid()}" if bug == "worker" else "the build lock"
    raise TimeoutError(f"{datetime.datetime.now()}: gave up waiting for {what} after {waited}")


@bugs("first", "second")
def test_none(bug):
    x = torch.ones(2, requires_grad=True)
    y = torch.ones(2, requires_grad=True)
    (y if bug == "first" else x).sum().backward()
    x.grad.sum()
    y.grad.sum()


@bugs("one-op", "other-op")
def test_set_of_ops(bug):
    missing = {"aten.roll", "aten.flip", "aten.tril"} if bug == "one-op" else {"aten.sort", "aten.topk"}
    raise NotImplementedError(f"no lowering for {missing}")


@bugs("keyword", "other-keyword", "positional")
def test_call(bug):
    keywords = {"keyword": {"fused": True}, "other-keyword": {"layout": 1}}.get(bug, {})
    torch.nn.Linear(*[2, 2][: len(keywords) + 1], **keywords)
