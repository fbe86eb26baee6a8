"""Programs as users wrote them against the second release, which has loaded dice and saved games.

Run as a script, this stores their files and records what they give.
"""

import contextlib
import io
import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

import sim
from tests.release import programs

_SHORT = "--set target=1000"
_KINGDOM = f"--rules kingdom-come {_SHORT}"
_DICE = (
    "threshold:300@tengris 'threshold:300@2xCi die+lu+fer' casual@holy-trinity+trinity "
    "bots.py:own_dice bots.py:chaser@2xmy.csv:red"
)
FINISHED = {
    "dice": f"tournament {_DICE} {_KINGDOM} --games 6 --seed 1 --keep-games",
    "zilch": f"tournament threshold casual --rules zilch {_SHORT} --games 20 --seed 2 --keep-games",
    "functions": "tournament threshold casual --rules ours.py --games 20 --seed 3 --keep-games",
}
UNFINISHED = {
    "dice-unfinished": (
        f"tournament threshold@tengris threshold@my.csv:red casual@painted {_KINGDOM} "
        "--games 40000 --seed 4"
    ),
    "zilch-unfinished": f"tournament threshold casual --rules zilch {_SHORT} --games 200k --seed 5",
}
"""By the name of its folder, the command of each stored run."""

COMMANDS = [
    f"tournament threshold@weighted casual@odd+devils-head {_KINGDOM} --games 500 --seed 6",
    f"tournament threshold casual {_SHORT} --precision 0.02 --scores 0 200 --seed 7",
    f"tournament threshold casual {_SHORT} --set piggyback=true --set exact_target=true --exact",
    f"tournament threshold casual {_SHORT} --set must_keep=true --games 500 --seed 8",
    "dice weighted+my.csv:wild --rules kingdom-come",
    "score 1 j 5 5 2 3 --loadout ordinary+devils-head",
    f"loadout 2xweighted odd {_KINGDOM} --top 0",
    f"solve --players 1 {_SHORT}",
    f"solve --players 3 {_SHORT}",
    f"solve --loadout weighted --rival-loadout odd {_KINGDOM}",
    f"evaluate casual {_SHORT}",
    "advise --throwing 3 --total 400 --goal points",
]
COMMANDS_BY_FIELDS = ["compare --vary target=500,1000 --games 2000 --seed 9"]
"""Their JSON fields are promised, but a later release may estimate better or list more."""

TYPED = ["111234", "b"]
"""What the person had typed when the stored game was left."""


def played(typed, bots=(), **options):
    with patch("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed))):
        return sim.play(bots, **options)


def game_played_on():
    review = played(["555234", "b"], ["bots.py:chaser"], resume="game.json")
    return {"scores": review.game.scores, "throws": [step.dice for step in review.game.history]}


def signatures():
    """As `programs.signatures`, for the results that came with this release."""
    rules = programs.RULES
    return programs.signatures_of(
        {
            "rules": rules,
            "game": sim.Game(seed=1),
            "turn": sim.Turn(),
            "tournament": sim.report("dice"),
            "replay": sim.replay("zilch"),
            "solve": sim.solve(rules),
            "solve alone": sim.solve(rules, players=1),
            "solve for three": sim.solve(rules, players=3),
            "evaluate alone": sim.evaluate(["threshold"], rules=rules),
            "advise": sim.advise("152346", rules=rules),
            "compare": sim.compare([rules, sim.Rules(target=500)], games=2000, seed=1),
            "dice": sim.dice(),
            "odds": sim.dice("weighted"),
            "loadout": sim.loadout("odd", rules=rules, top=0),
            "play": played([], people=2, rules=rules, seed=1),
        }
    )


def _stop_midway(folder, command):
    """Break off a run, as Ctrl-C would, once it has saved some games."""
    from sim.storage.saved_tournament import Checkpoint

    def save(self, done, save=Checkpoint.save, **_):
        save(self, done, now=True)
        if done > 1000:
            raise KeyboardInterrupt

    with patch.object(Checkpoint, "save", save), contextlib.suppress(AssertionError):
        programs.printed(f"{command} --jobs 1 --out {folder}")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    runs = {name: programs.json_of(f"{words} --out {name}") for name, words in FINISHED.items()}
    for name, words in UNFINISHED.items():
        _stop_midway(name, words)
        runs[name] = programs.json_of(words)
    table = {"people": ["Ann"], "loadout": "tengris", "rules": sim.Rules.load("zilch", target=2000)}
    bots = ["threshold@painted", "bots.py:chaser@my.csv:red"]
    played(TYPED, bots, real_dice=True, seed=10, save="game.json", **table)
    left = Path("game.json").read_bytes()
    record = {
        "signatures": signatures(),
        "flags": programs.flags(),
        "commands": {words: programs.json_of(words) for words in COMMANDS + COMMANDS_BY_FIELDS},
        "runs": runs,
        "game": game_played_on(),
    }
    Path("game.json").write_bytes(left)
    Path("record.json").write_text(json.dumps(record))
    for picture in [*Path().glob("*/*.png"), *Path().glob("*/*.html")]:
        picture.unlink()
