"""The `play` command."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sim.base import cache, options, parse, prose
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.limits import MAX_PLAYERS
from sim.base.options import Count
from sim.base.progress import notice, waiting
from sim.bot.kinds import Bot
from sim.game.dice import chosen_seed
from sim.game.legal import starting_scores
from sim.pages.report import command_line
from sim.questions.play import reviewing, seating
from sim.questions.play.coach import Coach
from sim.questions.play.game_log import GameLog
from sim.questions.play.keyboard import say
from sim.questions.play.result import Review
from sim.questions.play.sitting import Sitting
from sim.roster import naming
from sim.rulebook.dice import Loadout
from sim.rulebook.loadouts import LoadoutLike, read_loadout
from sim.rulebook.ruleset import Rules, RulesLike
from sim.storage import game_file
from sim.storage.saved_game import Player, SavedGame


def play(
    bots: Iterable[naming.BotLike] | naming.BotLike = (),
    *,
    people: Count | Sequence[str] = 1,
    loadout: LoadoutLike | Sequence[LoadoutLike] = None,
    rival_loadout: LoadoutLike = None,
    real_dice: bool = False,
    starts: str | None = None,
    scores: Sequence[Count] | None = None,
    save: PathLike | None = None,
    resume: PathLike | bool = False,
    rules: RulesLike = None,
    seed: Count | None = None,
    no_cache: bool = False,
) -> Review:
    """Play a game at the keyboard, and get a review of it. `people` is a number or their names.

    One person with no bots meets `optimal`, or `expected-value` if the rules are slow to solve.
    That bot has the `rival_loadout`. `loadout` is for all the people, or a list with one for each.

    With `real_dice`, people type their throws, the first one named `starts` unless another does,
    and every step is saved. `save` names the file. `resume` goes on from a file, or if it is True
    from the last one saved; `bots` are then those of the game that are not built in.

    `scores` are those to start from, in the order named, as for a game that was begun on paper.
    """
    file, given = game_file.GameFile(), naming.as_list(bots)
    if resume is False or resume is None:
        rules, names = Rules.load(rules), _people(people)
        players, opponents = _seated(rules, names, given, loadout, rival_loadout)
        if real_dice and not opponents:
            options.refuse("with real dice and no bots", seed=seed)
        first = _first(starts, players, real_dice)
        begun = _begun_on(scores, rules, players)
        saved = SavedGame(rules, players, chosen_seed(seed), bool(real_dice), first, scores=begun)
    else:
        why = "with --resume, as the saved game says how it is played"
        options.refuse(why, people=people != 1, rules=rules, seed=seed, starts=starts)
        options.refuse(why, loadout=loadout, rival_loadout=rival_loadout, scores=scores)
        saved = file.open(game_file.latest() if resume is True else resume)
        options.refuse("on a game that began without", real_dice=real_dice and not saved.real_dice)
        opponents = _bots_again(saved, given)
    game = GameLog(saved).game
    with cache.bypassed(no_cache):
        with waiting("getting the bots ready"):
            entrants = seating.entrants(saved, opponents)
            coaches = [Coach(game, player, entrants) for player in range(game.players)]
        log = GameLog(saved, entrants)
        if save is not None:
            file.save_as(save, saved)
        try:
            with suppress(EOFError):
                Sitting(log, coaches, file).play()
        finally:
            _say_how_to_go_on(log, file.path)
        return reviewing.review(log, coaches, file.path)


def _seated(
    rules: Rules,
    names: list[str],
    given: list[naming.BotLike],
    loadout: LoadoutLike | Sequence[LoadoutLike],
    rival_loadout: LoadoutLike,
) -> tuple[list[Player], list[Bot]]:
    loadouts = _loadouts(loadout, len(names), rules)
    if not given and len(names) == 1:
        bots = [seating.default_rival(rules, loadouts[0], read_loadout(rival_loadout))]
    else:
        why = "here: bots bring theirs as BOT@LOADOUT, and --loadout takes one for each person"
        options.refuse(why, rival_loadout=rival_loadout)
        bots = naming.Resolver().bots(given)
    seated = [seating.as_player(bot, rules) for bot in bots]
    return [*map(Player, names, loadouts), *seated], bots


def _begun_on(given: Sequence[Count] | None, rules: Rules, players: list[Player]) -> list[int]:
    seats = [rules.with_dice(player.loadout.kinds) for player in players]
    scores = list(starting_scores(given, seats, "player"))
    if any(scores) and (rules.rounds or rules.equal_turns):
        left = f", with {prose.count(rules.rounds, 'round')} to play" if rules.rounds else ""
        notice(f"these scores are taken to be those at the start of a round{left}")
    return scores if any(scores) else []


def _first(starts: str | None, players: list[Player], real_dice: bool) -> int | None:
    if starts is None:
        return 0 if real_dice else None
    names = [player.name for player in players]
    return names.index(parse.choose(starts, names, "player"))


def _bots_again(saved: SavedGame, given: list[naming.BotLike]) -> list[Bot]:
    """The bots of a saved game. It never runs a file by itself, so users name their own again."""
    wanted = seating.own_bots(saved)
    own = naming.Resolver({each.name: each.loadout for each in wanted}).bots(given)
    if own and not wanted:
        raise InputError("the saved game knows its bots, so name none")
    if len(own) != len(wanted) or not all(map(seating.is_the_player, own, wanted)):
        raise InputError(
            "name the bots of this game that are not built in, as it holds no code: "
            + " ".join(each.name for each in wanted)
            + (f" (not {' '.join(bot.label for bot in own)})" if own else "")
        )
    return seating.bots_of(saved, own)


def _say_how_to_go_on(log: GameLog, path: Path | None) -> None:
    with suppress(OSError):  # the terminal may be gone
        if not log.game.over:
            say("\nLeaving the game. To go on with it:" if path else "\nLeaving the game.")
        if path and log.game.over:
            say(f"\nThe game is saved in {path}\n")
        elif path:
            print(f"  {prose.printable(_resuming(log.saved(), path))}\n", flush=True)


def _resuming(saved: SavedGame, path: Path) -> str:
    """The command that goes on with a game, or the call if it has bots that are in no file."""
    names = [each.name for each in seating.own_bots(saved)]
    if all(naming.spec_of(name).file for name in names):
        return command_line("play", names, Rules(), resume=path)
    return f"sim.play(bots, resume={str(path)!r})  # with the same bots: {', '.join(names)}"


def _people(people: Count | Sequence[str]) -> list[str]:
    names = naming.as_list(people)
    if len(names) == 1 and parse.number(str(names[0])) is not None:
        count = parse.whole(names[0], "people", 1, MAX_PLAYERS)
        return ["Player"] if count == 1 else [f"Player {n}" for n in range(1, count + 1)]
    if not names or len(set(names)) < len(names):
        raise InputError("people must be a number, or names that differ")
    for name in filter(naming.is_built_in, map(str, names)):
        notice(f"{name} is seated as a person; to play the bot, name it before --people")
    return list(map(str, names))


def _loadouts(
    given: LoadoutLike | Sequence[LoadoutLike], people: int, rules: Rules
) -> list[Loadout]:
    each = [given] if isinstance(given, Loadout | Mapping) else naming.as_list(given)
    if len(each) not in (1, people):
        raise InputError(
            f"there are {len(each)} loadouts for {prose.count(people, 'person', 'people')}: give "
            "one for all or one each, join a loadout's dice with +, and name bots before --loadout"
        )
    return [read_loadout(dice).filled(rules.dice) for dice in each] * (people // len(each))
