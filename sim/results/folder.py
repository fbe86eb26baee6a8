"""The folder of a saved run: whose it is, and the manifest that shows it to be whole."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sim.base.errors import InputError
from sim.base.files import PathLike, as_path, read_bytes, write_text
from sim.base.version import __version__

FORMAT = 1
MANIFEST = "manifest.json"
PROGRESS = "progress.npz"
COUNTS = "counts.npz"
GAMES = "games"
_LARGEST_MANIFEST = 2**27

_STEMS = (
    *("standings", "head_to_head", "seats", "turn_stats", "turn_scores", "game_lengths"),
    *("sweep", "bank_at", "win_chances", "card", "thresholds", "mistakes", "losses"),
)
_PATTERNS = (
    *(MANIFEST, PROGRESS, COUNTS, "report.html", f"{GAMES}/part-*.parquet"),
    *(f"{stem}.{ending}" for stem in _STEMS for ending in ("csv", "png")),
)


def check_free(out: PathLike | None, *, force: bool) -> None:
    """Refuse, before any work is done, a folder in which something would be overwritten."""
    if out is None:
        if force:
            raise InputError("--force needs --out")
        return
    path = as_path(out)
    existing = next(place for place in (path, *path.absolute().parents) if place.exists())
    if not existing.is_dir():
        raise InputError(f"--out needs a folder, and {existing} is a file")
    taken = [file.name for file in _run_files(path)]
    if force or not taken:
        return
    if PROGRESS in taken and MANIFEST not in taken:
        raise InputError(f"{path} holds an unfinished run; add --resume, or --force to discard it")
    what = "holds another run" if MANIFEST in taken else f"already has a {taken[0]}"
    raise InputError(f"{path} {what}; choose another folder, or add --force to replace it")


def claim(out: PathLike, *, force: bool) -> Path:
    """Make the folder ready. Files that no run writes are left alone."""
    check_free(out, force=force)
    path = as_path(out)
    path.mkdir(parents=True, exist_ok=True)
    for file in _run_files(path):
        file.unlink()
    return path


def seal(out: Path, about: dict[str, Any], files: Iterable[str]) -> None:
    """Write the manifest, which comes last, so that its presence means a whole run."""
    checksums = {name: _file_checksum(out / name) for name in files}
    manifest = {"format": FORMAT, "version": __version__, **about, "files": checksums}
    manifest = json.loads(json.dumps(manifest))
    write_text(out / MANIFEST, json.dumps(manifest | {"checksum": _checksum(manifest)}, indent=1))
    for leftover in [out / PROGRESS, *out.glob(".*.*.tmp"), *out.glob(f"{GAMES}/.part-*.tmp")]:
        leftover.unlink(missing_ok=True)


def unseal(place: PathLike, kind: str) -> dict[str, Any]:
    """The manifest of a run of this kind, once it and all its files prove unchanged."""
    out = as_path(place)
    path = out / MANIFEST
    if not path.is_file():
        if (out / PROGRESS).exists():
            raise InputError(f"the run in {out} was cut short; repeat its command with --resume")
        raise InputError(f"{out} holds no saved run: there is no {MANIFEST}")
    try:
        manifest: dict[str, Any] = json.loads(read_bytes(path, _LARGEST_MANIFEST))
        require_format(manifest["format"], path)
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged or cut short") from None
    if manifest.pop("checksum", None) != _checksum(manifest):
        raise InputError(f"{path} has been edited: its checksum does not match")
    if manifest["kind"] != kind:
        raise InputError(f"{out} holds a {manifest['kind']}, not a {kind}; open its report.html")
    for name, checksum in manifest["files"].items():
        if not (out / name).is_file():
            raise InputError(f"{out / name} is missing from the saved run")
        if _file_checksum(out / name) != checksum:
            raise InputError(f"{out / name} has been edited or cut short since it was saved")
    return manifest


def require_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise InputError(
            f"{path} has format {found}, and this version reads up to {FORMAT}; upgrade dice10000"
        )


def _run_files(out: Path) -> list[Path]:
    return [file for pattern in _PATTERNS for file in sorted(out.glob(pattern))]


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
