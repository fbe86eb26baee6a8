"""From the log of a game to its review."""

from collections.abc import Sequence
from pathlib import Path

from sim.base.progress import progress
from sim.game.record import Move
from sim.questions.play import keyboard, luck
from sim.questions.play.coach import Coach, choice_in
from sim.questions.play.game_log import GameLog
from sim.questions.play.result import Decision, Review
from sim.rulebook.dice import spell


def review(log: GameLog, coaches: Sequence[Coach], saved: Path | None) -> Review:
    players = log.saved().players
    is_duel = len(players) == 2 and all(coach.measure == "win chance" for coach in coaches)
    with progress("reviewing the game", 2 * (len(log.entries) + 1), "steps") as advance:
        decisions = []
        for then, entry in log.retraced():
            if decision := _judged(then, entry, coaches[then.game.player], log):
                decisions.append(decision)
            advance(1)
        shares = (luck.in_win_chance if is_duel else luck.in_own_turns)(log, coaches, advance)
    names = [player.name for player in players]
    measures = [coach.measure for coach, p in zip(coaches, players, strict=True) if not p.is_bot]
    return Review(log.game, names, decisions, measures, shares, saved)


def _judged(then: GameLog, entry: str, coach: Coach, whole: GameLog) -> Decision | None:
    """None unless a person had a choice here."""
    game = then.game
    if not entry or then.is_bots_turn or len((choice := choice_in(then)).options) == 1:
        return None
    if then.offer:
        about, made = f"offer of {then.offer}", entry
    else:
        move = Move(then.dice_in(entry), entry.startswith("bank"))
        about, made = spell(game.showing), str(keyboard.as_listed(move, game))
    measure, known = coach.measure_in(game), whole.estimates.get(len(then.entries))
    verdict, exact = (known, False) if known else coach.verdict(choice, measure, made)
    return Decision(game.turns + 1, game.player, about, made, *verdict, measure, game.total, exact)
