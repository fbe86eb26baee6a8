"""The throws of every hand, laid out for finding each one's best keep in few steps.

Each class's keeps are a path in a tree, so classes that begin alike share the search for the best.
"""

from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Bools, Floats, Ints, frozen
from sim.base.progress import waiting
from sim.model.classes import NO_BANK, Classes, Detail, classes_of
from sim.model.hands import FRESH
from sim.model.moves import ASK, FARKLE, THROWN_ENDINGS
from sim.rulebook.keys import by_own_dice
from sim.rulebook.ruleset import Rules

Path = tuple[Any, ...]
"""A hand, and then the points, dice left and next hand of each keep."""
_WORTH_STORING = 3
"""With fewer uses than this, it is quicker to find the best of some keeps again."""


class ThrowTree(NamedTuple):
    """Runs of keeps to take the best of: first those that several classes share, then the classes.

    A run may start with the best of shared run n, written as no points and the hand -1 - n.
    """

    points: Ints
    left: Ints
    goes_on: Bools
    """These three are for the keeps of all runs, end to end."""
    first: Ints
    """By hand: the run of its first class."""
    chance: Floats
    """By run: that of its class."""
    endings: Floats
    """The chances by [hand, each of `THROWN_ENDINGS`]."""
    no_bank: Floats
    """By hand: the chance of a throw that scores, but leaves no hand that may be banked."""
    bankable: Bools
    has_detours: bool
    """Whether such a throw can lead from a hand that is never banked to another."""
    stuck: Floats
    """Under an exact target, by [room left, hand]: the chance of having only keeps that overshoot.
    The last row serves all above it."""
    nodes: int
    """The size of the tree, as a measure of the work for one total."""

    def without_ceiling(self) -> "ThrowTree":
        """The same throws, where no keep is too many points for an exact target."""
        return self._replace(stuck=self.stuck[:0])


@by_own_dice(maxsize=16)
def tree_of(rules: Rules, detail: Detail) -> ThrowTree:
    with waiting("sorting the throws"):
        return _tree(classes_of(rules, detail))


@by_own_dice(maxsize=8)
def points_tree(rules: Rules, detail: Detail) -> ThrowTree:
    """The tree of a turn that is played for points, in which six alike score and do not win."""
    if not rules.six_of_a_kind_wins:
        return tree_of(rules, detail)
    return _tree(classes_of(rules, detail, True))


@by_own_dice(maxsize=4)
def default_first_tree(rules: Rules, detail: Detail) -> ThrowTree:
    """A tree with the values of `tree_of`, in which a tie goes to the keep that a policy takes."""
    return _tree(classes_of(rules, detail), as_listed=True)


def _tree(classes: Classes, *, as_listed: bool = False) -> ThrowTree:
    chances, listed = _paths(classes)
    stems = {path[:length] for path in chances for length in range(2, len(path))}
    nodes, whole = stems | chances.keys(), sorted(chances)
    uses = Counter(node[:-1] for node in nodes) + Counter(whole)
    common = [stem for stem in stems if len(stem) > 2 and uses[stem] >= _WORTH_STORING]
    # Shortest first, so that a run seldom has to wait for the one just before it.
    shared = [] if as_listed else sorted(common, key=lambda stem: (len(stem), stem))
    best_of: dict[Path, Path] = {}
    runs = []
    for number, path in enumerate(shared):
        runs.append(_run(path, best_of))
        best_of[path] = 0, 0, -1 - number
    runs += [listed[path] if as_listed else _run(path, best_of) for path in whole]
    points, _, left = np.array([keep for run in runs for keep in run]).T
    first = np.searchsorted([path[0] for path in whole], range(len(classes.first)))
    kinds = [classes.ending == ending for ending in THROWN_ENDINGS]
    kinds.append((classes.ending == ASK) & (classes.best_bank == NO_BANK))
    *endings, no_bank = (_chance_by_hand(classes, kind) for kind in kinds)
    stuck = [_chance_by_hand(classes, best == FARKLE) for best in classes.fitting]
    return ThrowTree(
        points=frozen(points),
        left=frozen(left),
        goes_on=frozen([after > 0 for run in runs for after in reversed(range(len(run)))]),
        first=frozen(len(shared) + first),
        chance=frozen([0.0] * len(shared) + [chances[path] for path in whole]),
        endings=frozen(np.transpose(endings)),
        no_bank=frozen(no_bank),
        bankable=classes.hands.bankable,
        has_detours=bool((~classes.hands.bankable[FRESH + 1 :]).any()),
        stuck=frozen(np.array(stuck)[classes.row_of_room] if stuck else np.empty((0, 0))),
        nodes=len(nodes),
    )


def _run(path: Path, best_of: dict[Path, Path]) -> Path:
    """A path's keeps, with the longest beginning whose best is known as one."""
    for length in range(len(path), 2, -1):
        if path[:length] in best_of:
            return best_of[path[:length]], *path[length:]
    return path[1:]


def _paths(classes: Classes) -> tuple[dict[Path, float], dict[Path, Path]]:
    """By the path of each class that has a keep: its chance, and its keeps in their own order."""
    hands, dice = classes.hands, classes.hands.dice[classes.keeps.hand].tolist()
    keeps = list(zip(classes.keeps.points.tolist(), dice, classes.keeps.hand.tolist(), strict=True))
    hand = np.repeat(np.arange(len(hands.dice)), np.diff(classes.first))
    keeps_of = [keeps[first:end] for first, end in pairwise(classes.keeps.first[: len(hand) + 1])]
    # With the commonest keeps first, the classes share the most of their paths. Rounding breaks
    # ties between moves, so seeded games depend on the order of the sums: fewest dice first.
    counts = Counter(k for n in np.argsort(hands.dice[hand], kind="stable") for k in keeps_of[n])
    rank = {keep: place for place, (keep, _) in enumerate(counts.most_common())}
    chances: dict[Path, float] = {}
    listed: dict[Path, Path] = {}
    for owner, own, chance in zip(hand.tolist(), keeps_of, classes.chance.tolist(), strict=False):
        if own:
            path = (owner, *sorted(own, key=rank.__getitem__))
            chances[path], listed[path] = chances.get(path, 0) + chance, tuple(own)
    return chances, listed


def _chance_by_hand(classes: Classes, chosen: Bools) -> Floats:
    hand = np.repeat(np.arange(len(classes.first) - 1), np.diff(classes.first))
    return np.asarray(np.bincount(hand, (classes.chance * chosen)[: len(hand)]), float)
