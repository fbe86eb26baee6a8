import pytest

import sim
from sim.model.scoring import chances
from tests.examples import SHORT, scripted

FINAL = sim.Rules(target=1000, final_round=True)


def test_advice_lists_every_legal_move_best_first():
    rules = sim.Rules.load(SHORT, entry=200)
    game = sim.Game(rules, first=0, dice=scripted(112335))
    game.throw()
    moves = sim.advise("112335", rules=rules).moves
    listed = {
        sim.Move(keep, action == "bank") for keep, action in moves[["keep", "action"]].to_numpy()
    }
    assert listed == set(game.legal_moves())
    assert moves["win_chance"].is_monotonic_decreasing


def test_advice_averages_to_the_positions_win_chance():
    solution = sim.solve(SHORT)
    total = 0
    for dice, chance in chances(2).items():
        moves = sim.advise(dice, scores=[500, 900], total=400, rules=SHORT).moves
        total += chance * (
            moves["win_chance"][0] if len(moves) else 1 - solution.win_chance(900, 500)
        )
    assert total == pytest.approx(solution.win_chance(500, 900, total=400, dice=2), abs=1e-11)


def test_advice_takes_a_win_and_marks_a_certain_loss():
    assert list(
        sim.advise("1", scores=[1400, 0], total=300, rules=SHORT).moves.iloc[0][
            ["action", "win_chance"]
        ]
    ) == ["bank", 1]
    last = sim.advise("1", scores=[0, 1200], total=300, rules=FINAL).moves
    assert list(last.iloc[-1][["action", "win_chance"]]) == ["bank", 0]


def test_perfect_play_goes_on_past_the_target_in_a_final_round():
    assert sim.advise("123346", scores=[950, 950], rules=FINAL).moves["action"][0] == "roll"


def test_advice_for_a_larger_table_is_against_the_leader_and_says_so():
    three, two = (
        sim.advise("15", scores=s, total=200, rules=SHORT) for s in ([0, 50, 900], [0, 900])
    )
    assert three.moves.equals(two.moves)
    assert (three.exact, two.exact) == (False, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": [0]}, "rivals' scores"),
        ({"scores": [1500, 0]}, "the mover's score must be from 0 to 1,499"),
        ({"scores": [0, 120]}, "steps of 50"),
        ({"total": -50}, "total"),
        ({"farkles": [1, 0]}, "farkles in a row"),
    ],
)
def test_an_impossible_position_is_refused(options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.advise("15", rules=SHORT, **options)
