"""The rules as each bot at a table meets them: with its own dice, and perhaps its rival's."""

from collections.abc import Iterable

from sim.base.errors import BotError, InputError
from sim.bot.kinds import Bot
from sim.rulebook.dice import Kinds, Loadout
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import scorer


def dice_of(bot: Bot, rules: Rules) -> Loadout:
    """A bot's loadout, filled up with ordinary dice."""
    try:
        return bot._loadout.filled(rules.dice)
    except InputError as error:
        raise BotError(bot.label, f"has too many dice: {error}") from None


def kinds_of(bot: Bot, rules: Rules) -> Kinds:
    return dice_of(bot, rules).kinds if bot._loadout else ()


def strength(rules: Rules, kinds: Kinds) -> tuple[float, Kinds]:
    """A sort key for dice: what a first throw of them scores on average."""
    scoring = scorer(rules.with_dice(kinds))
    return scoring.odds(scoring.fresh).mean_points, kinds


def dice_to_mind(bot: Bot, rules: Rules, rivals: Iterable[Bot]) -> Kinds:
    """The rival's dice, for a bot that can use them; of several rivals, the strongest dice."""
    if not bot._minds_rivals_dice:
        return ()
    kinds = {kinds_of(rival, rules) for rival in rivals} or {()}
    return kinds.pop() if len(kinds) == 1 else max(kinds, key=lambda each: strength(rules, each))


def seat_rules(bot: Bot, rules: Rules, rival_kinds: Kinds = ()) -> Rules:
    """The rules with a bot's own dice, and with the rival's that it is to mind."""
    return rules.with_dice(kinds_of(bot, rules), rival_kinds)


def fair_rules(given: RulesLike, what: str) -> Rules:
    """The rules for something that knows only fair dice, refused if they hold a loadout.

    The rules that a prepared bot is given can hold one.
    """
    rules = Rules.load(given)
    if rules.kinds:
        raise InputError(
            f"{what} is for fair dice only, not for the loadout {loadout_of(rules.kinds)}"
        )
    return rules.with_dice()
