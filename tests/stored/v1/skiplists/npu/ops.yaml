version: 1
when: {accelerator: my_npu}
owner: "@npu-team"
entries:
  - tests:
      - test_ops.py::test_known
      - test_chang*
      - {test: test_fixed, params_regex: ^float}
    except: test_changed_back
    when: [{python: ">=3.10", packages: {pytest: ">=7"}}, {env: {MODE: full}}]
    unless: {chip: Model1*}
    raises: [NotImplementedError]
    match: no kernel
    during: [setup, call]
    reason: There is no kernel.
    issue: https://example.org/issues/412
    expires: 2027-06-30

  - {tests: test_fallback, strict: false, cause: untriaged, reason: Wrong sums.}
  - {tests: TestOps::test_crashes, naming: pytorch, action: skip, cause: crash, reason: Segfault in the driver.}
  - {tests: test_driver.py, action: skip, cause: unsupported, during: import, reason: There is no driver.}
