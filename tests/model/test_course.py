"""The model's course of a game against the plain `Game`, which states it apart."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.model import course, moves
from sim.model.hands import hands_of
from tests.examples import rule_sets

ENDINGS = {"bank": moves.BANK, "wipe": moves.WIPE, "six alike": moves.SIX_ALIKE}


@settings(max_examples=40)
@given(rule_sets(), st.integers(2, 5), st.integers(0, 99))
def test_every_step_of_a_game(rules, players, seed):
    game, rng = sim.Game(rules, players, seed=seed), np.random.default_rng(seed)
    terms, hands = course.terms_of(rules), hands_of(rules)
    while not game.over and game.turns < 80:
        player, farkles = game.player, game.farkles[game.player]
        score, *others = np.roll(game.scores, -player) // terms.step
        assert course.is_last_turn(terms, max(others)) == game.last_turn
        game.throw()
        for keep in game.keeps():
            total, hand = (game.total + keep.points) // terms.step, hands.with_dice(keep.left)
            legal = course.may_bank(terms, hands, score, total, hand)
            wins = total >= course.winning_bank(terms, score, max(others), others[0])
            assert (legal, legal and wins) == (game.can_bank(keep), game.wins_at_once(keep))
            loses = game.last_turn and score + total <= max(others)
            useful = total >= course.useful_bank(terms, score, max(others))
            assert (legal and useful) == (legal and not loses)
        if legal_moves := game.legal_moves():
            game.play(legal_moves[rng.integers(len(legal_moves))])
        if (step := game.history[-1]).action != "roll":
            ending, gain = ENDINGS.get(step.action, moves.FARKLE), step.total // terms.step
            after, farkles = course.after_turn(terms, score, farkles, ending, gain)
            assert after * terms.step == game.scores[player]
            assert game.over or farkles == game.farkles[player]
            leader = (player + 1 + np.argmax(others)) % players
            winners = {course.GOES_ON: None, course.WON: player, course.LOST: leader}
            assert (
                game.winner == winners[course.outcome(terms, ending, after, max(others), others[0])]
            )
