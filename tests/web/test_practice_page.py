"""The positions for practice."""

import pytest

import sim
from sim.web.practice_page import exercises
from tests.examples import SHORT
from tests.web.visiting import Guest


@pytest.mark.parametrize("keys", [{}, {"rounds": 3}])
def test_casual_loses_in_every_position_by_what_advise_says(keys):
    rules = sim.Rules.load(SHORT, **keys)
    found = exercises(rules, 1)
    assert len(found) == 10
    for each in found:
        game = each.game
        clock = {"seat": game.seat, "round": game.round} if keys else {}
        scores = game.scores[game.player], game.scores[game.rival]
        asked = {"scores": scores, "total": game.total, "rules": rules, "bot": "casual", **clock}
        assert each.cost(each.casuals) == pytest.approx(sim.advise(game.showing, **asked).bot_cost)
        assert each.cost(each.casuals) > 0.001


def test_an_answer_that_is_no_move_is_refused():
    guest = Guest().get("/practice", set=1)
    assert guest.client.get(f"{guest.path}&do=bank").json["field"] == "keep"


def test_slow_rules_can_be_practised_once_they_are_solved(monkeypatch, tmp_path):
    monkeypatch.setenv("DICE10000_CACHE", str(tmp_path))
    monkeypatch.setattr("sim.solver.exactness.solves_quickly", lambda rules: False)
    guest = Guest()
    assert "run solve first" in guest.get("/practice", set=1).text
    sim.solve(SHORT)
    assert "run solve first" not in guest.get().text
