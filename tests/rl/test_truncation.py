import numpy as np
import pytest

import sim
from tests.rl.playing import make, some_action


def test_truncation_shows_what_would_have_come_next():
    rules, kinds = sim.Rules(target=800), set()
    limited, free = make("single", rules, max_turns=3), make("single", rules)
    for seed in range(60):
        (seen, info), terminated, truncated = limited.reset(seed=seed), False, False
        if (free.reset(seed=seed)[0] != seen).any():
            continue  # the limit came before the learner's first decision
        while not (terminated or truncated):
            action = some_action(seen, info["action_mask"])[0]
            seen, reward, terminated, truncated, info = limited.step(action)
            expected, _, over, _, expected_info = free.step(action)
        if truncated:
            kinds.add(over)
            assert (reward, terminated) == (0, False)
            np.testing.assert_array_equal(info["action_mask"], expected_info["action_mask"])
            if over:
                assert seen[1] >= 1 and not seen[2:].any()
            else:
                np.testing.assert_array_equal(seen, expected)
            with pytest.raises(sim.IllegalMove, match="call reset"):
                limited.step(0)
    assert kinds == {False, True}


def test_at_the_limit_every_pettingzoo_agent_sees_the_scores():
    table = sim.rl.aec_env(max_turns=8)
    table.reset(seed=1)
    while not any(table.truncations.values()):
        table.step(np.flatnonzero(table.last()[0]["action_mask"])[-1])
    one, other = (table.observe(agent)["observation"] for agent in table.agents)
    assert one[:2].all() and not one[2:].any()
    np.testing.assert_array_equal(one[:2], other[1::-1])


def test_a_step_limit_must_be_positive():
    with pytest.raises(sim.InputError, match="max_episode_steps"):
        make("vector", max_episode_steps=0)
