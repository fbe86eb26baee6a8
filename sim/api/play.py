"""The `play` command."""

import shutil
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence

from sim.api.shared import keyboard, options
from sim.api.shared.coach import Coach
from sim.api.shared.options import Count
from sim.base import cache, parse, prose
from sim.base.errors import InputError
from sim.base.limits import DEFAULT_MAX_TURNS, MAX_PLAYERS
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of, dice_to_mind
from sim.game.dice import chosen_seed
from sim.game.game import Game
from sim.game.record import Offer, outcome
from sim.results.advice import RatedMove
from sim.results.formatting import rules_name
from sim.results.review import Review, Slip, worth_text
from sim.roster import naming
from sim.rulebook.dice import Loadout, spell
from sim.rulebook.loadouts import LoadoutLike, read_loadout
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator import stepwise
from sim.solver.duel.optimal import solves_quickly

_DECISIONS = 100
_SMALLEST_SLIP = {"win chance": 0.00005, "points": 0.5, "turns": 0.0005}


def play(
    bots: Iterable[naming.BotLike] | naming.BotLike = (),
    *,
    people: Count | Sequence[str] = 1,
    loadout: LoadoutLike | Sequence[LoadoutLike] = None,
    rival_loadout: LoadoutLike = None,
    rules: RulesLike = None,
    seed: Count | None = None,
    no_cache: bool = False,
) -> Review:
    """Play a game at the keyboard, and get a review of it. `people` is a number or their names.

    One person with no bots meets `optimal`, or `expected-value` if the rules are slow to solve.
    That bot has the `rival_loadout`. `loadout` is for all the people, or a list with one for each.
    """
    rules, seed, names = Rules.load(rules), chosen_seed(seed), _people(people)
    given, loadouts = naming.as_list(bots), _loadouts(loadout, len(names), rules)
    if not given and len(names) == 1:
        opponents = [_default_rival(rules, loadouts[0], read_loadout(rival_loadout))]
    else:
        why = "here: bots bring theirs as BOT@LOADOUT, and --loadout takes one for each person"
        options.refuse(why, rival_loadout=rival_loadout)
        opponents = naming.Resolver().bots(given)
    loadouts += [dice_of(bot, rules) for bot in opponents]
    game = Game(rules, len(loadouts), seed=seed, loadouts=loadouts)
    with cache.bypassed(no_cache):
        entrants = [_entrant(bot, place, game) for place, bot in enumerate(opponents, len(names))]
        sitting = _Sitting(game, names + [bot.label for bot in opponents], entrants, seed)
        try:
            sitting.play()
        except EOFError:
            _say("\nLeaving the game.")
        return sitting.review()


def _people(people: Count | Sequence[str]) -> list[str]:
    names = naming.as_list(people)
    if len(names) == 1 and parse.number(str(names[0])) is not None:
        count = parse.whole(names[0], "people", 1, MAX_PLAYERS)
        return ["Player"] if count == 1 else [f"Player {n}" for n in range(1, count + 1)]
    if not names or len(set(names)) < len(names):
        raise InputError("people must be a number, or names that differ")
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


def _default_rival(rules: Rules, persons: Loadout, own: Loadout) -> Bot:
    is_quick = solves_quickly(rules.with_dice(own.filled(rules.dice).kinds, persons.kinds))
    return naming.Resolver().one("optimal" if is_quick else "expected-value") @ own


def _entrant(bot: Bot, place: int, game: Game) -> stepwise.Entrant:
    # Only the dice of its rivals matter, so copies of the bot stand in for them.
    rivals = [bot @ dice for other, dice in enumerate(game.loadouts) if other != place]
    minded = dice_to_mind(bot, game.rules, rivals)
    return stepwise.entrant(bot, game.rules, game.players, _DECISIONS, minded)


def _say(text: str) -> None:
    width = shutil.get_terminal_size().columns
    for line in prose.printable(text).split("\n"):
        print(textwrap.fill(line, width, subsequent_indent="    "), flush=True)


def _ask(
    name: str, rated: list[RatedMove], measure: str, accept: Callable[[str], str]
) -> RatedMove:
    """Ask until `accept` raises no `InputError`."""
    while True:
        text = input(prose.printable(f"{name}> "))
        if text.strip().lower() in ("q", "quit", "exit"):
            raise EOFError
        if text.strip().lower() in ("h", "hint"):
            for each in rated[:3]:
                amount = None if measure == "win chance" else worth_text(each.worth, measure)
                _say(f"  {each}: {measure} {amount or each.chance_text()}{each.caveat()}")
            continue
        try:
            made = accept("" if text.strip() in ("?", "help") else text)
        except InputError as error:
            _say(f"  {error}".replace("\n", "\n  "))
        else:
            return next(each for each in rated if str(each) == made)


class _Sitting:
    """One game at the keyboard. People have the first places, and bots the rest."""

    def __init__(
        self, game: Game, names: list[str], entrants: list[stepwise.Entrant], seed: int
    ) -> None:
        self._game, self._names, self._seed = game, names, seed
        places = enumerate(entrants, len(names) - len(entrants))
        self._movers = {place: stepwise.mover(entrant, seed, place) for place, entrant in places}
        people = range(len(names) - len(entrants))
        self._coaches, self._exact = [Coach(game, each, entrants) for each in people], True
        self._slips: list[Slip] = []
        self._decisions = 0

    def play(self) -> None:
        game, names = self._game, self._names
        _say(f"Playing to {game.rules.target:,} under {rules_name(game.rules)}, seed {self._seed}.")
        _say(keyboard.HELP + "\n")
        self._introduce_dice()
        for faces in game.roll_off:
            _say(
                "Roll-off: "
                + ", ".join(f"{names[who]} throws {face}" for who, face in faces.items())
            )
        _say(f"{names[game.player]} starts.")
        while not game.over and game.turns < DEFAULT_MAX_TURNS:
            turn, is_bot = game.turns, game.player in self._movers
            _say(self._heading())
            if game.offer and not is_bot:
                self._persons_offer(game.offer)
            while game.turns == turn:
                if is_bot:
                    self._bots_step()
                else:
                    self._persons_throw()
        _say("")

    def review(self) -> Review:
        measure = self._coaches[0].measure
        return Review(self._game, self._names, self._slips, self._decisions, measure, self._exact)

    def _introduce_dice(self) -> None:
        if not any(dice.kinds for dice in self._game.loadouts):
            return
        _say(keyboard.LOADOUT_HELP)
        for name, dice in zip(self._names, self._game.loadouts, strict=True):
            _say(f"{name} has the dice {dice}.")
        for name, coach in zip(self._names, self._coaches, strict=False):
            if caveat := coach.caveat():
                _say(f"For {name}, {caveat}.")
        _say("")

    def _heading(self) -> str:
        game = self._game
        standing = zip(self._names, game.scores, game.farkles, strict=True)
        scores = ", ".join(
            f"{name} {score:,}" + f" after {prose.count(farkles, 'farkle')}" * bool(farkles)
            for name, score, farkles in standing
        )
        turn = "Last turn" if game.last_turn else f"Turn {game.turns + 1}"
        return f"\n{turn}: {self._names[game.player]}  ({scores})"

    def _bots_step(self) -> None:
        game, offer = self._game, self._game.offer
        stepwise.take_step(game, self._movers[game.player])
        step = game.history[-1]
        if offer:
            _say(f"  {'leaves' if step.dice else 'takes over'} the {offer}")
        if step.dice:
            _say(f"  {spell(step.dice):<11}  {outcome(step)}")

    def _persons_offer(self, offer: Offer) -> None:
        game = self._game
        _say(keyboard.offering(game, offer))
        if self._decide(f"offer of {offer}", keyboard.read_answer) == "take":
            game.take()
            _say(f"  {self._names[game.player]}: {outcome(game.history[-1])}")

    def _persons_throw(self) -> None:
        game, name = self._game, self._names[self._game.player]

        def play_move(text: str) -> str:
            move = keyboard.read_move(text, game)
            listed = keyboard.as_listed(move, game)
            game.play(move)
            return str(listed)

        for line in keyboard.reminders(game, game.total, game.open_set):
            _say(line)
        dice = game.throw()
        _say(keyboard.drawn(dice))
        if game.showing:
            _say(keyboard.menu(game))
            self._decide(spell(dice), play_move)
        _say(f"  {name}: {outcome(game.history[-1])}")

    def _decide(self, about: str, accept: Callable[[str], str]) -> str:
        """Have a person choose, and judge the choice. `accept` names the move that was typed."""
        name, turn = self._names[self._game.player], self._game.turns + 1
        measure, rated = self._coaches[self._game.player].rated()
        made = _ask(name, rated, measure, accept)
        self._decisions += len(rated) > 1
        self._exact &= len(rated) == 1 or not made.interval
        cost = abs(rated[0].worth - made.worth)
        low, high = made.cost_interval or (cost, cost)
        if low >= _SMALLEST_SLIP[measure]:
            words = name, about, str(made), str(rated[0])
            self._slips.append(Slip(turn, *words, cost, low, high, measure))
        return str(made)
