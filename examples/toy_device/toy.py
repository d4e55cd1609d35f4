"""A toy accelerator for PyTorch that needs no hardware, only a C++ compiler.

`register()` builds toy.cpp, the first time, and adds the device to torch. `kernel` gives it an op of its own.
"""

import hashlib
import os
import subprocess
import sys
import types
from pathlib import Path

import torch

SOURCE = Path(__file__).with_name("toy.cpp")

_kernels = torch.library.Library("aten", "IMPL", "PrivateUse1")


def register(name="toy"):
    """Make `name` a device, with a module `torch.<name>` like `torch.cuda`."""
    torch.ops.load_library(str(build()))
    torch.utils.rename_privateuse1_backend(name)
    torch._register_device_module(name, _device_module(name))
    torch.utils.generate_methods_for_privateuse1_backend()


def kernel(op):
    """Register a function as the device's kernel for an op with an `out` argument, such as "add.out".

    The function gets CPU tensors that share the device's memory, and returns the result.
    """

    def register_kernel(function):
        def run(*args, out, **kwargs):
            inputs = [torch.ops.toy.memory(it) if isinstance(it, torch.Tensor) else it for it in args]
            result = function(*inputs, **kwargs)
            return out.resize_(result.shape).copy_(result)

        _kernels.impl(op, run)
        return function

    return register_kernel


def build(source=SOURCE):
    """The compiled runtime. It is kept in the user's cache, under a name that changes with its source and torch."""
    home = Path(torch.__file__).parent
    digest = hashlib.sha256(source.read_bytes() + torch.__version__.encode()).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    library = cache / "toy-device" / f"toy-{digest[:16]}.so"
    if library.exists():
        return library

    library.parent.mkdir(parents=True, exist_ok=True)
    # Several test workers may build at once, and none may load a file that another is still writing.
    unfinished = library.with_suffix(f".{os.getpid()}.tmp")
    command = [os.environ.get("CXX", "c++"), source, "-o", unfinished, "-std=c++20", "-shared", "-fPIC"]
    command += [f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"]
    command += ["-isystem", home / "include", "-isystem", Path(sys.prefix) / "include"]  # conda's are in the second.
    command += ["-L", home / "lib", "-lc10", "-ltorch_cpu"]
    subprocess.run(command, check=True)
    return unfinished.replace(library)


def _device_module(name):
    module = types.ModuleType(f"torch.{name}")
    module.is_available = lambda: True
    module.is_initialized = lambda: True
    module.device_count = lambda: 1
    module.current_device = lambda: 0
    module.get_device_name = lambda device=None: "Toy 1"
    module.synchronize = lambda device=None: None
    # Random ops fall back, and so use the CPU's generator.
    module.manual_seed_all = lambda seed: None
    module.get_rng_state = lambda device=None: torch.get_rng_state()
    module.set_rng_state = lambda state, device=None: torch.set_rng_state(state)
    module._is_in_bad_fork = lambda: False
    return module
