"""The facts of a machine that has several values for one."""

from pytest_skipper.runtime.machine import Machine


def test_several_values_are_a_tuple_and_a_comma_is_just_text(monkeypatch):
    monkeypatch.setenv("VISIBLE", "0,1")
    supplied = {"device": ["CPU", "NPU:0", "xpu", "npu:1"], "chip": "Xeon, 2 sockets"}
    machine = Machine({}, supplied.get)
    assert machine.fact("device") == ("cpu", "npu", "xpu")
    assert machine.fact("accelerator") == ("npu", "xpu")
    assert machine.fact("chip") == "Xeon, 2 sockets"
    assert machine.fact("env.VISIBLE") == "0,1"


def test_a_capability_is_asked_of_the_targets_accelerator_unless_a_device_is_named():
    asked = []

    def supply_has(capability, device):
        asked.append(device)
        return device == "npu"

    machine = Machine({"accelerator": "npu"}, supply_has=supply_has)
    assert machine.has("graph_mode", None) == "true"
    assert machine.has("graph_mode", "cpu") == "false"
    assert machine.has("graph_mode", ("cpu", "npu")) == ("false", "true")
    assert asked == ["npu", "cpu"]
