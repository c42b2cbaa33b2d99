"""What a build says when a library is missing. The wheel and pip's installs are checked by .ci/run."""

import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.tools
@pytest.mark.skipif(shutil.which("cmake") is None, reason="needs cmake")
def test_cmake_names_every_missing_library_and_how_to_install_it(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("TBB", "embree", "Eigen3", "hwy")]
    command = ["cmake", "-G", "Ninja", "-S", Path(__file__).parents[1], "-B", tmp_path, *hidden]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode != 0
    for package in ("libtbb-dev", "libembree-dev", "libeigen3-dev", "libhwy-dev"):
        assert f"sudo apt-get install {package}\n" in result.stderr
    assert "conda install -c conda-forge embree\n" in result.stderr
