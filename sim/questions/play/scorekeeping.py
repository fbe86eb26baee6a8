"""Keeping score: turns that are entered by their result alone, and what the mover needs."""

import re
from functools import lru_cache
from typing import NamedTuple

from sim.base import parse, prose
from sim.base.errors import IllegalMove, InputError
from sim.base.limits import MAX_POINTS
from sim.game.game import Game
from sim.game.legal import bar_to_banking, room_to_keep
from sim.game.record import Move
from sim.model.course import least_bank, terms_of
from sim.policy.policy import situation_of
from sim.rulebook.playable import lowest_total, totals_by_hand
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.rulebook.throws import Ending, Keep
from sim.rulebook.words import why_idle


class TurnResult(NamedTuple):
    """How a turn ended: with a bank of `total`, or else with an `ending`."""

    ending: Ending | None = None
    total: int = 0
    left: int | None = None
    """Under `piggyback`, the dice that a bank left. Without them, nothing is offered."""

    @classmethod
    def read(cls, text: str) -> "TurnResult | None":
        """Read +600, +600/3, farkle, wipe or six alike. Any other kind of text gives None."""
        words = " ".join(text.lower().split())
        if words in (ending.value for ending in Ending):
            return cls(Ending(words))
        if not (bank := re.fullmatch(r"\+ ?([^/]*)(?:/(.*))?", words)):
            return None
        total = parse.whole(bank[1], "a turn's points", 0, MAX_POINTS)
        if not total:
            raise InputError("a turn that scores nothing is a farkle")
        return cls(
            None, total, None if bank[2] is None else parse.whole(bank[2], "dice left", 1, 6)
        )

    def __str__(self) -> str:
        if self.ending:
            return self.ending.value
        return f"+{self.total}/{self.left}" if self.left else f"+{self.total}"


def endings_under(rules: Rules) -> list[Ending]:
    """The ways in which a throw can end a turn under these rules."""
    keys = {Ending.WIPE: "four_twos_wipe", Ending.SIX_ALIKE: "six_of_a_kind_wins"}
    in_play = (end for end, key in keys.items() if getattr(rules, key) and not why_idle(rules, key))
    return [Ending.FARKLE, *in_play]


class ScoredGame(Game):
    """A game in which a turn, or the rest of one, may also be entered by its result."""

    def enter(self, result: TurnResult) -> None:
        """End the turn so. A result that cannot be raises `IllegalMove` and changes nothing."""
        if problem := self.why_not(result):
            raise IllegalMove(problem)
        self.showing, self.offer = (), None
        if result.ending:
            self._end_by(result.ending, ())
            return
        self.total, self.dice_left, self.open_set = result.total, result.left or 0, ()
        self._bank((), ())
        if not result.left:
            self.offer = None

    def keep_in(self, move: Move) -> Keep:
        """The keep that a move would make. An illegal one raises `IllegalMove`."""
        return self._checked(move)

    def why_not(self, result: TurnResult) -> str | None:
        """Why the turn cannot end so, if it cannot."""
        rules, score, total = self.rules, self.scores[self.player], result.total
        if self.over:
            return "the game is over"
        if result.ending:
            is_known = result.ending in endings_under(rules)
            return None if is_known else f"these rules have no {result.ending.value}"
        if result.left and not rules.piggyback:
            return "the dice that were left matter only under piggyback"
        if result.left and result.left > rules.dice:
            return f"{result.left} dice cannot be left: the game has {rules.dice}"
        if total % (step := terms_of(rules).step):
            return f"a turn cannot score {total:,}: these rules score in steps of {step}"
        if total <= self.total:
            return f"this turn had {self.total:,} before its last throw; give its whole total"
        if total > room_to_keep(rules, score, 0):
            return f"{total:,} goes past {rules.target:,}, which must be hit exactly"
        if result.left and total < (least := _least_total(rules, result.left)):
            left = prose.count(result.left, "die", "dice")
            return f"a turn that leaves {left} has at least {least:,}, not {total:,}"
        counts = [result.left] if result.left else range(1, rules.dice + 1)
        bars = [bar_to_banking(rules, score, total, dice) for dice in counts]
        return bars[0] if all(bars) else None


@lru_cache(maxsize=64)  # a page plays all of a game's results again for each tap
def _least_total(rules: Rules, dice_left: int) -> int:
    """The fewest points with which a turn comes to so many dice; 0 if it never does."""
    step = terms_of(rules).step
    by_hand = totals_by_hand(scorer(rules), step, MAX_POINTS // step)
    made = [totals for hand, totals in by_hand.items() if totals and hand.dice == dice_left]
    return step * min(map(lowest_total, made), default=0)


def needs(game: Game) -> list[str]:
    """What the mover needs of this turn, and what a farkle would cost, as sentences."""
    rules, terms, score = game.rules, terms_of(game.rules), game.scores[game.player]
    if game.last_turn:
        lines = [_in_a_last_turn(game)]
    elif rules.entry > rules.min_bank and score <= 0:
        lines = [f"Needs {least_bank(terms, score // terms.step) * terms.step:,} to get in."]
    else:
        exactly = "exactly " if rules.exact_target else ""
        aim = f"reach {rules.target:,}" if terms.has_last_turns else "win"
        lines = [f"Needs {exactly}{rules.target - score:,} to {aim}."]
        # A bank that lands on an exact target is allowed, however small.
        if rules.min_bank and room_to_keep(rules, score, 0) > rules.min_bank:
            lines.append(f"The least bank is {rules.min_bank:,}.")
    fine = min(rules.farkle_penalty, score - rules.lowest_score)
    if fine and game.farkles[game.player] + 1 == rules.penalty_after:
        lines.append(f"A farkle now costs {fine:,}.")
    return lines


def _in_a_last_turn(game: Game) -> str:
    terms, score, lead = terms_of(game.rules), game.scores[game.player], game.scores[game.rival]
    if score > lead:
        return f"Last turn: leads by {score - lead:,}."
    turn = situation_of(game)
    # Short of the target, a tie goes to the earlier seat.
    have_moved = turn.scores[0, 1 + game.players - game.seat :] * terms.step
    wins_tie = lead < game.rules.target and lead not in have_moved
    if score == lead and wins_tie:
        return "Last turn: level with the leader, and wins a tie."
    gap = lead - score if wins_tie else lead - score + terms.step
    passing = max(least_bank(terms, turn.score[0]) * terms.step, gap)
    aim = "win" if passing >= turn.winning_bank(terms)[0] * terms.step else "take the lead"
    return f"Last turn: needs {passing:,} to {aim}."
