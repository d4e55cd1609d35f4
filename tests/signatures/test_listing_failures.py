"""The whole way: a run fails, `update --add` lists it, and a later run has the same bug or another."""

import random

import pytest


def list_failures(project, *arguments, **options):
    """A run in which nothing passes looks like a broken machine, so `update` must be told to trust it."""
    project.registry()
    project.pytest("--tb=no", "-rN", "--skipper-results=results", *arguments, expect=1, **options)
    project.skipper("update", "results", "--add", "--trust")
    return b"".join(project.files().values()).decode()


@pytest.mark.torch
def test_a_new_bug_in_a_listed_test_turns_the_run_red(project):
    project.write(
        "test_a.py",
        """
        import os, subprocess, sys
        import numpy as np, torch
        NEW = "NEW" in os.environ
        x = torch.ones(3)
        def test_assert():
            assert torch.is_floating_point(x.int() if NEW else x)
            assert torch.allclose(x, x + 1e-3)
        def test_close(): torch.testing.assert_close(x * torch.nan if NEW else x + 1e-3, x)
        def test_code(): raise RuntimeError(f"call aclnnAdd failed, error code is {507018 if NEW else 161002}")
        def test_long():
            assert not NEW
            assert {"shape": 1, "dtype": 2} == {"shape": 1, "dtype": 3}
        def test_child(): subprocess.run([sys.executable, "-Sc", f"raise SystemExit({139 if NEW else 1})"], check=True)
        def test_compile():
            def backend(graph, inputs): raise KeyError("new") if NEW else NotImplementedError("old")
            torch.compile(lambda x: x + 1, backend=backend)(x)
        def test_numpy(): np.testing.assert_allclose(np.ones(5 if NEW else 3) + 1e-3, np.ones(3))
        def test_key(): raise KeyError("layer12_weight_3" if NEW else 7)
        """,
    )
    list_failures(project)
    assert project.pytest("--assert=plain", "-k", "not compile").tally == "1 deselected, 7 xfailed"
    changed = project.pytest("--tb=short", env={"NEW": "1"})
    assert changed.tally == "8 failed"
    assert "the error was at most 0.005, and is now nan" in changed.text
    assert "the code was 161002, and is now 507018" in changed.text


def test_the_same_bug_stays_expected_on_another_night(project):
    project.write(
        "test_a.py",
        """
        import datetime, os, tempfile, uuid
        N = int(os.environ["PYTHONHASHSEED"])
        now = datetime.datetime(2027, 1 + N, 4 + 9 * N, 2 + N, 17)
        def test_iso(): raise RuntimeError(f"{now.isoformat()} device lost")
        def test_ctime(): raise RuntimeError(f"{now.ctime()} device lost")
        def test_hash(): raise RuntimeError(f"graph {['3fa9c2d1', 'b07e55aa'][N]} failed")
        def test_temporary():
            with tempfile.NamedTemporaryFile(prefix="model_", suffix=".onnx") as file:
                raise RuntimeError(f"cannot parse {os.path.basename(file.name)}")
        def test_worker(): raise RuntimeError(f"cache gw{N} is locked")
        def test_host(): raise RuntimeError(f"rank 0 on runner-{['x7k2p', 'm4q9z'][N]} failed")
        def test_sign(): raise RuntimeError(f"got index {[5, -7][N]} for garbage")
        def test_garbage(): raise RuntimeError(f"max diff {[3.5e12, float('nan')][N]} too big")
        def test_path(tmp_path): open(tmp_path / "x")
        def test_address(): raise RuntimeError(repr(object()))
        def test_ids(): raise RuntimeError(f"job {uuid.uuid4()} {uuid.uuid4().hex} pid {os.getpid()}")
        def test_units(): raise RuntimeError(f"out of memory; {['512.00 MiB', '1.20 GiB'][N]} is free")
        def test_set(): raise ValueError(f"no kernel for {set('abcdef')} on npu")
        def test_long_set(): raise ValueError(f"no ops { {f'aten::{c * 20}' for c in 'abcdefghijkl'} } on npu")
        def test_surrogate(): raise OSError("bad name \\udcff here")
        """,
    )
    list_failures(project, env={"PYTHONHASHSEED": "0"})
    assert project.pytest(env={"PYTHONHASHSEED": "1"}).tally == "15 xfailed"


def test_no_secret_reaches_a_file_and_a_new_secret_still_fits(project):
    project.write(
        "test_a.py",
        """
        import os, subprocess
        TOKEN = os.environ["MY_TOKEN"]
        WHO = TOKEN[-5:]
        def test_url(): raise OSError(f"cannot fetch https://{WHO}:{WHO}@hub.example/w.pt?token={WHO}")
        def test_command(): subprocess.run(["false", "--api-key", WHO * 2, f"-I/home/{WHO}/chip"], check=True)
        def test_variable(): assert TOKEN == "x"
        def test_environment(): assert "ABSENT" in {"MY_TOKEN": TOKEN}
        def test_spaces(): open(f"/Users/{WHO} User/Private Folder/data.bin")
        def test_cause():
            raise RuntimeError("no login") from PermissionError(f"{TOKEN} has expired")
        """,
    )
    project.commit()
    list_failures(project, env={"MY_TOKEN": "FAKE-and-long-enough-for-pytest-to-abridge-user1"})
    project.skipper("dashboard", "--output", "dashboard.html")
    written = [*project.files().values(), *project.files("results").values(), project.read("dashboard.html").encode()]
    written.append(project.skipper("report", "results", "--format", "markdown", expect=None).stdout.encode())
    assert [word for word in (b"FAKE", b"user1", b"Private Folder") if word in b"".join(written)] == []
    assert project.lint() == []
    assert project.pytest(env={"MY_TOKEN": "other-user2"}).tally == "6 xfailed"


def test_a_statement_is_still_found_after_the_checkout_has_moved(project):
    project.write("test_a.py", "def test_a():\n    assert not __name__\n")
    del project.env["PYTHONDONTWRITEBYTECODE"]
    assert "at: assert not __name__" in list_failures(project)
    project.path = project.path.rename(project.path.with_name("moved"))
    assert project.pytest().tally == "1 xfailed"


def random_value(rng, depth=0):
    if depth == 2 or rng.random() < 0.5:
        text = "".join(rng.choices("abc d'", k=rng.choice([1, 3, 12, 26, 27, 28, 29, 30, 300])))
        return rng.choice([text, rng.randrange(9), 10 ** rng.randrange(50), rng.random()])
    size = rng.randrange(9)
    values = [random_value(rng, depth + 1) if depth or size < 4 else rng.randrange(9) for _ in range(size)]
    return rng.choice([values, tuple(values), dict(zip("hgfedcba", values, strict=False)), set(map(str, values))])


@pytest.mark.parametrize("learned", ["-q", "-vv", "--assert=plain"])
def test_a_signature_fits_however_pytest_shows_an_assert(project, learned):
    rng = random.Random(0)
    checks = ["a == 9", "9 == a", "9 in [a]", "a is None", "not [a]", "None, [a]", "a == 9, 'differs:'"]
    bodies = [f"    a = {random_value(rng)!r}\n    assert {check}\n" for check in checks * 20]
    project.write("test_a.py", "".join(f"def test_{n}():\n{body}" for n, body in enumerate(bodies)))
    list_failures(project, learned, env={"CI": "true"})
    for option, env in [("-q", {}), ("-v", {"FORCE_COLOR": "1"}), ("-vv", {"CI": "true"}), ("--assert=plain", {})]:
        project.pytest(option, "--tb=no", env=env, expect=0)
        assert list(project.results().values()) == ["xfailed"] * len(bodies)


@pytest.mark.torch
def test_hundreds_of_opinfo_failures_from_twenty_causes_stay_twenty_entries(project):
    project.write(
        "test_a.py",
        """
        import torch
        from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
        from torch.testing._internal.common_methods_invocations import unary_ufuncs
        from torch.testing._internal.common_utils import TestCase
        OPS = [op for op in unary_ufuncs if op.name.isalpha() and torch.half in op.dtypes and not op.variant_test_name]
        OPS = [op for op in OPS if op.name != "frexp"]
        NAMES = [op.name for op in OPS[:45]]
        DTYPES = {torch.double: "DT_DOUBLE", torch.half: "DT_FLOAT16", torch.int8: "DT_INT8", torch.bool: "DT_BOOL"}

        def on_the_backend(op, x):
            number = NAMES.index(op.name)
            if number < 12:  # Twelve ops are missing.
                raise NotImplementedError(f"Could not run 'aten::{op.name}' with arguments from the 'NPU' backend.")
            if x.dtype in DTYPES:  # So are four dtypes.
                raise RuntimeError(
                    f"call aclnn{op.name.title()} failed, error code is 161002\\n[PID: {id(x)}] "
                    f"AclNN_Parameter_Error(EZ1001): self not implemented for {DTYPES[x.dtype]}, should be in "
                    f"dtype support list [{NAMES[number:]}]."
                )
            if x.dtype == torch.int16:
                raise RuntimeError(f"{op.name}: the tensor at {id(x):#x} is not aligned to {number} bytes")
            if x.dtype == torch.int32:
                return op(x).flatten()
            return op(x) + (torch.nan if x.dtype == torch.bfloat16 else 0.01 + number / 1000)

        class TestOps(TestCase):
            @ops(OPS[:45], allowed_dtypes=[*DTYPES, torch.float, torch.bfloat16, torch.int16, torch.int32])
            def test_op(self, device, dtype, op):
                x = torch.full([3, 3], 1.5 if op.name == "acosh" else 0.5).to(dtype)
                self.assertEqual(on_the_backend(op, x), op(x), exact_dtype=False)

        instantiate_device_type_tests(TestOps, globals(), only_for="cpu")
        """,
    )
    registry = list_failures(project)
    assert len(project.listed()) > 300
    assert registry.count("raises:") == 20
