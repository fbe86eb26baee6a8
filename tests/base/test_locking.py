import errno
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from sim.base.locking import InUse, locked


def test_there_are_never_two_holders(tmp_path):
    inside, counts = [], []

    def contend(_):
        for _ in range(300):
            with suppress(InUse), locked(tmp_path):
                inside.append(1)
                time.sleep(0)
                counts.append(len(inside))
                inside.pop()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(contend, range(4)))
    assert set(counts) == {1}
    assert not list(tmp_path.iterdir())


def test_a_folder_is_held_under_any_name_until_the_outermost_block_ends(tmp_path):
    (tmp_path / "link").symlink_to("run")
    with locked(tmp_path / "run"), ThreadPoolExecutor(1) as pool:
        with locked(tmp_path / "run"):
            pass
        with pytest.raises(InUse, match="link is in use"):
            pool.submit(locked(tmp_path / "link").__enter__).result()


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
@pytest.mark.parametrize("after_a_killed_run", [False, True])
def test_a_file_system_without_locks_is_still_written_to(
    tmp_path, monkeypatch, caplog, number, after_a_killed_run
):
    def refuse(*_):
        raise OSError(number, "No locks available")

    if after_a_killed_run:
        (tmp_path / ".dice10000.lock").write_text("1\nanother-host\n")
    monkeypatch.setattr("fcntl.flock", refuse)
    with locked(tmp_path):
        assert "cannot be locked" in caplog.text
    assert not list(tmp_path.iterdir())
