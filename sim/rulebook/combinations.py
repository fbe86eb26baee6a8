"""The sets of dice that score under a rule set, and whether they make a game."""

from itertools import combinations_with_replacement

from sim.base.errors import InputError
from sim.rulebook.keys import ALIKE_KEYS, Alike, Keys


def alike_points(rules: Keys, size: int, face: int) -> int:
    """What three to six dice of one face score as a single combination."""
    value: Alike = getattr(rules, ALIKE_KEYS[size])
    if isinstance(value, str):
        times = 1 << (size - 3) if value == "double" else size - 2
        return times * rules.three_of_a_kind[face - 1]
    return value if isinstance(value, int) else value[face - 1]


def combinations(rules: Keys) -> list[tuple[tuple[int, ...], int]]:
    """Every set of dice that scores as one, with its points."""
    faces = range(1, 7)
    pairs = [(a, b) for a in faces for b in faces if a != b]
    found: list[tuple[tuple[int, ...], int]] = [
        ((1,), rules.single_one),
        ((5,), rules.single_five),
        ((1, 2, 3, 4, 5, 6), rules.straight),
        ((1, 2, 3, 4, 5), rules.low_straight),
        ((2, 3, 4, 5, 6), rules.high_straight),
        *(((f,) * size, alike_points(rules, size, f)) for size in ALIKE_KEYS for f in faces),
        *(((a, b, c) * 2, rules.three_pairs) for a, b in pairs for c in faces if a < b < c),
        *(((a,) * 4 + (b,) * 2, rules.four_and_pair) for a, b in pairs),
        *(((a, b) * 3, rules.two_triples) for a, b in pairs if a < b),
    ]
    return [(tuple(sorted(dice)), pts) for dice, pts in found if pts and len(dice) <= rules.dice]


def require_playable(rules: Keys) -> None:
    wiping = rules.four_twos_wipe and rules.dice >= 4
    scoring = [
        dice
        for dice, _ in combinations(rules)
        if not (wiping and dice.count(2) >= 4)
        and not (rules.six_of_a_kind_wins and dice == dice[:1] * 6)
    ]
    if not scoring and not rules.no_score:
        raise InputError(f"nothing can score under these rules with {rules.dice} dice")
    if rules.hot_dice == "forced" and all(len(dice) == rules.dice for dice in scoring):
        raise InputError("nothing can be banked under these rules: every keep is forced hot dice")
    if rules.no_score and not wiping and _always_hot_dice(rules.dice, combinations(rules)):
        raise InputError(
            "a turn can never fail under these rules: with no_score, every throw is hot dice"
        )


def _always_hot_dice(dice: int, scoring: list[tuple[tuple[int, ...], int]]) -> bool:
    """Whether every throw that holds a combination can be kept whole."""
    sets = {each for each, _ in scoring}
    for _ in range(dice):
        sets |= {tuple(sorted(a + b)) for a in sets for b, _ in scoring if len(a + b) <= dice}
    return all(
        tuple(sorted(part + rest)) in sets
        for part, _ in scoring
        for rest in combinations_with_replacement(range(1, 7), dice - len(part))
    )
