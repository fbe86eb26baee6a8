"""Small games under each house rule that agents have to cope with, and under several at once."""

import numpy as np

import sim
from tests.examples import pairs_of_sixes, round_totals

_GROWING = {"grow_sets": True, "four_of_a_kind": "double", "five_of_a_kind": "double"}
_KEYS = {
    "full_house": {"full_house": 450},
    "must_keep": {"must_keep": True},
    "exact_target": {"exact_target": True},
    "grow_sets": _GROWING,
    "piggyback": {"piggyback": True, "target": 1000},
    "edit_keeps": {"edit_keeps": pairs_of_sixes},
    "may_bank": {"may_bank": round_totals},
    "last_offers": {"piggyback": True, "final_round": True, "entry": 150, "dice": 3, "target": 300},
    "together": _GROWING
    | {"exact_target": True, "piggyback": True, "hot_dice": "forced", "dice": 5}
    | {"edit_keeps": pairs_of_sixes, "may_bank": round_totals},
}
HOUSE_RULES = {name: sim.Rules(**{"target": 600} | keys) for name, keys in _KEYS.items()}


def leaning(observations, masks):
    """Chances for an `action_bot`, which favour the later actions and depend on the total."""
    weights = masks * (1 + observations[:, 2:3] * np.arange(masks.shape[1], dtype=np.float32))
    return weights / weights.sum(axis=1, keepdims=True)
