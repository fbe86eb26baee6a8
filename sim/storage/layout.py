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
STAGE = ".dice10000.new"
"""The name, less its number, of a folder in which a run is made to replace the one outside."""


class Layout(NamedTuple):
    """The files of one kind of run. A result need not have every picture and document."""

    kind: str
    tables: tuple[str, ...] = ()
    pictures: tuple[str, ...] = ()
    arrays: tuple[str, ...] = ()
    games: bool = False
    documents: tuple[str, ...] = ()
    """Files of other kinds, each named with its suffix."""

    def names(self) -> list[str]:
        """The names of all files but the games', which depend on how the run is cut up."""
        tables = [f"{name}.csv" for name in self.tables]
        pictures = [f"{name}.png" for name in self.pictures]
        return [MANIFEST, *self.arrays, REPORT, *tables, *pictures, *self.documents]

    def found_in(self, out: Path) -> list[Path]:
        """The existing files that such a run would replace, whoever put them there."""
        places = [out / name for name in self.names()]
        if self.games:
            places += game_parts(out) if (out / GAMES).is_dir() else [out / GAMES]
        return list(filter(os.path.lexists, places))


EXACT_TOURNAMENT = Layout(
    "tournament",
    ("standings", "seats", "head_to_head", "by_table"),
    ("standings", "head_to_head"),
    (COUNTS,),
)
TOURNAMENT = Layout(
    "tournament",
    (*EXACT_TOURNAMENT.tables, "turn_stats", "turn_scores", "game_lengths"),
    (*EXACT_TOURNAMENT.pictures, "turn_scores", "game_lengths"),
    (COUNTS,),
)
SWEEP = Layout("sweep", ("sweep",), ("sweep",))
TUNING = Layout("tuning", ("trials",), ("trials",))
COMPARISON = Layout(
    "comparison",
    ("comparison", "differences", "game_lengths"),
    ("turns", "spread", "first_seat", "skill", "comeback", "farkle_rate", "wait", "game_lengths"),
)
_MAPS = "thresholds", "throw_on", "win_chances"
_FOR_ANY_DICE, _FOR_FAIR_DICE = ("explorer.html",), ("card.pdf", "explorer.html")
SOLUTION = Layout("solution", ("bank_at", "win_chances", "card"), _MAPS, documents=_FOR_FAIR_DICE)
LOADED_SOLUTION = Layout("solution", ("bank_at", "win_chances"), _MAPS, documents=_FOR_ANY_DICE)
TABLE_SOLUTION = Layout("solution", ("card",), _MAPS, documents=_FOR_FAIR_DICE)
LOADED_TABLE_SOLUTION = Layout("solution", ("by_seat",), _MAPS, documents=_FOR_ANY_DICE)
TIMED_SOLUTION = Layout("solution", ("chances", "thresholds", "bank_at"), ("thresholds",))
LONE_SOLUTION = Layout("solution", ("turns", "thresholds", "bank_at"), ("thresholds",))
AUDIT = Layout("audit", ("mistakes", "losses"), ("losses",))
SIMULATED_AUDIT = Layout("audit", ("mistakes",))
RECORD = Layout("record", arrays=("games.parquet", "turns.parquet", "decisions.parquet"))
LOADOUT_ODDS = Layout("dice", ("dice", "odds"), ("faces", "farkles"))
DICE_LIST = Layout("dice", ("dice",), ("faces",))

ALL = (
    TOURNAMENT,
    EXACT_TOURNAMENT,
    SWEEP,
    TUNING,
    COMPARISON,
    SOLUTION,
    LOADED_SOLUTION,
    TABLE_SOLUTION,
    LOADED_TABLE_SOLUTION,
    LONE_SOLUTION,
    TIMED_SOLUTION,
    AUDIT,
    SIMULATED_AUDIT,
    RECORD,
    LOADOUT_ODDS,
    DICE_LIST,
)
NAMES = {PROGRESS}.union(*(each.names() for each in ALL))
"""The names of all files that any run writes, but for the games'."""


def part_name(start: int) -> str:
    """The name of the Parquet file whose first game is `start`."""
    return f"{GAMES}/part-{start:013}.parquet"


def is_part(name: str) -> bool:
    return re.fullmatch(rf"{GAMES}/part-[0-9]{{13}}\.parquet", name) is not None


def game_parts(out: Path) -> list[Path]:
    return sorted(file for file in out.glob(f"{GAMES}/*") if is_part(f"{GAMES}/{file.name}"))


def stages_in(out: Path) -> dict[int, Path]:
    """The folders of runs that were begun to replace the one in `out`, by rising number."""
    numbered = {place.name.removeprefix(STAGE): place for place in out.glob(f"{STAGE}*")}
    return dict(sorted((int(n), place) for n, place in numbered.items() if n.isdecimal()))


def home_of(folder: Path) -> Path:
    """Where the run in this folder will be once it is finished."""
    return folder.parent if folder.name.startswith(STAGE) else folder


def drafts_in(out: Path) -> list[Path]:
    """The temporary files that killed runs left half written."""
    return [file for file in out.glob(".*.tmp") if drafted(file) in NAMES] + [
        file for file in out.glob(f"{GAMES}/.*.tmp") if is_part(f"{GAMES}/{drafted(file)}")
    ]
