from functools import partial

import pandas as pd
import pytest

import sim
from sim.game.game import hand_after
from sim.game.legal import bar_to_banking
from tests.examples import few_dice, pairs_of_sixes, round_totals

GROWING = {"grow_sets": True, "four_of_a_kind": "double", "five_of_a_kind": "double"}
HOUSE_RULES = [
    {"must_keep": True, "full_house": 700},
    {"exact_target": True, "hot_dice": "forced"},
    {"edit_keeps": pairs_of_sixes, "may_bank": round_totals},
    {"may_bank": few_dice},
    {"piggyback": True, "entry": 300},
    {"piggyback": True, "exact_target": True},
]


@pytest.mark.parametrize("keys", [{}, {"entry": 500, "hot_dice": "forced"}, *HOUSE_RULES])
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

    @reader.take
    def _(turn):
        line = card.take_at[turn.dice]
        overshoots = rules.exact_target and turn.score + turn.total >= turn.target
        return line is not None and turn.total >= line and not overshoots

    followed = sim.evaluate([reader, "optimal"], rules=rules).results["win_rate"][0]
    assert followed == pytest.approx(card.win_rate, abs=1e-10)
    assert (0.42 if keys in HOUSE_RULES else 0.46) < card.win_rate < 0.5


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


@pytest.mark.parametrize(
    ("keys", "has", "lacks"),
    [
        ({}, "What to keep", "offer"),
        ({"piggyback": True}, "Take an offer from", "short of the target"),
        ({"exact_target": True}, "exactly 1,000", "enough to win"),
        ({"must_keep": True}, "must keep the most points", "Bonus"),
        ({"may_bank": few_dice}, "only with 1, 2 or 3 dice", "offer"),
    ],
)
def test_the_card_says_what_the_rules_need(keys, has, lacks):
    card = sim.solve(sim.Rules(target=1000, **keys)).card
    page = " ".join(str(card).split())
    assert (has in page, lacks in page) == (True, False)
    assert ("take_at" in card.to_dict()) == ("piggyback" in keys)


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("keys", [*HOUSE_RULES, GROWING])
def test_the_maps_show_only_banks_that_are_legal(keys, players):
    rules = sim.Rules(target=1000, **keys)
    solution = sim.solve(rules, players=players, jobs=1)
    for dice in (2, 4, 6):
        totals = solution.thresholds(dice).stack().dropna()
        assert max(dice, players) > 2 or len(totals)
        for (score, _), total in totals.items():
            assert bar_to_banking(rules, score, int(total), dice) is None
            assert score + total < rules.target


def test_of_an_open_set_the_card_knows_only_what_it_prints():
    """A function of the turn cannot see the set, so this reader is held against it move by move."""
    rules = sim.Rules(target=2000, piggyback=True, **GROWING)
    card, met = sim.solve(rules).card, set()
    policy = card.bot.policy(rules, 2)

    def column(dice, open_set, kinds=()):
        met.add(name := f"{dice}+set" if open_set else dice)
        return name

    def banks(game, keep):
        line = card.bank_at[f"dice_{column(*hand_after(game, keep))}"]["Otherwise"]
        return not pd.isna(line) and game.total + keep.points >= line

    def rating(game, keep):
        return keep.points + card.bonus[column(*hand_after(game, keep))] * (not banks(game, keep))

    for seed in range(400):
        game = sim.Game(rules, seed=seed)
        while max(game.scores) < 400:
            game.throw()
            if game.showing:
                move = policy.move(game)
                if not any(map(game.wins_at_once, game.keeps())):
                    keep = max(game.keeps(), key=partial(rating, game))
                    assert move == sim.Move(keep.dice, banks(game, keep))
                game.play(move)
            if game.offer:
                line = card.take_at[column(*game.offer[1:])]
                assert policy.take(game) == (line is not None and game.offer.total >= line)
    assert met == set(card.bonus) >= {"1+set", "2+set", "3+set"}
    assert "3+set" in str(card)


def test_a_table_takes_offers_too():
    card = sim.solve(sim.Rules(target=1000, piggyback=True), players=4, jobs=1).card
    assert card.take_at[6] == 50 < card.take_at[3]
    assert 0.22 < card.win_rate < 0.26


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


def test_a_card_is_made_once(monkeypatch):
    rules = sim.Rules(target=650, dice=3)
    made = sim.solve(rules).card
    monkeypatch.setattr("sim.results.card.fitted", None)
    found = sim.solve(rules).card
    assert found.to_dict() == made.to_dict()
    played = sim.evaluate(found.bot, "optimal", rules=rules).results["win_rate"][0]
    assert played == pytest.approx(made.win_rate, abs=1e-12)
