"""Where a hand's throws lead under one row of a playbook.

Many throws end in the same move, and many turns and totals share a row. So the throws are merged
into branches, and those are remembered.
"""

import operator
import threading
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from sim.base.arrays import Array, Floats, Ints, record
from sim.kernels.jit import inline, part
from sim.model.classes import Classes
from sim.model.course import Terms
from sim.model.moves import ASK, FARKLE, FIRST_KEEP, POINTS_SHIFT, SIX_ALIKE, STOP, unpack
from sim.policy.chance import LegalKeeps, write_legal_moves

KEY = 6
"""A key is all that the moves on a total depend on: the play's row, how much a keep must gain to
be banked, must gain to win and may gain at most, what its chances depend on, and the row that it is
held against."""
EVERY_MOVE = -1
"""In place of that last row, to have all branches. Otherwise they are those that differ or ask."""
ENDINGS = SIX_ALIKE + 1
_SLOTS, _PLACES, _BRANCHES = 1 << 16, 1 << 12, 1 << 19
SURE, CASE_BITS = -1, 21
"""A case is a table of chances, a score above the lowest and a total, in so many bits each."""
_HASH_FACTOR = 0x2545F4914F6CDD1D

_SPAN = record([("start", "u4"), ("end", "u4"), ("furthest", "i4"), ("asks", "?")])
"""A hand's branches, the most that one gains and goes on, and whether any has to be asked about."""
_LEAD = record([("chance", "f8"), ("first", "i4"), ("gain", "i4"), ("mask", "i4")])
_CHOICE = record([("move", "i8"), ("usual", "i4"), ("number", "u4"), ("chance", "f8")])


class Wavering(NamedTuple):
    """What a play leaves to chance."""

    cases: Ints
    """By turn: its case on a total of 0, or `SURE`."""
    last_total: int
    """Higher totals have the same chances as this one."""
    terms: Terms
    keeps: LegalKeeps
    slip: float
    bank_chances: Floats
    ratings: Floats
    """As a playbook and `Policy.ratings_in` have them. Either may be empty."""


class Play(NamedTuple):
    """A playbook, as a walk reads it."""

    plans: Ints
    """By turn."""
    rows: Ints
    moves: Ints
    width: int
    own_class: Ints
    """The playbook's class for each of the walk's."""
    wavering: Wavering
    most_branches: int
    """The most that all hands can have on one total."""


class Bounds(NamedTuple):
    """By turn, the totals that matter to the engine."""

    useful: Ints
    """From here it lets a policy bank."""
    winning: Ints
    """From here it banks for it."""
    room: Ints


class Branches(NamedTuple):
    """A cache. What it forgets is only worked out again, so no result depends on it."""

    keys: Ints
    """A hash table, in which a free slot starts with -1."""
    spans: Array
    """By [slot, hand], with an end of 0 until it is needed."""
    leads: Array
    """By branch: its chance and its `lead_of`, which is all that most walks read."""
    choices: Array
    """By branch: the two plays' moves, its likeliest class, and that class's chance."""
    used: Ints
    """How many slots and branches are taken, and how often it has forgotten them all. Branch 0 is
    never used."""
    places: Ints
    """By the hash of its moves: the latest branch."""
    options: Ints
    shares: Floats
    """Room for the moves of one throw, and for their chances."""

    @classmethod
    def blank(cls, classes: Classes, slots: int, branches: int) -> "Branches":
        """An empty cache for up to half so many keys, and for so many branches."""
        options = 4 + 2 * int(np.diff(classes.keeps.first).max())
        return cls(
            np.full((slots, KEY), -1),
            np.empty((slots, len(classes.hands.dice)), _SPAN),
            np.empty(branches + 1, _LEAD),
            np.empty(branches + 1, _CHOICE),
            np.array([0, 1, 0]),
            np.zeros(_PLACES, np.uint32),
            np.empty(options, np.int64),
            np.empty(options),
        )


class KnownBranches(threading.local):
    """Hands one walk's branches on to the next in its thread, if that has the same playbooks."""

    _sources: tuple[object, ...] = ()

    def of(self, classes: Classes, plays: tuple[Play, Play]) -> Branches:
        sources = classes, *(play.moves for play in plays), plays[0].wavering.ratings
        if not self._sources or any(map(operator.is_not, sources, self._sources)):
            self._sources, self._branches = sources, _blank(classes, plays)
        return self._branches

    def lasting(self, classes: Classes, play: Play, keys: int, attempt: int) -> Branches:
        """A cache with room for so many more keys, and at each attempt for more of their branches.

        Room for all that they might have would take gigabytes, and few keys differ.
        """
        most = (_BRANCHES << 2 * attempt) + play.most_branches
        known, more = self.of(classes, (play, play)), min((keys + 1) * play.most_branches, most)
        slots, branches, _ = known.used.tolist()
        is_full = 2 * (slots + keys) > len(known.keys) or branches + more > len(known.leads)
        if is_full or branches > _BRANCHES:  # what stays empty costs nothing
            self._branches = Branches.blank(classes, 4 << keys.bit_length(), _BRANCHES + more)
        return self._branches


def _blank(classes: Classes, plays: tuple[Play, Play]) -> Branches:
    """Smaller for playbooks of few rows, as clearing it would take longer than their walk."""
    rows = max(len(play.moves) for play in plays) // len(classes.chance)
    slots = min(512 << rows.bit_length(), _SLOTS) if plays[0].wavering.cases[0] == SURE else _SLOTS
    return Branches.blank(classes, slots, _BRANCHES + plays[0].most_branches)


@inline
def helped(classes: Classes, number: Any, move: Any, to_win: int, room_left: int) -> Any:
    """A policy's move, unless the throw wins or has no keep that fits."""
    best = classes.best_bank[number]
    if len(classes.fitting):
        row = classes.row_of_room[max(0, min(room_left, len(classes.row_of_room) - 1))]
        best = classes.fitting[row, number]
        move = FARKLE if best == FARKLE else move
    return best if best >= max(to_win << POINTS_SHIFT, 0) else move


@inline
def as_made(move: int, to_bank: int) -> int:
    """The engine throws on where a bank would be too small."""
    return move & ~STOP if FIRST_KEEP <= move < to_bank << POINTS_SHIFT else move


@inline
def lead_of(move: int, ring: int, hands: int) -> tuple[int, int, int]:
    """A move on a total leads to the row `first + (total + gain & mask)` of a walk.

    Its rows are a ring of totals for each hand, then the endings, then the banks. Each ring has a
    row to spare, or they would all compete for the same lines of the processor's cache.
    """
    gain, hand, stop = unpack(move)
    if not gain:
        return hands * (ring + 1) + move, 0, 0
    if stop:
        return hands * (ring + 1) + ENDINGS, gain, -1
    return hand * (ring + 1), gain, ring - 1


@inline
def key_of(play: Play, limits: Bounds, turn: Any, total: int, longest: int) -> Any:
    """The key for every move of a turn on a total, where no keep gains as much as `longest`."""
    return (
        int64(play.rows[uint64(play.plans[turn] + min(total, play.width))]),
        max(0, min(limits.useful[turn] - total, longest)),
        max(0, min(limits.winning[turn] - total, longest)),
        max(0, min(limits.room[turn] - total, longest)),
        play.wavering.cases[turn] + min(total, play.wavering.last_total),
        int64(EVERY_MOVE),
    )


@inline
def slot_for(known: Branches, key: Any, most_branches: int) -> Any:
    """Where this key's spans are. There is then room for the branches of all its hands."""
    if 2 * known.used[0] > len(known.keys) or known.used[1] + most_branches > len(known.leads):
        known.used[0], known.used[1], known.used[2] = 0, 1, known.used[2] + 1
        for slot in range(len(known.keys)):
            known.keys[slot, 0] = -1
    digest = 0
    for column in range(KEY):
        digest = (digest + key[column]) * _HASH_FACTOR
    while True:
        slot, differences = uint64(digest >> 40 & len(known.keys) - 1), 0
        if known.keys[slot, 0] < 0:
            break
        for column in range(KEY):
            differences |= known.keys[slot, column] ^ key[column]
        if not differences:
            return slot
        digest += 1 << 40
    known.used[0] += 1
    for column in range(KEY):
        known.keys[slot, column] = key[column]
    for hand in range(known.spans.shape[1]):
        known.spans[slot, hand].end = 0
    return slot


@part
def merge_throws(
    classes: Classes, plays: tuple[Play, Play], known: Branches, slot: Any, hand: int, ring: int
) -> None:
    """Find a hand's branches. A throw that either play has to ask about is one of its own."""
    (own, usual), span = plays, known.spans[slot, hand]
    own_row, to_bank, to_win, room_left, case, usual_row = known.keys[slot]
    start = end = known.used[1]
    span.furthest, span.asks = 0, False
    for number in range(uint64(classes.first[hand]), uint64(classes.first[hand + 1])):
        written = own.moves[uint64(own_row) + own.own_class[number]]
        known.options[0] = as_made(helped(classes, number, written, to_win, room_left), to_bank)
        known.shares[0], options, instead = 1.0, 1, EVERY_MOVE
        if case != SURE:
            options = _split_by_chance(own.wavering, number, case, to_win, known)
        if usual_row != EVERY_MOVE:
            instead = usual.moves[uint64(usual_row) + usual.own_class[number]]
        for option in range(uint64(options)):
            move, chance = known.options[option], classes.chance[number] * known.shares[option]
            is_usual = instead == move or (instead == written and not option)
            if not known.shares[option] or (is_usual and move != ASK):
                continue
            digest = uint64((move * 1_000_003 + instead) * _HASH_FACTOR >> 40 & _PLACES - 1)
            place = known.places[digest]
            lead, choice = known.leads[place], known.choices[place]
            is_alike = start <= place < end and choice.move == move and choice.usual == instead
            if not is_alike or move == ASK or instead == ASK:
                lead, choice = known.leads[uint64(end)], known.choices[uint64(end)]
                lead.first, lead.gain, lead.mask = lead_of(move, ring, len(classes.first) - 1)
                choice.move, choice.usual, choice.chance, lead.chance = move, instead, 0.0, 0.0
                known.places[digest], end = end, end + 1
                span.furthest = max(span.furthest, lead.gain * (lead.mask > 0))
                span.asks |= move == ASK
            lead.chance += chance
            if chance >= choice.chance:
                choice.number, choice.chance = number, chance
    span.start, span.end, known.used[1] = start, end, end


@part
def _split_by_chance(
    wavering: Wavering, number: Any, case: int, to_win: int, known: Branches
) -> int:
    """Share a throw's chance out among its moves. Returns how many options there are.

    The first is the play's own, which is given. Then come the same keep thrown on, and for a play
    that slips or rates them, all the legal moves.
    """
    moves, shares, each = known.options, known.shares, (1 << CASE_BITS) - 1
    table, total = case >> 2 * CASE_BITS, case & each
    score, legal = (case >> CASE_BITS & each) + wavering.terms.lowest, 0
    if wavering.slip or len(wavering.ratings):
        legal = write_legal_moves(wavering.terms, wavering.keeps, number, score, total, moves[2:])
    own = 1 - wavering.slip if legal else 1.0
    points, hand, stop = unpack(moves[0])
    banks, chances, ratings = 1.0, wavering.bank_chances, wavering.ratings
    if len(chances) and stop and 0 < points < to_win:
        banks = chances[table, min(total + points, chances.shape[1] - 1), hand]
    moves[1], shares[0], shares[1] = moves[0] & ~STOP, own * banks, own * (1 - banks)
    weight, highest = 0.0, -np.inf
    if len(ratings) and legal:
        for option in range(2, 2 + legal):
            points, hand, stop = unpack(moves[option])
            shares[option] = ratings[table, min(total + points, ratings.shape[1] - 1), hand, stop]
            highest = max(highest, shares[option])
        for option in range(2, 2 + legal):
            shares[option] = np.exp(shares[option] - highest)
            weight += shares[option]
        shares[0] = 0.0
    for option in range(2, 2 + legal):
        shares[option] = wavering.slip / legal + (own * shares[option] / weight if weight else 0.0)
    return 2 + legal
