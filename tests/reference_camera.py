"""The camera and the point of the worked examples, in Unity's left-handed world."""

import numpy as np

from shadecast import transforms as tf

POSITION, FOV, WIDTH, HEIGHT, NEAR, FAR = (0, 1, -10), 60, 1920, 1080, 0.3, 1000
X = (2, 3, 0)
VIEW = np.array([(1, 0, 0, 0), (0, 1, 0, -1), (0, 0, -1, -10), (0, 0, 0, 1)], float)

CONVENTIONS = [
    {"convention": convention, "flip_y": flip_y}
    for convention in ("opengl", "zero_to_one", "reversed")
    for flip_y in (False, True)
]


def projection(kind="perspective", *, fov=FOV, **convention):
    if kind == "orthographic":
        return tf.orthographic(10, WIDTH / HEIGHT, NEAR, FAR, **convention)
    return tf.perspective(fov, WIDTH / HEIGHT, NEAR, FAR, **convention)


def points_in_front(rng, count=101):
    """View-space points between the clipping planes."""
    return rng.uniform((-5, -5, -500), (5, 5, -1), (count, 3))
