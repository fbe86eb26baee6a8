"""The passes for bots that leave moves to chance, as `sim.policy.chance` draws them."""

from typing import Any

from numba import int32, uint32, uint64

from sim.kernels.jit import inline, part
from sim.kernels.rolling import CHOOSING, OFFER_LUCK, SLIPPING, share
from sim.model.course import NEVER, Terms, pick
from sim.model.moves import ASK, DECLINE, FIRST_KEEP, STOP, TAKE, pack, unpack
from sim.policy.chance import write_legal_moves
from sim.simulator.engine.masks import in_use, list_chosen
from sim.simulator.engine.memory import OFFERED, Record
from sim.simulator.engine.shelf import Draws, Tables, roll_in


@part
def draw_banks(lanes: Record, draws: Draws) -> None:
    """Throw on in place of each bank whose chance does not come up."""
    last = uint32(draws.bank_chances.shape[1] - 1)
    for lane in range(uint64(lanes.used)):
        move = lanes.move[lane]
        points, hand, _ = unpack(move)
        total = min(uint32(lanes.total[lane] + points), last)
        chance = draws.bank_chances[draws.chance_tables[lanes.plan[lane]], total, uint32(hand)]
        stays = (share(lanes.counter[lane], CHOOSING) < chance) | (move < FIRST_KEEP)
        lanes.move[lane] = pick(stays, move, move & ~STOP)


@part
def draw_slips(lanes: Record, tables: Tables, draws: Draws, terms: Terms) -> None:
    """Answer each decision on which a bot slips, and put the engine's help out of its reach."""
    for lane in in_use(lanes):
        move, slip = lanes.move[lane], lanes.slip[uint32(lanes.place[0, lane])]
        is_decision = (move >= FIRST_KEEP) | (move & STOP == 0)
        slips = is_decision & (share(_luck(lanes, lane), SLIPPING) < slip)
        lanes.chosen[lane] = lanes.playing[lane] & -int32(slips)
    for listed in range(list_chosen(lanes)):
        lane, legal = lanes.listed[listed], lanes.legal_moves
        number = uint64(draws.class_of_roll[roll_in(lanes, lane, tables)])
        legal[0], legal[1] = TAKE, DECLINE
        at = lanes.score[0, lane], lanes.total[lane]
        count = write_legal_moves(terms, draws.legal_keeps, number, at[0], at[1], legal) or 2
        points, hand, stop = unpack(legal[int(share(_luck(lanes, lane), CHOOSING) * count)])
        lanes.answer[lane], lanes.answer_points[lane] = pack(min(points, 1), hand, stop), points
        lanes.move[lane], lanes.best_points[lane], lanes.needed[lane] = ASK, -NEVER, -NEVER
        lanes.answered = True


@inline
def _luck(lanes: Record, lane: Any) -> Any:
    return lanes.counter[lane] ^ OFFER_LUCK * uint64(lanes.hand[lane] >= OFFERED)
