import numpy as np
import pytest

import sim
from sim import InputError
from sim.base.files import read_arrays, replacing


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
