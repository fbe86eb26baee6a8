"""Compiled code answers as Python does, or leaves the position to Python."""

import math
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import sim
from sim.policy.functions.asking import BotFunction
from sim.policy.functions.compiling import Compiled
from sim.policy.functions.faithful import CannotCompile
from sim.policy.functions.positions import Subject, Viewer, sample_positions
from tests.examples import SHORT

RULES = sim.Rules()
SMALL, WIDE = np.array([100] * 7, np.int8), np.arange(7)


def function_of(body):
    names = globals().copy()
    exec(f"def rate(turn):\n    s, r, d = turn.score, turn.rival, turn.dice\n    {body}", names)
    return names["rate"]


@pytest.mark.parametrize(
    ("body", "declines"),
    [
        ("return 4000 * 2 ** -d + (s / 7) ** 3 // 1 % -9", False),
        ("return max(0, r - s) // 10 + round(s / 20) + int(-r / 7) + sum(turn.kept)", False),
        ("return [1, 2.5][s > r and 1 or 0] + WIDE[d] + (d in (1, 2)) - abs(-d)", False),
        ("return math.inf if s == r else math.sqrt(turn.total)", False),
        ("return max(turn.scores[1:]) - sum(turn.scores[::-1]) + turn.round * turn.seat", False),
        ("return math.log(s + r)", True),
        ("return (s - 500) ** 0.5 + 0 ** (r - 50)", True),
        ("return s ** 5 * r ** 5 % 7 + s * r * s * r * s % 11", True),
        ("return 2 ** turn.total % 9", True),
        ("return int(math.exp(s / 10))", True),
        ("return 1 / (s - r) + (1, 2)[d]", True),
        ("n = 0\n    while n < s * 2:\n        n += 1\n    return n", True),
    ],
)
def test_an_answer_is_pythons_or_none(body, declines):
    function, viewer = function_of(body), Viewer(RULES, 2, Subject.KEEP)
    positions = sample_positions(RULES, 2, as_offers=False).take(slice(0, None, 7))
    answers = Compiled(partial(function), 2, is_choice=False)(viewer, positions)
    given = ~np.isnan(answers)
    rows = viewer.turns(positions.take(given), set())
    assert answers[given].tolist() == list(map(function, rows))
    assert given.any()
    assert given.all() != declines


@pytest.mark.parametrize(
    "body",
    [
        "return sys.maxsize - turn.points",
        "return 1 if turn.scores[1:] else 0",
        "return not turn.scores[2:]",
        "return 10**17 + 1 - d",
        "return SMALL[d] + SMALL[d]",
        "return (WIDE[d] > 1) + (WIDE[d] > 2)",
        "return {1: 3, 2: 2.5}[2]",
        "return 1 << s",
        "return ~(s > r)",
        "return round(s / 7, 1)",
        "return sum((0.1, 0.2, 0.3))",
        "return len(turn.kept + turn.thrown)",
        "return 1 if turn.kept[1:2] else 0",
        "return turn.kept.sum()",
        "return np.exp(s)",
        "if s:\n        bar = 1\n    return bar",
        "try:\n        return s**9\n    except Exception:\n        return 0",
        "return rate(turn) if s else 0",
    ],
)
def test_what_could_differ_is_not_compiled(body):
    with pytest.raises(CannotCompile):
        Compiled(partial(function_of(body)), 2, is_choice=False)


def wins(bot, rules=RULES):
    result = sim.tournament([bot, "threshold"], games=3000, rules=rules, seed=1)
    return result.turn_stats.drop(columns="bot").to_numpy().tolist()


def test_a_negative_power_in_the_opening(caplog):
    @sim.strategy
    def powers(turn):
        return turn.total >= (4000 * 2**-turn.dice if turn.score == turn.rival == 0 else 300)

    @sim.strategy
    def divides(turn):
        return turn.total >= (4000 / 2**turn.dice if turn.score == turn.rival == 0 else 300)

    assert wins(powers) == wins(divides)
    assert not caplog.text


def test_a_domain_error_in_the_opening_is_the_bots_error():
    bot = sim.strategy(lambda turn: turn.total >= 40 * math.log(turn.score + turn.rival))
    with pytest.raises(sim.BotError, match="ValueError on 0 against 0"):
        wins(bot)


def test_the_sample_has_the_opening():
    positions = sample_positions(RULES, 2, as_offers=False)
    assert ((positions.score == 0) & (positions.situations.rival[positions.turn] == 0)).sum() > 100


@pytest.mark.parametrize("rules", [SHORT, RULES])
@pytest.mark.parametrize(
    ("exact", "plain"),
    [
        (lambda turn: sys.maxsize - turn.points, lambda turn: -turn.points),
        (lambda turn: np.int64(sys.maxsize) - turn.points, lambda turn: -turn.points),
        (lambda turn: -(2**turn.total), lambda turn: -turn.total),
        (lambda turn: 1 + Fraction(turn.dice, 10**20), lambda turn: turn.dice),
        (lambda turn: 10**30 * (turn.score - turn.rival) + turn.dice, lambda turn: turn.dice),
    ],
)
def test_ratings_are_compared_exactly(exact, plain, rules):
    bots = [sim.strategy(lambda turn: turn.total >= 300) for _ in "ab"]
    bots[0].keep(exact)
    bots[1].keep(plain)
    assert wins(bots[0], rules) == wins(bots[1], rules)


def test_tuples_of_other_types_are_judged_apart():
    @sim.strategy
    def bot(turn, at=(0, 300, 300, 400, 500, 900, 2000)):
        return turn.total >= at[turn.dice] + (turn.rival - turn.score) // 10

    def wins(last):
        bots = [bot, bot(at=(0, 300, 300, 400, 500, 900, last))]
        return sim.tournament(bots, games=200, seed=1, jobs=1).standings["wins"].tolist()

    assert wins(math.inf) == wins(10**9)


def test_a_rating_that_is_huge_in_rare_positions_is_still_compiled(caplog):
    def rate(turn):
        return turn.total * (10**14 if turn.rival - turn.score == 500 else 1) - turn.dice

    function = BotFunction("bot", partial(rate), RULES, 2, Subject.KEEP)
    function.compile()
    assert function.compiled
    assert not caplog.text
