"""How a policy's turn ends from each situation, as exact chances."""

from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.base.limits import require_memory
from sim.base.progress import progress
from sim.base.threads import in_order
from sim.model import moves
from sim.policy.policy import Policy
from sim.policy.situations import Situations
from sim.solver.branches import KnownBranches
from sim.solver.forward import Walk, batches, bounds


class TurnResults(NamedTuple):
    """Situations that are played alike share a kind; the other arrays are by kind."""

    kind: Ints
    endings: Floats
    """By [kind, each of `THROWN_ENDINGS`]."""
    least_gain: Ints
    first: Ints
    banked: Floats
    """The chances of kind k banking `least_gain[k]` and more, from `first[k]` on."""


def results_in(
    policy: Policy, situations: Situations, most: int, others: Ints | None = None
) -> TurnResults:
    """Follow a policy's turn from each situation. Gains above `most` count as `most`."""
    aspects = policy.aspects
    seen = others.T if others is not None and policy.sees_table else ()
    # Sorted like this, neighbours mostly play alike, which is when a walk is fastest.
    columns = *bounds(policy, situations, others), policy.kinds(situations)[1], *seen
    examples, kind = distinct_rows(*columns)
    require_memory(10 * len(examples) * most, f"following {policy.name}")
    known = KnownBranches()

    def followed(batch: Ints) -> tuple[Floats, Ints, Ints, Floats]:
        around = None if others is None else others[batch]
        walk = Walk(policy, situations.take(batch), policy.classes, most, around, known=known)
        walk.finish()
        happens = (banked := walk.banked) > 0
        inside = np.maximum.accumulate(happens, axis=1)
        inside &= np.maximum.accumulate(happens[:, ::-1], axis=1)[:, ::-1]
        endings = walk.endings[:, moves.THROWN_ENDINGS]
        return endings, inside.argmax(axis=1), inside.sum(axis=1), banked[inside]

    # Filled as the parts come, so that other cores need not wait. What stays empty costs nothing.
    parts, banked, size = [], np.empty(len(examples) * (most + 1)), 0
    with progress(f"following {policy.name}", len(examples), "turns") as advance:
        for *part, chances in in_order(followed, batches(examples, policy.classes)):
            banked[size : size + len(chances)] = chances
            size += len(chances)
            parts.append(part)
            advance(len(part[0]))
    if policy.aspects != aspects:  # it turned out to tell more situations apart
        return results_in(policy, situations, most, others)
    endings, least, lengths = map(np.concatenate, zip(*parts, strict=True))
    first = np.cumsum(np.append(0, lengths))
    return TurnResults._make(map(frozen, (kind, endings, least, first, banked[:size])))
