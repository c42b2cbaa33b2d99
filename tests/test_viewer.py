"""The viewer: its half in the kernel, then the whole of it in JupyterLab in Chromium."""

import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadecast as sc
from shadecast import sdf
from solids import scene_of

pytest.importorskip("anywidget")

CAMERA = sc.Camera.look_at((0, 0, 5), (0, 0, 0), width=96, height=64)
RING = sdf.torus(1, sc.math.param("tube", 0.25)).rotate(45 * sc.math.time, (1, 0, 0))


def shown(viewer, **request):
    viewer._request = {**viewer._request, **request}
    return np.array(PIL.Image.open(io.BytesIO(viewer._reply["png"])))


def test_it_shows_what_its_camera_time_and_params_render():
    viewer = sc.view(RING, CAMERA)
    pixels = shown(viewer, right=90, zoom=1.25, values=[1.5, 0.1])
    assert_allclose(viewer.camera.position, (4, 0, 0), atol=1e-6)
    assert (viewer.time, viewer.params) == (1.5, {"tube": 0.1})
    assert_array_equal(
        pixels, sc.render(RING, viewer.camera, samples=4, time=1.5, params={"tube": 0.1}).to_uint8()
    )


def test_it_is_coarse_while_moving_with_the_same_framing():
    viewer = sc.view(RING, CAMERA, time=2)
    coarse, sharp = shown(viewer, moving=True), shown(viewer, moving=False)
    assert (coarse.shape, sharp.shape) == ((32, 48, 4), (64, 96, 4))
    assert np.abs(np.kron(coarse[..., 3], np.ones((2, 2))) - sharp[..., 3]).mean() < 12


def test_sliders_come_from_the_scene():
    assert sc.view(sdf.sphere(), CAMERA)._setup["ranges"] == []
    assert dict(sc.view(RING, CAMERA)._setup["ranges"]) == {"time": [0, 10], "tube": [0, 0.5]}
    viewer = sc.view(RING, CAMERA, sliders={"tube": (0.3, 0.6)}, time=2)
    assert (viewer.time, viewer.params) == (2, {"tube": 0.3})


def test_refresh_shows_edits_and_errors_reach_the_page():
    scene = scene_of(RING)
    viewer = sc.view(scene, CAMERA, output="depth")
    scene.add(sdf.sphere(4))
    viewer.refresh()
    assert shown(viewer)[..., 3].all()
    viewer._request = {**viewer._request, "values": [float("nan"), 1], "id": 7}
    assert viewer._reply == {"to": 7, "error": "ValueError: time must be finite, got nan"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sliders": {"tub": (0, 1)}}, "tube"),
        ({"sliders": {"tube": (1, 0)}}, "low"),
        ({"output": "z"}, "depth"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ValueError, match=message):
        sc.view(RING, CAMERA, **options)


CELLS = [
    """import shadecast as sc
ring = sc.sdf.torus(1, sc.math.param("<b>tube</b>", 0.25))
viewer = sc.view(ring, sc.Camera.look_at((0, 0, 5), (0, 0, 0), width=320, height=200))
viewer""",
    "print('state', *viewer.camera.position, *viewer.params.values())",
]
RUN_CELL = """index => {
    jupyterapp.shell.currentWidget.content.activeCellIndex = index;
    jupyterapp.commands.execute("notebook:run-cell");
}"""


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook of CELLS in a JupyterLab of its own."""
    pytest.importorskip("jupyterlab")
    cells = [
        {"cell_type": "code", "source": each, "metadata": {}, "outputs": [], "execution_count": None}
        for each in CELLS
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "it.ipynb").write_text(json.dumps(notebook))
    folders = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    token = secrets.token_hex()
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options, *offline]
    environment = {**os.environ, **folders, "JUPYTER_TOKEN": token, "IPYTHONDIR": str(tmp_path / "ipython")}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            deadline = time.monotonic() + 300
            while not list(tmp_path.glob("RUNTIME/jpserver-*.html")):  # written after the .json file
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
            port = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_text())["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/it.ipynb?token={token}"
        finally:
            server.terminate()


@pytest.mark.tools
@pytest.mark.skipif(shutil.which("chromium") is None, reason="needs chromium")
def test_dragging_scrolling_and_sliding_in_jupyterlab(lab, tmp_path):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(100_000)
        page.goto(lab)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        page.evaluate(RUN_CELL, 0)
        picture = page.locator(".shadecast-viewer img")
        picture.hover()
        picture.evaluate("img => { window.widths = []; img.onload = () => widths.push(img.naturalWidth) }")
        box = picture.bounding_box()
        x, y = box["x"] + 250, box["y"] + 100
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x - 180, y + 60, steps=10)  # 90 degrees around and 30 up
        page.mouse.up()
        page.mouse.wheel(0, 300)
        page.wait_for_function("widths.some(width => width < 320) && widths.at(-1) === 320")
        page.evaluate("widths = []")
        page.get_by_label("<b>tube</b>").fill("0.4")
        page.wait_for_function("widths.at(-1) === 320")
        page.evaluate(RUN_CELL, 1)
        state = page.locator(".jp-OutputArea-output", has_text="state").inner_text().split()[1:]
        page.screenshot(path=tmp_path / "lab.png")
    away = 5 * np.exp(0.5)
    assert_allclose(np.array(state, float), (away * np.sqrt(0.75), away / 2, 0, 0.4), atol=1e-4)
