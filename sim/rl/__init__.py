"""Standard environments. Importing this registers `dice10000/Game-v0` in both libraries."""

from sim.base import extras

extras.require("rl", "sim.rl")

import gymnasium  # noqa: E402
import pettingzoo  # noqa: E402

from sim.rl.multi_agent import aec_env  # noqa: E402
from sim.rl.single import GameEnv  # noqa: E402
from sim.rl.vector import GameVectorEnv, self_play  # noqa: E402

__all__ = ["GameEnv", "GameVectorEnv", "aec_env", "self_play"]

pettingzoo.register("aec", "dice10000/Game-v0", aec_env)
gymnasium.register("dice10000/Game-v0", "sim.rl:GameEnv", vector_entry_point="sim.rl:GameVectorEnv")
