import pytest

import sim
from tests.examples import SHORT, chaser


def test_an_audits_mistakes_are_what_advice_says_of_those_positions():
    audit = sim.audit(chaser, rules=SHORT)
    assert audit.mistakes["loss"].sum() == pytest.approx(0.5 - audit.win_rate_vs_optimal, abs=1e-4)
    for m in audit.mistakes.head(10).itertuples():
        advice = sim.advise(m.dice, scores=[m.score, m.rival], total=m.total, rules=SHORT).moves
        worth = {
            str(sim.Move(a.keep, a.action == "bank")): a.win_chance for a in advice.itertuples()
        }
        assert worth[m.better_move] == max(worth.values())
        assert worth[m.better_move] - worth[m.move] == pytest.approx(m.gap)
