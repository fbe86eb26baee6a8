"""No result depends on how many cores there are."""

import threading
import time

import numpy as np
import pytest

import sim
from sim.base import cache
from sim.base.limits import using_cores
from sim.base.threads import together
from sim.solver.perfect import optimal, stages
from sim.solver.perfect.optimal import optimal_policy
from sim.solver.turns import forward
from tests.examples import chaser


@pytest.fixture(autouse=True)
def small_shares(monkeypatch):
    """So that even these small games are shared out."""
    monkeypatch.setattr(stages, "_LEAST_SHARE", 1)
    monkeypatch.setattr(stages, "cores_present", lambda: 3)
    monkeypatch.setattr(forward, "BATCH", 100)


@pytest.mark.parametrize(
    ("bot", "keys"),
    [
        (chaser, {"target": 2600}),
        (chaser, {"target": 500, "farkle_penalty": 100, "four_twos_wipe": True}),
        ("casual", {"target": 700, "piggyback": True}),
        ("casual@weighted", {"target": 1800}),
    ],
)
def test_an_audit_is_the_same_to_the_last_bit(bot, keys):
    rules = sim.Rules(dice=4, **keys)
    one, three = (sim.audit(bot, rules=rules, jobs=jobs, no_cache=True) for jobs in (1, 3))
    assert one.to_dict() == three.to_dict()
    assert one.losses.equals(three.losses)


@pytest.mark.parametrize(
    "keys",
    [
        {"final_round": True},
        {"exact_target": True},
        {"target": 1500, "piggyback": True},
        {"target": 1000, "farkle_penalty": 100, "four_twos_wipe": True, "min_bank": 200},
    ],
)
def test_a_solution_is_the_same_however_its_sweeps_are_cut_up(monkeypatch, keys):
    rules, tables = sim.Rules(**{"target": 2500, "dice": 4} | keys), []
    for jobs, longest in (1, 10**12), (3, 10**12), (2, 30_000):
        monkeypatch.setattr(stages, "_LONGEST_STAGE", longest)
        with using_cores(jobs), cache.bypassed():
            tables.append(optimal_policy(rules).after.fresh.tobytes())
    assert len(set(tables)) == 1


@pytest.mark.parametrize("keys", [{}, {"piggyback": True}, {"final_round": True}])
def test_a_playbook_that_is_written_in_shares_is_the_same(monkeypatch, keys):
    monkeypatch.setattr("sim.policy.value_policy._TOTALS_PER_BATCH", 2000)
    books = []
    for jobs, batches in (1, 10**6), (3, 2):
        monkeypatch.setattr("sim.policy.value_policy._BATCHES_PER_SHARE", batches)
        with using_cores(jobs), cache.bypassed():
            policy = optimal_policy(sim.Rules(target=1000, dice=4, **keys))
            policy.prepare(np.inf)
        books.append(policy.playbook)
    assert books[0].width
    np.testing.assert_equal(*books)


def test_the_game_of_three_is_the_same_to_the_last_bit():
    rules = sim.Rules(target=600, dice=4)
    one, three = (sim.solve(rules, players=3, jobs=jobs, no_cache=True) for jobs in (1, 3))
    assert one.to_dict() == three.to_dict()


def test_a_bot_is_asked_only_in_the_calling_thread(monkeypatch):
    threads = set()

    def first_legal(observations, masks):
        threads.add(threading.current_thread())
        return masks.argmax(axis=1)

    def even(positions):
        threads.add(threading.current_thread())
        return 0.5 + 0 * positions[:, 0]

    monkeypatch.setattr("sim.policy.value_policy._TOTALS_PER_BATCH", 100)
    rules = sim.Rules(target=400, dice=2)
    sim.evaluate(sim.value_bot(even), "casual", rules=rules, jobs=3)
    sim.evaluate(sim.action_bot(first_legal, players=3), "casual", "casual", rules=rules, jobs=3)
    assert threads == {threading.current_thread()}


def test_a_bot_that_asks_for_the_solution_waits_for_the_one_under_way(monkeypatch):
    rules, solve, solves = sim.Rules(target=450, dice=3, single_five=150), optimal._solve, []
    is_solving, has_asked = threading.Event(), threading.Event()

    def slowly(rules, players):
        solves.append(rules)
        is_solving.set()
        has_asked.wait(30)
        time.sleep(0.2)
        return solve(rules, players)

    def ask():
        is_solving.wait(30)
        has_asked.set()
        return optimal_policy(rules)

    monkeypatch.setattr(optimal, "_solve", slowly)
    with using_cores(2):
        one, other = together(ask, lambda: optimal_policy(rules))
    assert one is other
    assert solves == [rules]
