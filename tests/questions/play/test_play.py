import itertools
import re

import pytest

import sim
from sim.questions.play import keyboard
from tests.examples import EVERY_KEY, SHORT, scripted


@pytest.fixture
def typing(monkeypatch):
    def typing(lines):
        waiting = iter(lines)

        def read(prompt):
            return next(waiting, None) or (_ for _ in ()).throw(EOFError)

        monkeypatch.setattr("builtins.input", read)

    return typing


@pytest.mark.parametrize("bots", [[], ["threshold"] * 3])
def test_someone_who_follows_the_hints_makes_no_mistakes(typing, capsys, bots):
    def follower():
        while True:
            yield "hint"
            yield re.findall(r"(keep [\d ]+ and \w+): win chance", capsys.readouterr().out)[0]

    typing(follower())
    review = sim.play(bots, rules=SHORT, seed=3)
    assert review.winner in ("Player", *(bots or ["optimal"]))
    assert review.exact == (not bots)
    assert review.decisions > 0
    assert review.mistakes.empty


def test_mistakes_are_reviewed_at_their_cost(typing):
    typing(itertools.cycle(["b", "r"]))
    review = sim.play(
        ["random"], people=["Ann", "Bo"], rules=sim.Rules.load(SHORT, entry=300), seed=1
    )
    assert review.game.over
    assert set(review.mistakes["player"]) == {"Ann", "Bo"}
    assert "win chance lost" in str(review)


def test_estimated_hints_and_costs_come_with_their_intervals(typing, capsys):
    typing(itertools.cycle(["hint", "b"]))
    review = sim.play(["threshold"] * 3, rules=SHORT, seed=1)
    assert "(an estimate: " in capsys.readouterr().out
    assert review.mistakes.eval("0 < ci_low <= cost <= ci_high").all() and len(review.mistakes)
    assert "+/-" in str(review) and "95% intervals" in str(review)


def test_last_turns_at_a_table_are_judged_by_win_chance_under_any_rules(typing, monkeypatch):
    monkeypatch.setattr("sim.questions.play.coach.is_two_at_hand", lambda rules: False)
    typing(itertools.cycle(["b"]))
    review = sim.play(people=4, rules=sim.Rules(target=1000, final_round=True), seed=1)
    assert review.exact
    assert set(review.mistakes["measure"]) == {"points", "win chance"}
    assert "this skill leaves them out" in " ".join(str(review).split())


def test_a_mistyped_move_is_explained_and_asked_again(typing, capsys):
    typing(["xyzzy", "r99", "7 roll", "115", "666666 bank", "r"])
    review = sim.play(people=2, rules=SHORT, seed=1)
    shown = capsys.readouterr().out
    for explanation in ("not a move", "no keep 99", "from 1 to 6", "115 roll, or", "not among"):
        assert explanation in shown
    assert "Roll-off" in shown and "+-------+" in shown
    assert (review.winner, review.game.history[0].action) == (None, "roll")


def test_rules_that_are_slow_to_solve_are_reviewed_in_points(typing):
    typing(["b", "r"] * 9)
    assert sim.play(rules="facebook", seed=1).measure == "points"


@pytest.mark.parametrize("bots", [[], ["threshold"] * 2])
def test_offers_come_with_hints_and_every_turn_has_one_heading(typing, capsys, bots):
    shown = []

    def follower():
        while True:
            yield "hint"
            shown.append(capsys.readouterr().out)
            yield re.findall(r"  (\w[\w ]+): win chance", shown[-1])[0]

    typing(follower())
    review = sim.play(bots, rules=sim.Rules.load(EVERY_KEY, target=2000), seed=4)
    text = "".join(shown) + capsys.readouterr().out
    assert re.findall(r"^Turn (\d+):", text, re.M) == [str(n + 1) for n in range(review.turns)]
    assert "On offer: " in text and "more hits 2,000" in text
    assert text.count("takes over the") == sum(review.throws["action"] == "take")
    assert re.search(r"^  (takes over|leaves) the [\d,]+ with", text, re.M)
    assert review.mistakes.empty


def test_a_bad_take_is_a_mistake(typing, capsys):
    typing(itertools.cycle(["b", "b", "t"]))
    review = sim.play(people=2, rules=sim.Rules.load(EVERY_KEY, target=2000), seed=1)
    assert "'b' is no answer to an offer" in capsys.readouterr().out
    taken = review.mistakes.query("move == 'take'")
    assert set(taken["better_move"]) == {"fresh"} and taken["dice"].str.startswith("offer").all()


def test_an_open_set_is_shown():
    game = sim.Game(EVERY_KEY, first=0, dice=scripted(444236))
    game.throw()
    game.play(sim.Move("444", bank=False))
    assert keyboard.reminders(game, game.total, game.open_set) == [
        "  Open set: 4 4 4. More 4s can add to it.",
        "  Exactly 600 more hits 1,000.",
    ]
