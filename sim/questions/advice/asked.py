"""The positions that advice is asked about, read from a user's words and checked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.base import options, parse, prose
from sim.base.arrays import Ints
from sim.base.columns import Column, each
from sim.base.errors import InputError
from sim.base.limits import MAX_PLAYERS, MAX_POINTS, MAX_TURNS
from sim.base.progress import notice
from sim.model.course import terms_of
from sim.model.situations import Situations
from sim.policy.described import (
    checked_count,
    checked_hand,
    checked_situation,
    checked_total,
    require_offer,
    require_within_target,
    with_dice_left,
)
from sim.rulebook import typed_dice
from sim.rulebook.dice import Loadout, Placed
from sim.rulebook.playable import lowest_total, totals_by_hand
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand, scorer
from sim.rulebook.throws import Dice

Table = tuple[tuple[int, ...], ...]
"""The scores in steps and the farkle counts, each in playing order from the mover."""


class InHand(NamedTuple):
    """The mover's dice: thrown, still to throw, or on offer."""

    hand: Hand
    dice: Dice
    """Empty before a throw."""
    places: tuple[int, ...]
    """Those of the hand's dice in the loadout."""
    is_offer: bool


class Asked(NamedTuple):
    """Positions at tables of one size, in steps."""

    rows: Ints
    """Where each stood among all that were given."""
    situations: Situations
    total: Ints
    in_hand: Column

    @classmethod
    def nothing(cls) -> "Asked":
        none = np.empty(0, np.int64)
        return cls(none, Situations.of_two(none, none), none, Column([], none))

    def take(self, which: Any) -> "Asked":
        rows, situations, total, in_hand = self
        return Asked(rows[which], situations.take(which), total[which], in_hand.take(which))


class Words(NamedTuple):
    """The arguments of `advise` that describe a position."""

    dice: Column
    throwing: Column
    offered: Column
    open_set: Column
    scores: Column
    total: Column
    farkles: Column
    seat: Column
    round: Column
    streak: Column


def read(
    words: Words,
    rules: Rules,
    own: Loadout,
    *,
    needs_rival: bool,
    needs_clock: bool,
    takes_any: bool,
) -> Iterator[Asked]:
    """The positions for each size of table. `rules` hold the mover's dice, which are `own`.

    With `takes_any`, a seat, a round and a streak may be given where the rules need none.
    """
    each(partial(_require_one_kind, rules), *map(_is_given, words[:2]), words.offered)
    tables = each(_TableReader(rules, needs_rival, needs_clock), words.scores, words.farkles)
    total = each(partial(_total, rules), words.total)
    in_hand = _in_hand(words, rules, own, total.array())
    if rules.exact_target or rules.piggyback:
        kind = each(
            lambda held: (held.is_offer * held.hand.dice, bool(held.dice)), in_hand
        ).merged()
        each(partial(_require_possible, rules), tables.merged(), total, kind)
    _check_totals(rules, total, in_hand)
    sizes = each(lambda table: len(table[0]), tables).array()
    offered = each(lambda held: held.is_offer, in_hand).merged()
    has_target = each(lambda table: _at_target(rules, table), tables).merged()
    given = has_target, offered, words.seat, words.round
    clocks = each(partial(_clock, rules, needs_clock, takes_any), *given)
    streaks = None
    if words.streak.values != [None]:
        options.refuse("without --bot", streak=not takes_any)
        streaks = each(lambda n: parse.whole(n, "the streak", 0, MAX_TURNS), words.streak).array()
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        found, which = tables.take(rows)
        scores, farkles = np.array(found)[which].transpose(1, 0, 2)
        clock = np.array(clocks.values)[clocks.which[rows]].T
        turns = Situations.at(scores, farkles, *clock)
        turns = turns if streaks is None else replace(turns, streak=streaks[rows])
        yield Asked(rows, turns, total.array()[rows], in_hand.take(rows))


def _at_target(rules: Rules, table: Table) -> tuple[bool, ...]:
    return tuple(score >= terms_of(rules).goal for score in table[0])


def _clock(
    rules: Rules,
    is_needed: bool,
    takes_any: bool,
    at_target: tuple[bool, ...],
    is_offer: bool,
    seat: object,
    round: object,
) -> tuple[int, int]:
    """The seat and the round of a table, with 0 for one that makes no difference to it."""
    has_seat = is_needed and terms_of(rules).has_clock and len(at_target) > 1
    has_round = is_needed and terms_of(rules).rounds > 0
    takes_seat = has_seat or (takes_any and seat is not None)
    takes_round = has_round or (takes_any and round is not None)
    seat = checked_count("seat", seat, len(at_target) if takes_seat else 0)
    round = checked_count("round", round, (rules.rounds or MAX_TURNS) if takes_round else 0)
    if not has_seat:
        return seat or int(has_round), round
    if is_offer and (seat, round) == (1, 1):
        raise InputError("nothing is on offer in the first turn of a game (see --seat and --round)")
    later = at_target[1 : len(at_target) - seat + 1]
    if any(later) and not (rules.final_round and round > 1):
        raise InputError(
            f"with --seat {seat}, a player in a later seat cannot be at the target yet; --scores "
            "are in playing order from the mover, so those of earlier seats come last"
        )
    return seat, round


def _is_given(column: Column) -> Column:
    return each(lambda value: value is not None, column).merged()


def _require_one_kind(rules: Rules, thrown: bool, throwing: bool, offered: bool) -> None:
    if thrown == throwing:
        both = ", not both" if thrown else ""
        raise InputError(f"give the dice thrown, or --throwing N for the dice left to throw{both}")
    if not rules.piggyback:
        options.refuse("without the rule piggyback", offered=offered or None)
    if offered and thrown:
        raise InputError("an offer comes before any throw: give --offered with --throwing N")


@contextmanager
def _naming(flag: str) -> Iterator[None]:
    """Add the flag to an error that only describes its value."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} (see {flag})") from None


def _total(rules: Rules, given: object) -> int:
    with _naming("--total"):
        return checked_total(rules, 0 if given is None else given)


def _require_possible(rules: Rules, table: Table, total: int, kind: tuple[int, bool]) -> None:
    (scores, farkles), (dice_offered, is_thrown) = table, kind
    if dice_offered:
        has_banker = len(scores) > 1
        require_offer(rules, scores[0], total, dice_offered, scores[-1] if has_banker else None)
        if has_banker and farkles[-1]:
            raise InputError("the last of --farkles must be 0: that player has just banked")
    elif not (is_thrown and rules.piggyback):  # a taker has to throw, whatever the total
        with _naming("--total"):
            require_within_target(rules, scores[0], total)


def _check_totals(rules: Rules, total: Column, in_hand: Column) -> None:
    """Refuse a total that is less than the dice set aside must have scored.

    A higher one that no keeps add up to only gets a note. Printed tables of strategy have such
    cells, and their values are as well defined as those of their neighbours.
    """
    scoring, step = scorer(rules), terms_of(rules).step
    made = totals_by_hand(scoring, step, MAX_POINTS // step)

    def never_made(steps: int, held: tuple[Hand, bool]) -> str:
        (hand, is_offer), totals = held, made.get(held[0], 0)
        if hand == scoring.fresh and not is_offer:
            totals |= 1  # the turn has only just begun
        left = prose.count(hand.dice, "die", "dice")
        if not totals:
            raise InputError(f"under these rules no keeps leave a turn with the {left} given")
        if steps < (least := lowest_total(totals)):
            raise InputError(
                f"a turn that has come to {left} has at least {least * step:,} so far, not "
                f"{steps * step:,}; give what the dice set aside have scored as --total"
            )
        return "" if totals >> steps & 1 else f"a total of {steps * step:,} with {left} to throw"

    hands = each(lambda held: (held.hand, held.is_offer), in_hand).merged()
    if odd := [words for words in each(never_made, total, hands).values if words]:
        others = f" (or to {prose.count(len(odd) - 1, 'other')} that are given)" if odd[1:] else ""
        notice(f"no keeps come to {odd[0]}{others}; --total is the turn's total before the throw")


class _TableReader:
    """From scores in points and farkle counts, as they were given, to the same in steps."""

    def __init__(self, rules: Rules, needs_rival: bool, needs_clock: bool) -> None:
        self._rules, self._step, self._least = rules, terms_of(rules).step, 1 + needs_rival
        self._usual = 2 if needs_rival or needs_clock else 1
        self._own, self._rival = _once(self._player), _once(partial(self._player, is_rival=True))

    def __call__(self, scores: object, farkles: object) -> Table:
        points = [0] * self._usual if scores is None else _listed(scores)
        counts = [0] * len(points) if farkles is None else _listed(farkles)
        if isinstance(scores, str) and (self._least > 1 or parse.number(scores) is None):
            raise InputError(f"scores is a list of numbers, such as [500, 900], not {scores!r}")
        if not self._least <= len(points) <= MAX_PLAYERS:
            wanted = (
                f"--scores takes yours and {self._least - 1} to {MAX_PLAYERS - 1} rivals' scores"
            )
            if len(points) == 1:
                wanted += "; yours alone will do for --goal points, turns or reach:N without --bot"
            raise InputError(wanted)
        if len(counts) != len(points):
            wanted = "1 count" if len(points) == 1 else f"{len(points)} counts"
            raise InputError(f"--farkles takes {wanted}, one for each score")
        players = [self._own(points[0], counts[0]), *map(self._rival, points[1:], counts[1:])]
        return tuple(zip(*players, strict=True))

    def _player(self, score: object, farkles: object, is_rival: bool = False) -> tuple[int, int]:
        with _naming("--scores"):
            checked_situation(self._rules, *((0, score) if is_rival else (score, 0)))
        with _naming("--farkles"):
            count = checked_situation(self._rules, 0, 0, farkles).farkles[0]
        # A situation cuts a hopeless lead short, but a bot is to see it as it is.
        return parse.whole(score, "a score", -(2**62), 2**62) // self._step, int(count)


def _listed(given: Any) -> Sequence[object]:
    return list(given) if hasattr(given, "__iter__") and not isinstance(given, str) else [given]


def _once(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `functools.cache`, for arguments of any type."""
    known: dict[str, Any] = {}

    def remembering(*given: object) -> Any:
        if (key := repr(given)) not in known:
            known[key] = function(*given)
        return known[key]

    return remembering


def _in_hand(words: Words, rules: Rules, own: Loadout, total: Ints) -> Column:
    def thrown_or_left(dice: Any, throwing: object) -> tuple[Dice, tuple[int, ...]]:
        if dice is None:
            return (), typed_dice.places_left(throwing, rules, own)
        faces = typed_dice.faces(dice, rules, own)
        return faces, faces.places if isinstance(faces, Placed) else tuple(range(len(faces)))

    def in_hand(dice: Any, hand: Hand, offered: bool) -> InHand:
        return InHand(with_dice_left(hand, own, dice[1]), dice[0], dice[1], bool(offered))

    dice = each(thrown_or_left, words.dice, words.throwing).merged()
    count = each(lambda found: len(found[1]), dice).merged()
    has_set = _is_given(words.open_set).array(bool)
    totals = Column.of_numbers(total * has_set)
    hands = each(partial(checked_hand, rules.with_dice()), count, words.open_set, totals)
    return each(in_hand, dice, hands.merged(), words.offered)
