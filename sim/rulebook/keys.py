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
FARKLES_FOR_PENALTY = 3
_BOUNDS = {"target": (1, MAX_POINTS), "dice": (2, 6), "lowest_score": (-MAX_POINTS, 0)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Keys:
    target: int = 10_000
    dice: int = 6
    entry: int = 0
    min_bank: int = 0
    hot_dice: Literal["optional", "forced"] = "optional"
    final_round: bool = False
    four_twos_wipe: bool = False
    six_of_a_kind_wins: bool = False
    farkle_penalty: int = 0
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
    edit_keeps: Any = None
    may_bank: Any = None
    """These two are given as functions, and become the tables of `functions.py`."""

    if TYPE_CHECKING:

        @property
        def kinds(self) -> Kinds: ...
        @property
        def rival_kinds(self) -> Kinds: ...
    else:  # they are no keys, and only `SeatRules` has any
        kinds = rival_kinds = ()

    def with_dice(self, kinds: Kinds = (), rival_kinds: Kinds = ()) -> Any:
        raise NotImplementedError


CLASSIC: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Keys)}


def by_own_dice(maxsize: int) -> Callable[[F], F]:
    """Remember a function of the rules, and of more, to which the rival's dice are nothing."""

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
    return parse.whole(value, key, *_BOUNDS.get(key, (0, MAX_POINTS)))


def _validated_alike(key: str, value: object) -> object:
    if isinstance(value, Mapping | set | frozenset):
        raise InputError(f"{key} must be a list in the order of the faces, not {value!r}")
    if isinstance(value, Iterable) and not isinstance(value, str):
        scores = tuple(parse.whole(each, f"each score of {key}", 0, MAX_POINTS) for each in value)
        if len(scores) != 6:
            raise InputError(f"{key} needs 6 scores, one for each face, not {len(scores)}")
        return scores
    if key == "three_of_a_kind":
        if str(value).strip() != "0":
            raise InputError(f"{key} must be a list of 6 scores by face, or 0, not {value!r}")
        return (0,) * 6
    if isinstance(value, str) and value.strip().isalpha():
        return parse.choose(value, ["double", "add"], f"value of {key}")
    return parse.whole(value, key, 0, MAX_POINTS)
