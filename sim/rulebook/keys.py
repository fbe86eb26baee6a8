"""The rule keys: their classic values, and the values that they may take."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from sim.base import parse
from sim.base.errors import InputError
from sim.base.limits import MAX_POINTS
from sim.rulebook.dice import Kinds

Alike = int | tuple[int, ...] | Literal["double", "add"]
F = TypeVar("F", bound=Callable[..., Any])

ALIKE_KEYS = {3: "three_of_a_kind", 4: "four_of_a_kind", 5: "five_of_a_kind", 6: "six_of_a_kind"}
FUNCTION_KEYS = "edit_keeps", "may_bank"
COMBINATION_KEYS = (
    *("single_one", "single_five", *ALIKE_KEYS.values(), "full_house", "low_straight"),
    *("high_straight", "straight", "three_pairs", "four_and_pair", "two_triples"),
)
SYNONYMS = {
    "target": "winning_score win_score score_to_win points_to_win target_score goal win max_score",
    "dice": "number_of_dice num_dice dice_count",
    "entry": "opening_score opening open on_the_board get_on_board get_in entry_score buy_in",
    "min_bank": "minimum_bank minimum_turn min_turn",
    "final_round": "last_round last_turn final_turn last_licks last_chance",
    "farkle_penalty": "three_farkles triple_farkle three_zilches zilch_penalty",
    "penalty_after": "farkles_in_a_row consecutive_farkles farkle_limit",
    "single_one": "one ones",
    "single_five": "five fives",
    "three_of_a_kind": (
        "three_ones three_twos three_threes three_fours three_fives three_sixes three_1s "
        "triple_ones triple triplet three_alike 3_of_a_kind"
    ),
    "four_of_a_kind": "four_ones four_alike quad 4_of_a_kind",
    "five_of_a_kind": "five_ones five_alike 5_of_a_kind",
    "six_of_a_kind": "six_ones six_alike 6_of_a_kind",
    "straight": "run full_straight",
    "four_and_pair": "four_of_a_kind_and_a_pair four_of_a_kind_with_a_pair four_plus_pair",
    "two_triples": "two_triplets",
    "no_score": "nothing no_scoring_dice",
    "must_keep": "keep_all",
    "exact_target": "exact_score exact_finish",
    "piggyback": "high_stakes amish",
    "rounds": "max_rounds number_of_rounds num_rounds round_limit turns turn_limit innings",
    "equal_turns": "finish_the_round finish_round complete_round same_number_of_turns",
}
"""What rule sheets call some of the keys, with spaces between. They are only for suggestions."""
MAX_ROUNDS = 500
_BOUNDS = {"target": (1, MAX_POINTS), "dice": (1, 6), "lowest_score": (-MAX_POINTS, 0)}
_BOUNDS |= {"penalty_after": (1, 5), "rounds": (0, MAX_ROUNDS)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Keys:
    """Every rule key, with its classic value. `Rules` adds the checks."""

    target: int = 10_000
    dice: int = 6
    entry: int = 0
    min_bank: int = 0
    hot_dice: Literal["optional", "forced"] = "optional"
    final_round: bool = False
    four_twos_wipe: bool = False
    six_of_a_kind_wins: bool = False
    farkle_penalty: int = 0
    penalty_after: int = 3
    lowest_score: int = 0
    single_one: int = 100
    single_five: int = 50
    three_of_a_kind: tuple[int, ...] = (1000, 200, 300, 400, 500, 600)
    four_of_a_kind: Alike = 0
    five_of_a_kind: Alike = 0
    six_of_a_kind: Alike = 0
    straight: int = 3000
    low_straight: int = 0
    high_straight: int = 0
    three_pairs: int = 1500
    four_and_pair: int = 0
    two_triples: int = 0
    no_score: int = 0
    full_house: int = 0
    must_keep: bool = False
    exact_target: bool = False
    grow_sets: bool = False
    piggyback: bool = False
    equal_turns: bool = False
    rounds: int = 0
    edit_keeps: Any = None
    may_bank: Any = None
    """`edit_keeps` and `may_bank` are given as functions, which `functions.py` makes tables of."""

    if TYPE_CHECKING:

        @property
        def kinds(self) -> Kinds: ...
        @property
        def rival_kinds(self) -> Kinds: ...
        @property
        def is_alone(self) -> bool: ...
    else:  # they are no keys, and only `SeatRules` sets them
        kinds = rival_kinds = ()
        is_alone = False

    def with_dice(self, kinds: Kinds = (), rival_kinds: Kinds = ()) -> Any:
        raise NotImplementedError


CLASSIC: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Keys)}


def lowest_score(rules: Keys) -> int:
    """The lowest score that a player can fall to, which is 0 unless farkles cost points."""
    return rules.lowest_score if rules.farkle_penalty else 0


def by_own_dice(maxsize: int) -> Callable[[F], F]:
    """Cache a function whose first argument is the rules, and that ignores the rival's dice."""

    def decorate(function: F) -> F:
        remembered = lru_cache(maxsize)(function)

        @wraps(function)
        def without_rival(rules: Keys, *more: Any) -> Any:
            return remembered(rules.with_dice(rules.kinds) if rules.rival_kinds else rules, *more)

        return cast(F, without_rival)

    return decorate


def validated(key: str, value: object) -> object:
    """A key's value in its proper form, however it was typed."""
    if isinstance(CLASSIC[key], bool):
        return parse.flag(value, key)
    if key in FUNCTION_KEYS:
        if value is not None and not callable(value):
            raise InputError(
                f"{key} must be a function, not {value!r}; only a .py file of rules can hold code"
            )
        return value
    if key == "hot_dice":
        return parse.choose(value, ["optional", "forced"], "value of hot_dice")
    if key in ALIKE_KEYS.values():
        return _validated_alike(key, value)
    if key in (*COMBINATION_KEYS, "no_score"):
        return _points(value, key)
    return parse.whole(value, key, *_BOUNDS.get(key, (0, MAX_POINTS)))


def _points(value: object, name: str) -> int:
    """Read what a combination scores. A plus is refused, as on a rule sheet it means a bonus."""
    if isinstance(value, str) and value.strip().startswith("+"):
        raise InputError(
            f"{name} is a whole score, and {value.strip()} reads as a bonus on top of another; "
            "write the sum with no +, which for dice alike may be a list by face"
        )
    return parse.whole(value, name, 0, MAX_POINTS)


def _validated_alike(key: str, value: object) -> object:
    if isinstance(value, Mapping | set | frozenset):
        raise InputError(f"{key} must be a list in the order of the faces, not {value!r}")
    if isinstance(value, Iterable) and not isinstance(value, str):
        scores = tuple(_points(each, f"each score of {key}") for each in value)
        if len(scores) != 6:
            raise InputError(f"{key} needs 6 scores, one for each face, not {len(scores)}")
        return scores
    if key == "three_of_a_kind":
        if str(value).strip() != "0":
            raise InputError(f"{key} must be a list of 6 scores by face, or 0, not {value!r}")
        return (0,) * 6
    if isinstance(value, str) and value.strip().isalpha():
        return parse.choose(value, ["double", "add"], f"value of {key}")
    return _points(value, key)
