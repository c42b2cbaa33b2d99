"""The code in the README, the manual and the demo runs, and the links lead somewhere."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import shadecast as sc
from solids import cube

ROOT = Path(__file__).parents[1]
each_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


@each_page
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        blank_lines = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback points into the page
        exec(compile(blank_lines + block[1], page, "exec"), names)


@each_page
def test_the_links_on_a_page_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_reference_matches_the_docstrings():
    pages = runpy.run_path(str(ROOT / "docs/examples/reference.py"))["pages"]()
    assert "`sc.render(scene, camera=None" in pages["sc.md"]
    stale = [name for name in pages if (ROOT / "docs/api" / name).read_text(encoding="utf-8") != pages[name]]
    assert not stale, "run ./dev format"


@pytest.mark.parametrize("arguments", [[], ["cube.obj"]], ids=["alone", "with a file"])
def test_the_demo_shows_a_solid_the_fractal_and_a_mesh(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["demo.py", *arguments])
    cube().save("cube.obj")
    runpy.run_path(str(ROOT / "docs/examples/demo.py"), run_name="__main__")
    thirds = np.array_split(sc.image.load("demo.png").astype(int), 3, axis=1)
    orange, yellow, blue = (third[..., 0] - third[..., 2] for third in thirds)
    assert min((orange > 60).mean(), (yellow > 60).mean(), (blue < -60).mean()) > 0.05
