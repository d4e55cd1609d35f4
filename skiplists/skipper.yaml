# The registry of the suites in examples/. Every entry is a failure that torch 2.13 or OpenVINO 2026.5 really has.
version: 1
policy: {require: [signature]}
