"""Stands in for Ascend's package, which needs an NPU, so that Ascend's copies of torch's tests run on the toy device."""

import importlib

importlib.import_module("kernels")
importlib.import_module("toy").register("npu")
