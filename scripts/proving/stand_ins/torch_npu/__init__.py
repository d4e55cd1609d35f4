"""Stands in for Ascend's package, so that its copies of torch's tests run on the toy device."""

import importlib

importlib.import_module("kernels")
importlib.import_module("toy").register("npu")
