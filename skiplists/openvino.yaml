version: 1
when: {backend: openvino}
entries:
  - tests: examples/test_openvino.py::TestOpenVINO::test_op
    when: {op: [std, var, var_mean]}
    unless: {op: [std.unbiased, var.unbiased, var_mean.unbiased]}
    raises: AssertionError
    within: {rel: 0.02}
    reason: The variance of a whole tensor is divided by n, not by n - 1.

  - tests: examples/test_openvino.py::TestOpenVINO::test_op
    when: {op: [masked.amax, masked.amin, masked.argmin, masked.logsumexp]}
    raises: AssertionError
    match: Expected (nan|0\.0) but got
    reason: These reductions lose a NaN that PyTorch propagates.

  - tests: examples/test_openvino.py::TestOpenVINO::test_op
    when: {op: bfloat16}
    raises: AssertionError
    match: 'torch\.float16 != torch\.bfloat16'
    reason: A bfloat16 output comes back as float16.

  - tests: examples/test_openvino.py::TestOpenVINO::test_op
    when: {op: squeeze.multiple}
    raises: AssertionError
    match: attribute 'shape' do not match
    reason: An empty list of dimensions squeezes all of them, where PyTorch squeezes none.
