"""Random entries over a small suite, and what a registry does to that suite."""

from itertools import product

from skip_registry.decision import decide
from skip_registry.model.test_id import TestId

TARGETS = {
    "cpu": {"device": "cpu"},
    "gpu": {"device": "cuda"},
    "compiled": {"device": "cpu", "backend": "inductor"},
    "both": {"device": "cuda", "backend": "inductor"},
}


FILES = ("test_a.py", "test_b.py")


OWN_FACTS = {
    **{TestId(file, ("test_x",)): {} for file in FILES},
    **{TestId(file, ("test_y",), dtype): {"dtype": dtype} for file, dtype in product(FILES, ("int8", "float16"))},
    **{
        TestId("test_a.py", (f"TestG{device.upper()}", f"test_z_{device}"), None, ("test_z", "TestG")): {
            "device": device
        }
        for device in ("cpu", "meta")
    },
}


SELECTORS = [*FILES, "test_x", "test_y", "test_a.py::test_x", "test_b.py::test_y", "test_y[int8]", "test_*", "TestG"]


CONDITIONS = [
    {"device": "cuda"},
    {"device": ["cpu", "cuda"]},
    {"device": ["cpu", "meta"]},
    {"backend": "inductor"},
    {"dtype": ["int8", "float16"]},
    [{"device": "cuda"}, {"backend": "inductor"}],
    {"target": ["cpu", "both"]},
]


def random_entry(rng):
    entry = {"tests": rng.sample(SELECTORS, rng.randint(1, 3)), "reason": "R."}
    entry |= rng.choice(
        [{}, {}, {"raises": "ValueError"}, {"strict": "false"}, {"action": "skip", "cause": "untriaged"}]
    )
    for key, chance, choices in (("when", 0.5, CONDITIONS), ("unless", 0.15, CONDITIONS), ("except", 0.15, SELECTORS)):
        if rng.random() < chance:
            entry[key] = rng.choice(choices)
    return entry


def run_facts(name):
    accelerator = {"accelerator": "cuda"} if TARGETS[name]["device"] == "cuda" else {}
    return {"target": name, **TARGETS[name], **accelerator}


def decision(registry, test, target):
    return decide(registry.index, test, (run_facts(target) | OWN_FACTS[test]).get)


def effect(registry, test, target):
    decided = decision(registry, test, target)
    if decided.action != "xfail":
        return decided.action
    return decided.strict, {(tuple(it.entry.signature.raises), it.entry.signature.match) for it in decided.applied}
