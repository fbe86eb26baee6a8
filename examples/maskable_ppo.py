"""Train sb3-contrib's MaskablePPO against expected-value, and grade it.

pip install ".[rl]" sb3-contrib
python examples/maskable_ppo.py [STEPS]
"""

import sys

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import sim
import sim.rl  # registers the environment

steps = int(float(sys.argv[1])) if sys.argv[1:] else 2_000_000
torch.set_num_threads(1)  # the network is too small to gain from more

env = make_vec_env("dice10000/Game-v0", 32, seed=1, env_kwargs={"opponents": "expected-value"})
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=256,
    batch_size=1024,
    n_epochs=4,
    gamma=1.0,  # a late win is as good as an early one
    gae_lambda=0.8,
    learning_rate=lambda remaining: 2e-3 * remaining,
    seed=1,
    device="cpu",
).learn(steps)


def act(observations, masks):
    with torch.no_grad():
        features = model.policy.mlp_extractor.forward_actor(torch.from_numpy(observations))
        return (
            model.policy.action_net(features)
            .masked_fill(torch.from_numpy(~masks), -torch.inf)
            .argmax(1)
        )


print(sim.audit(sim.action_bot(act, name="maskable-ppo"), games=10_000, seed=1))
