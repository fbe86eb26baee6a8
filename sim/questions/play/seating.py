"""Who sits at a game that people play: its bots, both when it starts and when it goes on."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

from sim.base import parse
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of, dice_to_mind
from sim.roster import naming
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules
from sim.simulator import stepwise
from sim.solver.exactness import solves_quickly
from sim.storage.saved_game import Player, SavedGame

_DECISIONS = 100


def default_rival(rules: Rules, persons: Loadout, own: Loadout) -> Bot:
    """The strongest bot that is soon ready to meet a person with these dice."""
    is_quick = solves_quickly(rules.with_dice(own.filled(rules.dice).kinds, persons.kinds))
    return naming.Resolver().one("optimal" if is_quick else "expected-value") @ own


def as_player(bot: Bot, rules: Rules) -> Player:
    return Player(bot.label, dice_of(bot, rules), True, naming.built_in_name(bot))


def own_bots(saved: SavedGame) -> list[Player]:
    """The bots of a game that are not built in. Its file holds no code, so users bring those."""
    return [each for each in saved.players if each.is_bot and not each.built_in]


def is_the_player(bot: Bot, player: Player) -> bool:
    """Whether a bot has this player's name. Its file may have moved, and its dice go unsaid."""
    now, then = naming.spec_of(bot.label), naming.spec_of(player.name)
    files = {PureWindowsPath(each.file).name for each in (now, then) if each.file}  # / or \
    names = {
        parse.fold(each._replace(file=None, loadout=None).label(each.arguments))
        for each in (now, then)
    }
    has_its_dice = (
        now.loadout in (None, then.loadout)
        or bot._loadout.filled(len(player.loadout)).kinds == player.loadout.kinds
    )
    return len(files) <= 1 and len(names) == 1 and has_its_dice


def bots_of(saved: SavedGame, own: Sequence[Bot]) -> list[Bot]:
    """All the bots of a saved game with their dice and names, given one for each of `own_bots`."""
    bots, brought = [], iter(own)
    for each in saved.players:
        if each.is_bot:
            bot = naming.built_in(each.built_in) if each.built_in else next(brought)
            bots.append((bot @ each.loadout).named(each.name))
    return bots


def entrants(saved: SavedGame, bots: Sequence[Bot]) -> list[stepwise.Entrant]:
    """The bots of a game, made ready to play it."""
    rules, players, ready = saved.rules.with_dice(), saved.players, []
    for place, bot in enumerate(bots, len(players) - len(bots)):
        # Only the dice of its rivals matter, so copies of the bot stand in for them.
        rivals = [bot @ each.loadout for other, each in enumerate(players) if other != place]
        minded = dice_to_mind(bot, rules, rivals)
        ready.append(stepwise.entrant(bot, rules, len(players), _DECISIONS, minded))
    return ready
