import json

import numpy as np
import pandas as pd
import pytest

import sim
from sim.bot.kinds import as_bot
from tests import examples
from tests.examples import EVERY_KEY, SHORT
from tests.questions.advice.positions import recorded

FINAL = sim.Rules(target=1000, final_round=True)
FALLING = sim.Rules(target=1000, entry=350, farkle_penalty=200, hot_dice="forced")


def _first_keep(observations, masks):
    """Banks whenever it may, even where that loses or where another keep wins."""
    banks = masks[:, 1::2]
    return np.where(banks.any(axis=1), 2 * banks.argmax(axis=1) + 1, masks.argmax(axis=1))


def _value(positions):
    score, rival, total, dice = positions.T[:4]
    return 1 / (1 + np.exp(-(score - rival + 0.7 * total + 60 * dice) / 1500))


class Watcher:
    """Reads all that a game shows of the present."""

    def move(self, game, rng):
        keep = game.keeps()[-1]
        seen = sum(game.farkles) + game.last_turn + game.scores[game.rival] // 50 + keep.left
        wants = game.wins_at_once(keep) or (seen + (game.total + keep.points) // 50) % 3 == 0
        return sim.Move(keep.dice, wants and game.can_bank(keep))

    def take(self, game, rng):
        return game.offer.dice + len(game.offer.open_set) > 3


class LikesJokers:
    def move(self, game, rng):
        keep = max(game.keeps(), key=lambda keep: keep.dice.count(0))
        return sim.Move(keep.dice, game.total + keep.points >= 300)


@sim.strategy
def likes_jokers(turn):
    return turn.total >= 300


@likes_jokers.keep
def _(turn):
    return turn.points - turn.kept[0]


CASES = {
    "threshold": ("threshold:1000", SHORT, 2),
    "a keep rating": (examples.watches_flags, FALLING, 2),
    "offers": (examples.picky, EVERY_KEY, 3),
    "default offers": ("threshold:250", EVERY_KEY, 2),
    "last turns": ("threshold:300", FINAL, 4),
    "optimal": ("optimal", EVERY_KEY, 2),
    "optimal at a table": ("optimal", FINAL, 3),
    "all-rivals": ("all-rivals", FINAL, 4),
    "actions": (sim.action_bot(_first_keep), FINAL, 2),
    "values": (sim.value_bot(_value), EVERY_KEY, 2),
    "a player": (Watcher, EVERY_KEY, 2),
    "a player's last turns": (Watcher, FINAL, 4),
    "a player's farkles": (Watcher, FALLING, 3),
    "loaded": ("expected-value@2xweighted", SHORT, 2),
    "equal keeps": (likes_jokers @ "3xdevils-head", SHORT, 2),
    "a loaded player": (as_bot(LikesJokers) @ "3xdevils-head", SHORT, 2),
}


@pytest.mark.parametrize(("bot", "rules", "players"), CASES.values(), ids=CASES)
def test_a_bot_answers_as_it_played(bot, rules, players):
    positions, made = recorded(bot, rules, players, games=12)
    answers = sim.advise(positions, bot=bot, goal=None, rules=rules)
    assert list(zip(answers["bot_keep"], answers["bot_action"], strict=True)) == made
    assert len(set(made)) > 3


def test_the_bots_move_is_one_of_the_moves_with_its_cost(cli):
    words = "advise", 112335, "--bot", "threshold:200", "--set", "target=1500"
    found = json.loads(cli(*words, "--json").stdout)
    assert found["bot_move"] in found["moves"][1:] and "seed" not in found
    assert (found["bot_move"]["keep"], found["bot_move"]["action"]) == ([1, 1, 5], "bank")
    assert found["bot_cost"] == found["moves"][0]["value"] - found["bot_move"]["value"]
    cost = f"{found['bot_cost']:.2%}"
    assert f"threshold:200 would keep 1 1 5 and bank, which costs {cost}" in cli(*words).stdout


def test_a_farkle_leaves_a_bot_no_move():
    advice = sim.advise("2346", total=100, bot="threshold", rules=SHORT)
    assert advice.bot_move is advice.bot_cost is advice.to_dict()["bot_move"] is None


def test_an_estimated_cost_has_its_interval():
    advice = sim.advise("12346", total=50, scores=[0] * 4, bot="threshold:50", rules=SHORT)
    found = advice.to_dict()
    assert 0 < found["bot_cost_ci_low"] < advice.bot_cost < found["bot_cost_ci_high"]
    assert advice.bot_move["action"] == "bank" and str(advice).count("an estimate") == 2


def test_a_players_chance_comes_from_the_seed_and_differs_by_row():
    drawn = sim.advise("112335", bot="random", goal="points")
    seed = drawn.to_dict()["seed"]
    assert f"seed {seed}" in " ".join(str(drawn).split())
    assert sim.advise("112335", bot="random", goal="points", seed=seed).to_dict() == drawn.to_dict()
    many = sim.advise(pd.DataFrame({"dice": ["112335"] * 200}), bot="random", goal=None, seed=1)
    assert len(many.drop_duplicates()) == 10 and many.attrs == {"seed": 1}


def test_a_bot_sees_a_hopeless_lead_as_it_is():
    class Counts:
        def move(self, game, rng):
            return sim.Move([1], bank=game.scores[1] == 900_000)

    advice = sim.advise("1", total=250, scores=[0, 900_000], bot=Counts, rules=FINAL)
    assert advice.bot_move["action"] == "bank"


def test_a_bot_minds_its_rivals_dice():
    bot, rival = "optimal@weighted", "threshold@6xweighted"
    rules = sim.Rules(target=1000)
    positions, made = recorded(bot, rules, games=30, rival=rival)
    answers = sim.advise(positions, bot=bot, rival_loadout="6xweighted", rules=rules)
    assert list(zip(answers["bot_keep"], answers["bot_action"], strict=True)) == made
    assert answers["bot_cost"].max() < 1e-12


class Cheat:
    def move(self, game, rng):
        return sim.Move([2], bank=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "--seed has no effect without --bot"),
        ({"bot": "threshold", "seed": 1}, "uses no chance"),
        ({"bot": "threshold", "scores": [0]}, "rivals' scores"),
        ({"bot": "threshold@odd", "loadout": "weighted"}, "other dice"),
        ({"bot": "threshold", "rival_loadout": "odd"}, "no effect"),
        ({"bot": "threshold:100..200..50"}, "name one"),
        ({"bot": "optimal-3"}, "cannot sit at a table of 2"),
        ({"bot": Cheat}, "illegal move"),
        ({"bot": lambda turn: turn.kept[5] > 0}, "after some throws"),
        ({"bot": "threshold", "goal": None}, "DataFrame"),
    ],
)
def test_what_cannot_be_asked_is_refused(options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.advise(rules=SHORT, **{"throwing": 3, "total": 300, "goal": "points"} | options)
