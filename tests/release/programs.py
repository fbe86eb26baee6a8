"""Programs as users wrote them against a release. Run as a script, this records what they give.

It uses the public API alone, so that it runs on every release.
"""

import contextlib
import inspect
import io
import json
import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np

import sim
import strategies

RULES = sim.Rules(target=1000)
BUILT_INS = ["threshold", "dice-threshold", "catch-up", "expected-value", "optimal", "random"]
FIELD = [*BUILT_INS, "threshold:500", "expected-value:2", "bots.py", "learner.npz"]
RUN = {"games": 12, "rules": RULES, "seed": 7, "keep_games": True}

_ALL_RULES = (
    "--rules zilch --set target=1000 --set lowest_score=-500 --set final_round=true "
    "--set entry=400 --set hot_dice=forced --set four_twos_wipe=true --set six_of_a_kind_wins=true"
)
_TABULATED = " ".join(BUILT_INS[:5])
COMMANDS = [
    "tournament --games 2000 --seed 1",
    f"tournament {_TABULATED} --games 900 --players 3 --seed 2 {_ALL_RULES}",
    "tournament threshold:100..1500..100 --players 12 --tables 3 --games 50 --seed 3",
    "tournament threshold expected-value --rules playmonster --games 500 --max-turns 30 --seed 4",
    "tournament random optimal bots.py --players 4 --tables 3 --games 8 --seed 5 --set target=1000",
    "tournament threshold catch-up optimal --exact --set target=1000",
    "turns dice-threshold --turns 5000 --seed 6 --rules variations",
    "turns threshold --exact --set target=1000",
    "score 1 1 2 2 2 5 --rules kingdom-come",
    "rules --rules facebook",
    f"solve {_ALL_RULES}",
    "solve --set target=1000 --set dice=4",
    f"evaluate catch-up expected-value {_ALL_RULES}",
    "evaluate threshold:200 threshold:400 dice-threshold --set target=1000",
    "audit bots.py:chaser --set target=1000",
    "sweep threshold:200..400..100 --against self --set target=1000",
    "sweep threshold:200..400..100 --players 3 --games 300 --seed 8 --set target=1000",
    "tune threshold --trials 2 --seed 9 --set target=1000",
    f"advise 1 1 5 2 3 3 --scores -500 600 --total 300 --farkles 2 1 {_ALL_RULES}",
    "play catch-up --seed 10 --set target=1000",
    "report finished",
    "replay finished --table 9 --game 2",
]
COMMANDS_BY_FIELDS = ["audit threshold --games 20 --seed 1 --set target=1000", "bots"]
"""Their JSON fields are promised, but a later release may estimate better or list more."""


def printed(command):
    """What a command prints. A person at the keyboard banks whenever they can."""
    (script,) = entry_points(group="console_scripts", name="dice10000")
    text, stdin, sys.stdin = io.StringIO(), sys.stdin, io.StringIO("b\nr\n" * 99)
    try:
        with contextlib.redirect_stdout(text):
            assert script.load()(shlex.split(command)) == 0
    finally:
        sys.stdin = stdin
    return text.getvalue()


def json_of(command):
    result = json.loads(printed(f"{command} --json"))
    result.pop("residual", None)  # it is rounding, and no result
    return result


def first_keep(observations, masks):
    keep = observations[:, 8:14].argmax(axis=1)
    return 2 * keep + masks[np.arange(len(keep)), 2 * keep + 1]


def rough_chance(positions):
    score, rival, total, dice = positions.T[:4]
    return 1 / (1 + np.exp((rival - score - 0.7 * total - 60 * dice) / 500))


def bots_made_in_python():
    solution = sim.solve(RULES)
    return [
        solution.bot,
        solution.card.bot,
        sim.most_points(RULES, 2),
        sim.audit("threshold", rules=RULES).best_response,
        sim.action_bot(first_keep),
        sim.value_bot(rough_chance),
        sim.Learner.load("learner.npz").bot,
        strategies.dice_threshold(two=250).named("mine"),
    ]


def _game():
    game = sim.Game("variations", players=3, seed=11)
    while not game.over:
        game.throw()
        if moves := game.legal_moves():
            game.play(moves[1 % len(moves)])
    return [game.roll_off, game.winner, game.scores, [step.dice for step in game.history[:9]]]


def _episodes():
    env, seen = sim.rl.GameEnv(rules=RULES, opponents=["random"]), []
    for seed in (12, None, None):
        (observation, info), over = env.reset(seed=seed), False
        while not over:
            action = first_keep(observation[None], info["action_mask"][None])[0]
            observation, reward, over, _, info = env.step(action)
            seen.append([*observation.tolist(), reward])
    return seen


def _vector_steps():
    envs = sim.rl.GameVectorEnv(3, rules=RULES, opponents=["catch-up"] * 2)
    (observations, infos), steps = envs.reset(seed=13), [[], [], []]
    is_early = np.zeros(3, bool)
    while min(map(len, steps)) < 9:
        actions = first_keep(observations, infos["action_mask"])
        observations, rewards, _, _, infos = envs.step(actions)
        # The first release skipped the games that end before the agent's first decision.
        was_early, is_early = is_early, infos["action_mask"].any(axis=1) & (observations[:, 3] == 0)
        for game in np.flatnonzero(~(was_early | is_early)):
            steps[game].append((observations[game].tolist(), float(rewards[game])))
    return [[*zip(*(game[step] for game in steps), strict=True)] for step in range(9)]


def _training_data(drawn):
    data = sim.training_data(9, drawn=drawn, rules=RULES, seed=14)
    return [data.positions.tolist(), data.values.tolist(), data.observations.tolist()]


def _learned():
    rules = sim.Rules.load("zilch", target=1000, final_round=True, four_twos_wipe=True, entry=400)
    learner = sim.learn(rules, games=3000, seed=15)
    return learner.estimate([[0, 0, 0, 6, 0, 0], [500, 700, 300, 2, 2, 1]]).tolist()


PROGRAMS = {
    "a game": _game,
    "episodes": _episodes,
    "vector steps": _vector_steps,
    "training data from play": lambda: _training_data("play"),
    "training data drawn evenly": lambda: _training_data("evenly"),
    "learning": _learned,
}


def signatures():
    """The parameters of every public function, class and method, and the other public names."""
    solution, game = sim.solve(RULES), sim.Game(seed=1)
    while not game.showing:
        game.throw()
    examples = {
        "rules": RULES,
        "game": game,
        "keep": game.keeps()[0],
        "move": game.legal_moves()[0],
        "turn": sim.Turn(),
        "strategy": strategies.threshold,
        "learner": sim.Learner.load("learner.npz"),
        "tournament": sim.report("finished"),
        "replay": sim.replay("finished"),
        "turns": sim.turns("threshold", exact=True, rules=RULES),
        "solve": solution,
        "card": solution.card,
        "evaluate": sim.evaluate(["threshold"] * 2, rules=RULES),
        "audit": sim.audit("threshold", rules=RULES),
        "sweep": sim.sweep("threshold:200..300..100", rules=RULES),
        "tune": sim.tune("threshold", trials=1, rules=RULES, seed=1),
        "advise": sim.advise("15", total=200, rules=RULES),
        "rule sheet": sim.rules(),
        "bots": sim.bots(),
        "training data": sim.training_data(1, rules=RULES, seed=1),
    }
    return signatures_of(examples)


def signatures_of(examples):
    things = {
        **{f"sim.{name}": getattr(sim, name) for name in sim.__all__ if name != "__version__"},
        **{f"sim.rl.{name}": getattr(sim.rl, name) for name in sim.rl.__all__},
    }
    for kind, example in examples.items():
        names = [name for name in dir(example) if not name.startswith("_")]
        things |= {f"{kind}.{name}": getattr(example, name) for name in names}
    things |= {f"strategies.{name}": getattr(strategies, name) for name in strategies.__all__}
    return {name: _parameters(thing) for name, thing in things.items()}


def _parameters(thing):
    """[name, kind, default] for each parameter; for a table of results, its columns."""
    if isinstance(thing, sim.Bot):
        return [[name, "BOT", repr(value)] for name, value in thing.parameters.items()]
    if hasattr(thing, "columns"):
        return [[str(name), "COLUMN", ""] for name in thing.columns[:12]]
    try:
        found = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return []
    return [[p.name, p.kind.name, "" if p.default is p.empty else repr(p.default)] for p in found]


def flags():
    commands = re.findall(r"^  (\w+) ", printed("--help"), re.M)
    return {c: re.findall(r"^  (--[\w-]+)", printed(f"{c} --help"), re.M) for c in commands}


def _stop_midway():
    """Kill a run once it has saved some progress."""
    words = ["tournament", *FIELD, "--set", "target=1000", "--games", "300", "--seed", "7"]
    with subprocess.Popen([sys.executable, "-m", "sim", *words, "--out", "unfinished"]) as run:
        while not (Path("unfinished/progress.npz").exists() and _done() > 3000):
            assert run.poll() is None
        run.kill()


def _done():
    with np.load("unfinished/progress.npz") as progress:
        return progress["done"]


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    sim.learn(RULES, games=20_000, seed=1).save("learner.npz")
    sim.tournament(FIELD, out="finished", **RUN)
    sim.tournament(bots_made_in_python(), players=4, tables=4, out="made-in-python", **RUN)
    _stop_midway()
    record = {
        "signatures": signatures(),
        "flags": flags(),
        "commands": {command: json_of(command) for command in COMMANDS + COMMANDS_BY_FIELDS},
        "programs": {name: program() for name, program in PROGRAMS.items()},
        "unbroken": sim.tournament(FIELD, games=300, rules=RULES, seed=7).to_dict(),
    }
    Path("record.json").write_text(json.dumps(record))
    for picture in [*Path().glob("*/*.png"), *Path().glob("*/*.html")]:
        picture.unlink()
