"""The model's course of a game against the plain `Game`, which states it apart."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.game.game import hand_after
from sim.model import course, moves
from sim.model.hands import hands_of, throws_of
from sim.policy.policy import situation_of
from tests.examples import rule_sets

ENDINGS = {"bank": moves.BANK, "wipe": moves.WIPE, "six alike": moves.SIX_ALIKE}


@settings(max_examples=40)
@given(rule_sets(), st.integers(2, 5), st.integers(0, 99))
def test_every_step_of_a_game(rules, players, seed):
    game, rng = sim.Game(rules, players, seed=seed), np.random.default_rng(seed)
    terms, hands = course.terms_of(rules), hands_of(rules)
    numbers = throws_of(rules).hand_number
    while not game.over and game.turns < 80:
        player, here = game.player, situation_of(game)
        score, *others = here.scores[0]
        assert here.is_last_turn(terms) == game.last_turn
        game.throw()
        for keep in game.keeps():
            total, hand = (game.total + keep.points) // terms.step, numbers[hand_after(game, keep)]
            legal = course.may_bank(terms, hands, score, total, hand)
            wins = legal and total >= here.winning_bank(terms)[0]
            is_left_to_bots = terms.near_goal_differs and score + total < terms.goal
            assert legal == game.can_bank(keep)
            assert wins == (game.wins_at_once(keep) and not is_left_to_bots)
            if legal:
                assert (total < here.useful_bank(terms)) == must_lose(game, score + total)
        if legal_moves := game.legal_moves():
            game.play(legal_moves[rng.integers(len(legal_moves))])
        if (step := game.history[-1]).action != "roll":
            ending, gain = ENDINGS.get(step.action, moves.FARKLE), step.total // terms.step
            outcome, handed = here.hand_over(terms, ending, gain)
            leader = (player + 1 + np.argmax(others)) % players
            winners = {course.GOES_ON: None, course.WON: player, course.LOST: leader}
            assert game.winner == winners[outcome[0]]
            assert np.array_equal(handed.scores, situation_of(game).scores)
            if not game.over:
                np.testing.assert_equal(handed.columns(), situation_of(game).columns())


def must_lose(game, steps):
    """Whether the mover loses with this score, however badly all who are still to come do."""
    rules, score = game.rules, steps * course.terms_of(game.rules).step
    if not game.last_turn:
        return False
    for later in range(1, game.players):
        other = (game.player + later) % game.players
        theirs = game.scores[other]
        if theirs >= rules.target or game.seat + later > game.players:
            is_ahead = theirs >= score
        else:
            if rules.farkle_penalty and game.farkles[other] + 1 == rules.penalty_after:
                theirs = max(theirs - rules.farkle_penalty, rules.lowest_score)
            is_ahead = (min(theirs, 0) if rules.four_twos_wipe else theirs) > score
        if is_ahead:
            return True
    return False
