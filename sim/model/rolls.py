"""The rolls of loaded dice, and which of them a random word stands for, in whole numbers.

A hand's rolls count up through the faces that each die can show, with the last die changing
fastest. Walker's alias method draws among them: a roll that is drawn evenly gives way to its alias
if 32 more random bits exceed its cut. This is part of the dice stream, so it must not change.
"""

import math
from functools import lru_cache

from sim.rulebook.dice import Kinds, faces_of

ALWAYS = 2**32 - 1
"""The cut of a roll that never gives way."""


@lru_cache(maxsize=256)
def aliases(kinds: Kinds) -> tuple[list[int], list[int]]:
    """Cuts and aliases by Vose's construction: a rare roll hands the rest of its share on."""
    weights = [1]
    for kind in kinds:
        weights = [before * weight for before in weights for weight in kind if weight]
    even, shares = sum(weights), [weight * len(weights) for weight in weights]
    cuts, alias = [ALWAYS] * len(shares), list(range(len(shares)))
    rare = [roll for roll, share in enumerate(shares) if share < even]
    common = [roll for roll, share in enumerate(shares) if share > even]
    while rare:
        roll, giver = rare.pop(), common[-1]
        cuts[roll], alias[roll] = (shares[roll] << 32) // even, giver
        shares[giver] -= even - shares[roll]
        if shares[giver] <= even:
            common.pop()
            rare += [giver] * (shares[giver] < even)
    return cuts, alias


def faces_drawn(kinds: Kinds, word: int) -> list[int]:
    """The face of each die, for a random word of 64 bits."""
    cuts, alias = aliases(kinds)
    roll, more_bits = divmod(word * len(cuts) >> 32, 2**32)
    roll, faces = alias[roll] if more_bits > cuts[roll] else roll, []
    for shown in map(faces_of, reversed(kinds)):
        roll, place = divmod(roll, len(shown))
        faces.append(shown[place])
    return faces[::-1]


def roll_showing(kinds: Kinds, faces: list[int]) -> int:
    sizes = [len(faces_of(kind)) for kind in kinds]
    places = (faces_of(kind).index(face) for kind, face in zip(kinds, faces, strict=True))
    return sum(place * math.prod(sizes[die + 1 :]) for die, place in enumerate(places))
