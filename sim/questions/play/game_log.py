"""A game as the list of all that happened in it, so that it can be undone, saved and judged."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sim.base.errors import BotError, IllegalMove, InputError
from sim.bot.kinds import PlayerClass
from sim.game.dice import DiceStream, thrown
from sim.game.record import Move, Offer
from sim.questions.play.scorekeeping import ScoredGame, TurnResult
from sim.rulebook.dice import Kinds, Placed, read_faces, spell
from sim.rulebook.loadouts import read_throw
from sim.rulebook.throws import Dice
from sim.simulator import stepwise
from sim.storage.saved_game import SavedGame

REDO_CUT_SHORT = "Some of what you undid no longer fits, so redo stops before it."


class _Cup(DiceStream):
    """A stream that gives the real dice that were put in it, and that a bot can still fork."""

    dice: Dice = ()
    bots_stream = DiceStream(0)
    """The stream of a bot's last throw, which its chance comes from too."""

    def luck(self, *, for_offer: bool) -> int:
        return self.bots_stream.luck(for_offer=for_offer)

    def __call__(self, dice: int) -> Dice:
        return self.dice

    def loaded(self, kinds: Kinds) -> list[int]:
        assert isinstance(self.dice, Placed)
        return [face for *_, face in sorted((k, place, f) for k, f, place in self.dice.by_kind())]


class GameLog:
    """Plays a saved game's entries, and takes more. Only people's entries can be undone."""

    def __init__(self, saved: SavedGame, bots: Sequence[stepwise.Entrant] = ()) -> None:
        self._setup = dataclasses.replace(saved, entries=[], undone=[], estimates={})
        self._bots = dict(enumerate(bots, len(saved.players) - len(bots)))
        self._play(saved.entries)
        self._undone, self.estimates = list(saved.undone), dict(saved.estimates)

    def saved(self) -> SavedGame:
        return dataclasses.replace(
            self._setup, entries=self.entries, undone=self._undone, estimates=self.estimates
        )

    @property
    def offer(self) -> Offer | None:
        """The offer that waits for an answer. A `Game` keeps a declined one until the throw."""
        return None if self.entries[-1:] == ["fresh"] else self.game.offer

    @property
    def is_bots_turn(self) -> bool:
        return self._setup.players[self.game.player].is_bot

    @property
    def waits_for_person(self) -> bool:
        is_typed = self._setup.real_dice or self.offer or self.game.showing
        return bool(is_typed) and not self.is_bots_turn

    @property
    def can_undo(self) -> bool:
        return bool(self._typed)

    def answer(self, action: str) -> None:
        """Answer an offer with "take" or "fresh"."""
        is_typed = self.waits_for_person
        if action == "take":
            self.game.take()
        self._note(action, is_typed)

    def throw(self, real_dice: Dice = ()) -> Dice:
        is_typed, self._cup.dice = self.waits_for_person, real_dice
        dice = self.game.throw()
        self._note(f"throw {spell(dice)}", is_typed)
        return dice

    def play(self, move: Move) -> None:
        is_typed = self.waits_for_person
        self.game.play(move)
        self._note(f"{move.action} {spell(self.game.history[-1].keep)}", is_typed)

    def enter(self, result: TurnResult) -> None:
        """End a person's turn with real dice by its result, whatever was typed of it so far."""
        if not self.game.over:
            self._require_real_dice(self.game.player)
        self.game.enter(result)
        self._note(str(result), is_typed=True)

    def fix(self, turn: int, result: TurnResult) -> bool:
        """Put a result in the place of a finished turn. It is refused if a later one would not fit.

        A bank that stays a bank leaves the same dice on offer if it can, unless it names others.
        What was undone stays as far as it fits, and this returns whether all of it does.
        """
        if not 1 <= turn <= self.game.turns:
            raise InputError(f"there is no finished turn {turn}")
        self._require_real_dice({s.turn: s.player for s in self.game.history}[turn])
        fixed, left = GameLog(self._setup), None
        for then, entry in self.retraced():
            if then.game.turns + 1 == turn:
                left = then._dice_offered_by(entry)
                continue
            if (then.game.turns, fixed.game.turns) == (turn, turn - 1):
                as_before = result._replace(left=left)
                if not (result.ending or result.left or fixed.game.why_not(as_before)):
                    result = as_before
                kept = len(fixed.entries)
                fixed.enter(result)
            fixed._follow(then, entry)
        self._play(fixed.entries)
        self.estimates = {n: each for n, each in self.estimates.items() if n < kept}
        undone = self._undone
        self._undone = fixed._still_fitting(undone, then)
        return self._undone == undone

    def _still_fitting(self, entries: Sequence[str], other: "GameLog") -> list[str]:
        """As many of the entries that follow another log as follow this one too. Both go on."""
        fitting = []
        with suppress(InputError):
            for entry in entries:
                if self.game.turns != other.game.turns:  # the entry would be another player's
                    break
                self._repeat(entry)
                other._repeat(entry)
                fitting.append(entry)
        return fitting

    def _dice_offered_by(self, entry: str) -> int | None:
        """The dice that this entry would leave to the next player, if the game went on."""
        if result := TurnResult.read(entry):
            return result.left
        if not (self.game.rules.piggyback and entry.startswith("bank")):
            return None
        return len(self.game.showing) - len(self.dice_in(entry)) or self.game.rules.dice

    def bots_step(self) -> None:
        game, offer = self.game, self.offer
        if self._setup.real_dice:
            self._cup.dice = self._bots_dice()
        stepwise.take_step(game, self._movers[game.player])
        step = game.history[-1]
        if offer:
            self.entries.append("fresh" if step.dice else "take")
        if step.dice:
            self.entries.append(f"throw {spell(step.dice)}")
        if step.keep:
            self.entries.append(f"{step.action} {spell(step.keep)}")

    def undo(self, steps: int) -> list[str]:
        """Go back before what people last typed, and return those entries."""
        if not (typed := self._typed[-steps:]):
            raise InputError("there is nothing to undo")
        entries = self.entries
        self._play(entries[: typed[0]])
        self._undone = entries[typed[0] :] + self._undone
        return [entries[number] for number in typed]

    def redo(self, steps: int) -> list[str]:
        """Make again what was last undone, and return the entries that people had typed."""
        if not self._undone:
            raise InputError("there is nothing to redo")
        before = len(self._typed)
        while self._undone and (len(self._typed) < before + steps or not self.waits_for_person):
            self._repeat(self._undone[0])
            del self._undone[0]
        return [self.entries[number] for number in self._typed[before:]]

    def retraced(self) -> Iterator[tuple["GameLog", str]]:
        """The game as it stood before each entry, and then after the last, with no entry."""
        again = GameLog(self._setup)
        for entry in self.entries:
            yield again, entry
            again._repeat(entry)
        yield again, ""

    def dice_in(self, entry: str) -> Dice:
        marks, loadout = entry.partition(" ")[2], self.game.loadouts[self.game.player]
        return read_throw(marks, loadout) if loadout.kinds else read_faces(marks)

    def forget_undone(self) -> None:
        """Drop the entries that were undone, as a person has just made another in their place."""
        self._undone = []
        self.estimates = {n: each for n, each in self.estimates.items() if n < self._typed[-1]}

    def _require_real_dice(self, player: int) -> None:
        if not self._setup.real_dice or self._setup.players[player].is_bot:
            raise InputError("only a person's turn with real dice can be entered by its result")

    def _follow(self, other: "GameLog", entry: str) -> None:
        """Make the entry that another log makes next, although an earlier turn was different."""
        turn = min(self.game.turns, other.game.turns) + 1
        try:
            if self.game.turns != other.game.turns:
                raise IllegalMove("its dice would have ended it otherwise")
            if entry == "take" and not self.offer:
                raise IllegalMove("there would have been no offer to take")
            if entry and self.game.over:
                raise IllegalMove("the game would have been over")
            if self.offer and entry.startswith("throw"):
                self.answer("fresh")
            if entry and (self.offer or entry != "fresh"):
                self._repeat(entry)
        except IllegalMove as error:
            raise InputError(
                f"turn {turn} would not fit after that, as {error}. Nothing was changed: "
                f"correct or undo turn {turn} first"
            ) from None

    def _note(self, entry: str, is_typed: bool) -> None:
        if is_typed:
            self._typed.append(len(self.entries))
        self.entries.append(entry)

    def _play(self, entries: Sequence[str]) -> None:
        """Play these entries from the start of the game, with new bots."""
        setup = self._setup
        self._movers = {p: stepwise.mover(bot, setup.seed, p) for p, bot in self._bots.items()}
        self._cup = _Cup(setup.seed)
        self.game = ScoredGame(
            setup.rules,
            len(setup.players),
            first=setup.first,
            dice=self._cup if setup.real_dice else DiceStream(setup.seed),
            loadouts=[player.loadout for player in setup.players],
            scores=setup.scores or None,
        )
        self.entries: list[str] = []
        self._typed: list[int] = []
        for entry in entries:
            self._repeat(entry)

    def _repeat(self, entry: str) -> None:
        game, action = self.game, entry.partition(" ")[0]
        # A player class is asked again, so that its memory and its chance get to where they were.
        if isinstance(self._bots.get(game.player), PlayerClass) and action != "throw":
            mover = self._movers[game.player]
            with suppress(BotError):
                (mover.take if self.offer else mover.move)(game)
        if result := TurnResult.read(entry):
            self.enter(result)
        elif self.offer:
            self.answer("take" if action == "take" else "fresh")
        elif game.showing:
            self.play(Move(self.dice_in(entry), action == "bank"))
        else:
            self.throw(self.dice_in(entry))
        if self.entries[-1] != entry:
            raise IllegalMove(f"the saved game is damaged: its entry {entry!r} does not fit")

    def _bots_dice(self) -> Dice:
        """A bot's next throw among real dice, the same whatever people have typed or undone."""
        game, loadout = self.game, self.game.loadouts[self.game.player]
        throws = sum(step.turn > game.turns for step in game.history if step.dice)
        stream = self._cup.bots_stream = DiceStream(self._setup.seed, game.turns, throws)
        if loadout.kinds:
            return thrown(loadout, self.game._in_hand(), stream)
        return stream(game.dice_left)
