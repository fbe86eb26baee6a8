import errno
import io
import os
import sys

import pytest

from sim.cli.main import main


@pytest.fixture
def failing_output(monkeypatch, tmp_path):
    """Make every write to standard output fail with an error of this number."""
    with (tmp_path / "output").open("w") as file:

        def failing_output(number):
            class Failing(io.StringIO):
                fileno = file.fileno

                def write(self, text):
                    if text:
                        raise OSError(number, os.strerror(number))

            monkeypatch.setattr(sys, "stdout", Failing())

        yield failing_output


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL], ids=["posix", "windows"])
@pytest.mark.parametrize("command", ["rules", "rules --json", "play threshold --set target=500"])
def test_a_closed_pipe_ends_a_command_quietly(capsys, failing_output, number, command):
    failing_output(number)
    assert main(command.split()) == 0
    assert "error" not in capsys.readouterr().err


def test_a_full_disk_is_no_closed_pipe(capsys, failing_output):
    failing_output(errno.ENOSPC)
    assert main(["rules"]) == 1
    assert capsys.readouterr().err.startswith("error:")
