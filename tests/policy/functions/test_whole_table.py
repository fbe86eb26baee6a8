"""Bots that read every score, the seat, the round and their streak of farkles."""

import pytest

import sim
from tests.examples import close_to, superstitious

TINY = sim.Rules(target=600, dice=4)


def reading(field):
    def bot(turn):
        value = getattr(turn, field)
        return turn.total >= 150 + (value[-1] // 2 if field == "scores" else 100 * (value % 3))

    return sim.strategy(bot)


@pytest.mark.parametrize(
    ("field", "keys", "players"),
    [
        ("scores", {}, 2),
        ("scores", {"dice": 2, "target": 300}, 3),
        ("round", {"rounds": 3}, 2),
        ("seat", {"equal_turns": True}, 2),
    ],
)
def test_what_the_rules_count_is_exact(field, keys, players):
    bots, rules = ["threshold", *[reading(field)] * (players - 1)], sim.Rules.load(TINY, **keys)
    played = sim.tournament(bots, players=players, rules=rules, games=40_000, seed=1).standings
    exact = sim.evaluate(bots, rules=rules).results["win_rate"][0]
    assert close_to(played.set_index("bot")["win_rate"]["threshold"], exact, 40_000)


@pytest.mark.parametrize("field", ["seat", "round", "streak"])
def test_what_they_do_not_count_is_simulated(field):
    with pytest.raises(sim.InputError, match=f"reads turn.{field}.*use tournament"):
        sim.evaluate(reading(field), "casual", rules=TINY)
    with pytest.raises(sim.InputError, match="use audit --games"):
        sim.audit(reading(field), rules=TINY)
    audit = sim.audit(reading(field), rules=TINY, games=3000, seed=1)
    played = sim.tournament([reading(field), "optimal"], rules=TINY, games=40_000, seed=1).standings
    assert played.set_index("bot")["win_rate"]["bot"] == pytest.approx(
        audit.win_rate_vs_optimal, abs=0.012
    )


def test_a_sweep_falls_back_on_games():
    @sim.strategy
    def tilts(turn, step=0):
        return turn.total >= 200 + step * turn.streak

    swept = sim.sweep([tilts(50), tilts(100)], against="casual", rules=TINY, games=500, seed=1)
    assert not swept.exact


def test_a_streak_runs_on_through_a_penalty_and_ends_with_a_bank():
    throws = iter(["23", "23"] * 3 + ["12", "23", "23"])
    rules = sim.Rules(dice=2, farkle_penalty=100, penalty_after=2)
    game, streaks = sim.Game(rules, first=0, dice=lambda _: map(int, next(throws))), []
    for _ in range(9):
        streaks.append(game.streak)
        game.throw()
        if game.showing:
            game.play(sim.Move((1,), bank=True))
    assert streaks == [0, 0, 1, 1, 2, 2, 3, 3, 0]


def test_such_a_bot_is_compiled(caplog):
    sim.tournament([superstitious, "casual"], games=1000, seed=1, rules=TINY)
    assert "plain Python" not in caplog.text


def test_a_field_that_cannot_vary_gets_a_note(caplog):
    def nervous(turn):
        return turn.total >= 300 - 50 * turn.farkles

    sim.evaluate(nervous, "casual", rules=sim.Rules.load(TINY, farkle_penalty=50))
    assert not caplog.text
    sim.evaluate(nervous, "casual", rules=TINY)
    assert "nervous reads turn.farkles, which is always 0" in caplog.text
    assert "turn.streak" in caplog.text


def test_a_turn_made_by_hand_has_scores_that_agree():
    assert sim.Turn(score=50, rival=100, players=3).scores == (50, 100, 100)
    turn = sim.Turn(scores=(50, 0, 200))
    assert (turn.score, turn.rival, turn.players) == (50, 200, 3)
