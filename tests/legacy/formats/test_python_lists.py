"""Lists that are literals in Python source."""

from support.legacy_lists import PLAIN_SUITE, imported, skipped


def test_python_lists_match_as_k_does_and_are_never_run(project):
    project.write("test_a.py", PLAIN_SUITE)
    project.write(
        "skip_list.py",
        """
        open("ran", "w")
        skip_dict = {
            f"{somewhere}/test_a.py": (
                # No kernel.
                "_X",
                "p[b",
                "test_fused"
                "test_y",
            ),
            "test_b.py": None,
        }
        """,
    )
    summary = imported(project, "python", "skip_list.py")
    assert "skip_list.py:7: rejected: a missing comma" in summary
    assert skipped(project) == {test for test, _ in project.outcomes("--skipper-mode=off", "-k", "_X or p[b")}
    assert not (project.path / "ran").exists()


def test_executorchs_patterns_are_by_flow_and_ignore_parameters(project):
    project.write(
        "test_a.py",
        """
        import types, pytest
        @pytest.mark.parametrize("test_runner", [types.SimpleNamespace(name=it) for it in "ab"], ids=["a", "argmax"])
        class TestOps:
            def test_argmax_dim(self, test_runner): pass
            def test_add(self, test_runner): pass
        """,
    )
    project.write("flows.py", 'def make(name): return TestFlow(name, skip_patterns=["argmax"])\nFLOW = make("b")')
    imported(project, "python", "flows.py")
    assert skipped(project) == {"TestOps::test_argmax_dim[argmax]"}


def test_executorchs_xfails_are_strict_and_its_parameters_skip(project):
    project.write(
        "test_a.py",
        """
        import types, pytest
        flows = [types.SimpleNamespace(name=name) for name in ("nxp_m55", "other")]
        @pytest.mark.parametrize("test_runner", flows, ids=["m55", "other"])
        class TestOps:
            def test_lstm_big(self, test_runner): pass
            @pytest.mark.parametrize("dynamic", [True, False])
            def test_add(self, test_runner, dynamic): pass
        """,
    )
    project.write(
        "flows.py",
        """
        def make(target="m55"):
            return TestFlow(
                name=f"nxp_{target}",
                xfail_patterns=["test_lstm"],
                param_skip_reasons={"dynamic": {True: "Fixed shapes."}},
                skip_tags=["big"],
            )
        FLOW = make()
        """,
    )
    assert "flows.py:6: the field skip_tags" in imported(project, "python", "flows.py")
    changed = {test: outcome for test, outcome in project.outcomes() if outcome != "PASSED"}
    assert changed == {"TestOps::test_lstm_big[m55]": "FAILED", "TestOps::test_add[True-m55]": "SKIPPED"}


def test_a_map_of_ids_isnt_taken_for_keywords(project):
    project.write("ids.py", 'IDS_TO_SKIP = {"t/test_c.py": "flaky"}')
    assert "import nodeid-map" in project.skipper("import", "python", "ids.py", expect=2).stderr
    assert list(project.files(".")) == ["ids.py"]


def test_intels_lists_are_about_the_machine(project):
    project.write("test/test_upstream.py", "def test_crashy(): pass")
    project.write(
        "ops/test/test_a.py",
        """
        import pytest
        @pytest.mark.parametrize("device", ["cpu"], ids=["device_cpu"])
        def test_load(device): pass
        def test_dlpack(): pass
        def test_large(): pass
        """,
    )
    project.write("ops/test/test_b.py", "def test_any(): pass")
    project.write(
        "ops/test/skip_list_common.py",
        """
        UP = "../../test"
        skip_dict = {
            f"{UP}/test_upstream.py": ("test_crashy",),
            # Skipped due to #2309, see https://example.org/org/repo/blob/main/test/a.py#L7
            "test_a.py": ("device_cpu",),
            "test_b.py": None,
        }
        skip_dict["test_c.py"] = ("test_late",)
        """,
    )
    project.write("ops/test/skip_list_win_arc.py", 'skip_dict = {"test_a.py": ("test_large",)}')
    project.write("ops/test/windows_skip_dict.py", 'skip_dict = {"test_b.py": ["test_b.py::"], "test_a.py": ["dlp"]}')
    project.write("ops/test/skip_list_next.py", 'skip_dict = {"test_a.py": ("test_new",)}')
    summary = project.skipper("import", "python", "test", "--set", "device=xpu", cwd="ops").stdout
    assert "6 lines read: 6 imported, 0 merged as duplicates, 0 rejected." in summary
    assert "with --set:\n  test/skip_list_next.py:1: next\n" in summary
    assert "skip_list_common.py:8: a change to skip_dict" in summary
    rows = project.skipper("list", "--format", "json", cwd="ops").json["tests"]
    assert [row["issue"] for row in rows if "device_cpu" in row["test"]] == ["#2309"]

    def skipped_on(machine):
        return skipped(project, ".", "../../test", f"--skipper-set=device=xpu,{machine}", cwd="ops/test")

    common = {"test_crashy", "test_load[device_cpu]"}
    assert skipped_on("os=linux,target=arc") == common
    assert skipped_on("os=windows") == common | {"test_dlpack", "test_any"}
    assert skipped_on("os=windows,target=arc") == common | {"test_dlpack", "test_any", "test_large"}


def test_therocks_sections_become_conditions(project):
    project.write("test_a.py", PLAIN_SUITE)
    project.write("generic.py", 'skip_tests = {"gfx942": {"nn": ["x_out"]}, "common": {"nn": ["test_y"]}}')
    imported(project, "python", "generic.py")
    assert skipped(project) == {"TestA::test_y"}
    assert skipped(project, "--skipper-set=chip=gfx942") == {"TestA::test_y", "test_x_out"}
