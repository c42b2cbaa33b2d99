import numpy as np
import pytest
from benchmarks import harness
from benchmarks.harness import Peer, Settings, Skipped, close, compare


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """A clock that moves only when a contender says so."""
    now = [0.0]
    monkeypatch.setattr(harness.time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(harness.time, "sleep", lambda seconds: None)
    return now


def taking(clock, seconds, result):
    def run():
        clock[0] += seconds
        return result

    return run


def test_rows_give_times_and_whether_the_target_is_met(clock):
    slow = Peer("slow", taking(clock, 0.008, [1, np.inf]), close(0), target=3)
    quick = Peer("quick", taking(clock, 0.004, [1.25, np.inf]), close(0.5), target=3)
    rows = compare("job", taking(clock, 0.002, [1, np.inf]), slow, quick)
    assert [str(row) for row in rows] == [
        "| job | 2 ms | slow 8 ms | 4.00x | 3x | yes | largest 0 ≤ 0 |",
        "| job | 2 ms | quick 4 ms | 2.00x | 3x | **no** | largest 0.25 ≤ 0.5 |",
    ]


@pytest.mark.parametrize("wrong", [1.1, np.nan, np.inf])
def test_a_wrong_result_meets_no_target(clock, wrong):
    peer = Peer("peer", taking(clock, 1, [1.0]), close(0.01), target=2)
    (row,) = compare("job", taking(clock, 0.1, [wrong]), peer)
    assert not row.agrees
    assert "**no**" in str(row)


def test_results_of_different_shapes_do_not_broadcast():
    with pytest.raises(ValueError, match="shape"):
        close(0)(np.zeros(3), np.zeros((1, 3)))


def test_a_missing_data_file_skips(tmp_path):
    with pytest.raises(Skipped, match=r"koala\.obj"):
        Settings(tmp_path, 1).file("koala.obj")
