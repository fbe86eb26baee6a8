"""`loadout` ranks only what the other commands accept."""

import pytest

import sim


@pytest.mark.parametrize("rows", [1, 10])
def test_a_set_that_is_refused_for_its_weights_gets_no_place(rows):
    rules = sim.Rules(target=2000, hot_dice="forced", must_keep=True)
    die = "1000000/1/1/1/1/1"
    with pytest.raises(sim.InputError, match="hardly ever end"):
        sim.solve(rules, players=1, loadout=f"6x{die}")
    ranking = sim.loadout(f"6x{die}", rules=rules, top=0, rows=rows)
    assert (str(ranking.best), ranking.left_out) == (f"5x{die}", 1)
