"""Files that are either whole or absent, and arrays without pickle."""

import errno
import os
import re
import time
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from sim.base.errors import InputError
from sim.base.limits import MAX_SAVED_BYTES

PathLike = str | os.PathLike[str]
_PAUSES = (0.01, 0.05, 0.1, 0.2, 0.5, 1, 1, 2, 2, 3)
"""The seconds between tries to move a file: about ten in all."""


def as_path(given: PathLike) -> Path:
    """A path as a user typed it. An empty one, as from an unset variable, is not this folder."""
    if not os.fspath(given).strip():
        raise InputError("a path is empty; write . for the current folder")
    if "\0" in os.fspath(given):
        raise InputError(f"a path cannot hold a null character: {os.fspath(given)!r}")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on ~unknown)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file under another name, and move it into place only once it is complete."""
    draft = path.parent / f".{path.name}.{uuid.uuid4().hex}.tmp"
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    except OSError as error:  # it names the draft, or no file at all
        raise OSError(error.errno or errno.EIO, error.strerror or str(error), str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def move(file: Path, to: Path) -> None:
    """Give a file another name, in place of any file that has it.

    Windows refuses while a virus scanner or a sync client has either open, so this waits for those.
    """
    for pause in _PAUSES:
        try:
            file.replace(to)
            return
        except PermissionError:
            time.sleep(pause)
    file.replace(to)


def drafted(file: Path) -> str | None:
    """The name of the file that a draft was to become; None if `replacing` did not make it."""
    found = re.fullmatch(r"\.(.+)\.[0-9a-f]{32}\.tmp", file.name)
    return found[1] if found else None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, refused if it is missing or past the limit."""
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            content = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if too_large or len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
    return content


def write_arrays(path: Path, arrays: Mapping[str, Any], *, compress: bool = False) -> None:
    import numpy as np

    with replacing(path) as file:
        (np.savez_compressed if compress else np.savez)(file, **arrays)


def read_arrays(path: Path) -> dict[str, Any]:
    """The arrays of an .npz file. Its checksums are verified and nothing is unpickled."""
    import numpy as np

    try:
        with path.open("rb") as file:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_SAVED_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_SAVED_BYTES:,} bytes")
                if damaged := archive.testzip():
                    raise ValueError(f"the checksum of {damaged} is wrong")
            file.seek(0)
            return dict(np.load(file, allow_pickle=False))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from None
