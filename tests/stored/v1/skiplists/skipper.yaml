version: 1
root: ..
axes:
  device: {values: [my_npu]}
  flow: {values: [portable], param: runner.name}
targets:
  a2: {device: my_npu, chip: Model9}
policy: {require: [owner], max_skips: 10, fallback: report, accept_partial: [view], skip_passes: 3}
decorators:
  broken_on_npu: {action: xfail, when: {device: my_npu}}
