"""The `report` command."""

from sim.base.files import PathLike, as_path
from sim.base.locking import InUse, locked
from sim.base.progress import notice
from sim.results.tournament import TournamentResult
from sim.storage import claiming
from sim.storage.layout import MANIFEST
from sim.storage.saved_tournament import open_tournament


def report(folder: PathLike) -> TournamentResult:
    """Reopen a saved tournament and rewrite its report. It needs none of the bots."""
    path, result = as_path(folder), None
    try:
        with locked(path):
            result = TournamentResult(*open_tournament(path))
            claiming.replace_pages(path, result._report_files())
    except (InUse, OSError) as error:
        if isinstance(error, InUse) and not (path / MANIFEST).exists():
            raise
        result = result or TournamentResult(*open_tournament(path))
        notice(f"the report in {folder} was not rewritten: {error}")
    return result
