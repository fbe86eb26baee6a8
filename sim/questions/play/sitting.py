"""People at the keyboard: what they are shown, and what is done with all that they type."""

import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from sim.base import parse, prose
from sim.base.errors import InputError
from sim.base.limits import DEFAULT_MAX_TURNS, MAX_GAMES
from sim.base.progress import waiting
from sim.game.record import outcome
from sim.pages.formatting import rules_name
from sim.pages.page import show
from sim.questions.advice.result import RatedMove
from sim.questions.play import keyboard
from sim.questions.play.coach import Coach, choice_in
from sim.questions.play.game_log import REDO_CUT_SHORT, GameLog
from sim.questions.play.keyboard import say
from sim.questions.play.result import worth_text
from sim.questions.play.scorekeeping import TurnResult, endings_under, needs
from sim.questions.replay.result import ScoreSheet
from sim.rulebook.dice import Kinds, spell
from sim.storage.game_file import GameFile

_HINTS = 3


class Sitting:
    """One game at the keyboard, from wherever its log stands. Leaving raises `EOFError`."""

    def __init__(self, log: GameLog, coaches: Sequence[Coach], file: GameFile) -> None:
        self._log, self._coaches, self._file, self._setup = log, coaches, file, log.saved()
        self._names = [player.name for player in self._setup.players]
        self._headed: int | None = None
        """The turn whose heading was shown last."""
        self._solved_for: set[Kinds] = set()

    def play(self) -> None:
        self._introduce()
        while self._log.game.turns < DEFAULT_MAX_TURNS:
            if (winner := self._log.game.winner) is None:
                self._go_on()
            elif not self._setup.real_dice or self._confirm_win(winner):
                break
        self._keep()
        say("")

    def _introduce(self) -> None:
        setup, game, names = self._setup, self._log.game, self._names
        about = f"Playing to {game.rules.target:,} under {rules_name(game.rules)}"
        if setup.real_dice:
            about += ", with real dice"
        if not setup.real_dice or setup.players[-1].is_bot:
            about += f", seed {setup.seed}"
        say(f"{about}.")
        say(self._help() + "\n")
        if any(dice.kinds for dice in game.loadouts):
            for name, dice in zip(names, game.loadouts, strict=True):
                say(f"{name} has the dice {dice}.")
        for person, coach in zip(setup.players, self._coaches, strict=True):
            if not person.is_bot and (caveat := coach.caveat()):
                say(f"For {person.name}, {caveat}.")
        if setup.real_dice:
            say("Every step is saved. If the game is cut off, play --resume goes on with it.")
        if self._log.entries:
            self._score("")
        else:
            for faces in game.roll_off:
                throws = (f"{names[who]} throws {face}" for who, face in faces.items())
                say(f"Roll-off: {', '.join(throws)}")
            say(f"{names[game.player]} starts.")

    def _go_on(self) -> None:
        log, game = self._log, self._log.game
        name = self._names[game.player]
        if self._headed != game.turns:
            self._headed = game.turns
            say(self._heading())
            if self._setup.real_dice and not log.is_bots_turn:
                say(f"  {' '.join(needs(game))}")
        if log.is_bots_turn:
            self._bots_step()
        elif (dice := game.loadouts[game.player].kinds) not in self._solved_for:
            self._solved_for.add(dice)
            self._rated("getting the hints ready")  # better now than in the review
        elif log.offer:
            say(keyboard.offering(game, log.offer))
            self._ask(name, self._answer)
        elif game.showing:
            say(keyboard.drawn(game.showing) + "\n" + keyboard.menu(game))
            self._ask(name, self._move)
        else:
            for line in keyboard.reminders(game, game.total, game.open_set):
                say(line)
            if self._setup.real_dice:
                self._ask_for_throw()
            elif (thrown := log.throw()) and not game.showing:
                say(keyboard.drawn(thrown))
                self._say_outcome()

    def _ask_for_throw(self) -> None:
        game = self._log.game
        if (loadout := game.loadouts[game.player]).kinds:
            names = (loadout[place].name for place in self._log.game._in_hand())
            say(f"  In the order to type: {', '.join(names)}.")
        dice = prose.count(game.dice_left, "die", "dice")
        at_stake = f" on {game.total:,}" if game.total else ""
        self._ask(f"{self._names[game.player]} throws {dice}{at_stake}", self._throw)

    def _heading(self) -> str:
        game = self._log.game
        standing = zip(self._names, game.scores, game.farkles, strict=True)
        scores = ", ".join(
            f"{name} {score:,}" + (f" after {prose.count(farkles, 'farkle')}" if farkles else "")
            for name, score, farkles in standing
        )
        turn = "Last turn" if game.last_turn else f"Turn {game.turns + 1}"
        if game.rules.rounds:
            turn += f", round {game.round} of {game.rules.rounds}"
        return f"\n{turn}: {self._names[game.player]}  ({scores})"

    def _bots_step(self) -> None:
        offer = self._log.offer
        self._log.bots_step()
        step = self._log.game.history[-1]
        if offer:
            say(f"  {'leaves' if step.dice else 'takes over'} the {offer}")
        if step.dice:
            say(f"  {spell(step.dice):<11}  {outcome(step, self._log.game.rules)}")

    def _say_outcome(self) -> None:
        step = self._log.game.history[-1]
        say(f"  {self._names[step.player]}: {outcome(step, self._log.game.rules)}")

    def _confirm_win(self, winner: int) -> bool:
        def confirm(text: str) -> None:
            if text:
                raise InputError(keyboard.END_HELP)

        say(f"\n{self._names[winner]} wins. {keyboard.END_HELP}")
        return self._ask("", confirm)

    def _ask(self, prompt: str, accept: Callable[[str], None]) -> bool:
        """Ask until `accept` raises no `InputError`. False if the game changed in another way."""
        asides = {"h": self._hint, "hint": self._hint, "save": self._save}
        asides |= dict.fromkeys(("score", "scores", "sheet"), self._score)
        asides |= dict.fromkeys(("?", "help"), lambda _: say(self._help()))
        self._keep()
        while True:
            text = keyboard.listen(f"{prompt}> ")
            word, _, rest = re.sub(r"\s", " ", text, count=1).partition(" ")
            try:
                if text.lower() in ("q", "quit", "exit"):
                    raise EOFError
                if (word := word.lower()) in asides:
                    asides[word](rest.strip())
                elif word in ("u", "undo", "redo"):
                    self._retrace(word == "redo", rest)
                    return False
                elif word == "fix":
                    self._fix(rest)
                    return False
                elif result := TurnResult.read(text):
                    self._enter(result)
                    return False
                else:
                    accept(text)
                    return True
            except InputError as error:
                say(f"  {error}".replace("\n", "\n  "))

    def _keep(self) -> None:
        """Bring the game's file up to date. With real dice there always is one."""
        saved = self._log.saved()
        if self._file.path or (self._setup.real_dice and (saved.entries or saved.undone)):
            self._file.save(saved)

    def _throw(self, text: str) -> None:
        log = self._log
        log.throw(keyboard.read_throw_in_hand(text, log.game))
        self._entered()
        if not log.game.showing:
            self._say_outcome()

    def _enter(self, result: TurnResult) -> None:
        self._log.enter(result)
        self._entered()
        self._say_outcome()

    def _fix(self, text: str) -> None:
        number, _, rest = text.strip().partition(" ")
        if not (result := TurnResult.read(rest)):
            raise InputError("give a turn's number and its result: fix 3 +450, or fix 3 farkle")
        turn = parse.whole(number, "a turn's number", 1, MAX_GAMES)
        can_redo_all = self._log.fix(turn, result)
        self._keep()
        step = next(step for step in self._log.game.history if step.turn == turn)
        say(f"  Turn {turn} is corrected. {self._names[step.player]}: {result}")
        if not can_redo_all:
            say(f"  {REDO_CUT_SHORT}")
        self._score("")
        self._headed = None

    def _move(self, text: str) -> None:
        move = keyboard.read_move(text, self._log.game)
        self._decide(str(keyboard.as_listed(move, self._log.game)), lambda: self._log.play(move))

    def _answer(self, text: str) -> None:
        action = keyboard.read_answer(text)
        self._decide(action, lambda: self._log.answer(action))

    def _decide(self, made: str, make: Callable[[], None]) -> None:
        """Make a person's move, and judge it now if that takes an estimate.

        The wait then falls while the dice are gathered up, and not in the review.
        """
        log, coach = self._log, self._coaches[self._log.game.player]
        choice, measure, number = choice_in(log), coach.measure_in(log.game), len(log.entries)
        make()
        self._entered()
        if made != "fresh":
            self._say_outcome()
        if len(choice.options) > 1 and log.game.players > 2 and measure == "win chance":
            with suppress(InputError), waiting("judging the move"):
                verdict, exact = coach.verdict(choice, measure, made)
                if not exact:
                    log.estimates[number] = verdict

    def _entered(self) -> None:
        self._log.forget_undone()
        self._keep()

    def _retrace(self, forwards: bool, count: str) -> None:
        steps = parse.whole(count or 1, "the number of steps", 1, MAX_GAMES)
        entries = self._log.redo(steps) if forwards else self._log.undo(steps)
        what = prose.count(len(entries), "step") if entries[1:] else entries[0]
        say(f"  Redone: {what}." if forwards else f"  Undone: {what}. Type redo to have it back.")
        self._headed = None

    def _hint(self, _: str) -> None:
        if self._log.game.over:
            raise InputError(keyboard.END_HELP)
        measure, rated = self._rated("working out the hint")
        for each in rated[:_HINTS]:
            amount = None if measure == "win chance" else worth_text(each.worth, measure)
            say(f"  {each}: {measure} {amount or each.chance_text()}{each.caveat()}")

    def _rated(self, task: str) -> tuple[str, list[RatedMove]]:
        coach = self._coaches[self._log.game.player]
        measure = coach.measure_in(self._log.game)
        with waiting(task):
            return measure, coach.rated(choice_in(self._log), measure)

    def _save(self, name: str) -> None:
        if name:
            self._file.save_as(re.sub(r"""^(["'])(.*)\1$""", r"\2", name), self._log.saved())
        else:
            self._file.save(self._log.saved())
        if not self._file.path:
            raise InputError("the game could not be saved; type save FILE")
        say(f"  Saved, and kept up to date from now on, in {self._file.path}")

    def _score(self, _: str) -> None:
        show(ScoreSheet(self._log.game, self._names, _starts=self._setup.scores), sys.stdout)

    def _help(self) -> str:
        rules, lines = self._setup.rules, [keyboard.HELP]
        if self._setup.real_dice:
            lines = [keyboard.THROW_HELP, keyboard.HELP, keyboard.RESULT_HELP]
            if others := [ending.value for ending in endings_under(rules)[1:]]:
                lines.append(f"A turn may also end in {' or '.join(others)}.")
            if rules.piggyback:
                lines.append(keyboard.LEFT_HELP)
        if any(dice.kinds for dice in self._log.game.loadouts):
            lines.append(keyboard.LOADOUT_HELP)
        return "\n".join([*lines, keyboard.COMMAND_HELP])
