import pandas as pd
import pytest

import sim


@pytest.mark.parametrize("keys", [{}, {"entry": 500, "hot_dice": "forced"}])
def test_the_printed_chance_is_that_of_following_the_printed_card(keys):
    rules = sim.Rules(target=2000, **keys)
    card = sim.solve(rules).card
    lines = [
        [10**9 if pd.isna(total) else total for total in row] for row in card.bank_at.to_numpy()
    ]
    assert card.bank_at.index[0] == "Your rival has 1,900 or more"

    def banks(turn):
        own, rival = turn.score, turn.rival
        rows = [
            rival >= 1900,
            min(own, rival) >= 1600,
            rival >= 1600,
            own >= 1600,
            rival - own >= 400,
            own - rival >= 400,
            True,
        ]
        return turn.can_bank and turn.total >= lines[rows.index(True)][turn.dice - 1]

    reader = sim.strategy(banks)
    reader.keep(lambda turn: turn.total + (0 if banks(turn) else card.bonus[turn.dice]))
    followed = sim.evaluate([reader, "optimal"], rules=rules).results["win_rate"][0]
    assert followed == pytest.approx(card.win_rate, abs=1e-10)
    assert 0.46 < card.win_rate < 0.5


@pytest.mark.parametrize(
    ("keys", "goes_on", "barred"),
    [
        ({"target": 2000, "dice": 2, "final_round": True}, False, False),
        ({"target": 2000, "dice": 2, "final_round": True, "entry": 200}, False, True),
        ({"target": 2000, "hot_dice": "forced"}, True, True),
        ({"target": 2000}, True, False),
    ],
)
def test_the_card_explains_only_what_it_has(keys, goes_on, barred):
    card = sim.solve(sim.Rules(**keys)).card
    assert card.bank_at.isna().to_numpy().any() == goes_on
    assert ('says "go on"' in str(card)) == goes_on
    assert ("do not let you bank" in str(card)) == barred


def test_a_table_has_a_card_of_its_own_that_does_better_there(tmp_path):
    rules = sim.Rules(target=2000)
    card = sim.solve(rules, players=5, out=tmp_path).card
    assert "table of 5" in (tmp_path / "report.html").read_text()
    assert card.ci_low < card.win_rate < card.ci_high < 0.2
    for_two = sim.solve(rules).card.bot
    bots = [for_two, *["all-rivals"] * 4]
    standings = sim.tournament(bots, players=5, games=200_000, rules=rules, seed=1).standings
    assert standings.set_index("bot")["ci_high"]["card"] < card.ci_low


def test_three_get_a_card_even_where_their_game_is_not_solved(tmp_path):
    rules = sim.Rules(target=800, farkle_penalty=100)
    solution = sim.solve(rules, players=3, out=tmp_path)
    assert solution.by_seat is None
    assert "is not solved" in str(solution)
    assert (tmp_path / "card.csv").exists()
