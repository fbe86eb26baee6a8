import numpy as np
import pytest

from sim import InputError
from sim.base.files import read_arrays, replacing


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as file:
        file.write(b"half")
        raise OSError("full")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "old")]


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", weights=np.array([{}], object))
    with pytest.raises(InputError, match="pickle"):
        read_arrays(tmp_path / "a.npz")
