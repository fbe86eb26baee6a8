"""One way to drive all three environments."""

import gymnasium
import numpy as np

import sim.rl
from tests.examples import SHORT

ID = "dice10000/Game-v0"
KINDS = ["single", "vector", "aec"]


def some_action(seen, masks):
    """Legal, and changing with every feature."""
    seen, masks = np.atleast_2d(seen).astype(float), np.atleast_2d(masks)
    return np.argmax(
        masks * (2 + np.cos(seen.sum(axis=1)[:, None] * 99 + np.arange(masks.shape[1]) ** 2)),
        axis=1,
    )


def make(kind, rules=SHORT, **options):
    if kind == "aec":
        return sim.rl.aec_env(3, rules, **options)
    options = {"rules": rules, "opponents": "threshold"} | options
    return (
        gymnasium.make(ID, **options) if kind == "single" else gymnasium.make_vec(ID, 3, **options)
    )


def play(env, steps=40):
    """What is seen and earned in so many steps, episode after episode."""
    return [np.hstack([np.ravel(part) for part in _step(env)]).tolist() for _ in range(steps)]


def _step(env):
    if hasattr(env, "agent_iter"):
        seen, reward, terminated, truncated, _ = env.last()
        if terminated or truncated:
            env.reset()
        else:
            env.step(some_action(seen["observation"], seen["action_mask"])[0])
        return seen["observation"], reward, terminated, truncated
    masks = np.atleast_2d(env.unwrapped.action_masks())
    actions = some_action(masks, masks)
    if isinstance(env, gymnasium.vector.VectorEnv):
        return env.step(actions)[:4]
    result = env.step(actions[0])[:4]
    if result[2] or result[3]:
        env.reset()
    return result
