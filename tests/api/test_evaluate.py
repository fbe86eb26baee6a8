import pytest

import sim
from tests.examples import SHORT, chaser

FINAL = sim.Rules(target=1000, final_round=True)


@pytest.mark.parametrize(
    ("bots", "rules", "why"),
    [
        ([chaser, *["threshold"] * 3], SHORT, "chaser looks at its rivals"),
        (["threshold"] * 4, FINAL, "final round"),
        ([chaser] * 3, sim.Rules(target=1000, farkle_penalty=100), "penalty would make .* states"),
        (["random", "threshold"], SHORT, "random is a player class"),
    ],
)
def test_where_nothing_exact_exists_it_says_why_and_names_tournament(bots, rules, why):
    with pytest.raises(sim.InputError, match=f"{why}.*use tournament"):
        sim.evaluate(bots, rules=rules)
