import copy

import pytest

from sim import Game, IllegalMove, Move, Rules
from tests.examples import scripted

FARKLE = 223346


def played(*steps, players=2, **keys):
    """Each step is a throw, or a throw with its keep and whether to bank."""
    steps = [step if isinstance(step, tuple) else (step,) for step in steps]
    game = Game(Rules(**keys), players, first=0, dice=scripted(*(step[0] for step in steps)))
    for _, *move in steps:
        game.throw()
        if move:
            game.play(Move(str(move[0]), move[1]))
    return game


def test_the_worked_turn():
    game = played((112335, 115, False), (124, 1, False), 34)
    assert [(step.action, step.total) for step in game.history] == [
        ("roll", 250),
        ("roll", 350),
        ("farkle", 0),
    ]
    assert (game.scores, game.player, game.dice_left) == ((0, 0), 1, 6)


def test_combinations_come_from_one_throw():
    assert played((112346, 11, False), (1234, 1, True)).scores == (300, 0)


def test_those_tied_in_the_roll_off_throw_again():
    game = Game(players=3, dice=scripted(6, 2, 6, 3, 3, 1, 4))
    assert game.roll_off == [{0: 6, 1: 2, 2: 6}, {0: 3, 2: 3}, {0: 1, 2: 4}]
    assert game.player == 2


def test_every_legal_move_can_be_played():
    moves = played(111255).legal_moves()
    assert len(moves) == 2 * 11
    for move in moves:
        game = played(111255)
        game.play(move)
        assert game.history[-1].keep == move.keep


@pytest.mark.parametrize(
    ("dice", "keys", "move", "why"),
    [
        (112335, {}, Move("12", False), "not every die of 1 2 scores"),
        (112335, {}, Move("111", False), "not among the dice"),
        (112335, {}, Move((), False), "at least one"),
        (112335, {}, "115", "not a Move"),
        (112335, {"entry": 500}, Move("115", True), "500 to get on the board"),
        (112335, {"min_bank": 300, "target": 100}, Move("115", True), "300 to bank"),
        (123456, {"hot_dice": "forced", "target": 100}, Move("123456", True), "hot dice"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(dice, keys, move, why):
    game = played(dice, **keys)
    before = str(game), game.history
    with pytest.raises(IllegalMove, match=why):
        game.play(move)
    assert (str(game), game.history) == before


def test_throws_and_moves_take_turns():
    with pytest.raises(IllegalMove, match="throw the dice first"):
        Game(seed=1).play(Move("1", True))
    with pytest.raises(IllegalMove, match="keep some dice"):
        played(112335).throw()
    with pytest.raises(IllegalMove, match="over"):
        played((123456, 123456, True), target=3000).throw()


def test_a_wipe_takes_the_score_and_entry_applies_again():
    game = played(
        (111234, 111, True), FARKLE, 122225, FARKLE, 123346, entry=500, four_twos_wipe=True
    )
    assert game.scores == (0, 0)
    assert game.legal_moves() == [Move("1", False)]


def test_six_twos_win_rather_than_wipe_and_skip_the_final_round():
    keys = {"four_twos_wipe": True, "six_of_a_kind_wins": True, "final_round": True}
    assert played(FARKLE, 222222, **keys).winner == 1


def test_the_third_farkle_is_fined_down_to_the_lowest_score():
    keys = {"farkle_penalty": 500, "lowest_score": -700}
    assert played(*[FARKLE] * 4, **keys).farkles == (2, 2)
    assert played(*[FARKLE] * 5, **keys).scores == (-500, 0)
    assert played(*[FARKLE] * 11, **keys).scores == (-700, -500)
    assert played(*[FARKLE] * 4, (123346, 1, True), **keys).farkles == (0, 2)


def test_a_tie_in_the_final_round_goes_to_whoever_had_the_score_first():
    thousand, more = (111234, 111, True), (111235, 1115, True)
    keys = {"target": 1000, "final_round": True, "players": 3}
    assert not played(thousand, more, **keys).over
    assert played(thousand, thousand, FARKLE, **keys).winner == 0
    assert played(thousand, more, more, **keys).winner == 1


def test_a_copy_has_its_own_dice_and_leaves_the_game_alone():
    game, again = Game(seed=1), Game(seed=1)
    glimpses = [duplicate(game).throw() for duplicate in (copy.copy, copy.deepcopy)]
    assert game.history == ()
    assert len({*glimpses, game.throw()}) == 3
    assert copy.copy(again).throw() == glimpses[0]
