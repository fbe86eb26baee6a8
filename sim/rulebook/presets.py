"""Named rule sets, each as its differences from classic."""

from typing import NamedTuple


class Preset(NamedTuple):
    about: str
    keys: dict[str, object]


def _alike(four: object, five: object, six: object) -> dict[str, object]:
    return {"four_of_a_kind": four, "five_of_a_kind": five, "six_of_a_kind": six}


_DOUBLED = _alike("double", "double", "double")
_THREE_FARKLES = {"min_bank": 300, "farkle_penalty": 500, "lowest_score": -2500}

PRESETS = {
    "classic": Preset("the default", {}),
    "quick": Preset("classic, to 5,000", {"target": 5000}),
    "variations": Preset(
        "500 to get in, four 2s wipe, six alike win",
        {"entry": 500, "four_twos_wipe": True, "six_of_a_kind_wins": True},
    ),
    "minimal": Preset("Busche and Neller's study", {"straight": 0, "three_pairs": 0}),
    "playmonster": Preset(
        "the retail box, as players describe it",
        {
            "three_of_a_kind": (300, 200, 300, 400, 500, 600),
            **_alike(1000, 2000, 3000),
            "straight": 1500,
            "four_and_pair": 1500,
            "two_triples": 2500,
            "entry": 500,
            "final_round": True,
        },
    ),
    "zilch": Preset(
        "Zilch, as players describe it",
        {
            **_DOUBLED,
            "straight": 1500,
            "four_and_pair": 1500,
            "no_score": 500,
            **_THREE_FARKLES,
            "final_round": True,  # its maker's "Drawing is losing in Zilch", on blog.playr.co.uk
        },
    ),
    "facebook": Preset(
        "Farkle on Facebook, as players describe it",
        {**_alike("add", "add", "add"), "straight": 1500, "three_pairs": 750, **_THREE_FARKLES},
    ),
    "kingdom-come": Preset(
        "Kingdom Come with fair dice, as players describe it",
        {
            **_DOUBLED,
            "straight": 1500,
            "three_pairs": 0,
            "low_straight": 500,
            "high_straight": 750,
            "target": 4000,
        },
    ),
}
