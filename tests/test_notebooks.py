"""The notebooks run in a Jupyter kernel, without warnings, and show pictures."""

import os
from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


@pytest.mark.tools
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_pictures(path, tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # so that the user's own kernels and settings stay out
        monkeypatch.setitem(os.environ, name, str(tmp_path / name))
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "notebooks are kept without outputs"
    nbclient.execute(notebook, cwd=tmp_path, timeout=600, startup_timeout=300)
    nbformat.write(notebook, tmp_path / path.name)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [each for each in outputs if each.output_type == "error" or each.get("name") == "stderr"] == []
    assert any("image/png" in each.get("data", ()) for each in outputs)
