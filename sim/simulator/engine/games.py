"""The start and the end of a lane's game."""

from typing import Any

from numba import int64, uint64

from sim.kernels.jit import inline
from sim.kernels.rolling import GAMMA, branch, draw_order, mix
from sim.model.course import GOES_ON, WON
from sim.model.moves import ASK
from sim.simulator.counts import LENGTH_BINS, NOBODY, Counts
from sim.simulator.engine.memory import Record


@inline
def deal(lanes: Record, lane: Any, dice_key: Any, seat_key: Any, game: int, players: int) -> None:
    """Start a game of the table that has these keys."""
    draw_order(seat_key, game, lanes.order[:players])
    drawn = uint64(game) % uint64(players)
    start = uint64(0)
    while game >= lanes.start_until[start]:
        start += uint64(1)
    for seat in range(uint64(players)):
        place = seat if lanes.in_order else uint64(lanes.order[drawn])
        lanes.place[seat, lane], drawn = place, _next(drawn, players)
        lanes.score[seat, lane] = lanes.start_score[start, place]
        lanes.farkles[seat, lane] = lanes.start_farkles[start, place]
        if lanes.counts_streaks:
            lanes.streak[seat, lane] = 0
    lanes.game[lane], lanes.first[lane] = game, lanes.place[0, lane]
    lanes.total[lane], lanes.hand[lane] = lanes.start_total[start], lanes.start_hand[start]
    lanes.seat[lane], lanes.round_now[lane] = lanes.start_seat, lanes.start_round
    lanes.counter[lane] = branch(dice_key, game)
    lanes.turns[lane] = lanes.waiting[lane] = 0
    lanes.live += not lanes.playing[lane]
    lanes.playing[lane], lanes.answer[lane] = -1, ASK


@inline
def deal_next(lanes: Record, lane: Any, players: int) -> None:
    if lanes.next_game < lanes.end_game:
        deal(lanes, lane, lanes.dice_key, lanes.seat_key, lanes.next_game, players)
        lanes.next_game += 1


@inline
def finish(lanes: Record, lane: Any, outcome: Any, counts: Counts) -> None:
    """Count a game that is over, seat by seat."""
    players, turns, game = uint64(len(counts.bots)), lanes.turns[lane], lanes.game[lane]
    row = uint64(0)
    for other in range(players):
        row = other if lanes.place[other, lane] == lanes.first[lane] else row
    winner = lanes.winner[lane] = _winner(lanes, lane, outcome, players)
    check = lanes.counter[lane] + uint64(turns)
    for seat in range(players):
        place, score = lanes.place[row, lane], lanes.score[row, lane]
        counts.bots[uint64(place)].seat_games[seat] += 1
        counts.bots[uint64(place)].seat_wins[seat] += place == winner
        if len(counts.rows):
            kept = counts.rows[game - counts.first_row]
            kept.winner, kept.turns, kept.seats[seat], kept.scores[place] = (
                winner,
                turns,
                place,
                score,
            )
        check = check * GAMMA + uint64(int64(score))
        row = _next(row, players)
    counts.lengths[uint64(min(turns, LENGTH_BINS - 1))] += 1
    counts.checks[uint64(game >> counts.block_shift)] += mix(check)
    lanes.playing[lane] = 0
    lanes.live -= 1


@inline
def _winner(lanes: Record, lane: Any, outcome: Any, players: Any) -> Any:
    """Whoever had the last turn is at the back of the order, so the others stand as they moved."""
    row = players - uint64(1)
    if outcome != WON:
        row = uint64(0)
        for other in range(players):
            row = other if lanes.score[other, lane] > lanes.score[row, lane] else row
    return NOBODY if outcome == GOES_ON else lanes.place[row, lane]


@inline
def _next(row: Any, players: Any) -> Any:
    return row + uint64(1) if row + uint64(1) < uint64(players) else uint64(0)
