"""assert_image_close, and the pytest plugin as a user's project meets it."""

import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from shadecast import sdf
from shadecast.testing import assert_image_close


def ball(radius=1.0, color="#e8794a", distance=4):
    scene = sc.Scene()
    scene.add(sdf.sphere(radius), sc.Material(color=color))
    return sc.render(scene, sc.Camera.look_at((0, 0, distance), (0, 0, 0), width=160, height=120), "color")


def test_rounding_passes_in_any_form(tmp_path):
    ball().save(tmp_path / "ball.png")
    for expected in (ball(), ball().color, ball().to_uint8(), sc.show(ball()), tmp_path / "ball.png"):
        assert_image_close(ball(1.00001), expected)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        ({"radius": 1.01}, {}),
        ({"color": "#e8814a"}, {}),
        ({"distance": 60, "color": "#4a79e8"}, {"distance": 60}),
    ],
    ids=["1% larger", "a little greener", "a few pixels in all"],
)
def test_visible_changes_fail(actual, expected, tmp_path):
    with pytest.raises(AssertionError, match="pixels differ"):
        assert_image_close(ball(**actual), ball(**expected), folder=tmp_path)


def test_a_failure_writes_both_pictures_and_marks_where_they_differ(tmp_path):
    expected = np.zeros((4, 5, 4), np.uint8)
    actual = expected.copy()
    actual[0, 0], actual[1, 2], actual[3, 3] = (99, 99, 99, 0), (0, 0, 0, 4), (0, 0, 0, 3)
    with pytest.raises(AssertionError, match=re.escape(str(tmp_path / "difference.png"))):
        assert_image_close(actual, expected, folder=tmp_path)
    assert_array_equal(sc.image.load(tmp_path / "actual.png"), actual)
    assert_array_equal(sc.image.load(tmp_path / "expected.png"), expected)
    red = (sc.image.load(tmp_path / "difference.png") == (255, 0, 0)).all(axis=-1)
    assert np.argwhere(red).tolist() == [[1, 2]]
    assert_image_close(actual, expected, tolerance=4)


def test_another_size_or_a_nan_fails(tmp_path):
    with pytest.raises(AssertionError, match="is 3 x 1, but should be 3 x 2"):
        assert_image_close(np.zeros((1, 3)), np.zeros((2, 3)), folder=tmp_path)
    with pytest.raises(AssertionError, match="actual holds NaN"):
        assert_image_close([[np.nan]], [[0.0]])


def test_depths_are_not_clamped_into_agreement():
    with pytest.raises(ValueError, match=r"sc\.show"):
        assert_image_close(np.full((2, 2), 3.0), np.full((2, 2), 4.0))


@pytest.fixture
def project(tmp_path):
    """Runs pytest on a project of one file."""

    def project(source, *arguments):
        (tmp_path / "test_it.py").write_text(source)
        command = [sys.executable, "-B", "-m", "pytest", f"--basetemp={tmp_path / 'temp'}", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        return result.returncode, result.stdout

    return project


GREYS = """
import numpy as np, pytest

@pytest.mark.parametrize("name", ["a/b", "a:b", "A"])
def test_grey(render_snapshot, name):
    render_snapshot(np.full((2, 2), {} * (name == "A"), np.uint8))
"""


@pytest.mark.tools
def test_references_are_written_only_on_request_and_compared_under_xdist(project, tmp_path):
    code, output = project(GREYS.format(100))
    assert (code, output.count("E   "), "3 failed" in output) == (1, 9, True), output
    assert not (tmp_path / "snapshots").exists()

    assert project(GREYS.format(100), "-n2", "--update-render-snapshots")[0] == 0
    references = sorted((tmp_path / "snapshots/test_it").iterdir())
    assert sorted(sc.image.load(each)[0, 0, 0] for each in references) == [0, 0, 100]

    code, output = project(GREYS.format(110))
    assert (code, "1 failed, 2 passed" in output) == (1, True), output
    assert sc.image.load(re.search(r"actual: (.*)", output)[1])[0, 0, 0] == 110


@pytest.mark.tools
def test_the_plugin_imports_nothing_until_it_is_used(project):
    source = """
import sys

def test_it():
    assert "_shadecast_pytest" in sys.modules
    assert not {"shadecast", "numpy"} & set(sys.modules)
"""
    code, output = project(source)
    assert code == 0, output
