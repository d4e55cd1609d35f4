version: 1
when: {device: meta}
entries:
  - tests: examples/test_ops.py::TestOps::test_op
    when: {op: [geqrf, histogram]}
    raises: [NotImplementedError, Unsupported]
    match: no fake impl or Meta kernel|Dynamo failed to run FX node with fake tensors
    reason: These ops have no meta kernel, though their outputs' shapes don't depend on the data.

  - tests: examples/test_ops.py::TestOps::test_op
    when:
      - {op: [masked_select, unique]}
      - {op: [cov, linalg.lstsq], backend: eager}
    raises: NotImplementedError
    match: no fake impl or Meta kernel
    reason: These ops read their inputs' values, and a meta tensor has none.

  - tests: examples/test_ops.py::TestOpsMETA::test_op_nonzero_*
    raises: NotImplementedError
    match: register_meta function for torch\.nonzero
    reason: The meta kernel declines to guess how many elements aren't zero.
