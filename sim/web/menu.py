"""All that a request may choose among: presets, house rules, dice and bots.

A field's text is only ever looked up here or read as a number, so it cannot name a file or code.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple, TypeVar

from werkzeug.datastructures import MultiDict

from sim.base import parse
from sim.base.errors import InputError
from sim.base.limits import MAX_POINTS
from sim.bot.kinds import Bot
from sim.pages.formatting import rules_name
from sim.roster import loading, naming
from sim.rulebook.dice import Loadout
from sim.rulebook.loadouts import known_dice
from sim.rulebook.presets import PRESETS
from sim.rulebook.ruleset import Rules, changes, nearest_preset

T = TypeVar("T")
Fields = MultiDict[str, str]
_GIVEN = "given"


class BadField(InputError):
    """Bad input, with the name of the field that its message belongs beside."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def beside(field: str) -> Iterator[None]:
    """Put any bad input inside this block down to a field, unless it has one already."""
    try:
        yield
    except BadField:
        raise
    except InputError as error:
        raise BadField(field, str(error)) from None


def chosen(options: Mapping[str, T], text: str, field: str) -> T:
    if text not in options:
        raise BadField(field, "choose one from the list")
    return options[text]


class HouseRule(NamedTuple):
    """A question about the rules, and the keys that each of its answers sets."""

    label: str
    answers: Mapping[str, Mapping[str, object]]

    def answer_under(self, rules: Rules) -> str:
        """The answer that these rules give, if it is among those listed."""
        for answer, keys in self.answers.items():
            if all(getattr(rules, key) == value for key, value in keys.items()):
                return answer
        return "Something else"


def _amounts(key: str, none: str, *amounts: int) -> Mapping[str, Mapping[str, object]]:
    return {none: {key: 0}} | {f"{amount:,}": {key: amount} for amount in amounts}


def _either(key: str, no: str, yes: str) -> Mapping[str, Mapping[str, object]]:
    return {no: {key: False}, yes: {key: True}}


def _ending(key: str = "") -> dict[str, object]:
    return {each: each == key for each in ("final_round", "equal_turns", "exact_target")}


def _alike(*scores: object) -> dict[str, object]:
    return dict(zip(("four_of_a_kind", "five_of_a_kind", "six_of_a_kind"), scores, strict=True))


HOUSE_RULES = {
    "entry": HouseRule("Points to get in", _amounts("entry", "Any", 300, 350, 500, 750, 1000)),
    "min_bank": HouseRule("The least to bank", _amounts("min_bank", "Any", 250, 300, 350, 500)),
    "ending": HouseRule(
        "Reaching the target",
        {
            "Wins at once": _ending(),
            "Gives the others a last turn": _ending("final_round"),
            "The round is played out": _ending("equal_turns"),
            "It must be hit exactly": _ending("exact_target"),
        },
    ),
    "rounds": HouseRule("The most rounds", _amounts("rounds", "No limit", 3, 5, 10, 15, 20)),
    "penalty": HouseRule(
        "Three farkles in a row",
        {"Cost nothing": {"farkle_penalty": 0}}
        | {f"Cost {n:,}": {"farkle_penalty": n, "penalty_after": 3} for n in (500, 1000)},
    ),
    "hot_dice": HouseRule(
        "When all dice have scored",
        {"Bank or throw again": {"hot_dice": "optional"}, "Throw again": {"hot_dice": "forced"}},
    ),
    "three_ones": HouseRule(
        "Three 1s",
        {f"{n:,}": {"three_of_a_kind": (n, 200, 300, 400, 500, 600)} for n in (1000, 300)},
    ),
    "alike": HouseRule(
        "Four, five and six alike",
        {
            "Earn nothing extra": _alike(0, 0, 0),
            "1,000, 2,000 and 3,000": _alike(1000, 2000, 3000),
            "Each die doubles the triple": _alike("double", "double", "double"),
            "Each die adds the triple again": _alike("add", "add", "add"),
        },
    ),
    "straight": HouseRule("1-2-3-4-5-6", _amounts("straight", "Nothing", 1000, 1500, 2500, 3000)),
    "three_pairs": HouseRule(
        "Three pairs", _amounts("three_pairs", "Nothing", 500, 750, 1000, 1500)
    ),
    "wipe": HouseRule("Four 2s", _either("four_twos_wipe", "Score as usual", "Wipe your score")),
    "six": HouseRule("Six alike", _either("six_of_a_kind_wins", "Score as usual", "Win at once")),
    "must_keep": HouseRule("Scoring dice", _either("must_keep", "Keep any", "Keep them all")),
    "piggyback": HouseRule(
        "After a bank, the next player", _either("piggyback", "Starts afresh", "May take it over")
    ),
}


class Menu:
    """The choices of a server that was given these rules and bots on its command line."""

    def __init__(self, rules: Rules, bots: Sequence[Bot]) -> None:
        self.own_bots = list(bots)
        self._bases = {name: Rules.load(name) for name in PRESETS}
        self.presets = {name: _described(name) for name in PRESETS}
        self.usual_preset = nearest_preset(rules)
        if changes(rules, self.usual_preset):
            self.usual_preset, self._bases[_GIVEN] = _GIVEN, rules
            self.presets = {_GIVEN: rules_name(rules)} | self.presets
        names = ["optimal", *loading.distinct(loading.built_in_bots())]
        names.remove("dynamic-programming")  # which is optimal
        self.bots = {bot.label: bot for bot in [*bots, *naming.Resolver().bots(names)]}
        self.dice = {each.die.name: each for each in known_dice()}

    def preset(self, fields: Fields) -> Rules:
        return chosen(self._bases, fields.get("preset", self.usual_preset), "preset")

    def rules(self, fields: Fields) -> Rules:
        """The preset that was chosen, with the target and the house rules that were."""
        base = self.preset(fields)
        keys: dict[str, object] = {}
        if target := fields.get("target", "").strip():
            with beside("target"):
                keys["target"] = parse.whole(target, "the target", 1, MAX_POINTS)
        for name, rule in HOUSE_RULES.items():
            if answer := fields.get(name):
                keys |= chosen(rule.answers, answer, name)
        with beside("rules"):
            return _changed(base, tuple(keys.items())) if keys else base

    def loadout(self, fields: Fields, field: str, rules: Rules) -> Loadout:
        """The dice that were picked, one for each die of the game. A blank is an ordinary one."""
        names = fields.getlist(field)[: rules.dice]
        dice = Loadout(chosen(self.dice, name or "ordinary", field).die for name in names)
        with beside(field):
            rules.with_dice(dice.filled(rules.dice).kinds)  # which refuses dice that make no game
        return dice.filled(rules.dice)


def _described(preset: str) -> str:
    title, about = preset.replace("-", " ").title(), PRESETS[preset].about
    return about if about.startswith(title) else f"{title}: {about}"


@lru_cache(maxsize=64)
def _changed(base: Rules, keys: tuple[tuple[str, object], ...]) -> Rules:
    return Rules.load(base, **dict(keys))
