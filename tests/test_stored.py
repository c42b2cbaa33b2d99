"""Pickles hold plain descriptions, and those that were written in each format still load.

A new format needs a new sample, which running this file writes. The old samples stay as they are.
"""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shadecast as sc
from gallery import CAMERA, SCENES, SUN
from shadecast import _stored, sdf
from shadecast import math as m
from solids import cube, scene_of

FOLDER = Path(__file__).parent / "stored"


def sample():
    scene, origin = scene_of(cube()), (0.25, 0.5, -1)
    return {
        "scenes": {name: make() for name, make in SCENES.items()},
        "camera": CAMERA,
        "frame": sc.Frame(depth=np.float32([[1, np.inf]])),
        "hits": scene.cast(origin, (0, 0, 1)),
        "crossings": scene.cast_all(origin, (0, 0, 1)),
        "closest": scene.closest_point(origin),
        "shadows": sc.shadow_map(scene, SUN, 16),
        "occlusion": sc.AmbientOcclusion(distance=2),
        "atlas": sc.Atlas([np.zeros((2, 2)), np.ones((2, 2))]),
        "outline": sdf.circle(2),
        "kernel": sc.kernel(lambda x: m.loop(2000, lambda i, total: total + x, 0)),
        "shader": sc.Shader(lambda s: s.uv.x * s.time),
    }


class OnlyDescriptions(pickle.Unpickler):
    def find_class(self, module, name):
        assert (module, name) == ("shadecast._stored", "restore") or module.startswith("numpy"), (
            module,
            name,
        )
        return super().find_class(module, name)


@pytest.mark.parametrize("version", [*range(1, _stored.FORMAT_VERSION + 1), "written now"])
def test_a_sample_loads_and_means_the_same(version):
    data = pickle.dumps(sample()) if version == "written now" else (FOLDER / f"{version}.pickle").read_bytes()
    loaded = OnlyDescriptions(io.BytesIO(data)).load()
    for name, scene in loaded["scenes"].items():
        sc.testing.assert_image_close(sc.render(scene, loaded["camera"]), sc.render(SCENES[name](), CAMERA))
    assert loaded["frame"].depth.tolist() == [[1, np.inf]]
    assert_allclose([loaded["hits"].t, *loaded["crossings"].t, loaded["closest"].distance], [1, 1, 2, 1])
    assert_allclose(loaded["shadows"].sample([(0.5, 9, 0.5), (1, -0.5, 0)], filter="hard"), [1, 0])
    assert loaded["occlusion"].distance == 2
    atlas = loaded["atlas"]
    assert_allclose([atlas.texture(atlas.uv(index, (0.5, 0.5))) for index in (0, 1)], [0, 1])
    assert loaded["outline"]((3, 4)) == pytest.approx(3)
    assert loaded["kernel"](0.5) == 1000
    assert_allclose(loaded["shader"](width=2, height=1, time=4), [[1, 3]])


def test_a_newer_format_is_refused_with_advice():
    restore, (version, *rest) = cube().__reduce__()
    with pytest.raises(ValueError, match="upgrade"):
        restore(version + 1, *rest)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with (FOLDER / f"{_stored.FORMAT_VERSION}.pickle").open("xb") as file:
        pickle.dump(sample(), file, protocol=4)
