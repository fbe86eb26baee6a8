"""How a policy's turn ends from each situation, as exact chances."""

from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.base.limits import require_memory
from sim.base.progress import progress
from sim.base.threads import in_order
from sim.model import moves
from sim.model.classes import classes_of
from sim.model.situations import Situations
from sim.policy.policy import Policy
from sim.solver.turns.branches import KnownBranches
from sim.solver.turns.forward import Walk, batches, bounds, score_for_chances


class TurnResults(NamedTuple):
    """Situations that are played alike share a kind; the other arrays are by kind."""

    kind: Ints
    endings: Floats
    """By [kind, each of `THROWN_ENDINGS`]."""
    least_gain: Ints
    first: Ints
    banked: Floats
    """The chances of kind k banking `least_gain[k]` and more, from `first[k]` on."""


_NONE = frozen([], np.int64)
NO_RESULTS = TurnResults(frozen([], np.int32), frozen(np.empty((0, 0))), _NONE, _NONE, frozen([]))


def played_alike(policy: Policy, situations: Situations) -> tuple[Ints, Ints]:
    """The turns that a policy and the engine's help play alike, as `distinct_rows` gives them.

    They are sorted so that neighbours mostly play alike too, which is when a walk is fastest.
    """
    table = situations.flat_columns() if policy.sees_table else []
    own = score_for_chances(policy, situations), policy.kinds(situations)[1]
    return distinct_rows(*bounds(policy, situations), *own, *table)


def results_in(policy: Policy, situations: Situations, most: int) -> TurnResults:
    """Follow a policy's turn from each situation. Gains above `most` count as `most`."""
    aspects, (examples, kind) = policy.aspects, played_alike(policy, situations)
    require_memory(10 * len(examples) * most, f"following {policy.name}")
    known, classes = KnownBranches(), classes_of(policy.rules, policy.detail_with_slips)

    def followed(batch: Ints) -> tuple[Floats, Ints, Ints, Floats]:
        walk = Walk(policy, situations.take(batch), classes, most, known=known)
        walk.finish()
        happens = (banked := walk.banked) > 0
        inside = np.maximum.accumulate(happens, axis=1)
        inside &= np.maximum.accumulate(happens[:, ::-1], axis=1)[:, ::-1]
        endings = walk.endings[:, moves.THROWN_ENDINGS]
        return endings, inside.argmax(axis=1), inside.sum(axis=1), banked[inside]

    # Filled as the parts come, so that other cores need not wait. What stays empty costs nothing.
    parts, banked, size = [], np.empty(len(examples) * (most + 1)), 0
    with progress(f"following {policy.name}", len(examples), "turns") as advance:
        for *part, chances in in_order(followed, batches(examples, classes)):
            banked[size : size + len(chances)] = chances
            size += len(chances)
            parts.append(part)
            advance(len(part[0]))
    if policy.aspects != aspects:  # it turned out to tell more situations apart
        return results_in(policy, situations, most)
    endings, least, lengths = map(np.concatenate, zip(*parts, strict=True))
    first = np.cumsum(np.append(0, lengths))
    kind = kind.astype(np.int32)
    return TurnResults._make(map(frozen, (kind, endings, least, first, banked[:size])))
