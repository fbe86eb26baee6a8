"""Moves as a page shows them: the dice to tap, and the best few with the reason why."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from sim.base import prose
from sim.base.errors import IllegalMove
from sim.game.legal import room_to_keep
from sim.game.record import Move
from sim.questions.advice.result import RatedMove
from sim.questions.play.result import worth_text
from sim.questions.play.scorekeeping import ScoredGame
from sim.rulebook.dice import JOKER, Loadout, Placed
from sim.rulebook.loadouts import without_file
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.rulebook.throws import Dice, Ending

_SHOWN = 3
_VERBS = {"bank": "banking", "roll": "throwing on", "take": "taking it", "fresh": "starting afresh"}


class ShownDie(NamedTuple):
    """One die on a page. `place` tells it from the others of its throw."""

    place: int
    face: int
    name: str = ""

    @property
    def mark(self) -> str:
        return "j" if self.face == JOKER else str(self.face)

    def __str__(self) -> str:
        return f"{'joker' if self.face == JOKER else self.face} {self.name}".strip()


def shown(dice: Dice) -> list[ShownDie]:
    """The dice of a throw or a keep. Loaded ones stand in their loadout's order, with names."""
    if not isinstance(dice, Placed):
        return [ShownDie(place, face) for place, face in enumerate(dice)]
    return [ShownDie(p, face, name_of(dice.loadout, p)) for p, face in dice.by_place().items()]


def name_of(loadout: Loadout, place: int) -> str:
    return without_file(loadout[place].name) if loadout.kinds else ""


def places_kept(dice: Dice, keep: Dice) -> list[int]:
    """Which of the dice that are `shown` of a throw make a keep."""
    if isinstance(keep, Placed):
        return sorted(keep.places)
    return [n for n, face in enumerate(dice) if dice[: n + 1].count(face) <= keep.count(face)]


def tapped(dice: Dice, places: Sequence[str], action: str) -> Move:
    """The move that keeps the dice in these places of a throw, and then banks or rolls."""
    faces = {die.place: die.face for die in shown(dice) if str(die.place) in places}
    keep = Placed.of(dice.loadout, faces) if isinstance(dice, Placed) else tuple(faces.values())
    return Move(keep, action == "bank")


def tappings(game: ScoredGame) -> dict[str, dict[str, str]]:
    """What to say for each set of dice that may be tapped, and its buttons if they are legal."""
    places, found = [str(die.place) for die in shown(game.showing)], {}
    for size in range(1, len(places) + 1):
        for some in combinations(places, size):
            found["".join(some)] = words = {"says": ""}
            try:
                keep = game.keep_in(tapped(game.showing, some, "roll"))
                words["roll"] = f"Throw {dice_count(keep.left)}"
                total = game.total + keep.points
                words["says"] = f"{keep.points:,} points"
                words["says"] += f", which makes {total:,}. " if game.total else ". "
                game.keep_in(tapped(game.showing, some, "bank"))
                words["bank"] = "Bank and win" if game.wins_at_once(keep) else f"Bank {total:,}"
            except IllegalMove as error:
                words["says"] += sentence(str(error).partition(";")[0])
    return found


def dice_count(dice: int) -> str:
    return prose.count(dice, "die", "dice")


def sentence(text: str) -> str:
    """A message that starts with a capital and ends with a full stop."""
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


class Counsel(NamedTuple):
    """The best few moves, best first, and why the first is best."""

    moves: list[RatedMove]
    measure: str
    reason: str

    @classmethod
    def of(cls, rated: list[RatedMove], measure: str, rules: Rules, score: int) -> "Counsel":
        """From all the legal moves, best first. The best bank and the best throw are always in."""
        best = rated[0]
        other = next((each for each in rated if each.action != best.action), None)
        lesser_banks = [each for each in rated if each.banks][1:]
        few = [each for each in rated if each not in lesser_banks][:_SHOWN]
        if other and other not in few:
            few[-1] = other
        ways = [each for each in (best, other) if each]
        reason = f"{_risk(ways, rules, score)}: {_outlook(ways, measure)}"
        if best.banks and measure == "win chance" and best.worth == 1:
            reason = "banking wins the game, so there is nothing to risk"
        return cls(few, measure, sentence(reason))

    def worth(self, move: RatedMove) -> str:
        return _worth(move, self.measure)


def _risk(ways: list[RatedMove], rules: Rules, score: int) -> str:
    """The risk of the throw that is being weighed, and what it would lose."""
    throws = [each for each in ways if not each.banks]
    move = max(throws, key=lambda each: each.total)
    room, failures = room_to_keep(rules, score, move.total), (Ending.FARKLE, Ending.WIPE)
    chances = scorer(rules).throws(move.hand)
    risk = math.fsum(chance for throw, chance in chances if throw.within(room).ending in failures)
    stake = f"{move.total:,}" if move.total else "nothing"
    throw = f"a throw of {dice_count(move.hand.dice)}"
    return f"{throw} farkles {prose.percent(risk, 1)} of the time, with {stake} at stake"


def _outlook(ways: list[RatedMove], measure: str) -> str:
    best, *others = ways
    amount = _worth(best, measure)
    claim = {
        "win chance": f"wins {amount} of games",
        "points": f"is worth {amount} points on average",
        "turns": f"leaves {amount} turns to go",
    }[measure]
    if others:
        return f"{_VERBS[best.action]} {claim}, and {_VERBS[others[0].action]} " + _worth(
            others[0], measure
        )
    barred = ", and no bank is allowed" if best.keep else ""
    return f"{_VERBS[best.action]} {claim}{barred}"


def _worth(move: RatedMove, measure: str) -> str:
    if measure != "win chance":
        return worth_text(move.worth, measure)
    return f"about {move.chance_text()}" if move.is_estimate() else move.chance_text()
