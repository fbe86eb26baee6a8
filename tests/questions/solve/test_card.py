import io
import re
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pypdf
import pytest

import sim
from sim.game.game import hand_after
from sim.game.legal import bar_to_banking
from sim.model.situations import Situations
from sim.rulebook.presets import PRESETS
from sim.solver.perfect.optimal import optimal_policy
from sim.solver.table.last_turns import LastTurnPolicy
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


@cache
def conditions(words):
    """What a row asks of the score, the rival's, the total and the chasers, by its words alone."""
    meanings = {
        r"Your rival has ([\d,]+)\+": lambda n, at: at.rival >= n,
        r"banking gives you ([\d,]+)\+": lambda n, at: at.score + at.total >= n,
        r"You trail by ([\d,]+)\+": lambda n, at: at.rival - at.score >= n,
        r"You lead by ([\d,]+)\+": lambda n, at: at.score - at.rival >= n,
        r"Your total would be under ([\d,]+)": lambda n, at: at.total < n,
        r"You began ([\d,]+)\+ behind": lambda n, at: at.rival - at.score >= n,
        r"with (\d) chaser": lambda n, at: at.chasers == n,
        r"with (\d)\+ chasers": lambda n, at: at.chasers >= n,
    }
    found = [(re.search(pattern, words), holds) for pattern, holds in meanings.items()]
    return [partial(holds, int(match[1].replace(",", ""))) for match, holds in found if match]


def fits(words, score, rival, total, chasers=1):
    at = SimpleNamespace(score=score, rival=rival, total=total, chasers=chasers)
    return all(holds(at) for holds in conditions(words)) and (score > rival or "ahead" not in words)


class Reader:
    """A person with the printed card. Scores are in playing order from theirs."""

    def __init__(self, card):
        self.target, self.final_round = card.rules.target, card.rules.final_round
        names = "bank_at", "lead_at", "bonus"
        self.tables = {name: card.to_dict()[name] for name in names}
        close = re.search(r"within ([\d,]+) of", " ".join(str(card).split()))
        self.close = int(close[1].replace(",", "")) if close else 0

    def figure(self, table, scores, total, column, chasers=1):
        rival = max(scores[1:])
        for row in self.tables[table]:
            is_due = rival >= self.target or "last turn" not in row["scores"]
            if is_due and fits(row["scores"], scores[0], rival, total, chasers):
                return 10**9 if row[f"dice_{column}"] is None else row[f"dice_{column}"]
        raise AssertionError("no row fits")

    def banks(self, scores, total, column):
        reached = scores[0] + total
        if max(scores[1:]) >= max(reached, self.target):
            return False
        if not self.final_round or reached < self.target:
            return total >= self.figure("bank_at", scores, total, column)
        to_come = []
        for score in scores[1:]:
            if score >= self.target:
                break
            to_come.append(score)
        if not to_come:
            return True
        chasers = sum(score >= max(to_come) - self.close for score in to_come)
        return reached - max(to_come) >= self.figure("lead_at", scores, total, column, chasers)

    def rating(self, scores, total, column, can_bank):
        if can_bank and self.banks(scores, total, column):
            return total
        return total + self.figure("bonus", scores, total, column)


def check_follows_the_page(card, games, players):
    """Hold the bot against a reader move by move. Returns the columns that came up."""
    rules, reader, met = card.rules, Reader(card), set()
    policy = card.bot.policy(rules, players)
    policy.prepare(np.inf)

    def column(dice, open_set, *_):
        met.add(name := f"{dice}+set" if open_set else dice)
        return name

    def seen(game, keep):
        scores = game.scores[game.player :] + game.scores[: game.player]
        return scores, game.total + keep.points, column(*hand_after(game, keep))

    def rating(game, keep):
        return reader.rating(*seen(game, keep), game.can_bank(keep))

    for seed in range(games):
        game = sim.Game(rules, players=players, seed=seed)
        while game.winner is None:
            if game.offer:
                line, total = card.take_at[column(*game.offer[1:])], game.offer.total
                overshoots = rules.exact_target and game.scores[game.player] + total >= rules.target
                assert policy.take(game) == (line is not None and total >= line and not overshoots)
                if policy.take(game):
                    game.take()
            game.throw()
            if game.showing and game.winner is None:
                move = policy.move(game)
                if not any(map(game.wins_at_once, game.keeps())):
                    keep = max(game.keeps(), key=partial(rating, game))
                    banks = game.can_bank(keep) and reader.banks(*seen(game, keep))
                    assert move == sim.Move(keep.dice, banks), (game.scores, game.showing)
                game.play(move)
    return met


@pytest.mark.parametrize(
    "keys", [{}, {"entry": 500, "hot_dice": "forced"}, {"final_round": True}, *HOUSE_RULES]
)
def test_the_bot_plays_what_is_printed_and_wins_as_often_as_promised(keys):
    rules = sim.Rules(target=2000, **keys)
    card = sim.solve(rules).card
    check_follows_the_page(card, 60, 2)
    followed = sim.evaluate([card.bot, "optimal"], rules=rules).results["win_rate"][0]
    assert followed == pytest.approx(card.win_rate, abs=1e-10)
    assert (0.44 if keys in HOUSE_RULES else 0.485) < card.win_rate < 0.5


@pytest.mark.parametrize("preset", ["classic", "variations", "kingdom-come", "playmonster"])
def test_the_card_beats_the_rules_of_thumb(preset):
    card = sim.solve(preset).card
    assert card.win_rate > 0.495
    # catch-up takes long to tabulate for a final round, under which it is the weakest of the three.
    for bot in ["dice-threshold", "expected-value", "catch-up"][: 3 - card.rules.final_round]:
        assert sim.evaluate([bot, "optimal"], rules=preset).results["win_rate"][0] < card.win_rate


@pytest.fixture(scope="module")
def retail_card():
    return sim.solve("playmonster", players=4, jobs=1).card


def test_at_a_table_of_four_the_card_beats_the_rules_of_thumb(retail_card):
    bots = [retail_card.bot, "dice-threshold", "expected-value", "catch-up"]
    result = sim.tournament(bots, players=4, games=200_000, seed=1, rules="playmonster")
    standings = result.standings.set_index("bot")
    assert standings["ci_low"]["card"] > standings["ci_high"].drop("card").max()


def test_a_table_of_four_plays_what_is_printed(retail_card):
    check_follows_the_page(retail_card, 25, 4)


@pytest.mark.parametrize(
    ("scores", "total", "dice", "banks"),
    [
        ((9500, 9800, 9800, 9800), 650, 3, False),
        ((9750, 9400, 9300, 9000), 250, 2, False),
        ((9000, 9500, 7000, 6000), 3000, 5, True),
        ((8700, 9900, 9900, 10100), 1500, 6, False),
    ],
)
def test_the_endgame_goes_by_the_lead(retail_card, scores, total, dice, banks):
    assert Reader(retail_card).banks(scores, total, dice) == banks


def regrets(card, policy, scores):
    """What the card loses at every legal bank of up to 3,500, by the exact values of a policy."""
    tables, reader = Situations.at(scores // 50), Reader(card)
    bank, roll = policy.values(tables)
    found = []
    for table, total, hand in np.argwhere((bank[:, :70] > 0) & (bank[:, :70] < 1)):
        if total >= 6:  # any hand can be left on 300
            banks = reader.banks(scores[table].tolist(), 50 * total, 6 - hand)
            worth = bank[table, total, hand], roll[table, total, hand]
            found.append(max(worth) - worth[not banks])
    return np.array(found)


def test_last_turns_of_four_lose_little_even_at_worst(retail_card):
    rng = np.random.default_rng(1)
    scores = rng.integers(170, 200, (60, 4)) * 50
    scores[range(60), rng.integers(2, 4, 60)] = rng.integers(200, 220, 60) * 50
    lost = regrets(retail_card, LastTurnPolicy(retail_card.rules), scores)
    assert len(lost) > 10_000
    assert (lost.mean() < 0.0002, lost.max() < 0.06) == (True, True)


def test_the_endgame_of_two_loses_little_even_at_worst():
    card = sim.solve("playmonster").card
    scores = np.random.default_rng(1).integers(160, 200, (60, 2)) * 50
    lost = regrets(card, optimal_policy(card.rules), scores)
    assert len(lost) > 10_000
    assert (lost.mean() < 0.0005, lost.max() < 0.09) == (True, True)


def test_the_card_for_three_can_be_evaluated_under_a_final_round():
    rules = sim.Rules(target=400, dice=2, final_round=True)
    bots = [sim.solve(rules, players=3).card.bot, "threshold", "threshold:200"]
    exact = sim.evaluate(bots, rules=rules).results["win_rate"][0]
    played = sim.tournament(bots, players=3, games=60_000, rules=rules, seed=1).standings
    assert played.set_index("bot")["win_rate"]["card"] == pytest.approx(exact, abs=0.007)


@pytest.mark.usefixtures("unrendered")
@pytest.mark.parametrize("preset", PRESETS)
def test_the_card_is_one_page_that_fits_a4_and_letter(preset, tmp_path):
    keys = {"lowest_score": 0, "dice": 3} if PRESETS[preset].keys.get("farkle_penalty") else {}
    rules = sim.Rules.load(preset, target=1000, **keys)
    sim.solve(rules, out=tmp_path)
    (page,) = pypdf.PdfReader(tmp_path / "card.pdf").pages
    assert (page.mediabox.width < 595.3, page.mediabox.height <= 792) == (True, True)
    text = " ".join(page.extract_text().split())
    assert text.startswith("Farkle: when to stop")
    assert ("you also need 500 in one turn" in text) == bool(rules.entry)
    assert "A single 5: 50" in text


def test_a_long_page_shrinks_onto_one_sheet_and_its_text_stays_text():
    from sim.pages.page import Finding, Table
    from sim.pages.printing import as_pdf

    rows = [[f"row {n}", "1"] for n in range(150)]
    pdf = as_pdf([Finding("<b>černá</b> & co"), Table("long", ["a", "b"], rows)])
    (page,) = pypdf.PdfReader(io.BytesIO(pdf)).pages
    assert "<b>černá</b> & co" in page.extract_text()
    assert "row 149" in page.extract_text()


@pytest.mark.parametrize(
    ("keys", "goes_on", "barred"),
    [
        ({"target": 2000, "dice": 2, "final_round": True, "single_five": 0}, False, False),
        (
            {"target": 2000, "dice": 2, "final_round": True, "single_five": 0, "entry": 200},
            False,
            True,
        ),
        ({"target": 2000, "hot_dice": "forced"}, True, True),
        ({"target": 2000}, True, False),
    ],
)
def test_the_card_explains_only_what_it_has(keys, goes_on, barred):
    card = sim.solve(sim.Rules(**keys)).card
    assert pd.concat([card.bank_at, card.lead_at]).isna().to_numpy().any() == goes_on
    assert ('says "go on"' in str(card)) == goes_on
    assert ("do not let you bank" in str(card)) == barred


@pytest.mark.parametrize(
    ("keys", "has", "lacks"),
    [
        ({}, "What to keep", "offer"),
        ({"piggyback": True}, "Take an offer from", "short of the target"),
        ({"exact_target": True}, "exactly 1,000", "enough to win"),
        ({"must_keep": True}, "must keep the most points", "bonus"),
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
    card = sim.solve(sim.Rules(target=2000, piggyback=True, **GROWING)).card
    met = check_follows_the_page(card, 100, 2)
    assert {f"dice_{name}" for name in met} == set(card.bonus)
    assert met >= {"1+set", "2+set", "3+set"}
    assert "3+set" in str(card)


def test_a_table_takes_offers_too():
    card = sim.solve(sim.Rules(target=1000, piggyback=True), players=4, jobs=1).card
    assert card.take_at[6] == 50 < card.take_at[3]
    assert 0.22 < card.win_rate < 0.26


def test_a_table_has_a_card_of_its_own_that_does_better_there(tmp_path):
    rules = sim.Rules(target=2000)
    card = sim.solve(rules, players=5, out=tmp_path).card
    assert "5 players" in (tmp_path / "report.html").read_text()
    assert card.ci_low < card.win_rate < card.ci_high < 0.2
    for_two = sim.solve(rules).card.bot
    bots = [for_two, *["all-rivals"] * 4]
    standings = sim.tournament(bots, players=5, games=200_000, rules=rules, seed=1).standings
    assert standings.set_index("bot")["ci_high"]["card"] < card.ci_low


def test_three_get_a_card_even_where_their_game_is_not_solved(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.base.limits.MAX_SOLVED_STATES", 10**6)
    rules = sim.Rules(target=800, farkle_penalty=100)
    solution = sim.solve(rules, players=3, out=tmp_path)
    assert solution.by_seat is None
    assert "is not solved" in str(solution)
    assert (tmp_path / "card.csv").exists()


def test_a_card_is_made_once(monkeypatch):
    rules = sim.Rules(target=650, dice=3)
    made = sim.solve(rules).card
    monkeypatch.setattr("sim.questions.solve.card_making.fitted", None)
    found = sim.solve(rules).card
    assert found.to_dict() == made.to_dict()
    played = sim.evaluate(found.bot, "optimal", rules=rules).results["win_rate"][0]
    assert played == pytest.approx(made.win_rate, abs=1e-12)


def test_a_card_that_is_wanted_later_still_minds_no_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DICE10000_CACHE", str(tmp_path))
    assert sim.solve(sim.Rules(target=300, dice=3), no_cache=True).card.win_rate > 0.45
    assert not list(tmp_path.iterdir())
