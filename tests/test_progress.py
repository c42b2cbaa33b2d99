import io

import pytest

from shadecast import _progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def written(monkeypatch):
    def written(stream, quiet_seconds=0, **options):
        monkeypatch.setattr("sys.stderr", stream)
        monkeypatch.setattr(_progress, "_QUIET_SECONDS", quiet_seconds)
        assert list(_progress.track("abcd", "letters", 4, **options)) == list("abcd")
        return stream.getvalue()

    return written


def test_a_terminal_shows_a_bar_and_then_wipes_it(written):
    _, first, *_, wiped, rest = written(Terminal()).split("\r")
    assert first.startswith("letters:  25%")
    assert "1/4" in first
    assert (wiped, rest) == (" " * len(first), "")


def test_logs_and_short_work_get_no_bar(written):
    assert written(io.StringIO()) == written(Terminal(), quiet_seconds=60) == ""


def test_it_can_be_turned_off(written, monkeypatch):
    assert written(Terminal(), enabled=False) == ""
    monkeypatch.setenv("SHADECAST_PROGRESS", "0")
    assert written(Terminal()) == ""
