import errno
from pathlib import Path

import numpy as np
import pytest

import sim
from sim import InputError
from sim.base.files import read_arrays, replacing, write_text


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(OSError, match=r"full: .*file'$"), replacing(path) as file:
        file.write(b"half")
        raise OSError("full")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "old")]


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", weights=np.array([{}], object))
    with pytest.raises(InputError, match="pickle"):
        read_arrays(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("place", "kind"), [("missing/a.npz", FileNotFoundError), ("file/a.npz", NotADirectoryError)]
)
def test_a_failed_write_names_its_file(tmp_path, place, kind):
    (tmp_path / "file").touch()
    with pytest.raises(kind) as raised:
        sim.learn(sim.Rules(target=500), games=1, seed=1).save(tmp_path / place)
    assert raised.value.filename == str(tmp_path / place)


@pytest.fixture
def refusals(monkeypatch):
    """Each item makes one `os.replace` fail, as it does on Windows while a file is held."""
    left, replace = [], Path.replace

    def unless_held(file, to):
        if left:
            raise left.pop()
        return replace(file, to)

    monkeypatch.setattr(Path, "replace", unless_held)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    return left


def test_a_run_outlasts_a_scanner_that_holds_its_files(tmp_path, refusals, undrawn):
    refusals += [PermissionError(errno.EACCES, "Access is denied")] * 5
    bots = ["threshold:300", "threshold:500"]
    result = sim.tournament(bots, games=10, rules=sim.Rules(target=500), out=tmp_path)
    assert not refusals
    assert sim.report(tmp_path).to_dict() == result.to_dict()


def test_a_run_outlasts_a_save_of_its_progress_that_is_refused_for_good(
    tmp_path, refusals, undrawn, caplog
):
    refusals += [PermissionError(errno.EACCES, "Access is denied")] * 11
    bots = ["threshold:300", "threshold:500"]
    result = sim.tournament(bots, games=10, rules=sim.Rules(target=500), out=tmp_path)
    assert not refusals
    assert caplog.text.count("progress was not saved this time") == 1
    assert sim.report(tmp_path).to_dict() == result.to_dict()


def test_a_file_that_is_held_for_good_is_named_and_left_as_it_was(tmp_path, refusals):
    refusals += [PermissionError(errno.EACCES, "Access is denied")] * 1000
    (tmp_path / "file").write_text("old")
    with pytest.raises(PermissionError, match=r"denied: .*file'$"):
        write_text(tmp_path / "file", "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
