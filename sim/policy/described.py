"""A position as a user describes it, checked against what the rules can bring about."""

from collections.abc import Collection, Iterable

from sim.base import parse, prose
from sim.base.errors import InputError
from sim.base.limits import MAX_POINTS
from sim.best_turn.cutoffs import reach
from sim.game.legal import bar_to_banking
from sim.model.course import Terms, may_take, room, terms_of
from sim.model.situations import Situations
from sim.rulebook.dice import Loadout, faces_of
from sim.rulebook.playable import totals_by_hand
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand, scorer

Faces = str | Iterable[int]


def checked_situation(
    rules: Rules, score: object, rival: object, farkles: object = 0, rival_farkles: object = 0
) -> Situations:
    """The situation of two players that a user described in points."""
    terms = terms_of(rules)
    least, most = terms.lowest * terms.step, rules.target - 1
    rival_most = 100 * MAX_POINTS if terms.has_last_turns else most
    counts = (
        parse.whole(count, "farkles in a row towards a penalty", 0, terms.farkle_counts - 1)
        for count in (farkles, rival_farkles)
    )
    return Situations.of_two(
        _in_steps(terms, score, "the mover's score", least, most),
        min(_in_steps(terms, rival, "a rival's score", least, rival_most), hopeless_lead(rules)),
        *counts,
    )


def with_clock(rules: Rules, turns: Situations, seat: object, round: object) -> Situations:
    """The same turns in the seat and the round that a user gave, as far as those matter."""
    terms = terms_of(rules)
    seats = turns.players if terms.has_clock and turns.players > 1 else 0
    clock = checked_count("seat", seat, seats), checked_count("round", round, terms.rounds)
    return Situations.at(turns.scores, turns.all_farkles, max(clock[0], 1), clock[1])


def checked_count(name: str, given: object, most: int) -> int:
    """A seat or a round from 1 to `most`. If that is 0 it makes no difference, and is refused."""
    if not most and given is not None:
        raise InputError(f"--{name} has no effect here: nothing that is asked depends on it")
    if most and given is None:
        raise InputError(f"under these rules the {name} matters: give --{name}, from 1 to {most}")
    return parse.whole(given, f"the {name}", 1, most) if most else 0


def checked_total(rules: Rules, total: object) -> int:
    """A turn's total that a user gave in points, in steps."""
    return _in_steps(terms_of(rules), total, "the turn's total", 0, MAX_POINTS)


def hopeless_lead(rules: Rules) -> int:
    """A rival's score, in steps, that no last turn can be expected ever to pass."""
    terms = terms_of(rules)
    return terms.goal + (reach(rules, 1e-15) if terms.has_last_turns else 0)


def _in_steps(terms: Terms, value: object, name: str, least: int, most: int) -> int:
    steps, rest = divmod(parse.whole(value, name, least, most), terms.step)
    if rest:
        raise InputError(f"{name} cannot be {value}: these rules score in steps of {terms.step}")
    return steps


def checked_hand(rules: Rules, dice: int, open_set: Faces | None, total: int) -> Hand:
    """So many dice to throw, with a set that was kept for some of this total, in steps."""
    if open_set is None:
        return Hand(dice)
    if not rules.grow_sets:
        raise InputError("--open-set has no effect without the rule grow_sets")
    scoring, step, alike = scorer(rules), terms_of(rules).step, parse.faces(open_set)
    hand, named, left = Hand(dice, alike), prose.spell(alike), prose.count(dice, "die", "dice")
    if len(alike) < 3 or len(set(alike)) > 1:
        raise InputError("an open set is three or more dice alike, as in --open-set 444")
    if dice + len(alike) > rules.dice:
        raise InputError(f"{named} cannot be open with {left} to throw: the game has {rules.dice}")
    if scoring.hand(dice, alike) != hand:
        raise InputError(f"--open-set has no effect here: {left} can add nothing to {named}")
    if hand not in scoring.hands:
        raise InputError(f"under these rules no keeps leave {named} open with {left} to throw")
    if not totals_by_hand(scoring, step, total)[hand]:
        raise InputError(
            f"a turn with {named} open and {left} to throw has a total of more than "
            f"{total * step:,}; the total includes the set"
        )
    return hand


def with_dice_left(hand: Hand, loadout: Loadout, places: Collection[int]) -> Hand:
    """The hand as these dice of a loadout, whose other dice must have made its open set."""
    if not loadout.kinds:
        return hand
    aside = [die.kind for place, die in enumerate(loadout) if place not in places]
    if hand.open_set and sum(hand.open_set[0] in faces_of(k) for k in aside) < len(hand.open_set):
        raise InputError(f"the dice that are set aside cannot show {prose.spell(hand.open_set)}")
    return hand._replace(kinds=tuple(sorted(loadout[place].kind for place in places)))


def require_within_target(rules: Rules, score: int, total: int) -> None:
    """For a total that keeps have made. Both are in steps."""
    terms = terms_of(rules)
    if total > room(terms, score):
        raise InputError(
            f"a total of {total * terms.step:,} on a score of {score * terms.step:,} is past the "
            f"target of {rules.target:,}, which must be hit exactly"
        )


def require_offer(rules: Rules, score: int, total: int, dice: int, banker: int | None) -> None:
    """That a player on this score could be offered this total. All points are in steps.

    `banker` is the score of the player who has just banked it, if that is known.
    """
    terms = terms_of(rules)
    if not total:
        raise InputError("--offered needs the --total that was banked")
    if not may_take(terms, score):
        raise InputError(
            f"nothing is offered on a score of {score * terms.step:,}: under entry, only a player "
            "whose score is above 0 may take (yours is the first of --scores)"
        )
    points = total * terms.step
    # A score that is not known is taken to be the one that bars least.
    if bar := bar_to_banking(rules, rules.target if terms.has_last_turns else 1, points, dice):
        raise InputError(f"nobody could have banked this offer: {bar} (see --total)")
    if banker is None:
        return
    before = (banker - total) * terms.step
    if terms.lowest <= banker - total < terms.goal:
        bar = bar_to_banking(rules, before, points, dice)
    else:
        bar = f"they would have begun that turn on {before:,}"
    if bar:
        raise InputError(
            f"a rival on {banker * terms.step:,} cannot just have banked this offer of {points:,}: "
            f"{bar}. The last of --scores is the banker's, and includes the offer"
        )
