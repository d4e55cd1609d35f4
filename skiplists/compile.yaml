version: 1
when: {backend: aot_eager}
entries:
  - tests: examples/test_ops.py::TestOps::test_op
    when: {op: cov}
    raises: Unsupported
    match: Data dependent operator
    reason: cov calls aten.equal, whose result Dynamo can't know while it traces.

  - tests: examples/test_ops.py::TestOps::test_op
    when: {op: linalg.lstsq}
    raises: Unsupported
    match: Dynamic shape operator
    reason: The shape of lstsq's residuals depends on the data, and the op has no fake kernel.
