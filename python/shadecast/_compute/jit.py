"""Compiles LLVM IR text with llvmlite: to machine code for this processor, or to PTX."""

import contextlib
import functools
import re
import warnings
import weakref
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from .._waiting import interruptibly

P = ParamSpec("P")
T = TypeVar("T")

# The driver compiles PTX for any later architecture, so a newer card gets the last of these.
_PTX_ARCHITECTURES = (50, 52, 60, 61, 70, 75, 80, 86, 89, 90)
# The oldest ISA that has all of them. Every CUDA 12 driver accepts it.
_PTX_ISA_FEATURE = "+ptx78"


class _MachineCode:
    """Keeps an execution engine open. The first compilation after its end closes the engine.

    A finalizer could do that, but would swallow a Ctrl-C that arrived meanwhile.
    """


_open_engines: dict[weakref.ref[_MachineCode], tuple[Any, Any]] = {}  # each with its module's context


def _run_on_worker_thread(function: Callable[P, T]) -> Callable[P, T]:
    """Signal handlers run on the main thread only, so llvmlite's finalizers then cannot swallow Ctrl-C."""

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return interruptibly(lambda: function(*args, **kwargs), is_long=True)

    return run


def compile_hot_kernel(ir: str, names: list[str], run_passes: bool) -> tuple[object, list[int]]:
    """compile_for_host for the core's SIMD kernels. On failure it warns and returns no addresses."""
    try:
        return compile_for_host(ir, names, 1 if run_passes else 2, run_passes=run_passes)
    except (ImportError, OSError, RuntimeError) as error:
        message = f"shadecast cannot compile native code, so it gives the same results slower: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        return None, []


@_run_on_worker_thread
def compile_for_host(
    ir: str, names: list[str], optimization: int, *, run_passes: bool = True
) -> tuple[object, list[int]]:
    """The owner of the machine code, and the address of each function in `names`.

    `optimization` is 0 to 3; 0 runs no IR passes and uses the fast instruction selector.
    Without `run_passes`, only the code generator optimizes.
    Raises RuntimeError if `ir` is invalid or lacks one of the functions.
    """
    from llvmlite import binding as llvm

    _close_unused_engines()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=optimization,
        jit=True,
    )
    with contextlib.ExitStack() as on_error:  # the cycle collector could free the context before its module
        # A context keeps every constant that it has seen, so it is not shared.
        context = on_error.enter_context(llvm.create_context())
        module = _parse_module(ir, machine, context)
        on_error.callback(module.detach)  # closing the context frees it, unless a failed engine already has
        if run_passes and optimization > 0:
            _optimize_module(module, machine, optimization)
        engine = llvm.create_mcjit_compiler(module, machine)
        on_error.pop_all()
    owner = _MachineCode()
    _open_engines[weakref.ref(owner)] = engine, context
    engine.finalize_object()
    addresses = [engine.get_function_address(name) for name in names]
    if 0 in addresses:
        raise RuntimeError(f"ir defines no function named {names[addresses.index(0)]!r}")
    return owner, addresses


@_run_on_worker_thread
def emit_ptx(ir: str, architecture: str) -> str:
    """PTX that runs on a card of `architecture`, such as "sm_90". Raises RuntimeError if `ir` is invalid."""
    from llvmlite import binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("nvptx64-nvidia-cuda").create_target_machine(
        cpu=_select_ptx_target(architecture), features=_PTX_ISA_FEATURE, opt=2
    )
    with llvm.create_context() as context, _parse_module(ir, machine, context) as module:
        _optimize_module(module, machine, 2)  # the lowest level that has GVN
        return str(machine.emit_assembly(module))


def _select_ptx_target(architecture: str) -> str:
    match = re.fullmatch(r"sm_([0-9]+)", architecture)
    if match is None or int(match[1]) < _PTX_ARCHITECTURES[0]:
        raise ValueError(f"architecture must be 'sm_{_PTX_ARCHITECTURES[0]}' or later, got {architecture!r}")
    return f"sm_{max(known for known in _PTX_ARCHITECTURES if known <= int(match[1]))}"


def _parse_module(ir: str, machine: Any, context: Any) -> Any:
    from llvmlite import binding as llvm

    # The parser takes default alignments from the data layout. No newline, so that line numbers stay.
    header = f'target datalayout = "{machine.target_data}" target triple = "{machine.triple}" '
    module = llvm.parse_assembly(header + ir, context)
    try:
        module.verify()
    except RuntimeError:
        module.close()
        raise
    return module


def _optimize_module(module: Any, machine: Any, level: int) -> None:
    from llvmlite import binding as llvm

    options = llvm.create_pipeline_tuning_options(speed_level=level)
    options.loop_unrolling = options.loop_interleaving = False
    options.loop_vectorization = options.slp_vectorization = False
    with llvm.create_pass_builder(machine, options) as builder:
        builder.getModulePassManager().run(module, builder)


def _close_unused_engines() -> None:
    for owner in list(_open_engines):
        if owner() is None:
            for resource in _open_engines.pop(owner, ()):  # a context must outlive its engine
                resource.close()
