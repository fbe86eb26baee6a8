"""Taking a folder for a run. Only what an earlier run provably wrote is ever removed.

A run that replaces another is made in a *stage*, a folder inside the other's, and moves out of it
once it is whole. So whatever stops the new run, the old one is still there.
"""

import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sim.base.errors import InputError
from sim.base.files import PathLike, as_path, move, replacing
from sim.base.locking import locked
from sim.base.progress import notice
from sim.storage import layout, manifest
from sim.storage.layout import MANIFEST, PROGRESS, Layout
from sim.storage.saved_tournament import Checkpoint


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
    if intact_files(path):
        raise InputError(
            f"{path} holds another run; choose another folder, or add --force to replace it"
        )
    if run_to_resume(path) != path or _unfinished_run(path):
        raise InputError(f"{path} holds an unfinished run; add --resume, or --force to discard it")
    if in_the_way := wanted.found_in(path):
        file = in_the_way[0]
        raise InputError(
            f"{path} already has a {file.relative_to(path).as_posix()}; choose another folder, or "
            f"add --force to replace it and keep it as {_spare_name(file).name}"
        )


def is_free(out: Path, wanted: Layout) -> bool:
    """Whether a run can be made in the folder itself, as it would replace nothing."""
    return not (wanted.found_in(out) or run_to_resume(out) != out)


def run_to_resume(out: Path) -> Path:
    """The folder of the run that was begun last: `out`, or a stage in it."""
    begun = [stage for stage in layout.stages_in(out).values() if (stage / PROGRESS).exists()]
    return begun[-1] if begun else out


def new_stage(out: Path) -> Path:
    stage = out / f"{layout.STAGE}{max(layout.stages_in(out), default=0) + 1}"
    stage.mkdir()
    return stage


@contextmanager
def staging(out: Path, wanted: Layout, *, force: bool) -> Iterator[Path]:
    """Give a folder to write a whole run in, and move that run to `out` if all goes well."""
    with reserved(out, wanted, force=force):
        stage = new_stage(out)
        try:
            yield stage
            move_in(stage, wanted)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def move_in(stage: Path, wanted: Layout) -> None:
    """Put a stage's finished run in place of the old one. If any file cannot move, none does."""
    out = stage.parent
    # An old manifest goes first and the new one comes last, so none ever lists a mix of files.
    old = sorted({*intact_files(out), *_unfinished_run(out)}, key=lambda f: f.name != MANIFEST)
    new = [file for file in reversed(wanted.found_in(stage)) if file.name != PROGRESS]
    kept = {file: _spare_name(file) for file in wanted.found_in(out) if file not in old}
    moves = [(file, stage / "replaced" / file.relative_to(out)) for file in old]
    moves += [*kept.items(), *((file, out / file.relative_to(stage)) for file in new)]
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
            undo.callback(shutil.move, target, source)
        undo.pop_all()
    for file, spare in kept.items():
        _say_kept(file, spare)
    for each in layout.stages_in(out).values():
        shutil.rmtree(each, ignore_errors=True)
    for draft in layout.drafts_in(out):
        draft.unlink(missing_ok=True)


def replace_pages(out: Path, pages: dict[str, bytes]) -> None:
    """Write a saved run's report and plots again, and set aside any that may have been edited."""
    saved = manifest.read_manifest(out)
    written = saved.get("pages", {})
    for name, content in pages.items():
        file = out / name
        is_ours = file.is_file() and (
            manifest.file_checksum(file) == written.get(name) or file.read_bytes() == content
        )
        if os.path.lexists(file) and not is_ours:
            set_aside([file])
        with replacing(file) as draft:
            draft.write(content)
    if (now := written | manifest.checksums(out, pages)) != written:
        manifest.write_manifest(out, saved | {"pages": now})


def set_aside(files: Iterable[Path]) -> None:
    for file in files:
        spare = _spare_name(file)
        move(file, spare)
        _say_kept(file, spare)


def _say_kept(file: Path, spare: Path) -> None:
    notice(f"{file} may hold work of yours, so it is kept as {spare.name}")


def _spare_name(file: Path) -> Path:
    # Readers of a folder of Parquet files take every name that has no underscore in front.
    name = f"_{file.name}" if file.suffix == ".parquet" else file.name
    spares = (file.with_name(f"{name}.bak{n if n > 1 else ''}") for n in itertools.count(1))
    return next(spare for spare in spares if not os.path.lexists(spare))


def intact_files(out: Path) -> list[Path]:
    """The files that a manifest vouches for. One that was edited since is the user's."""
    try:
        saved = manifest.read_manifest(out)
    except InputError:
        return []
    found = [out / MANIFEST]
    for name, checksum in (saved["files"] | saved.get("pages", {})).items():
        file = out / name
        if file.is_file() and (
            layout.is_part(name)
            or (name in layout.NAMES and manifest.file_checksum(file) == checksum)
        ):
            found.append(file)
    return found


def _unfinished_run(out: Path) -> list[Path]:
    """The files of an unfinished run. It writes tables and plots only after its last game."""
    with suppress(InputError):
        setup, tally, done = Checkpoint.load(out)
        found = [out / PROGRESS, *(layout.game_parts(out) if setup.keep_games else [])]
        if done == (setup.games or 0) * len(tally.tables):
            found += [file for file in layout.TOURNAMENT.found_in(out) if file.name != MANIFEST]
        return [file for file in found if file.is_file()]
    return []
