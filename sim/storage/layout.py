"""The files that each kind of run writes."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from sim.base.files import drafted

MANIFEST = "manifest.json"
REPORT = "report.html"
PROGRESS = "progress.npz"
COUNTS = "counts.npz"
GAMES = "games"


class Layout(NamedTuple):
    kind: str
    tables: tuple[str, ...] = ()
    pictures: tuple[str, ...] = ()
    arrays: tuple[str, ...] = ()
    games: bool = False

    def names(self) -> list[str]:
        """The names of all files but the games', which depend on how the run is cut up."""
        tables = [f"{name}.csv" for name in self.tables]
        return [MANIFEST, *self.arrays, REPORT, *tables, *(f"{n}.png" for n in self.pictures)]

    def found_in(self, out: Path) -> list[Path]:
        """The existing files that such a run would replace, whoever put them there."""
        places = [out / name for name in self.names()]
        if self.games:
            places += game_parts(out) if (out / GAMES).is_dir() else [out / GAMES]
        return list(filter(os.path.lexists, places))


EXACT_TOURNAMENT = Layout(
    "tournament", ("standings", "seats", "head_to_head"), ("standings", "head_to_head"), (COUNTS,)
)
TOURNAMENT = Layout(
    "tournament",
    (*EXACT_TOURNAMENT.tables, "turn_stats", "turn_scores", "game_lengths"),
    (*EXACT_TOURNAMENT.pictures, "turn_scores", "game_lengths"),
    (COUNTS,),
)
SWEEP = Layout("sweep", ("sweep",), ("sweep",))
COMPARISON = Layout(
    "comparison",
    ("comparison", "differences", "game_lengths"),
    ("turns", "spread", "first_seat", "skill", "comeback", "farkle_rate", "wait", "game_lengths"),
)
SOLUTION = Layout("solution", ("bank_at", "win_chances", "card"), ("thresholds",))
LOADED_SOLUTION = Layout("solution", ("bank_at", "win_chances"), ("thresholds",))
TABLE_SOLUTION = Layout("solution", ("card",), ("thresholds",))
LONE_SOLUTION = Layout("solution", ("turns", "thresholds", "bank_at"), ("thresholds",))
AUDIT = Layout("audit", ("mistakes", "losses"), ("losses",))
SIMULATED_AUDIT = Layout("audit", ("mistakes",))
LOADOUT_ODDS = Layout("dice", ("dice", "odds"), ("faces", "farkles"))
DICE_LIST = Layout("dice", ("dice",), ("faces",))
_BARE_AUDIT = Layout("audit")
"""A simulated audit as the first release saved it."""

ALL = (
    TOURNAMENT,
    EXACT_TOURNAMENT,
    SWEEP,
    COMPARISON,
    SOLUTION,
    LOADED_SOLUTION,
    TABLE_SOLUTION,
    LONE_SOLUTION,
    AUDIT,
    SIMULATED_AUDIT,
    _BARE_AUDIT,
    LOADOUT_ODDS,
    DICE_LIST,
)
"""Of two layouts of one kind, the fuller comes first."""


def part_name(start: int) -> str:
    """The name of the Parquet file whose first game is `start`."""
    return f"{GAMES}/part-{start:013}.parquet"


def is_part(name: str) -> bool:
    return re.fullmatch(rf"{GAMES}/part-[0-9]{{13}}\.parquet", name) is not None


def game_parts(out: Path) -> list[Path]:
    return sorted(file for file in out.glob(f"{GAMES}/*") if is_part(f"{GAMES}/{file.name}"))


def drafts_in(out: Path) -> list[Path]:
    """The temporary files that killed runs left half written."""
    names = {PROGRESS}.union(*(each.names() for each in ALL))
    return [file for file in out.glob(".*.tmp") if drafted(file) in names] + [
        file for file in out.glob(f"{GAMES}/.*.tmp") if is_part(f"{GAMES}/{drafted(file)}")
    ]
