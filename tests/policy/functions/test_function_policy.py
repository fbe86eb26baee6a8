import itertools
import operator
import random

import numba
import numpy as np
import pytest

import sim
from sim import BotError, Move, Rules, Turn, strategy
from sim.policy.functions import faithful
from sim.solver.matches.exact_chances import exact_policy
from tests import examples
from tests.examples import SHORT, scripted


def move_of(bot, *throws, rules=None, players=2):
    """The bot's move on the last throw, after banking everything on those before."""
    game = sim.Game(rules, players, first=0, dice=scripted(*throws))
    for _ in throws[:-1]:
        game.throw()
        game.play(Move(game.keeps()[0].dice, bank=True))
    game.throw()
    return exact_policy(bot, game.rules, players).move(game)


WORTH_COMPILING = 2000


def duel(bot, rules=SHORT, games=200):
    return sim.tournament([bot, "threshold"], games=games, rules=rules, seed=1)


def test_a_bot_is_still_an_ordinary_function():
    assert examples.chaser(Turn(total=350, rival=500)) is True
    assert examples.chaser(400)(Turn(total=350)) is False


def test_the_default_keep_is_the_most_points_and_then_the_most_dice():
    rules = Rules(single_five=100, three_of_a_kind=[0, 200, 0, 0, 0, 0], low_straight=200)
    assert move_of(examples.never_banks, 122345, rules=rules).keep == (1, 5)


def test_keeps_that_real_players_choose():
    assert move_of(examples.drops_fives, 123355) == Move("1", False)
    assert move_of(examples.refuses_twos, 122255) == Move("155", False)
    assert move_of(examples.refuses_twos, 222346) == Move("222", False)


def test_the_engine_takes_a_win_and_avoids_a_certain_loss():
    always = strategy(lambda turn: True)
    assert move_of(examples.never_banks, 112335, rules=Rules(target=250)) == Move("115", True)
    assert move_of(always, 112335, rules=Rules(entry=500)) == Move("115", False)
    final = Rules(target=200, final_round=True)
    assert move_of(examples.never_banks, 112335, rules=final).bank is False
    assert move_of(always, 112335, 112335, rules=final).bank is False
    assert move_of(examples.never_banks, 112335, 111234, rules=final).bank is True
    assert move_of(examples.never_banks, 112335, 111234, rules=final, players=3).bank is False


def test_a_field_hidden_behind_another_is_found():
    assert exact_policy(examples.endgamer, SHORT).aspects == {"score", "rival"}
    assert exact_policy(examples.drops_fives, SHORT).aspects == set()


def test_a_bot_that_numba_cannot_compile_says_so_and_plays(caplog):
    assert duel(examples.uncompilable, Rules(), WORTH_COMPILING).unfinished == 0
    assert "uncompilable runs as plain Python" in caplog.text
    assert "numba cannot compile it" in caplog.text


LIMITS = [250, 450]


def limit(turn):
    return LIMITS[1 if turn.rival >= turn.score else 0]


def test_helpers_are_compiled_and_globals_are_not_frozen(caplog, monkeypatch):
    bot = strategy(lambda turn: turn.total >= limit(turn))
    compiled = duel(bot, Rules(), WORTH_COMPILING).standings["wins"].tolist()
    assert not caplog.text
    plain = duel(examples.uncompilable, Rules(), WORTH_COMPILING)
    assert compiled == plain.standings["wins"].tolist()
    monkeypatch.setitem(globals(), "LIMITS", [5000, 5000])
    assert duel(bot, Rules(), WORTH_COMPILING).standings["win_rate"].min() < 0.1


def test_python_is_believed_where_compiled_code_differs(caplog, monkeypatch):
    monkeypatch.setitem(faithful._OPERATORS, operator.pow, numba.njit(lambda a, b: a**b))

    @strategy
    def halves(turn):
        return turn.total * 2 ** -(1 + (turn.score > turn.rival)) >= 100

    @strategy
    def divides(turn):
        return turn.total / 2 ** (1 + (turn.score > turn.rival)) >= 100

    duels = [duel(bot, Rules(), WORTH_COMPILING) for bot in (halves, divides)]
    wins = [each.standings["wins"].tolist() for each in duels]
    assert wins[0] == wins[1]
    assert "halves runs as plain Python" in caplog.text


def test_an_error_where_the_bot_is_never_asked_does_no_harm():
    bot = strategy(lambda turn: 100 / (turn.target - turn.score - turn.total) > 0.1)
    assert duel(bot).unfinished == 0


COUNTER = itertools.count()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda turn: None, "returned nothing on 0 against"),
        (lambda turn: 2, "returned 2 on .* not True or False"),
        (lambda turn: "bank", "returned 'bank'"),
        (lambda turn: turn.totl > 1, "no field 'totl'; did you mean 'total'"),
        (lambda turn: 1 / (turn.total - 350) > 0, "(?s)ZeroDivisionError.*total of 350.*1 / "),
        (lambda turn: turn.total + random.random() * 500 > 600, "different answers.*player"),
        (lambda turn: np.random.random() < 0.5, "different answers"),
        (lambda turn: next(COUNTER) % 7 == 0, "different answers"),
        (lambda turn, needed: True, "needs a value for needed"),
    ],
)
def test_a_faulty_bot_is_named_with_its_position(function, message):
    random.seed(0)
    np.random.seed(0)
    with pytest.raises(BotError, match=message) as raised:
        duel(strategy(function).named("faulty"))
    assert raised.value.bot == "faulty"


def test_an_error_in_compiled_code_shows_the_users_line():
    @strategy
    def outside(turn):
        return turn.total >= (300, 400)[(turn.score + turn.rival) // 6000]

    with pytest.raises(BotError, match=r"(?s)IndexError.*\(300, 400\)\["):
        duel(outside, Rules())


def test_a_keep_rating_must_be_a_number():
    bot = strategy(lambda turn: True)
    bot.keep(lambda turn: float("nan"))
    with pytest.raises(BotError, match="a number to rate the keep"):
        duel(bot)


def test_a_field_that_is_read_only_past_the_table_still_counts(monkeypatch):
    bot = strategy(lambda turn: turn.total >= 500 and turn.rival <= turn.score)
    expected = sim.evaluate([bot, "threshold"], rules=SHORT).results["win_rate"][0]
    of_three = sim.evaluate([bot, "threshold", "casual"], rules=SHORT).results["win_rate"][0]
    monkeypatch.setattr("sim.policy.policy._WIDEST_TABLE", 4)
    narrow = sim.evaluate([bot, "threshold:300"], rules=SHORT).results["win_rate"][0]
    assert narrow == pytest.approx(expected, abs=1e-12)
    narrow = sim.evaluate([bot, "threshold", "casual"], rules=SHORT).results["win_rate"][0]
    assert narrow == pytest.approx(of_three, abs=1e-12)
    with pytest.raises(sim.InputError, match="looks at its rivals"):
        sim.evaluate([bot] * 4, rules=SHORT)
