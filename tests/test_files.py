import os
import stat

import pytest

from shadecast._files import checked_path, replacing


def save(path, content=b"new"):
    with replacing(path) as scratch:
        scratch.write_bytes(content)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.png").write_bytes(b"old")
    return tmp_path / "old.png"


@pytest.mark.parametrize("failure", [OSError("disk full"), ValueError("bad"), KeyboardInterrupt()])
def test_a_failure_changes_nothing(old, failure):
    def fail_half_way():
        with replacing(old) as scratch:
            scratch.write_bytes(b"half")
            raise failure

    with pytest.raises(type(failure)):
        fail_half_way()
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own(old):
    save(old.with_name("new.png"))
    assert old.with_name("new.png").stat().st_mode == old.stat().st_mode
    old.chmod(0o640)
    save(old)
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new", 0o640)


def test_a_write_protected_file_is_kept(old, monkeypatch):
    old.chmod(0o444)
    if os.geteuid() == 0:  # root may write anything
        monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(PermissionError, match=r"old\.png"):
        save(old)
    assert old.read_bytes() == b"old"


def test_a_link_is_followed(old):
    link = old.with_name("link.png")
    link.symlink_to(old.name)
    save(link)
    assert link.is_symlink()
    assert old.read_bytes() == b"new"


def test_the_longest_file_name_works(tmp_path):
    save(tmp_path / ("n" * 251 + ".png"))
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new"]


def test_errors_name_the_path_that_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere/a\.png"):
        save(tmp_path / "nowhere/a.png")
    with pytest.raises(IsADirectoryError, match=tmp_path.name):
        save(tmp_path)
    with pytest.raises(TypeError, match="path must be"):
        checked_path(3)
