"""The `report` command."""

from pathlib import Path

from sim.base.files import PathLike, as_path
from sim.base.locking import InUse, locked
from sim.base.progress import notice
from sim.pages.report import command_line
from sim.questions.report.result import SavedResult
from sim.questions.tournament.result import TournamentResult
from sim.roster import naming
from sim.storage import claiming, layout, manifest
from sim.storage.layout import MANIFEST, REPORT
from sim.storage.saved_tournament import open_tournament


def report(folder: PathLike) -> TournamentResult | SavedResult:
    """Reopen whatever `out=` saved in a folder, and restore its report. It needs none of the bots.

    A tournament is worked out again from its counts, with new plots. Any other result comes back
    as it was saved.
    """
    path, result = as_path(folder), None
    try:
        with locked(path):
            result = _opened(path)
            if isinstance(result, TournamentResult):
                claiming.replace_pages(path, result._report_files()[1])
            else:
                _restore_report(path, result)
    except (InUse, OSError) as error:
        if isinstance(error, InUse) and not (path / MANIFEST).exists():
            raise
        result = result or _opened(path)
        notice(f"the report in {folder} was not rewritten: {error}")
    return result


def _opened(path: Path) -> TournamentResult | SavedResult:
    if (path / MANIFEST).is_file():
        kind = manifest.read_manifest(path)["kind"]
        if kind != layout.TOURNAMENT.kind:
            return SavedResult(path, manifest.unseal(path, kind))
    return _tournament(path)


def _restore_report(path: Path, result: SavedResult) -> None:
    """Write the report again if it is missing or edited, with the plots that are as saved."""
    intact, wording = claiming.intact_files(path), result._wording
    if path / REPORT in intact:
        return
    if wording is None:
        if not (path / REPORT).exists():
            notice(f"an earlier release saved this; only its command can make {REPORT} again")
        return
    files = {name: path / f"{name}.png" for name in wording.titles}
    pngs = {name: file.read_bytes() for name, file in files.items() if file in intact}
    if lost := [file.name for name, file in files.items() if name not in pngs]:
        notice(f"the report leaves out what is missing or edited: {', '.join(lost)}")
    claiming.replace_pages(path, {REPORT: wording.html(pngs)})


def _tournament(path: Path) -> TournamentResult:
    result = TournamentResult(*open_tournament(path))
    result._setup.mention_old_dice()
    # Earlier releases stored a command even for bots that were made in Python.
    unfiled = [
        naming.NameInPython(entry.bot)
        for entry in result._setup.bots
        if not (entry.file or naming.is_built_in(naming.spec_of(entry.bot).name))
    ]
    if unfiled and not result.command.startswith("#"):
        result.command = command_line("tournament", unfiled, result.rules)
    return result
