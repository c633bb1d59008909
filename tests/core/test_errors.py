import errno

import pytest

from biopitch.core.errors import InputError, MachineError, is_machine_failure


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.EIO, "Input/output error"),
        FileNotFoundError("E:/night 3/owl.wav"),
        MemoryError(),
        ImportError("libcudart.so.13: cannot open shared object file"),
        MachineError("no GPU is usable"),
        RuntimeError("CUDA error: an illegal memory access was encountered"),
        RuntimeError("cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes"),
        Exception("[ONNXRuntimeError] : 6 : RUNTIME_EXCEPTION : std::bad_alloc"),
    ],
)
def test_the_machines_failures_are_known_even_when_wrapped(error):
    assert is_machine_failure(error)
    wrapped = RuntimeError("my tracker failed")
    wrapped.__cause__ = error
    assert is_machine_failure(wrapped)


@pytest.mark.parametrize(
    "error", [InputError("CUDA out of memory.wav: not audio"), ValueError("barracuda.wav is empty"), IndexError(3)]
)
def test_other_failures_belong_to_the_call(error):
    assert not is_machine_failure(error)
