import io

import pytest

import sim
from sim.pages.page import show


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("is_old", [False, True])
def test_an_old_windows_console_gets_no_escape_codes(monkeypatch, is_old):
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: is_old)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    show(sim.rules(), terminal := Terminal())
    assert ("\x1b" in terminal.getvalue()) != is_old
