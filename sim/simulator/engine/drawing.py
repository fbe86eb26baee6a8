"""The passes for bots that leave moves to chance, as `sim.policy.chance` draws them."""

from numba import uint32, uint64

from sim.kernels.jit import part
from sim.kernels.rolling import CHOOSING, OFFER_LUCK, SLIPPING, share
from sim.model.course import NEVER, pick
from sim.model.moves import ASK, FIRST_KEEP, STOP, unpack
from sim.simulator.engine.masks import in_use
from sim.simulator.engine.memory import OFFERED, Record
from sim.simulator.engine.shelf import Tables


@part
def draw_banks(lanes: Record, tables: Tables) -> None:
    """Throw on in place of each bank whose chance does not come up."""
    last = uint32(tables.bank_chances.shape[1] - 1)
    for lane in range(uint64(lanes.used)):
        move = lanes.move[lane]
        points, hand, _ = unpack(move)
        total = min(uint32(lanes.total[lane] + points), last)
        chance = tables.bank_chances[tables.chance_tables[lanes.plan[lane]], total, uint32(hand)]
        stays = (share(lanes.counter[lane], CHOOSING) < chance) | (move < FIRST_KEEP)
        lanes.move[lane] = pick(stays, move, move & ~STOP)


@part
def draw_slips(lanes: Record) -> None:
    """Ask about each decision on which a bot slips, and put the engine's help out of its reach."""
    for lane in in_use(lanes):
        move = lanes.move[lane]
        luck = lanes.counter[lane] ^ OFFER_LUCK * uint64(lanes.hand[lane] >= OFFERED)
        is_decision = (move >= FIRST_KEEP) | (move & STOP == 0)
        slips = is_decision & (share(luck, SLIPPING) < lanes.slip[uint32(lanes.place[0, lane])])
        lanes.move[lane] = pick(slips, ASK, move)
        lanes.best_points[lane] = pick(slips, -NEVER, lanes.best_points[lane])
        lanes.needed[lane] = pick(slips, -NEVER, lanes.needed[lane])
