"""The thread count, and containers' CPU quotas."""

import pytest

import shadecast as sc
from shadecast import _threads


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, 0),
        ("0::/pod/job:1", {"pod/cpu.max": "400000 100000", "pod/job:1/cpu.max": "800000 100000"}, 4),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/hidden", version_1("cpu,cpuacct", 200_000), 2),
        ("1:cpu:/\n0::/", version_1("cpu", -1), 0),
        ("0::/", {}, 0),
    ],
)
def test_a_containers_quota(groups, files, cores, tmp_path):
    tree = {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{name}": text for name, text in files.items()}}
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _threads._quota(tmp_path) == cores


def test_a_system_without_cgroups_has_no_quota(tmp_path):
    assert _threads._quota(tmp_path) == 0


def test_the_default_count_keeps_within_the_quota(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_threads, "_quota", lambda: 1)
        sc.set_threads(None)
        limited = sc.get_threads()
    sc.set_threads(None)
    assert limited == 1


@pytest.mark.parametrize("count", [0, -1, 1.5])
def test_a_bad_thread_count(count):
    with pytest.raises((ValueError, TypeError), match="n must"):
        sc.set_threads(count)
