"""The names that torch and its backends give to devices, backends, dtypes and capabilities."""

DEVICES = frozenset(
    "cpu cuda meta mps xpu npu hpu xla lazy mtia mlu musa maia ipu vulkan tpu openreg privateuse1".split()
)
BACKENDS = frozenset(
    "eager dynamo aot_eager inductor cudagraphs openvino onnxrt tensorrt tvm openxla ipex hpu_backend"
    " torchair executorch portable xnnpack coreml qnn vulkan".split()
)
#: The dtypes that PyTorch's disabled-test list drops from the end of a test's name.
CLASSIC_DTYPES = frozenset(
    "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128".split()
)
DTYPES = CLASSIC_DTYPES | frozenset(
    "uint16 uint32 uint64 complex32 qint8 qint32 quint8 quint4x2 quint2x4 float4_e2m1fn_x2 float8_e4m3fn"
    " float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu".split()
)
#: The short names that people type for dtypes.
DTYPE_SYNONYMS = {
    "half": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
    "fp32": "float32",
    "double": "float64",
    "fp64": "float64",
    "long": "int64",
}
CPU_FLAGS = frozenset(
    "sse4_2 fma f16c avx avx2 avx_vnni avx512f avx512bw avx512dq avx512vl avx512_vnni avx512_bf16 avx512_fp16"
    " amx_tile amx_bf16 amx_int8 amx_fp16 asimd asimddp bf16 i8mm sve sve2".split()
)
CAPABILITIES = CPU_FLAGS | {"bfloat16", "float16", "float64", "rocm", "multi_device"}
