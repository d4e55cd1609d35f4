"""The ops that the toy device runs by itself. Every other op falls back to the CPU until it gets a kernel here."""

from toy import kernel


@kernel("add.out")
def add(left, right, alpha=1):
    return left + alpha * right


@kernel("mul.out")
def mul(left, right):
    return left * right


@kernel("neg.out")
def neg(tensor):
    return -tensor


@kernel("sin.out")
def sin(tensor):
    return tensor.sin()
