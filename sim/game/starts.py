"""The scores that players start a game from."""

from collections.abc import Iterable, Mapping, Sequence, Set

from sim.base import parse, prose
from sim.base.errors import InputError
from sim.model.course import terms_of
from sim.rulebook.playable import require_a_finish
from sim.rulebook.ruleset import Rules


def starting_scores(given: object, seats: Sequence[Rules], who: str = "bot") -> tuple[int, ...]:
    """One score in points for each player, who has these rules and dice. None gives all 0."""
    if given is None:
        return (0,) * len(seats)
    if isinstance(given, Mapping | Set):
        raise InputError(f"scores must be a list, in the order of the {who}s, not {given!r}")
    scores = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(scores) != len(seats):
        raise InputError(
            f"give one starting score for each {who}: {prose.count(len(seats), 'score')}, "
            f"not {len(scores):,}"
        )
    return tuple(map(_checked, scores, seats))


def _checked(given: object, rules: Rules) -> int:
    terms = terms_of(rules)
    score = parse.whole(given, "a starting score", terms.lowest * terms.step, rules.target - 1)
    if score % terms.step:
        raise InputError(
            f"a starting score cannot be {score:,}: these rules score in steps of {terms.step}"
        )
    if rules.exact_target and score:
        require_a_finish(rules, score)
    return score
