"""The manifest of a saved run, whose checksums show that its folder is whole."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sim.base.errors import InputError
from sim.base.files import PathLike, as_path, read_bytes, write_text
from sim.base.progress import counted
from sim.base.version import __version__
from sim.storage.layout import MANIFEST, PROGRESS, drafts_in

FORMAT = 3
_LARGEST_MANIFEST = 2**27


def seal(out: Path, about: dict[str, Any], files: Iterable[str], pages: Iterable[str]) -> None:
    """Write the manifest, which comes last, so that its presence means a whole run.

    The run needs its `files` unchanged. The checksums of its `pages`, which are only for people to
    look at, show whether one may be replaced without loss.
    """
    sums = {"files": checksums(out, files), "pages": checksums(out, pages)}
    write_manifest(out, {"format": FORMAT, "version": __version__, **about, **sums})
    for draft in drafts_in(out):
        draft.unlink(missing_ok=True)


def write_manifest(out: Path, fields: dict[str, Any]) -> None:
    manifest = json.loads(json.dumps(fields))
    write_text(out / MANIFEST, json.dumps(manifest | {"checksum": _checksum(manifest)}, indent=1))


def unseal(place: PathLike, kind: str) -> dict[str, Any]:
    """The manifest of a run of this kind, once it and all its files prove unchanged."""
    out = as_path(place)
    if not (out / MANIFEST).is_file():
        if (out / PROGRESS).exists():
            raise InputError(
                f"the run in {out} was cut short or is still going; once it has stopped, repeat "
                "its command with --resume"
            )
        raise InputError(f"{out} holds no saved run: there is no {MANIFEST}")
    manifest = read_manifest(out)
    if manifest["kind"] != kind:
        raise InputError(f"{out} holds a {manifest['kind']}, not a {kind}; open its report.html")
    for name, checksum in counted("checking the saved files", manifest["files"].items(), "files"):
        if not (out / name).is_file():
            raise InputError(f"{out / name} is missing from the saved run")
        if file_checksum(out / name) != checksum:
            raise InputError(f"{out / name} has been edited or cut short since it was saved")
    return manifest


def read_manifest(out: Path) -> dict[str, Any]:
    path = out / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(read_bytes(path, _LARGEST_MANIFEST))
        require_format(manifest["format"], path)
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged or cut short") from None
    if manifest.pop("checksum", None) != _checksum(manifest):
        raise InputError(f"{path} has been edited: its checksum does not match")
    return manifest


def require_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise InputError(
            f"{path} has format {found}, and this version reads up to {FORMAT}; upgrade dice10000"
        )


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def checksums(out: Path, names: Iterable[str]) -> dict[str, str]:
    listed = counted("taking the files' checksums", list(names), "files")
    return {name: file_checksum(out / name) for name in listed}


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
