import numpy as np
import pytest

import sim
from sim.best_turn.backward import Payoffs, start_values
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import Detail
from sim.model.moves import ASK
from sim.model.situations import Situations
from sim.policy.value_policy import TablePolicy
from sim.roster.naming import Resolver
from sim.rulebook.loadouts import read_loadout
from sim.simulator.counts import no_counts
from sim.simulator.engine.lanes import GameLanes, Starts
from sim.simulator.engine.shelf import Shelf
from sim.simulator.field import Conditions
from sim.simulator.rollouts import Rollouts
from sim.simulator.throw_log import Logger
from sim.solver.board import board_of
from sim.solver.matches import chain, race
from sim.solver.matches.exact_chances import exact_policy
from sim.solver.outlook import payoffs_of
from sim.solver.perfect.optimal import optimal_policy, optimal_three, solution_of
from sim.solver.perfect.sweep import to_win
from sim.solver.table import all_rivals
from sim.solver.table.last_turns import LastTurnPolicy, bank_holds
from sim.solver.table.pursuer import PursuerPolicy
from tests.examples import close_to, round_totals

FEW_DICE = {"dice": 3, "target": 600}
RULE_SETS = [
    {"target": 800},
    {"target": 800, "entry": 350, "min_bank": 200, "hot_dice": "forced"},
    {"target": 600, "four_twos_wipe": True, "six_of_a_kind_wins": True},
    FEW_DICE | {"final_round": True, "three_of_a_kind": [300, 200, 300, 200, 300, 200]},
    {"target": 600, "dice": 4, "exact_target": True, "must_keep": True, "hot_dice": "forced"},
    {"target": 700, "dice": 4, "grow_sets": True, "four_of_a_kind": 600, "may_bank": round_totals},
    {"target": 300, "dice": 3, "farkle_penalty": 100, "single_five": 100},
    {"target": 400, "dice": 3, "piggyback": True, "entry": 100},
    {"target": 300, "dice": 2, "piggyback": True, "final_round": True, "single_five": 100},
    {"target": 400, "dice": 2, "equal_turns": True, "single_five": 100},
    {"target": 600, "dice": 3, "rounds": 2, "farkle_penalty": 100, "penalty_after": 1},
    {"target": 300, "dice": 2, "rounds": 2, "final_round": True, "single_five": 100},
]


def rate(bots, rules):
    return sim.evaluate(bots, rules=rules).results["win_rate"].to_numpy()


@pytest.mark.parametrize("keys", RULE_SETS)
def test_three_perfect_players_get_the_solved_chances(keys):
    rules = sim.Rules(**keys)
    solution = sim.solve(rules, players=3)
    played = sim.evaluate(["optimal-3"] * 3, rules=rules).results["by_seat"][0]
    assert played == pytest.approx(solution.by_seat, abs=1e-9 + 10 * solution.residual)
    assert sum(solution.by_seat) == pytest.approx(1)
    assert solution.residual < 1e-4


@pytest.mark.parametrize("keys", RULE_SETS)
def test_any_three_bots_win_as_often_as_evaluate_says(keys):
    rules, bots, games = sim.Rules(**keys), ["optimal-3", "all-rivals", "catch-up"], 30_000
    exact = rate(bots, rules)
    standings = sim.tournament(bots, players=3, games=games, rules=rules, seed=1).standings
    played = standings.set_index("bot")["win_rate"][bots].to_numpy()
    assert played == pytest.approx(exact, abs=3.5 * np.sqrt(2 / 9 / games))


@pytest.mark.parametrize("keys", RULE_SETS)
@pytest.mark.parametrize("bot", ["optimal", "all-rivals", "expected-value"])
def test_nobody_gains_by_leaving_perfect_play(keys, bot):
    assert rate([bot, "optimal-3", "optimal-3"], sim.Rules(**keys))[0] < 1 / 3 + 1e-6


@pytest.mark.parametrize("scores", [(0, 0, 0), (3, 12, 7)])
def test_the_chain_of_three_agrees_with_the_race(scores):
    rules, bots = sim.Rules(target=1000), ["threshold:300", "threshold:500", "casual"]
    policies = [exact_policy(bot, rules, 3) for bot in Resolver().bots(bots)]
    raced = race.win_chances(policies, scores)
    assert chain.win_chances(policies, scores) == pytest.approx(raced, abs=1e-11)


def test_all_rivals_is_near_perfect_where_optimal_is_not():
    rules, perfect = sim.Rules(target=2000), ["optimal-3"] * 2
    assert 1 / 3 - rate(["all-rivals", *perfect], rules)[0] < 0.0005
    assert 1 / 3 - rate(["optimal", *perfect], rules)[0] > 0.002


@pytest.mark.parametrize(
    "keys",
    [
        {"equal_turns": True, "dice": 2},
        {"rounds": 2},
        {"rounds": 2, "final_round": True, "dice": 2},
        {"rounds": 1, "farkle_penalty": 100, "penalty_after": 2, "four_twos_wipe": True, "dice": 4},
        {"rounds": 2, "piggyback": True},
        {"rounds": 1, "exact_target": True},
    ],
)
def test_last_turns_at_any_table_agree_with_the_game_of_three(keys):
    rules = sim.Rules(**{"target": 500, "dice": 3} | keys)
    board, three = board_of(rules, 3), optimal_three(rules)
    turns = board.situations(np.random.default_rng(0).choice(board.listed, 3000))
    # A player in a later seat is at the target only in a final round from the round before.
    is_later = turns.seat[:, None] + np.arange(3) <= 3
    has_come = ~((turns.scores >= board.terms.goal) & is_later).any(axis=1)
    turns = turns.take(turns.is_last_turn(board.terms) & has_come)
    start = np.zeros(len(turns), np.int64)
    found, solved = (each.worth(turns, start, start)[1] for each in (LastTurnPolicy(rules), three))
    assert len(turns) > 300
    assert found == pytest.approx(solved, abs=1e-7)


def test_all_rivals_is_optimal_for_two():
    assert rate(["all-rivals", "optimal"], sim.Rules(target=1000)) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(("final_round", "games"), [(False, 200_000), (True, 20_000)])
def test_all_rivals_beats_a_table_of_optimal(final_round, games):
    rules = sim.Rules.load("playmonster", target=1500, final_round=final_round)
    bots = ["all-rivals", *["optimal"] * 4]
    standings = sim.tournament(bots, players=5, games=games, rules=rules, seed=1).standings
    assert standings.set_index("bot")["ci_low"]["all-rivals"] > 0.2


def lost_in(turns, policy):
    """The win chance that each of these last turns loses beside perfect play."""
    true, own = LastTurnPolicy(policy.rules).payoffs(turns), policy.payoffs(turns)
    tree, banks = tree_of(policy.rules, policy.detail), [own.bank, np.maximum(true.bank, 0)]
    both = Payoffs(np.stack(banks, -1), true.top, np.stack([own.endings, true.endings], -1))
    return start_values(tree, true) - start_values(tree, both)[:, 1]


def last_questions(rules, players, games):
    """A ready `all-rivals`, and the throws of its last turns in games against itself."""
    policy = all_rivals.AllRivalsPolicy(optimal_policy(rules))
    policy.prepare(np.inf)
    conditions = Conditions(rules.with_dice(), players, games, 1, 1, 1000)
    log = Logger([policy] * players, conditions, 0).play(range(games))
    asked = log.questions(log.made_by(0))
    return policy, asked.take(asked.situations.is_last_turn(policy.terms))


RETAIL = sim.Rules.load("playmonster", target=1500)
ODD = read_loadout("3xodd").kinds
PURSUED = [
    RETAIL,
    sim.Rules(target=1000, dice=4, equal_turns=True, min_bank=200, farkle_penalty=100),
    sim.Rules(target=600, dice=4, final_round=True, hot_dice="forced", may_bank=round_totals),
    sim.Rules(target=600, dice=3, final_round=True).with_dice(ODD, ODD),
]


@pytest.mark.parametrize(("rules", "players"), [(RETAIL, 6), *((each, 4) for each in PURSUED)])
def test_last_turns_from_the_table_lose_under_a_hundredth_of_a_point(rules, players):
    """Short games end closer than long ones, which lose less still."""
    games = 100
    policy, asked = last_questions(rules, players, games)
    lost = lost_in(asked.situations.take(asked.total == 0), policy)
    assert len(lost) > games / 4
    assert lost.min() > -1e-9
    assert lost.sum() / games < 0.01 / 100


@pytest.mark.parametrize("rules", PURSUED)
def test_the_playbook_has_most_moves_of_last_turns_and_all_follow_the_payoffs(rules):
    policy, asked = last_questions(rules, 4, 500)
    plans, classes = policy.playbook.plan_of(asked.situations), policy.classes.of_throw
    assert (policy.playbook.look_up(plans, asked.total, classes[asked.throw]) == ASK).mean() < 0.5
    assert np.array_equal(
        policy.moves_for(asked, np.zeros(len(plans), np.uint64)), policy.decide(asked)
    )
    at = asked.situations, asked.total, 0 * asked.total
    assert PursuerPolicy(rules).worth(*at)[1] == pytest.approx(policy.worth(*at)[1], abs=1e-4)


def test_a_lead_is_sized_for_the_pursuers_dice():
    rules, turn = sim.Rules(target=500, dice=3, final_round=True), Situations.at([8, 8, 10])
    strong = read_loadout("3xweighted").kinds
    fair, own, theirs = (
        PursuerPolicy(rules.with_dice(*sides)).payoffs(turn).bank[0, 3, 0]
        for sides in [(), (strong,), ((), strong)]
    )
    assert own == pytest.approx(fair, abs=0.02)
    assert theirs < fair / 2


def test_the_slack_in_last_turns_costs_next_to_nothing():
    rules, rng = sim.Rules.load("playmonster"), np.random.default_rng(0)
    behind = (199 - rng.exponential(25, (24, 4))).clip(0).astype(int)
    tables = Situations.at(np.column_stack([behind, rng.integers(200, 212, 24)]))
    exact, quick = LastTurnPolicy(rules), LastTurnPolicy(rules, all_rivals.SLACK)
    assert not np.array_equal(quick.payoffs(tables).bank, exact.payoffs(tables).bank)
    assert lost_in(tables, quick) == pytest.approx(0, abs=1e-5)


def test_a_lead_holds_against_offers_as_often_as_last_turns_say():
    rules, games = sim.Rules(target=500, dice=3, final_round=True, piggyback=True), 20_000
    banker, total, hand, behind = 4, 7, 1, (6, 8, 3)
    scores, offer = np.array([[*behind, banker + total]]), (np.array([total]), np.array([hand]))
    starts = Starts(scores, 0 * scores, np.array([games]), in_order=True, offers=offer)
    wins = Rollouts(LastTurnPolicy(rules)).play(starts, 1, 0)[0][0, -1]
    holds = bank_holds(rules, banker, tuple((each, 0) for each in behind))[banker + total - 10]
    assert close_to(wins / games, holds[hand], games)
    assert not close_to(wins / games, holds[0], games)


@pytest.mark.parametrize("keys", [{}, {"final_round": True}])
def test_three_are_solved_with_a_loadout(keys):
    rules, games = sim.Rules(target=400, dice=3, **keys), 30_000
    own, rivals = read_loadout("weighted").filled(3), read_loadout("odd").filled(3)
    solution = sim.solve(rules, players=3, loadout=own, rival_loadout=rivals)
    solved = solution_of(rules.with_dice(own.kinds, rivals.kinds), 3)
    sides = [PerfectSide(solved, side, dice) for side, dice in enumerate([own, rivals, rivals])]
    table = np.zeros((games, 3), np.int64)
    for seat in range(3):
        seated = [sides[(place - seat) % 3] for place in range(3)]
        lanes, counts = GameLanes(Shelf(seated), 1000), no_counts(3)
        lanes.seat(seated, counts, games, Starts(table[:1], table[:1], np.array([games]), True))
        lanes.play(1, seat, range(games), lambda: False)
        assert close_to(counts.bots["seat_wins"][seat, seat] / games, solution.by_seat[seat], games)
    assert "weighted" in str(solution)
    assert solution.to_dict()["loadout"]


class PerfectSide(TablePolicy):
    """Plays as one of the three sides of a solution."""

    def __init__(self, solved, side, dice):
        super().__init__("side", solved.board.rules.with_dice(dice.kinds), Detail.ALL_KEEPS)
        self.solved, self.side = solved, side

    def payoffs(self, situations):
        board, after = self.solved.board, self.solved.facing(self.side)
        return payoffs_of(board, self.rules, after, situations, to_win(3).prizes)


def test_three_bots_with_three_loadouts_are_evaluated():
    rules, games = sim.Rules(target=500, dice=3), 30_000
    bots = ["catch-up@weighted", "optimal@odd", "optimal-3"]
    standings = sim.tournament(bots, players=3, games=games, rules=rules, seed=1).standings
    for played, exact in zip(
        standings.set_index("bot")["win_rate"][bots], rate(bots, rules), strict=True
    ):
        assert close_to(played, exact, games)


@pytest.mark.parametrize("players", [2, 4])
def test_optimal_3_sits_at_no_other_table(players):
    with pytest.raises(sim.InputError, match=f"table of {players}"):
        sim.evaluate(["optimal-3", *["threshold"] * (players - 1)], rules=sim.Rules(target=500))


@pytest.mark.parametrize("rules", ["zilch", sim.Rules(target=200_000)])
def test_what_would_not_fit_is_refused_with_its_size(rules):
    with pytest.raises(sim.InputError, match=r"[\d,]{13,} states"):
        sim.solve(rules, players=3)


def test_the_solution_is_the_same_on_any_number_of_cores():
    solve = [sim.solve(sim.Rules(target=2000), players=3, jobs=n, no_cache=True) for n in (1, 2)]
    assert solve[0].by_seat == solve[1].by_seat


def test_a_strong_third_player_raises_the_thresholds():
    solution = sim.solve(sim.Rules(target=2000), players=3)
    assert solution.thresholds(2, others=0)[0][0] < solution.thresholds(2, others=1500)[0][0]


def test_a_lead_must_hold_against_the_rivals_dice():
    rules, dice = sim.Rules(target=500, dice=3, final_round=True), read_loadout("3xweighted").kinds
    fair, own, theirs = (
        bank_holds(rules.with_dice(*sides), 0, ((8, 0), (8, 0)))[2, 0]
        for sides in [(), (dice,), ((), dice)]
    )
    assert own == pytest.approx(fair, abs=1e-4)
    assert theirs < fair / 5
