"""A small CUDA kernel and fixtures for the tests of the device runtime."""

import struct

import numpy as np
import pytest

from shadecast._compute.devices import THREADS_PER_BLOCK, get_device, list_devices

CANCELLED = -1

# Each thread waits `delay` nanoseconds, then stores `value` plus its index, or CANCELLED.
_FILL_IR = """
@cancelled = addrspace(1) global i32 0
{global_definition}

define internal i32 @add(i32 %a, i32 %b) alwaysinline {{
  %sum = add i32 %a, %b
  ret i32 %sum
}}

define ptx_kernel void @kernel(ptr addrspace(1) %arguments, i32 %first_block) {{
entry:
  %result = alloca i32
  %output = load ptr addrspace(1), {arguments}
  %delay_address = getelementptr i8, {arguments}, i64 8
  %delay = load i64, ptr addrspace({space}) %delay_address
  %value_address = getelementptr i8, {arguments}, i64 16
  %value = load i32, ptr addrspace({space}) %value_address
  %grid_index = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @add(i32 %first_block, i32 %grid_index)
  %first_thread = mul i32 %block, 128
  %index = add i32 %first_thread, %thread
  %start = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  store i32 -1, ptr %result
  br label %poll
poll:
  %flag = load volatile i32, ptr addrspace(1) @cancelled
  %is_cancelled = icmp ne i32 %flag, 0
  br i1 %is_cancelled, label %exit, label %wait
wait:
  %now = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  %elapsed = sub i64 %now, %start
  %is_early = icmp slt i64 %elapsed, %delay
  br i1 %is_early, label %poll, label %finish
finish:
  %sum = add i32 %value, %index
  store i32 %sum, ptr %result
  br label %exit
exit:
  %element = getelementptr i32, ptr addrspace(1) %output, i32 %index
  %stored = load i32, ptr %result
  store i32 %stored, ptr addrspace(1) %element
  ret void
}}
"""
FILL_IR = _FILL_IR.format(
    global_definition="@arguments = addrspace(4) global [24 x i8] zeroinitializer, align 16",
    arguments="ptr addrspace(4) @arguments",
    space=4,
)
FILL_IR_WITH_POINTER = _FILL_IR.format(global_definition="", arguments="ptr addrspace(1) %arguments", space=1)


def get_device_or_skip(name):
    if name == "cuda" and "cuda:0" not in list_devices():
        pytest.skip("needs an NVIDIA GPU")
    return get_device(name)


def launch_fill(device, kernel, output, value, delay_seconds=0.0, cost=1.0):
    arguments = struct.pack("<QqI4x", output.address, round(delay_seconds * 1e9), value)
    device.launch(kernel, arguments, output.size // THREADS_PER_BLOCK, cost, [output])


def allocate_blocks(device, block_count):
    return device.empty((block_count * THREADS_PER_BLOCK,), np.int32)


def compile_timed_fill(device):
    """The kernel after a first launch without delay, so that its next launch is asynchronous."""
    kernel = device.compile(FILL_IR)
    output = allocate_blocks(device, 1)
    for _ in range(3):
        launch_fill(device, kernel, output, 0)
        device.synchronize()
    return kernel


def assert_filled(array, value):
    np.testing.assert_array_equal(array, np.arange(value, value + len(array)))
