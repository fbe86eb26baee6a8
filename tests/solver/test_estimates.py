"""An estimate is the time so far, scaled by the work that was announced."""

import pytest

import sim
from sim.base import progress


@pytest.mark.parametrize(("players", "name"), [(2, "solving"), (3, "solving for three")])
def test_a_solve_does_the_work_that_it_announces(monkeypatch, players, name):
    tasks, close = {}, progress.Display.close

    def noted(display, task):
        tasks[task.name] = task
        close(display, task)

    monkeypatch.setattr(progress.Display, "close", noted)
    sim.solve(sim.Rules(target=600, dice=3), players=players, no_cache=True)
    assert tasks[name].done == pytest.approx(tasks[name].total, rel=0.02)
