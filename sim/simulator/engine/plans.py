"""The passes that find each mover's situation, and its plan in the playbook."""

from typing import Any

from numba import int32, uint32, uint64

from sim.base.arrays import Ints
from sim.kernels.jit import inline, part
from sim.model.course import NEVER, Terms, finishing_score, higher, pick, to_stay_with
from sim.policy.grid import offset_on
from sim.simulator.engine.masks import has_bit, in_use, where
from sim.simulator.engine.memory import Record
from sim.simulator.engine.shelf import Tables


@part
def find_rivals(lanes: Record, terms: Terms, players: int) -> None:
    """The rival has the highest other score; of several, it is the one who moves soonest."""
    for lane in in_use(lanes):
        lanes.lead[lane] = lanes.score[1, lane]
        if terms.farkle_counts > 1:
            lanes.rival_farkles[lane] = lanes.farkles[1, lane]
    for other in range(uint64(2), uint64(players)):
        for lane in in_use(lanes):
            lead, score = lanes.lead[lane], lanes.score[other, lane]
            lanes.lead[lane] = max(lead, score)
            if terms.farkle_counts > 1:
                counts = lanes.farkles[other, lane], lanes.rival_farkles[lane]
                lanes.rival_farkles[lane] = where(-int32(score > lead), *counts)


@part
def find_stakes(lanes: Record, terms: Terms, players: int) -> None:
    """Each mover's `needed` and `finish`, as `course.stakes` has them."""
    last = int32(players)
    for lane in in_use(lanes):
        lead, following, ends_round = (
            lanes.lead[lane],
            lanes.score[1, lane],
            lanes.seat[lane] == last,
        )
        lanes.finish[lane] = finishing_score(
            terms, lead, following, ends_round, lanes.round_now[lane]
        )
        lanes.needed[lane] = -NEVER
    for other in range(uint64(1), uint64(players)):
        for lane in in_use(lanes):
            score, farkles = lanes.score[other, lane], lanes.farkles[other, lane]
            has_moved = lanes.seat[lane] > int32(last - int32(other))
            needed = to_stay_with(terms, score, farkles, has_moved, lanes.round_now[lane])
            lanes.needed[lane] = higher(lanes.needed[lane], needed)


@inline
def find_plans(lanes: Record, tables: Tables, players: int) -> None:
    """Each mover's plan. That takes a look-up only if some situations share theirs."""
    for book in range(uint64(lanes.playbooks)):
        places, numbering = lanes.places[book], lanes.numbering[book]
        first, situations, beyond = numbering[0], numbering[1], numbering[2]
        if situations > 1:
            _number_situations(lanes, tables, book, players)
        for lane in in_use(lanes):
            own = lanes.situation[lane]
            number = pick(own < situations, first + own, beyond) if situations > 1 else first
            is_its = -int32(has_bit(places, lanes.place[0, lane]))
            lanes.plan[lane] = lanes.plan[lane] & -int32(book > 0) | number & is_its
    if lanes.shares_plans:
        for lane in range(uint64(lanes.used)):
            lanes.plan[lane] = tables.plans[lanes.plan[lane]]


@inline
def _number_situations(lanes: Record, tables: Tables, book: Any, players: int) -> None:
    """As `number_on` does, but only along the axes that the playbook has."""
    score, rival, farkles, rival_farkles, ends_round, round = _in_registers(lanes.axes[book])
    for lane in in_use(lanes):
        lanes.situation[lane] = offset_on(score, lanes.score[0, lane])
    if rival[1] > rival[0] or rival[3]:
        _see_rival(lanes, tables, book, players)
        for lane in in_use(lanes):
            lanes.situation[lane] += offset_on(rival, lanes.rival[lane])
    if farkles[1] or rival_farkles[1]:
        for lane in in_use(lanes):
            own = offset_on(farkles, lanes.farkles[0, lane])
            lanes.situation[lane] += own + offset_on(rival_farkles, lanes.rival_farkles[lane])
    if ends_round[1] or round[1]:
        for lane in in_use(lanes):
            by_seat = offset_on(ends_round, pick(lanes.seat[lane] == players, 1, 0))
            lanes.situation[lane] += by_seat + offset_on(round, lanes.round_now[lane])


@part
def _see_rival(lanes: Record, tables: Tables, book: Any, players: int) -> None:
    """The rival's score as one playbook sees it: the lead, or all the others as one."""
    first, size, lowest = lanes.first_as_one[book], lanes.as_one_size[book], lanes.axes[book, 1, 0]
    for lane in in_use(lanes):
        lanes.rival[lane] = lanes.score[1, lane] if size else lanes.lead[lane]
    for other in range(uint64(2), uint64(players if size else 2)):
        for lane in in_use(lanes):
            row = min(uint32(lanes.rival[lane] - lowest), uint32(size - 1))
            column = min(uint32(lanes.score[other, lane] - lowest), uint32(size - 1))
            lanes.rival[lane] = int32(int32(row * uint32(size)) + column) + int32(first)
        for lane in range(uint64(lanes.used)):
            lanes.rival[lane] = tables.as_one[uint32(lanes.rival[lane])] + lowest


@inline
def _in_registers(axes: Ints) -> Any:
    standings = _four(axes[0]), _four(axes[1]), _four(axes[2]), _four(axes[3])
    return (*standings, _four(axes[4]), _four(axes[5]))


@inline
def _four(values: Ints) -> Any:
    return values[0], values[1], values[2], values[3]
