"""A tree of throws with fewer steps, for a pass that carries no other channel.

The pass is bound by its loads, one for each keep of a run. So only fewer keeps make it quicker, and
sorting the runs by length, or making them all equally long, does not. Two keeps that many classes
have in common become one shared run, again and again. That changes which of equal keeps is found
first, which a carried channel would show, but no value.
"""

import numpy as np

from sim.base.arrays import Ints, distinct_rows, frozen
from sim.best_turn.throw_tree import ThrowTree, tree_of
from sim.model.classes import Detail
from sim.rulebook.keys import by_own_dice
from sim.rulebook.ruleset import Rules

_WORTH_SHARING = 4
"""A shared pair costs two loads and a store, and saves one load in each class."""


@by_own_dice(maxsize=8)
def paired_tree(rules: Rules, detail: Detail) -> ThrowTree:
    """The tree of `tree_of`, with its commonest pairs of keeps shared."""
    tree = tree_of(rules, detail)
    shared, run = int(tree.first[0]), np.cumsum(np.append(0, ~tree.goes_on[:-1]))
    examples, option = distinct_rows(tree.points, tree.left)
    of_class, pairs = run >= shared, np.empty((0, 2), np.int64)
    own_run, own = run[of_class], option[of_class]
    while len(more := _commonest_pairs(own_run, own)):
        own_run, own = _with_pairs(own_run, own, more, len(examples) + len(pairs))
        pairs = np.vstack([pairs, more])
    new = shared + np.arange(len(pairs))
    run = np.concatenate([run[~of_class], new.repeat(2), own_run + len(pairs)])
    option = np.concatenate([option[~of_class], pairs.ravel(), own])
    return tree._replace(
        points=frozen(np.append(tree.points[examples], 0 * new)[option]),
        left=frozen(np.append(tree.left[examples], -1 - new)[option]),
        goes_on=frozen(np.append(np.diff(run) == 0, False)),
        first=frozen(tree.first + len(pairs)),
        chance=frozen(np.append(np.zeros(len(pairs)), tree.chance)),
    )


def _commonest_pairs(run: Ints, option: Ints) -> Ints:
    """The pairs of options that most runs have, with no option in two of them."""
    size, keys = int(option.max()) + 1, [option[:0]]
    first, apart = np.arange(len(run) - 1), 1
    while len(first := first[run[first] == np.append(run, -1)[first + apart]]):
        one, other = option[first], option[first + apart]
        keys.append(np.minimum(one, other) * size + np.maximum(one, other))
        apart += 1
    found, counts = np.unique(np.concatenate(keys), return_counts=True)
    common = np.flatnonzero(counts >= max(_WORTH_SHARING, counts.max(initial=0) / 3))
    pairs, taken = [], set[int]()
    for key in found[common[np.argsort(-counts[common], kind="stable")]].tolist():
        if taken.isdisjoint(pair := divmod(key, size)):
            pairs.append(pair)
            taken.update(pair)
    return np.array(pairs, np.int64).reshape(-1, 2)


def _with_pairs(run: Ints, option: Ints, pairs: Ints, first: int) -> tuple[Ints, Ints]:
    """The same runs, with each of these pairs as one option. Those are numbered from `first`."""
    joined = np.arange(first)
    joined[pairs] = first + np.arange(len(pairs))[:, np.newaxis]
    kept, which = distinct_rows(run, joined[option])
    return run[kept], np.where(np.bincount(which) > 1, joined[option[kept]], option[kept])
