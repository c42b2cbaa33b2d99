import numpy as np
import pytest
from benchmarks._pictures import Picture, Tolerance

TOLERANCE = Tolerance(hits_percent=1, percentile=90, depth=0.01, degrees=1)


def wall(columns=slice(0, 8), depth=2, normal=(0, 0, 1)):
    picture = Picture(np.full((8, 16), np.inf, np.float32), np.zeros((8, 16, 3), np.float32))
    picture.depth[:, columns], picture.normal[:, columns] = depth, normal
    return picture


@pytest.mark.parametrize(
    ("ours", "acceptable"),
    [
        (wall(depth=2.005), [True, True, True]),
        (wall(columns=slice(1, 9)), [False, True, True]),
        (wall(depth=2.02), [True, False, True]),
        (wall(normal=(0, 0, -1)), [True, True, False]),
        (wall(normal=(0, 0, 0)), [True, True, False]),
    ],
)
def test_each_kind_of_difference_is_found(ours, acceptable):
    assert [difference.acceptable for difference in TOLERANCE(ours, wall())] == acceptable


def test_two_empty_pictures_do_not_agree():
    empty = wall(columns=slice(0))
    assert not any(difference.acceptable for difference in TOLERANCE(empty, empty))
