"""Facts that are read from a test's parameters."""


def test_no_parameter_can_end_the_run_or_put_an_address_in_a_fact(project):
    project.write(
        "test_a.py",
        """
        import functools, pytest
        from unittest import mock

        class Unprintable:
            def __str__(self): raise RuntimeError("no device")
        class Exits:
            def __str__(self): raise SystemExit(3)
        class Skips:
            def __str__(self): pytest.skip("no device")
        class NoText:
            def __str__(self): return 3
        class Lazy:
            def __getattr__(self, name): raise RuntimeError("not built")
        class Numbered:
            def __str__(self): return f"op {id(self)}"

        ODD = [Unprintable(), Exits(), Skips(), NoText(), Lazy(), Numbered(), object(), mock.Mock()]
        ODD.append(functools.partial(lambda: 0))
        rows = [pytest.param(odd, odd, [odd], odd, id=str(number)) for number, odd in enumerate(ODD)]

        @pytest.mark.parametrize("device, op, dtype, other", rows)
        def test_odd(device, op, dtype, other): pass

        @pytest.mark.parametrize("op, other", [(max, "0xdeadbeef")], ids=["plain"])
        def test_plain(op, other): pass
        """,
    )
    project.registry("- {tests: test_a.py, when: {params: {other: x}}, reason: Asks for the parameter.}")
    assert project.pytest(expect=0).tally == "10 passed"
    facts = project.results("facts")
    assert facts.pop("test_plain[plain]") == {"op": "max", "params.other": "0xdeadbeef"}
    assert list(facts.values()) == [{"params.other": None}] * 9
