"""The `report` command."""

from pathlib import Path

from sim.base.files import PathLike, as_path
from sim.base.locking import InUse, locked
from sim.base.progress import notice
from sim.pages.report import command_line
from sim.questions.tournament.result import TournamentResult
from sim.roster import naming
from sim.storage import claiming
from sim.storage.layout import MANIFEST
from sim.storage.saved_tournament import open_tournament


def report(folder: PathLike) -> TournamentResult:
    """Reopen a saved tournament and rewrite its report. It needs none of the bots."""
    path, result = as_path(folder), None
    try:
        with locked(path):
            result = _opened(path)
            claiming.replace_pages(path, result._report_files())
    except (InUse, OSError) as error:
        if isinstance(error, InUse) and not (path / MANIFEST).exists():
            raise
        result = result or _opened(path)
        notice(f"the report in {folder} was not rewritten: {error}")
    return result


def _opened(path: Path) -> TournamentResult:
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
