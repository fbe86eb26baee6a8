"""The passes that hand a bank on as an offer, and answer it."""

from numba import int32, int64, uint32, uint64

from sim.kernels.jit import part
from sim.kernels.rolling import GAMMA
from sim.model import course
from sim.model.course import Terms, pick
from sim.model.hands import FRESH
from sim.model.moves import BANK, DECLINE, HANDS, TAKE, unpack
from sim.simulator.engine.masks import in_use, where
from sim.simulator.engine.memory import OFFERED, Record
from sim.simulator.engine.shelf import Tables, row_at


@part
def answer_offers(lanes: Record, tables: Tables) -> None:
    """Those that a playbook answers, which so need no tick of their own."""
    listed = uint64(0)
    for lane in range(uint64(lanes.used)):  # too many for `list_chosen`
        lanes.listed[listed] = lane
        listed += uint64(lanes.hand[lane] >= OFFERED)
    for offer in range(listed):
        lane = lanes.listed[offer]
        total, hand = lanes.total[lane], lanes.hand[lane]
        roll = lanes.first_roll[uint32(lanes.place[0, lane] * HANDS + hand)]
        row = tables.rows[row_at(tables, lanes.plan[lane], total)]
        move = tables.moves[row + tables.class_of_roll[roll]]
        declines = -int32(move == DECLINE)
        lanes.total[lane] = where(declines, 0, total)
        lanes.hand[lane] = where(declines, FRESH, hand - OFFERED * (move == TAKE))


@part
def note_offers(lanes: Record) -> None:
    """Note what an offer would be, made or taken, as ending the turn will clear the lane."""
    for lane in in_use(lanes):
        hand, left = lanes.hand[lane], unpack(lanes.move[lane])[1]
        lanes.offered_hand[lane] = pick(hand >= OFFERED, hand - OFFERED, left + OFFERED)
        lanes.total_before[lane] = lanes.total[lane]


@part
def pass_offers(lanes: Record, terms: Terms) -> None:
    """A bank leaves its total and hand on offer. Answering an offer uses none of the dice."""
    for lane in in_use(lanes):
        ending = lanes.ending[lane]
        is_offered = (ending == BANK) & course.may_take(terms, lanes.score[1, lane])
        carries_on = -int32(is_offered | (ending == TAKE))
        total = pick(is_offered, lanes.gain[lane], lanes.total_before[lane])
        lanes.total[lane] = where(carries_on, total, lanes.total[lane])
        lanes.hand[lane] = where(carries_on, lanes.offered_hand[lane], lanes.hand[lane])
    for lane in in_use(lanes):
        is_answer = (lanes.ending[lane] == TAKE) | (lanes.ending[lane] == DECLINE)
        lanes.counter[lane] -= GAMMA & uint64(-int64(is_answer))
