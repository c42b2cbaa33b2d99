"""Assembles PTX with NVIDIA's ptxas, which needs no GPU."""

import functools
import importlib.metadata
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


@functools.cache
def find_ptxas() -> str | None:
    """The ptxas of the `test` extra's wheel, or else of an installed CUDA toolkit."""
    try:
        files = importlib.metadata.files("nvidia-cuda-nvcc-cu12") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    return next((str(file.locate()) for file in files if file.name == "ptxas"), shutil.which("ptxas"))


def assemble_ptx(ptx: str, architecture: str) -> str:
    """The report of `ptxas -v`: registers, stack and spills. Raises RuntimeError if ptxas rejects `ptx`."""
    ptxas = find_ptxas()
    if ptxas is None:
        pytest.skip("needs ptxas: pip install nvidia-cuda-nvcc-cu12")
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "kernel.ptx").write_text(ptx)
        command = [ptxas, "-v", f"--gpu-name={architecture}", "kernel.ptx", "-o", "kernel.cubin"]
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"ptxas failed for {architecture}:\n{result.stderr}")
    return result.stdout + result.stderr
