"""Whole games in lanes: dealing them, settling each turn, and counting the results."""

from typing import Any

import numpy as np
from numba import int32, uint64

from sim.jit import inline, lean_kernel
from sim.model.course import Terms
from sim.model.moves import FARKLE, LEFT_SHIFT, POINTS_SHIFT, SIX_ALIKE, STOP, WIPE
from sim.simulator.engine.dice import GAMMA, branch, draw_order, mix
from sim.simulator.engine.memory import (
    ASKING,
    EMPTY,
    LENGTH_BINS,
    NOBODY,
    TURN_BINS,
    Book,
    Counts,
    Record,
)
from sim.simulator.engine.turn_kernel import in_strides, take_turns


@lean_kernel
def play_rounds(
    block: Any, books: tuple[Book, ...], terms: Terms, counts: Counts, rounds: int
) -> bool:
    """Go round the table so many times, or until no lane can move. True if some still can."""
    lanes, players = block[0], len(counts.bots)
    for lane in range(lanes.used):
        if lanes.mover[lane] == EMPTY:
            _deal_next(lanes, lane, terms, players)
    for _ in range(rounds):
        turns = 0
        for place in range(uint64(players)):
            counts.bots[place].throws += take_turns(lanes, books[place], terms, place, players)
            turns += _settle_turns(lanes, terms, counts, place)
            _follow_up(lanes, terms, counts, place)
        if not turns:
            return False
    return True


@inline
def deal(lanes: Record, lane: Any, key: Any, first: int, terms: Terms, players: int) -> None:
    """Start a game, with the places sitting as in `lanes.order` and seat `first` to move."""
    order = lanes.order
    for seat in range(players):
        place = uint64(order[seat])
        lanes.next[place, lane] = order[seat + 1 if seat + 1 < players else 0]
        lanes.score[place, lane] = lanes.farkles[place, lane] = 0
    lanes.mover[lane] = lanes.first[lane] = order[first]
    lanes.turns[lane] = lanes.last_turns[lane] = 0
    lanes.counter[lane], lanes.hand[lane] = key, terms.dice << LEFT_SHIFT


@inline
def _deal_next(lanes: Record, lane: Any, terms: Terms, players: int) -> None:
    game = lanes.next_game
    if game < lanes.end_game:
        draw_order(lanes.seat_key, game, lanes.order[:players])
        deal(lanes, lane, branch(lanes.dice_key, game), game % players, terms, players)
        lanes.game[lane] = game
        lanes.next_game += 1
        lanes.live += 1


@lean_kernel
def _settle_turns(lanes: Record, terms: Terms, counts: Counts, place: Any) -> int:
    """Bank or lose each turn that has stopped, and pass the dice. Returns how many there were."""
    goal, lowest, penalty = int32(terms.goal), int32(terms.lowest), int32(terms.penalty)
    fresh_hand, max_turns = int32(terms.dice << LEFT_SHIFT), int32(lanes.max_turns)
    turns, farkles, steps = int32(0), int32(0), 0
    if penalty:
        for lane in range(in_strides(lanes.used)):
            hand = lanes.hand[lane] if lanes.mover[lane] == int32(place) else int32(0)
            before = lanes.farkles[place, lane]
            in_a_row = int32(before + 1 if hand == FARKLE else 0 if hand & STOP else before)
            fined = in_a_row == int32(terms.farkle_counts)
            lanes.farkles[place, lane] = 0 if fined else in_a_row
            lanes.score[place, lane] = max(
                int32(lanes.score[place, lane] - penalty * fined), lowest
            )
    for lane in range(in_strides(lanes.used)):
        hand, mover = lanes.hand[lane], lanes.mover[lane]
        mine = int32(-int32(mover == int32(place)))
        ended = int32(mine & -(hand & STOP))
        result = int32(hand & ended)
        gain = int32(result >> POINTS_SHIFT)
        score, played = int32(lanes.score[place, lane] + gain), int32(lanes.turns[lane] - ended)
        ending = (score >= goal) | (lanes.last_turns[lane] != 0) | (played >= max_turns)
        lanes.news[lane] = result if ending | (result == WIPE) | (result == SIX_ALIKE) else 0
        lanes.score[place, lane], lanes.turns[lane] = score, played
        lanes.mover[lane] += (lanes.next[place, lane] - mover & ended) + (ASKING & mine & ~ended)
        lanes.hand[lane] += fresh_hand - hand & ended
        lanes.turn_bin[lane] = min(int32(gain >> (counts.bin_shift & 31)), int32(TURN_BINS - 1))
        turns, farkles = int32(turns - ended), int32(farkles + (result == FARKLE))
        steps += gain
    tally = counts.bots[place]
    tally.turns += turns
    tally.steps += steps
    tally.farkles += farkles
    # The lanes without a turn land in the first bin too, as that is quicker than skipping them.
    tally.turn_scores[0] -= lanes.used - turns
    return int(turns)


@lean_kernel
def _follow_up(lanes: Record, terms: Terms, counts: Counts, place: Any) -> None:
    """Do what does not vectorise: the histogram, and the rare turns that have news."""
    turn_scores = counts.bots[place].turn_scores
    eventful = uint64(0)
    for lane in range(uint64(lanes.used)):
        turn_scores[lanes.turn_bin[lane]] += 1
        if lanes.news[lane]:
            lanes.listed[eventful] = lane
            eventful += uint64(1)
    for listed in range(eventful):
        _settle_event(lanes, lanes.listed[listed], terms, counts, int(np.int64(place)))


@inline
def _settle_event(lanes: Record, lane: Any, terms: Terms, counts: Counts, place: int) -> None:
    hand, players, winner = lanes.news[lane], len(counts.bots), NOBODY
    if hand == WIPE:
        counts.bots[place].wipes += 1
        lanes.score[place, lane] = min(lanes.score[place, lane], 0)
    score = lanes.score[place, lane]
    if hand == SIX_ALIKE:
        winner = place
    elif lanes.last_turns[lane]:
        lanes.last_turns[lane] -= 1
        if score > lanes.score[lanes.leader[lane], lane]:
            lanes.leader[lane] = place
        winner = NOBODY if lanes.last_turns[lane] else lanes.leader[lane]
    elif score >= terms.goal and terms.final_round:
        lanes.leader[lane], lanes.last_turns[lane] = place, players - 1
    elif score >= terms.goal:
        winner = place
    if winner != NOBODY or lanes.turns[lane] >= lanes.max_turns:
        _count_game(lanes, lane, counts, winner)
        lanes.mover[lane], lanes.winner[lane] = EMPTY, winner
        lanes.live -= 1
        _deal_next(lanes, lane, terms, players)


@inline
def _count_game(lanes: Record, lane: Any, counts: Counts, winner: int) -> None:
    counts.lengths[min(lanes.turns[lane], LENGTH_BINS - 1)] += 1
    place, check = uint64(lanes.first[lane]), lanes.counter[lane] + uint64(lanes.turns[lane])
    for seat in range(uint64(len(counts.bots))):
        counts.bots[place].seat_games[seat] += 1
        counts.bots[place].seat_wins[seat] += np.int64(place) == winner
        if len(counts.rows):
            row = counts.rows[lanes.game[lane] - counts.first_row]
            row.winner, row.turns = winner, lanes.turns[lane]
            row.seats[seat], row.scores[place] = place, lanes.score[place, lane]
        check = check * GAMMA + uint64(np.int64(lanes.score[place, lane]))
        place = uint64(lanes.next[place, lane])
    counts.checks[lanes.game[lane] >> counts.block_shift] += mix(check)
