"""Games that count their turns, and the other rules on when a turn or a game ends."""

import pickle

import pytest

import sim
from sim import Move
from sim.rulebook.ruleset import as_saved, from_saved
from tests.examples import scripted, sets_roll_on

FARKLE = 223346


def played(rules, *turns, first=0, scores=None, players=3):
    """A game in which each turn is one throw, whose best keep is banked."""
    game = sim.Game(rules, players, first=first, dice=scripted(*turns), scores=scores)
    for _ in turns:
        game.throw()
        if game.showing:
            game.play(Move(game.keeps()[0].dice, bank=True))
    return game


def test_seats_count_from_whoever_started():
    game = played(sim.Rules(), FARKLE, FARKLE, FARKLE, FARKLE, first=2)
    assert (game.player, game.seat, game.round) == (0, 2, 2)


@pytest.mark.parametrize(
    ("turns", "winner"),
    [
        ([111234, FARKLE, FARKLE], 0),
        ([111234, 111234, FARKLE], 0),
        ([FARKLE, 111234, 111523], 2),
        ([FARKLE, FARKLE, 111234], 2),
    ],
)
def test_equal_turns_plays_the_round_to_its_end_and_no_further(turns, winner):
    rules = sim.Rules(target=1000, equal_turns=True)
    assert not played(rules, *turns[:-1]).over
    assert played(rules, *turns).winner == winner


@pytest.mark.parametrize(("first", "winner"), [(0, 0), (1, 2), (2, 2)])
def test_after_the_last_round_a_tie_goes_to_the_earliest_seat(first, winner):
    game = played(sim.Rules(rounds=1), *[FARKLE] * 3, first=first, scores=[500, 0, 500])
    assert game.winner == winner


def test_the_target_still_ends_a_game_of_rounds():
    assert played(sim.Rules(target=1000, rounds=5), 111234).winner == 0


def test_a_final_round_is_cut_short_by_the_last_round():
    assert played(sim.Rules(target=1000, rounds=1, final_round=True), FARKLE, 111234, FARKLE).over


@pytest.mark.parametrize(("after", "score"), [(1, 200), (2, 400), (4, 500)])
def test_the_penalty_comes_after_so_many_farkles(after, score):
    rules = sim.Rules(farkle_penalty=100, penalty_after=after)
    assert played(rules, *[FARKLE] * 6, scores=[500, 500], players=2).scores == (score, score)


def test_a_keep_that_must_roll_cannot_be_banked_even_to_win():
    rules = sim.Rules(target=500, edit_keeps=sets_roll_on)
    game = sim.Game(rules, first=0, dice=scripted(111234))
    game.throw()
    assert [str(move) for move in game.legal_moves()][:2] == [
        "keep 1 1 1 and roll",
        "keep 1 1 and roll",
    ]
    with pytest.raises(sim.IllegalMove, match="must throw on"):
        game.play(Move((1, 1, 1), bank=True))


def test_must_roll_outlasts_saving_and_pickling():
    rules, keep = sim.Rules(edit_keeps=sets_roll_on), sim.Keep((5,), 50, must_roll=True)
    assert from_saved(as_saved(rules)) == rules != sim.Rules(edit_keeps=lambda _, keeps: keeps)
    assert pickle.loads(pickle.dumps(keep)) == keep != sim.Keep((5,), 50)


def test_of_two_equal_keeps_the_one_that_may_be_banked_counts():
    def both(thrown, keeps):
        return [*(sim.Keep(k.dice, k.points, must_roll=True) for k in keeps), *keeps]

    assert sim.Rules(edit_keeps=both).edit_keeps.table == {}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"equal_turns": True, "final_round": True}, "equal_turns cannot go with final_round"),
        ({"equal_turns": True, "exact_target": True}, "cannot go with equal_turns"),
        ({"edit_keeps": sets_roll_on, "exact_target": True}, "must_roll"),
        ({"edit_keeps": lambda _, ks: [sim.Keep(*k, must_roll=True) for k in ks]}, "be banked"),
        ({"penalty_after": 6}, "penalty_after"),
        ({"rounds": -1}, "rounds"),
    ],
)
def test_a_clash_is_refused_with_its_cause(keys, cause):
    with pytest.raises(sim.InputError, match=cause):
        sim.Rules(**keys)


def test_the_chance_of_each_combination():
    chances = sim.rules().combinations.set_index(["key", "dice"])["chance"]
    of_six = [chances[key, 6] * 6**6 for key in ("three_of_a_kind", "three_pairs", "straight")]
    assert of_six == pytest.approx([17_136, 1800, 720])
    assert (chances["single_one", 1], chances["straight", 5]) == (pytest.approx(1 / 6), 0)
    assert "four_of_a_kind" not in chances
    assert sim.rules("zilch").to_dict()["combinations"][-1] == {
        "key": "no_score",
        "dice": 6,
        "chance": pytest.approx(1080 / 6**6),
    }
