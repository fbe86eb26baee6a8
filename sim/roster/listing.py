"""A bot's line in a list of bots."""

from typing import Any, NamedTuple

from sim.bot import parameters
from sim.bot.kinds import Bot


class BotEntry(NamedTuple):
    bot: str
    parameters: dict[str, Any]
    about: str
    aliases: list[str]


def entry_of(bot: Bot, aliases: list[str]) -> BotEntry:
    def shown(value: object) -> object:
        plain = (
            value is None
            or type(value) in (bool, int, str)
            or (type(value) is float and abs(value) < 1e308)
        )
        return "(required)" if value is parameters.REQUIRED else value if plain else repr(value)

    values = {name: shown(value) for name, value in bot.parameters.items()}
    return BotEntry(bot.label, values, (bot.__doc__ or "").partition("\n")[0], aliases)
