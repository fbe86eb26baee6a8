"""A board's numbers, exits and order, against the model's own `hand_over`."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sim
from sim.model.course import GOES_ON, WON
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.solver.board import after_bank, board_of
from tests.examples import rule_sets


@settings(max_examples=30)
@given(rule_sets(), st.integers(1, 3))
def test_exits_lead_where_the_model_says(rules, players):
    board, rng = board_of(rules, players), np.random.default_rng(1)
    turns = board.situations(rng.integers(board.size, size=50))
    exits, gains = board.exits_of(turns), rng.integers(1, 2 * board.terms.goal, 50)
    leader = 1 + turns.scores[:, 1:].argmax(axis=1) if players > 1 else 1

    def reached(ending, gain):
        outcome, handed = turns.hand_over(board.terms, ending, gain)
        over = np.where(outcome == WON, WON, WON - leader)
        return np.where(outcome == GOES_ON, board.number(handed), over).tolist()

    for column, ending in enumerate(THROWN_ENDINGS):
        assert exits["thrown"][:, column].tolist() == reached(ending, 0)
    banked = [after_bank(board.digits, *each) for each in zip(exits, gains, strict=True)]
    assert banked == reached(BANK, gains)


@settings(max_examples=15)
@given(rule_sets(), st.integers(1, 3))
def test_a_bank_leads_to_a_turn_that_comes_earlier_in_the_order(rules, players):
    board = board_of(rules, players)
    assume(board.size < 200_000)
    groups = [board.order.closing, *board.order.last, *board.order.ordinary]
    numbers, rank = np.concatenate(groups), np.full(board.size, len(groups))
    assert np.array_equal(np.sort(numbers), board.listed)
    rank[numbers] = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    outcome, handed = board.situations(numbers).hand_over(board.terms, BANK, board.terms.min_bank)
    goes_on = outcome == GOES_ON
    assert (rank[board.number(handed.take(goes_on))] < rank[numbers[goes_on]]).all()


@pytest.mark.parametrize("players", [1, 2, 3])
def test_what_the_rules_do_not_use_has_one_value(players):
    assert board_of(sim.Rules(target=500), players).size == 10**players
