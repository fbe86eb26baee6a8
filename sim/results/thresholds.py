"""Where a policy starts to bank, over a map of two scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Floats, Ints
from sim.base.progress import waiting
from sim.base.threads import in_order
from sim.model.course import winning_bank
from sim.policy.value_policy import ChoosingByValue

_MOST_SCORES_MAPPED = 250


def lowest_banks(
    policy: ChoosingByValue[Any], hand: int, turns: Callable[[Ints, Ints], Any]
) -> pd.DataFrame:
    """For one hand. `turns` makes what the policy sees of own and rival scores, in steps."""
    terms = policy.terms
    stride = -((terms.goal - terms.lowest) // -_MOST_SCORES_MAPPED)
    scores = np.arange(terms.lowest, terms.goal, stride)

    def lowest_on(score: int) -> Floats:
        bank, roll = policy.values(turns(np.full_like(scores, score), scores))
        banks = (bank >= roll)[:, :, hand]
        banks[:, winning_bank(terms, score, 0, 0) :] = False
        return np.where(banks.any(axis=1), banks.argmax(axis=1) * terms.step, np.nan)

    with waiting("mapping the totals to bank"):
        lowest = np.array(list(in_order(lowest_on, scores.tolist())))
    return by_scores(lowest, scores * terms.step)


def by_scores(values: Any, points: Ints) -> pd.DataFrame:
    index = pd.Index(points, name="score")
    return pd.DataFrame(values, index, index.rename("rival"))
