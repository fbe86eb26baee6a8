"""The loaded dice of a game: whose they are, how they fall, and which a move means."""

from collections.abc import Callable, Iterable, Sequence

from sim.base import parse
from sim.base.errors import InputError
from sim.game.dice import DiceStream
from sim.rulebook.dice import Loadout, Placed
from sim.rulebook.loadouts import LoadoutLike, placed, read_loadout
from sim.rulebook.ruleset import Rules
from sim.rulebook.throws import Dice, Keep


def thrown(loadout: Loadout, places: list[int], dice: Callable[[int], Iterable[int]]) -> Placed:
    """A throw of the dice in these places."""
    if isinstance(dice, DiceStream):
        places = sorted(places, key=lambda place: loadout[place].kind)
        faces = dice.loaded(tuple(loadout[place].kind for place in places))
        return Placed.of(loadout, dict(zip(places, faces, strict=True)))
    marks = [mark for mark in parse.marks(dice(len(places))) if mark not in ("x", "X")]
    if len(marks) != len(places):
        raise InputError(f"{len(places)} dice are in hand, but {len(marks)} were thrown")
    return placed(loadout, dict(zip(places, marks, strict=True)))


def for_players(
    given: Sequence[LoadoutLike] | None, players: int, rules: Rules
) -> tuple[Loadout, ...]:
    loadouts = [None] * players if given is None else given
    if isinstance(loadouts, str) or not isinstance(loadouts, Sequence) or len(loadouts) != players:
        raise InputError(f"loadouts must be a list of {players}, with None for ordinary dice")
    return tuple(read_loadout(each).filled(rules.dice) for each in loadouts)


def same_kinds(keep: Dice, named: Dice) -> bool:
    """Whether these are the same faces, and if both say which dice, on dice that are alike."""
    if isinstance(keep, Placed) and isinstance(named, Placed):
        return (tuple(keep), keep.kinds) == (tuple(named), named.kinds)
    return keep == named


def keep_of(named: Placed, showing: Dice, keeps: Iterable[Keep]) -> Keep | None:
    """The keep of just these dice, if they are showing and one of the keeps has dice like them."""
    if not (isinstance(showing, Placed) and named.by_place().items() <= showing.by_place().items()):
        return None
    return next((keep._replace(dice=named) for keep in keeps if same_kinds(keep.dice, named)), None)
