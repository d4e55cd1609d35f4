"""Errors of CUDA, NPU and XPU. No device raised these: they are written in the shapes that bug reports show."""

import datetime
import random
from random import choice, randint

import torch
from labels import bugs


def amount():
    return choice([f"{randint(1, 999)}.00 MiB", f"{random.uniform(1, 79):.2f} GiB", f"{randint(0, 999)} bytes"])


def moment(pattern):
    return f"{datetime.datetime(2026, 1, 1) + datetime.timedelta(seconds=randint(0, 3 * 10**7)):{pattern}}"


def frames():
    lines = [f"frame #{n}: <unknown function> + {randint(0, 2**24):#x} ({randint(2**46, 2**47):#x})" for n in range(9)]
    return choice(["", "\nException raised from run at Stream.cpp:44 (most recent call first):\n" + "\n".join(lines)])


def npu_status(status="ERR00100 PTA call acl api failed"):
    where = f"PID:{randint(50, 10**6)}, Device:{randint(0, 7)}, RankID:{choice([-1, 0, 3])}"
    return f"[ERROR] {moment('%Y-%m-%d-%H:%M:%S')} ({where}) {status}"


def cann_stamp():
    return f"[PID: {randint(50, 10**6)}] {moment('%Y-%m-%d-%H:%M:%S')}.{randint(100, 999)}.{randint(100, 999)}"


def npu_call(op, code):
    place = f"{op.lower()}:build/CMakeFiles/torch_npu.dir/compiler_depend.ts:{randint(20, 400)}"
    return f"{place} NPU function error: call aclnn{op} failed, error code is {code}\n{npu_status()}\n"


@bugs("address", "assert", "image", "misaligned")
def test_cuda_error(bug):
    what = {
        "address": "an illegal memory access was encountered",
        "assert": "device-side assert triggered",
        "image": "no kernel image is available for execution on the device",
        "misaligned": "misaligned address",
    }[bug]
    raise RuntimeError(f"CUDA error: {what}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1{frames()}")


@bugs("failed", "unsupported", "other-call")
def test_cublas(bug):
    status = "NOT_SUPPORTED" if bug == "unsupported" else "EXECUTION_FAILED"
    call = "cublasDgemv" if bug == "other-call" else "cublasSgemm"
    raise RuntimeError(f"CUDA error: CUBLAS_STATUS_{status} when calling `{call}( handle, opa, opb, m, n, k, &alpha)`")


@bugs("status", "engine")
def test_cudnn(bug):
    no_engine = "GET was unable to find an engine to execute this computation"
    raise RuntimeError(f"cuDNN error: CUDNN_STATUS_BAD_PARAM{frames()}" if bug == "status" else no_engine)


@bugs("device", "host")
def test_cuda_memory(bug):
    if bug == "host":
        raise torch.OutOfMemoryError(f"CUDA error: out of memory{frames()}")
    others = "".join(f"Process {randint(9, 10**6)} has {amount()} memory in use. " for _ in range(randint(0, 3)))
    raise torch.OutOfMemoryError(
        f"CUDA out of memory. Tried to allocate {amount()}. GPU {randint(0, 7)} has a total capacity of 79.15 GiB of "
        f"which {amount()} is free. {others}Of the allocated memory {amount()} is allocated by PyTorch."
    )


@bugs("system", "usage", "other-system")
def test_nccl(bug):
    summary, name, last = {
        "system": ("unhandled system error", "ncclSystemError", f"Error while creating /dev/shm/nccl-{tag(6)}"),
        "usage": ("invalid usage", "ncclInvalidUsage", f"Duplicate GPU detected : rank {randint(0, 7)} and rank 0"),
        "other-system": ("unhandled system error", "ncclSystemError", "Call to ibv_reg_mr failed"),
    }[bug]
    raise torch.distributed.DistBackendError(
        f"NCCL error in: /pytorch/torch/csrc/distributed/c10d/NCCLUtils.cpp:{randint(50, 99)}, {summary} (run with "
        f"NCCL_DEBUG=INFO for details), NCCL version 2.{randint(18, 28)}.3\n{name}: A call failed.\nLast error:\n{last}"
    )


def tag(length):
    return "".join(random.choices("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", k=length))


@bugs("broadcast", "allreduce")
def test_watchdog(bug):
    work = f"SeqNum={randint(1, 999)}, OpType={bug.upper()}, NumelIn={randint(1, 10**9)}, Timeout(ms)=600000"
    raise torch.distributed.DistBackendError(
        f"[Rank {randint(0, 7)}] Watchdog caught collective operation timeout: WorkNCCL({work}) "
        f"ran for {randint(600001, 600999)} milliseconds before timing out.{frames()}"
    )


@bugs("shared", "registers")
def test_triton(bug):
    resource = "shared memory" if bug == "shared" else "registers"
    raise RuntimeError(f"out of resource: {resource}, Required: {randint(2**17, 2**19)}, Hardware limit: 101376.")


@bugs("double", "complex", "dimensions", "other-op")
def test_aclnn_parameter(bug):
    dtype = "DT_COMPLEX64" if bug == "complex" else "DT_DOUBLE"
    supported = ",".join(random.sample(["DT_FLOAT", "DT_FLOAT16", "DT_INT32", "DT_BFLOAT16"], 4))
    detail = f"Tensor self not implemented for {dtype}, should be in dtype support list [{supported},]."
    if bug == "dimensions":
        detail = "The self tensor cannot be larger than 8 dimensions."
    call = npu_call("Cast" if bug == "other-op" else "Add", 161002)
    raise RuntimeError(f"{call}{cann_stamp()} AclNN_Parameter_Error(EZ1001): {detail}\n")


@bugs("161002", "507018", "561103")
def test_aclnn_code(bug):
    raise RuntimeError(npu_call("InplaceCopy", bug) + frames())


@bugs("dtype", "other-dtype", "shape")
def test_older_aclnn(bug):
    detail = f"self not implemented for {'DT_INT8' if bug == 'dtype' else 'DT_INT16'}, should be in dtype support list"
    if bug == "shape":
        detail = f"the size of tensor self [{randint(1, 9)},{randint(1, 99)}] must match the size of tensor other"
    raise RuntimeError(f"call aclnnMul failed, detail:EZ1001: {cann_stamp()} {detail}\n{npu_status()}")


@bugs("aicore", "vector", "other-vector")
def test_npu_kernel(bug):
    code, unit = (507015, "aicore") if bug == "aicore" else (507035, "vector core")
    why = "the ub address out of bounds" if bug == "vector" else "the instruction is not aligned"
    raise RuntimeError(
        f"operator():build/CMakeFiles/torch_npu.dir/compiler_depend.ts:{randint(20, 50)} NPU function error: "
        f"c10_npu::acl::AclrtSynchronizeStreamWithTimeout(copy_stream), error code is {code}\n{npu_status()}\n"
        f"[Error]: The {unit} execution is abnormal.\nEZ9999: Inner Error!\nEZ9999{cann_stamp()} (EZ9999):  The error "
        f"from device(chipId:{randint(0, 7)}, dieId:0), serial number is {randint(1, 3000)}, core id is "
        f"{randint(0, 40)}, dump info: pc start: {randint(2**44, 2**45):#x}\n        TraceBack (most recent call last):"
        f"\n       The extend info: errorStr: {why}. fixp_error0 info: {randint(0, 2**26):#x}"
    )


@bugs("matmul", "conv")
def test_npu_queue(bug):
    raise RuntimeError(
        "The Inner error is reported as above. The process exits for this inner error, and the current working "
        f"operator name is {'aclnnMatmul' if bug == 'matmul' else 'Conv2D'}.\nSince the operator is called "
        f"asynchronously, the stacktrace may be inaccurate.\n{npu_status()}"
    )


@bugs("memory", "feature", "format")
def test_npu_status(bug):
    if bug == "memory":
        raise RuntimeError(
            f"NPU out of memory. Tried to allocate {amount()} (NPU {randint(0, 7)}; 60.97 GiB total capacity; "
            f"{amount()} already allocated; {amount()} free; {amount()} reserved in total by PyTorch)"
        )
    what = "Only contiguous_format or preserve_format is supported." if bug == "format" else "Jit compile is off."
    raise RuntimeError(f"{what}\n{npu_status('ERR01007 OPS feature not supported')}")


@bugs("lost", "resources", "host")
def test_xpu_runtime(bug):
    code, name = {"lost": (20, "DEVICE_LOST"), "resources": (40, "OUT_OF_RESOURCES")}.get(
        bug, (38, "OUT_OF_HOST_MEMORY")
    )
    raise RuntimeError(f"Native API failed. Native API returns: {code} (UR_RESULT_ERROR_{name})")


@bugs("eig", "geqrf", "overload")
def test_xpu_missing_op(bug):
    op = {"eig": "linalg_eig", "geqrf": "geqrf", "overload": "linalg_eig.out"}[bug]
    raise NotImplementedError(f"The operator 'aten::{op}' is not currently implemented for the XPU device.")


@bugs("matmul", "convolution", "aspect")
def test_onednn(bug):
    if bug == "aspect":
        raise RuntimeError("Required aspect fp64 is not supported on the device")
    raise RuntimeError(f"could not create a primitive descriptor for the {bug} primitive.{frames()}")


@bugs("memory", "no-device")
def test_xpu_memory(bug):
    memory = f"XPU out of memory. Tried to allocate {amount()}. GPU {randint(0, 3)} has a total capacity of 11.93 GiB."
    raise RuntimeError(memory if bug == "memory" else "No XPU devices are available.")
