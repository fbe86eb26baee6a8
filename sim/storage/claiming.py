"""Taking a folder for a run. Only what an earlier run provably wrote is ever removed."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sim.base.errors import InputError
from sim.base.files import PathLike, as_path
from sim.base.locking import locked
from sim.base.progress import notice
from sim.storage import layout, manifest
from sim.storage.checkpoint import Checkpoint
from sim.storage.layout import MANIFEST, PROGRESS, Layout


@contextmanager
def holding(out: PathLike | None) -> Iterator[None]:
    """Keep other writers out of the folder, if there is one."""
    if out is None:
        yield
        return
    path = as_path(out)
    existing = next(place for place in (path, *path.absolute().parents) if place.exists())
    if not existing.is_dir():
        raise InputError(f"--out needs a folder, and {existing} is a file")
    with locked(path):
        yield


@contextmanager
def reserved(out: PathLike | None, wanted: Layout, *, force: bool) -> Iterator[None]:
    """Hold a folder that is free, and change nothing in it yet."""
    with holding(out):
        check_free(out, wanted, force=force)
        yield


def check_free(out: PathLike | None, wanted: Layout, *, force: bool) -> None:
    """Refuse, before any work is done, a folder in which something would be replaced."""
    if out is None and force:
        raise InputError("--force needs --out")
    if out is None or force:
        return
    path = as_path(out)
    if _finished_run(path):
        raise InputError(
            f"{path} holds another run; choose another folder, or add --force to replace it"
        )
    if _unfinished_run(path):
        raise InputError(f"{path} holds an unfinished run; add --resume, or --force to discard it")
    for file in wanted.found_in(path):
        raise InputError(
            f"{path} already has a {file.relative_to(path).as_posix()}; choose another folder, or "
            f"add --force to replace it and keep it as {_spare_name(file).name}"
        )


def claim(out: Path, wanted: Layout, *, force: bool) -> None:
    """Clear a held folder for a new run: delete an earlier run's files, and rename others."""
    check_free(out, wanted, force=force)
    evidence_last = sorted(
        _finished_run(out) + _unfinished_run(out), key=lambda f: f.name in (MANIFEST, PROGRESS)
    )
    for file in evidence_last:
        file.unlink(missing_ok=True)
    set_aside(wanted.found_in(out))


def set_aside(files: Iterable[Path]) -> None:
    for file in files:
        spare = file.rename(_spare_name(file))
        notice(f"{file} is not as a run wrote it, so it is kept as {spare.name}")


def _spare_name(file: Path) -> Path:
    # Readers of a folder of Parquet files take every name that has no underscore in front.
    name = f"_{file.name}" if file.suffix == ".parquet" else file.name
    spares = (file.with_name(f"{name}.bak{n if n > 1 else ''}") for n in itertools.count(1))
    return next(spare for spare in spares if not os.path.lexists(spare))


def _finished_run(out: Path) -> list[Path]:
    """The files that a manifest vouches for. A table that was edited since is the user's."""
    try:
        saved = manifest.read_manifest(out)
    except InputError:
        return []
    listed = saved["files"]
    for each in layout.ALL:
        if each.kind == saved["kind"] and all(f"{name}.csv" in listed for name in each.tables):
            found = each.found_in(out) + [out / name for name in listed if layout.is_part(name)]
            return [
                file
                for file in found
                if file.is_file()
                and (file.suffix != ".csv" or manifest.file_checksum(file) == listed[file.name])
            ]
    return []


def _unfinished_run(out: Path) -> list[Path]:
    """The files of an unfinished run. It writes tables and plots only after its last game."""
    with suppress(InputError):
        setup, tally, done = Checkpoint.load(out)
        found = [out / PROGRESS, *(layout.game_parts(out) if setup.keep_games else [])]
        if done == (setup.games or 0) * len(tally.tables):
            found += [file for file in layout.TOURNAMENT.found_in(out) if file.name != MANIFEST]
        return [file for file in found if file.is_file()]
    return []
