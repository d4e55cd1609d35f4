"""Adds the toy device to torch before any test is collected."""

import kernels  # noqa: F401
import toy

toy.register("toy")
