"""Each command with its arguments, which go to the function of the same name as they were typed."""

from typing import Any, NamedTuple


class Flag(NamedTuple):
    """A flag, or a command's positional argument, as argparse takes it."""

    help: str
    metavar: str | tuple[str, str] | None = None
    """The value's name in the help; None for a switch."""
    nargs: Any = None


class Command(NamedTuple):
    """A command's line in the help, its positional argument, and its flags with spaces between."""

    help: str
    positional: Flag | None
    flags: str


FLAGS = {
    "rules": Flag("a preset, a TOML file or a .py file (default: classic)", "PRESET|FILE"),
    "set": Flag("change rule keys, as in --set target=5000 entry=500", "KEY=VALUE"),
    "json": Flag("print one JSON object and nothing else"),
    "seed": Flag("the seed (default: one is drawn and printed)", "N"),
    "jobs": Flag("the most cores to use (default: all)", "N"),
    "out": Flag("save tables, plots and report.html in this folder", "DIR"),
    "force": Flag("replace what --out already holds"),
    "no-cache": Flag("neither read nor write solutions on disk"),
    "games": Flag("games at each table, such as 100000, 1e6 or 1M", "N"),
    "players": Flag("players at each table, 2 to 12; solve also takes 1 (default: 2)", "K"),
    "precision": Flag(
        "in place of --games: play until each win rate's interval is this narrow on each side, "
        "such as 0.001",
        "P",
    ),
    "tables": Flag("draw this many balanced tables instead of playing all", "N"),
    "max-turns": Flag("a game this long counts as unfinished (default: 10,000)", "N"),
    "exact": Flag("compute the result without sampling"),
    "scheduler": Flag("play on the Dask cluster at this address", "ADDRESS"),
    "resume": Flag("go on with the unfinished run in --out"),
    "keep-games": Flag("write one row for each game to Parquet files in --out"),
    "keep-going": Flag("leave out bots that fail, and say why"),
    "time-limit": Flag(
        "seconds that a bot gets for its trial, and for one answer (default: 30)", "S"
    ),
    "turns": Flag("turns to play (default: a million)", "N"),
    "against": Flag("the opponents, repeated to fill the table (default: optimal)", "BOT", "+"),
    "pool": Flag("in place of --against: draw each opponent evenly from these", "BOT", "+"),
    "by-seat": Flag("give the win rates and the best setting for each seat"),
    "simulate": Flag("play --games even where an exact answer is possible"),
    "vary": Flag(
        "try each of these values, such as target=5000,10000; a yes-or-no key needs none. With "
        "several keys, every combination is tried",
        "KEY=V,V",
        "+",
    ),
    "no-skill": Flag("leave out skill, the one figure for which the rules must be solved"),
    "trials": Flag("the most settings to try (default: 60 for each parameter)", "N"),
    "scores": Flag(
        "your banked score, then the others' in playing order (default: 0 0); yours alone will "
        "do for any goal but win",
        ("MINE", "RIVAL"),
        "+",
    ),
    "goal": Flag(
        "what to play for: win, points (this turn's), turns (the fewest to the target) or reach:N "
        "(banking N or more in this turn) (default: win)",
        "GOAL",
    ),
    "throwing": Flag(
        "in place of a throw: this many dice are left to throw, on --total; with a loadout, which "
        "ones: oxoxoo, with x for those set aside",
        "N|WHICH",
    ),
    "loadout": Flag("your dice, such as 2xweighted+odd (default: ordinary)", "LOADOUT"),
    "rival-loadout": Flag("your rival's dice (default: ordinary)", "LOADOUT"),
    "offered": Flag("under piggyback: --total and --throwing are on offer, to take or not"),
    "open-set": Flag("under grow_sets: the kept dice alike that can be added to: 444", "DICE"),
    "total": Flag("the turn's total before this throw (default: 0)", "T"),
    "farkles": Flag("farkles in a row, in the order of --scores", ("MINE", "RIVAL"), "+"),
    "top": Flag("leaders that get a win chance, which takes a solve each (default: 3)", "N"),
    "rows": Flag("sets to list (default: 10, or --top if that is more)", "N"),
    "exhaustive": Flag("try every set, however many there are"),
    "people": Flag(
        "how many people play, or their names, as in Mum,Dad (default: 1)", "N|NAME", "+"
    ),
    "real-dice": Flag("keep score for people who throw their own dice and type them in"),
    "starts": Flag("who starts (default: a roll-off; with real dice, the first named)", "NAME"),
    "save": Flag("keep the game in this new file, after every step", "FILE"),
    "port": Flag(
        "the port to serve on; 0 takes any (default: 10000, or any if that is taken)", "N"
    ),
    "share": Flag("let the local network in, behind a secret link that is shown as a QR code"),
    "no-browser": Flag("print the address, but open no browser"),
    "table": Flag("the table's number, from 1 (default: 1)", "I"),
    "game": Flag("the game's number at that table, from 1 (default: 1)", "J"),
    "bots": Flag("bots of the run that are no longer where they were", "BOT", "+"),
}

_STARTS = Flag(
    "the scores to start from, one for each bot in the order named (default: all 0)", "S", "+"
)
OWN_FLAGS = {
    ("play", "resume"): Flag("go on with a saved game (default: the last one)", "FILE", "?"),
    ("serve", "resume"): Flag("also list this saved game, wherever it is kept", "FILE"),
    ("compare", "bot"): Flag("how everyone at the table plays (default: casual)", "BOT"),
    ("compare", "set"): Flag("change these keys in every rule set", "KEY=VALUE"),
    ("compare", "games"): Flag(
        "games for each figure (default: a million, and fewer where they are slow)", "N"
    ),
    ("tournament", "scores"): _STARTS,
    ("evaluate", "scores"): _STARTS,
    ("play", "scores"): _STARTS._replace(
        help="go on with a game begun on paper: each player's score, in the order named"
    ),
    ("record", "scores"): _STARTS,
    ("record", "games"): Flag("games at each table (default: 1,000)", "N"),
    ("record", "grade"): Flag("add each turn's win chance and each decision's cost, where exact"),
    ("record", "out"): Flag("write the log to Parquet files in this folder", "DIR"),
    ("advise", "streak"): Flag("your farkles in a row under any rules, if --bot reads that", "N"),
    ("advise", "seat"): Flag("your seat, from 1 for whoever started, if the rules mind it", "N"),
    ("advise", "round"): Flag("the round, from 1, if the rules limit the rounds", "N"),
    ("advise", "bot"): Flag("also say what this bot would do, and what that costs", "BOT"),
    ("advise", "seed"): Flag("for a --bot that uses chance (default: one is drawn)", "N"),
    ("sweep", "players"): Flag(
        "players at the table, 2 to 12; several sizes give a curve each (default: 2)", "K", "+"
    ),
    ("play", "loadout"): Flag(
        "the people's dice, such as 2xweighted+odd: one loadout for all, or one each",
        "LOADOUT",
        "+",
    ),
}
"""The flags that some command takes in a way of its own, by command and flag."""

_BOT = "NAME[:ARG,...][~SLIP], FILE.py[:NAME[:ARG,...]] or a folder"
_ONE_BOT = Flag(
    "NAME[:ARG,...] or FILE.py:NAME[:ARG,...], and then perhaps ~SLIP and @LOADOUT", "BOT"
)
_DICE = Flag(
    "the faces: 1 1 5, 115 or 1,1,5; with a loadout, in its order: 1 x 5 3 x j", "DIE", "+"
)
_RUN = Flag("a folder written by tournament --out", "DIR")
_COMPUTING = "rules set jobs no-cache"

COMMANDS = {
    "tournament": Command(
        "play games between bots and rank them",
        Flag(
            f"{_BOT}; an ARG may be a range, 200..1000..50 (default: a built-in field)", "BOT", "*"
        ),
        "games precision players scores tables seed max-turns exact out resume force keep-games "
        f"keep-going time-limit scheduler {_COMPUTING}",
    ),
    "record": Command(
        "log every game, turn and decision of a tournament, to Parquet files with --out",
        Flag(_BOT, "BOT", "+"),
        f"games players scores tables seed max-turns grade out force {_COMPUTING}",
    ),
    "turns": Command("simulate single turns of a bot", _ONE_BOT, f"turns exact seed {_COMPUTING}"),
    "score": Command("score a throw, and list its keeps", _DICE, "loadout rules set"),
    "rules": Command("show the rules in words, their odds and the presets", None, "rules set"),
    "dice": Command(
        "list the known dice or those in a file, or show one loadout's odds",
        Flag("a loadout such as 2xweighted+odd, or a CSV file of dice", "LOADOUT", "?"),
        "out force rules set",
    ),
    "bots": Command(
        "list the built-in bots, or try those in files",
        Flag("files or folders of bots", "PATH", "*"),
        f"time-limit {_COMPUTING}",
    ),
    "solve": Command(
        "solve the turn and the game of one, two or three; make a card for any table",
        None,
        f"players loadout rival-loadout out force {_COMPUTING}",
    ),
    "evaluate": Command(
        "exact win chances at one table, or one bot's mean turns alone",
        Flag(_BOT, "BOT", "+"),
        f"scores {_COMPUTING}",
    ),
    "audit": Command(
        "how far a bot is from perfect, and where; with --games, an estimate for 2 or 3 players",
        _ONE_BOT,
        f"rival-loadout games players seed out force {_COMPUTING}",
    ),
    "sweep": Command(
        "try every setting of a bot; --against self finds those that stay best",
        Flag("a bot with ranges, such as threshold:200..1000..50, or several bots", "BOT", "+"),
        f"against pool players by-seat games simulate seed out force {_COMPUTING}",
    ),
    "tune": Command(
        "search for a bot's best parameters",
        Flag("a bot; ranges such as threshold:200..2000 say what to search", "BOT"),
        f"against players trials games simulate seed out force {_COMPUTING}",
    ),
    "compare": Command(
        "set rule sets side by side: length, fairness, skill and comebacks",
        Flag("presets or rules files; the first is the yardstick (default: classic)", "RULES", "*"),
        "vary players bot games no-skill max-turns seed out force set jobs no-cache",
    ),
    "advise": Command(
        "every legal move, with its win chance or its worth for another goal",
        _DICE._replace(nargs="*"),
        "throwing offered open-set goal scores total farkles seat round streak loadout "
        f"rival-loadout bot seed {_COMPUTING}",
    ),
    "loadout": Command(
        "find the best sets among the dice that you own",
        Flag("a die's name or weights, or FILE.csv; 2xodd is two, all is six of each", "DIE", "+"),
        f"rival-loadout top rows exhaustive {_COMPUTING}",
    ),
    "play": Command(
        "play in the terminal, against bots or each other, or keep score for real dice",
        Flag(f"{_BOT} (default: optimal)", "BOT", "*"),
        "people real-dice starts scores save resume loadout rival-loadout seed rules set no-cache",
    ),
    "serve": Command(
        "the table in a browser or on a phone: keep score, play, get advice and practise",
        Flag(f"bots to offer beside the built-in ones: {_BOT}", "BOT", "*"),
        "port share resume no-browser rules set",
    ),
    "replay": Command("one game of a saved tournament", _RUN, "table game bots no-cache"),
    "report": Command(
        "show a saved result of any kind, and restore its report",
        Flag("a folder written by --out", "DIR"),
        "",
    ),
}

SYNONYMS = {
    "tournament": "simulate run match",
    "rules": "presets odds",
    "bots": "strategies",
    "solve": "card cheat-sheet strategy optimal",
    "tune": "optimise optimize",
    "advise": "advice hint move",
    "play": "game",
    "serve": "web browser server gui app",
    "--rules": "--preset --variant --config",
    "--jobs": "--cores --workers --threads",
    "--out": "--output --folder --dir",
    "--force": "--overwrite",
    "--against": "--opponent --rival --vs",
    "--people": "--players --names --humans",
    "--starts": "--first",
}
"""Other words that people try for commands and flags, with spaces between. We suggest ours."""
