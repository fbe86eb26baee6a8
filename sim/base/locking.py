"""One writer to a folder at a time, among processes and threads."""

import errno
import itertools
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sim.base.errors import InputError
from sim.base.progress import notice

_LOCK = ".dice10000.lock"
_held: set[tuple[int, Path]] = set()


class InUse(InputError):
    """A folder that another writer holds."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder, made if need be, and leave nothing behind if nothing is written to it.

    A thread may nest these. The system lets go when a process ends, however that happens.
    """
    folder, named = Path(os.path.realpath(folder)), folder
    holder = threading.get_ident(), folder
    if holder in _held or (folder.is_dir() and not os.access(folder, os.W_OK)):
        yield  # what cannot write needs no lock, and a write will say so for itself
        return
    new = list(itertools.takewhile(lambda place: not place.exists(), (folder, *folder.parents)))
    with ExitStack() as undo:
        undo.callback(_remove_if_empty, new)
        folder.mkdir(parents=True, exist_ok=True)
        _acquire(folder / _LOCK, named, undo)
        undo.callback(_held.discard, holder)
        _held.add(holder)
        yield


def _acquire(file: Path, folder: Path, undo: ExitStack) -> None:
    import filelock

    try:
        # A soft lock is only a file, which a killed run would leave in every later one's way.
        undo.enter_context(filelock.FileLock(file, timeout=0, fallback_to_soft=False))
    except filelock.Timeout:
        raise InUse(
            f"{folder} is in use by another run; wait for it to end, or choose another folder"
        ) from None
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP):
            raise
        notice(f"{folder} cannot be locked ({error.strerror}), so keep other runs out of it")
    # The file goes while it is still held: filelock turns down a lock on a removed file, so
    # there are never two holders. Windows refuses this, and there filelock removes it afterwards.
    undo.callback(_remove, file)


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
