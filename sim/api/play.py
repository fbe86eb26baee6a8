"""The `play` command."""

import shutil
import textwrap
from collections.abc import Callable, Iterable, Sequence

from sim.api.shared import keyboard
from sim.api.shared.adviser import Adviser
from sim.api.shared.choice import Choice
from sim.api.shared.options import Count
from sim.base import cache, parse, prose
from sim.base.errors import InputError
from sim.base.limits import DEFAULT_MAX_TURNS, MAX_PLAYERS
from sim.game.dice import chosen_seed
from sim.game.game import Game
from sim.game.record import Offer, outcome
from sim.results.advice import RatedMove
from sim.results.formatting import rules_name
from sim.results.review import Review, Slip, worth_text
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator import stepwise
from sim.solver.duel.optimal import OptimalPolicy, solves_quickly
from sim.solver.table.all_rivals import AllRivalsPolicy
from sim.solver.table.three import ThreePolicy

_DECISIONS = 100
_SMALLEST_SLIP = {"win chance": 0.00005, "points": 0.5}
_WITHIN = 0.012
"""Rougher than `advise`, since every decision waits for its estimate."""


def play(
    bots: Iterable[naming.BotLike] | naming.BotLike = (),
    *,
    people: Count | Sequence[str] = 1,
    rules: RulesLike = None,
    seed: Count | None = None,
    no_cache: bool = False,
) -> Review:
    """Play a game at the keyboard, and get a review of it. `people` is a number or their names.

    One person with no bots meets `optimal`, or `expected-value` if the rules are slow to solve.
    """
    rules, seed, names = Rules.load(rules), chosen_seed(seed), _people(people)
    given = naming.as_list(bots)
    if not given and len(names) == 1:
        given = ["optimal" if solves_quickly(rules) else "expected-value"]
    opponents = naming.Resolver().bots(given)
    game = Game(rules, len(names) + len(opponents), seed=seed)
    with cache.bypassed(no_cache):
        entrants = [stepwise.entrant(bot, rules, game.players, _DECISIONS) for bot in opponents]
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
                points = worth_text(each.worth, measure) if measure == "points" else None
                _say(f"  {each}: {measure} {points or each.chance_text()}{each.caveat()}")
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
        solved = next((each for each in entrants if isinstance(each, OptimalPolicy)), None)
        self._adviser, self._exact = Adviser(game.rules, _WITHIN, solved), True
        at_hand = solved or any(isinstance(e, AllRivalsPolicy | ThreePolicy) for e in entrants)
        self._measure = "win chance" if at_hand or solves_quickly(game.rules) else "points"
        self._slips: list[Slip] = []
        self._decisions = 0

    def play(self) -> None:
        game, names = self._game, self._names
        _say(f"Playing to {game.rules.target:,} under {rules_name(game.rules)}, seed {self._seed}.")
        _say(keyboard.HELP + "\n")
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
        return Review(
            self._game, self._names, self._slips, self._decisions, self._measure, self._exact
        )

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
            _say(f"  {prose.spell(step.dice):<11}  {outcome(step)}")

    def _persons_offer(self, offer: Offer) -> None:
        game = self._game
        _say(keyboard.offering(game, offer))
        if self._decide(f"offer of {offer}", keyboard.read_answer) == "take":
            game.take()
            _say(f"  {self._names[game.player]}: {outcome(game.history[-1])}")

    def _persons_throw(self) -> None:
        game, name = self._game, self._names[self._game.player]

        def play_move(text: str) -> str:
            game.play(move := keyboard.read_move(text, game))
            return str(move)

        for line in keyboard.reminders(game, game.total, game.open_set):
            _say(line)
        dice = game.throw()
        _say(keyboard.drawn(dice))
        if game.showing:
            _say(keyboard.menu(game))
            self._decide(prose.spell(dice), play_move)
        _say(f"  {name}: {outcome(game.history[-1])}")

    def _decide(self, about: str, accept: Callable[[str], str]) -> str:
        """Have a person choose, and judge the choice. `accept` names the move that was typed."""
        name, turn = self._names[self._game.player], self._game.turns + 1
        measure, rated = self._rated()
        made = _ask(name, rated, measure, accept)
        self._decisions += len(rated) > 1
        self._exact &= len(rated) == 1 or not made.interval
        cost = rated[0].worth - made.worth
        low, high = made.cost_interval or (cost, cost)
        if low >= _SMALLEST_SLIP[measure]:
            words = name, about, str(made), str(rated[0])
            self._slips.append(Slip(turn, *words, cost, low, high, measure))
        return str(made)

    def _rated(self) -> tuple[str, list[RatedMove]]:
        """The measure for the offer or the throw that waits, and its moves by that measure."""
        game, choice = self._game, Choice.of_game(self._game)
        # At a larger table, a last turn needs no solution.
        if self._measure == "points" and not (game.last_turn and game.players > 2):
            return "points", self._adviser.by_points(choice)
        return "win chance", self._adviser.by_win_chance(choice)
