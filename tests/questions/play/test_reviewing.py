"""Luck apart from skill."""

import functools
import itertools
import math

import pytest

import sim
from sim.questions.play import reviewing
from sim.questions.play.coach import Coach
from sim.questions.play.game_log import GameLog
from sim.rulebook.dice import faces_of
from sim.rulebook.loadouts import read_loadout
from sim.storage.saved_game import Player, SavedGame
from tests.examples import EVERY_KEY, SHORT, few_dice

HARSH = sim.Rules(
    target=500, final_round=True, entry=300, farkle_penalty=100, lowest_score=-100, dice=4
)
WIPES = sim.Rules(target=1500, four_twos_wipe=True, six_of_a_kind_wins=True, may_bank=few_dice)


@pytest.mark.parametrize("moves", [3, 500])
@pytest.mark.parametrize("rules", [SHORT, EVERY_KEY, HARSH, WIPES])
def test_luck_and_skill_add_up_to_the_result(monkeypatch, rules, moves):
    typed = itertools.islice(itertools.cycle(["b", "t", "r", "f", "b"]), moves)
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed, "quit"))
    review = sim.play("optimal", starts="Player", rules=rules, seed=2)
    person, bot = review.luck_and_skill.itertuples()
    assert person.start == pytest.approx(sim.solve(rules).first_player_win)
    assert (person.end == (review.winner == "Player")) == review.game.over
    # The costs come from rating each move, and the rest from the chances between the moves.
    lost = sum(each.cost for each in review._decisions)
    assert person.start + person.luck - lost - bot.luck == pytest.approx(person.end, abs=1e-9)
    assert (person.skill, bot.skill) == pytest.approx((-lost, 0), abs=1e-9)
    assert bot.end == pytest.approx(1 - person.end)
    assert review.game.over or moves == 3


@functools.cache
def seated(measure, rules, loadout):
    """Two players and their coaches, who rate each choice only once."""
    players = [Player(name, read_loadout(loadout).filled(rules.dice)) for name in "AB"]
    game = GameLog(SavedGame(rules, players, 0, True, 0)).game
    coaches = [Coach(game, player, []) for player in range(2)]
    for coach in coaches:
        coach.measure = measure
    return players, coaches


def luck_after(measure, rules, loadout, entries):
    players, coaches = seated(measure, rules, loadout)
    log = GameLog(SavedGame(rules, players, 0, True, 0, entries))
    count = reviewing.in_win_chance if measure == "win chance" else reviewing.in_own_turns
    return log, [share.luck for share in count(log, coaches, lambda _: None)]


@pytest.mark.parametrize("measure", ["win chance", "points", "turns"])
@pytest.mark.parametrize(
    ("rules", "loadout", "before"),
    [
        (SHORT, None, "throw 1 1 2 3 3 5, roll 1 1 5"),
        (EVERY_KEY, None, "throw 2 3 4 4 4 6, bank 4 4 4, take"),
        (HARSH, None, "throw 2 3 4 6, " * 4 + "throw 1 1 2 3, roll 1 1"),
        (HARSH, None, "throw 1 1 1 2, bank 1 1 1, throw 2 4 4 4, roll 4 4 4"),
        (
            WIPES,
            None,
            "throw 2 3 4 4 4 6, bank 4 4 4, throw 2 2 3 4 6 6, throw 1 1 2 3 4 6, roll 1 1",
        ),
        (sim.Rules(target=500, dice=4), "devils-head+odd", "throw 2 3 1 4, roll x x 1 x"),
    ],
)
def test_the_luck_of_a_throw_is_0_on_average(measure, rules, loadout, before):
    entries = before.split(", ")
    log, so_far = luck_after(measure, rules, loadout, entries)
    mover, mean, spread = log.game.player, 0, 0
    for throw, chance in throws_in(log).items():
        after = luck_after(measure, rules, loadout, [*entries, f"throw {throw}"])[1]
        assert after[1 - mover] == so_far[1 - mover]
        mean += chance * (after[mover] - so_far[mover])
        spread += chance * abs(after[mover] - so_far[mover])
    assert spread > 0.01 and mean == pytest.approx(0, abs=1e-9 * spread)


def throws_in(log):
    dice, chances = log.game.loadouts[log.game.player], {}
    places = log.game._in_hand() if dice.kinds else range(log.game.dice_left)
    for faces in itertools.product(*(faces_of(dice[place].kind) for place in places)):
        shown = dict(zip(places, faces, strict=True))
        marks = (
            [shown.get(n, "x") or "j" for n in range(len(dice))] if dice.kinds else sorted(faces)
        )
        chance = math.prod(dice[n].kind[face] / sum(dice[n].kind) for n, face in shown.items())
        throw = " ".join(map(str, marks))
        chances[throw] = chances.get(throw, 0) + chance
    return chances


def test_six_alike_that_win_are_as_lucky_in_points_as_those_that_only_score():
    wins, scores = (
        luck_after("points", sim.Rules(six_of_a_kind_wins=wins), None, ["throw 4 4 4 4 4 4"])[1][0]
        for wins in (True, False)
    )
    assert wins == pytest.approx(scores) and wins > 500


def test_a_wipe_is_as_unlucky_as_the_points_that_it_takes():
    start = ["throw 2 3 4 4 4 6", "bank 4 4 4", "throw 2 2 3 4 6 6"]
    farkle, wipe = (
        luck_after("points", WIPES, None, [*start, f"throw {throw}"])[1][0]
        for throw in ("2 2 3 4 6 6", "2 2 2 2 3 4")
    )
    assert farkle - wipe == pytest.approx(400)
