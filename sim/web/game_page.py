"""The pages of one game: the table, the steps that are made at it, and the review."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import flask
from flask import request
from flask.typing import ResponseReturnValue

from sim.base import parse
from sim.base.errors import InputError
from sim.base.limits import MAX_TURNS
from sim.game.record import Step
from sim.pages.page import as_html
from sim.questions.play import keyboard
from sim.questions.play.game_log import REDO_CUT_SHORT, GameLog
from sim.questions.play.scorekeeping import TurnResult, endings_under, needs
from sim.storage.saved_game import SavedGame
from sim.web import moves
from sim.web.games import Analyst, MovedOn, version_of
from sim.web.menu import beside
from sim.web.site import site
from sim.web.worker import PATIENCE, Answer

routes = flask.Blueprint("game", __name__)

_GLANCE = 0.02
"""The seconds that a tap waits for the chart, which is enough for an exact chance."""


@routes.before_request
def _require_the_game() -> None:
    if not site().games.holds((request.view_args or {})["key"]):
        flask.abort(404)


@routes.get("/game/<key>")
def page(key: str) -> str:
    saved = site().games.open(key)
    (log, starts), analyst = _replayed(saved), site().games.analyst(saved)
    game, dock = log.game, _dock(log, saved)
    about = _about(saved, log) | {"key": key, "version": version_of(saved), "dock": dock}
    if dock == "fix":
        about["fixing"] = about["turns"][int(request.args["fix"]) - 1]
    elif dock == "bot":
        about["bots"] = analyst.after_bots(saved, 1, wait=False)
    elif dock in ("keep", "offer") and (saved.real_dice or "hint" in request.args):
        about["counsel"] = analyst.counsel(saved)
    if dock == "keep":
        about["tappings"] = moves.tappings(game)
    elif dock == "throw":
        loadout = game.loadouts[game.player]
        places = game._in_hand() if loadout.kinds else range(game.dice_left)
        about["slots"] = [moves.name_of(loadout, place) for place in places]
    return flask.render_template(
        "game.html",
        **about,
        chart=_chart(analyst, saved, starts, _GLANCE),
        needs=[] if game.over else needs(game),
        warning=REDO_CUT_SHORT if "redo" in request.args else "",
        endings=[ending.value for ending in endings_under(game.rules)],
    )


@routes.post("/game/<key>")
def step(key: str) -> ResponseReturnValue:
    games, version, action = site().games, request.form.get("at", ""), request.form.get("do", "")
    if action in ("watch", "skip"):
        _let_bots_play(key, version, action)
    else:
        games.change(key, version, partial(_after, action))
    goes_on = {"pad": "throw"} if action == "fresh" else {}
    if flask.g.get("is_redo_cut"):
        goes_on["redo"] = "cut"
    return flask.redirect(flask.url_for(".page", key=key, **goes_on), 303)  # type: ignore[arg-type]


@routes.get("/game/<key>/review")
def review(key: str) -> ResponseReturnValue:
    saved = site().games.open(key)
    (log, starts), analyst = _replayed(saved), site().games.analyst(saved)
    found, chart = analyst.review(saved), _chart(analyst, saved, starts, PATIENCE)
    about = _about(saved, log) | {"key": key, "review": found, "chart": chart}
    if found.value:
        people = [n for n, player in enumerate(saved.players) if not player.is_bot]
        about["verdicts"] = found.value._verdicts()
        about["slips"] = [found.value._costliest(n) for n in people if found.value._is_graded(n)]
        about["luck"] = as_html(found.value._luck_and_notes())
    if "download" not in request.args or found.task or chart.waiting.task:
        return flask.render_template("review.html", **about)
    style = Path(__file__).with_name("static").joinpath("table.css").read_text("utf-8")
    saving = {"Content-Disposition": 'attachment; filename="dice10000-review.html"'}
    return flask.render_template("review.html", **about, style=style), saving


def _after(action: str, saved: SavedGame) -> SavedGame:
    """The game after the step that the request's form describes."""
    log, form = GameLog(saved), request.form
    if action in ("undo", "redo"):
        (log.undo if action == "undo" else log.redo)(1)
        return log.saved()
    if "turn" in form:
        with beside("points"):
            turn = parse.whole(form["turn"], "the turn", 1, MAX_TURNS)
            flask.g.is_redo_cut = not log.fix(turn, _result(action))
        return log.saved()
    if log.is_bots_turn:
        raise InputError("it is a bot's turn")
    if action == "throw":
        _throw(log, saved.real_dice)
    elif action in ("take", "fresh") and log.offer:
        log.answer(action)
    elif action in ("roll", "bank"):
        with beside("keep"):
            log.play(
                moves.tapped(
                    log.game.showing, form.getlist("die") or [*form.get("keep", "")], action
                )
            )
    else:
        with beside("points"):
            log.enter(_result(action))
    if action != "throw" or saved.real_dice:
        log.forget_undone()
    if action in ("roll", "take", "fresh") and not saved.real_dice:
        log.throw()
    return log.saved()


def _throw(log: GameLog, is_real: bool) -> None:
    if log.offer:
        raise InputError("take the offer or leave it first")
    with beside("dice"):
        typed = request.form.get("dice", "")
        log.throw(keyboard.read_throw_in_hand(typed, log.game) if is_real else ())


def _result(action: str) -> TurnResult:
    """The result that a button stands for: an ending, or the points that were typed."""
    text = action
    if action == "score":
        points, left = request.form.get("points", "").strip("+ "), request.form.get("left")
        if not points:
            raise InputError("enter the turn's points, or choose Farkle")
        text = f"+{points}/{left}" if left else f"+{points}"
    if not (result := TurnResult.read(text)):
        raise InputError("that is no step here")
    return result


def _let_bots_play(key: str, version: str, action: str) -> None:
    """Make the bots' next step, or all until a person's turn. Several pages may ask at once."""
    saved = site().games.open(key)
    if action == "watch" and version != version_of(saved):
        return
    analyst = site().games.analyst(saved)
    after = analyst.after_bots(saved, *([1] if action == "watch" else []), wait=True)
    if after.problem:
        raise InputError(after.problem)
    if after.value:
        with suppress(MovedOn):
            site().games.change(key, version_of(saved), lambda _: after.value)


def _dock(log: GameLog, saved: SavedGame) -> str:
    """Which controls the page has: those that the game waits for, or others that were asked for."""
    game, pad = log.game, request.args.get("pad")
    own = {str(s.turn) for s in game.history if not saved.players[s.player].is_bot}
    if saved.real_dice and request.args.get("fix") in own - {str(game.turns + 1)}:
        return "fix"
    if game.over:
        return "over"
    if log.is_bots_turn:
        return "bot"
    has_begun = game.showing or game.total or pad == "throw"
    if saved.real_dice and (pad == "score" or not has_begun):
        return "score"
    if log.offer:
        return "offer"
    if game.showing:
        return "keep"
    return "throw" if saved.real_dice else "cup"


def _replayed(saved: SavedGame) -> tuple[GameLog, list[int]]:
    """A game's log, and how many entries there were at the start of each turn."""
    log, starts = GameLog(saved), dict[int, int]()
    for then, _ in log.retraced():
        starts.setdefault(then.game.turns, len(then.entries))
    return log, list(starts.values())


def _about(saved: SavedGame, log: GameLog) -> dict[str, Any]:
    """What the table and the review both show of a game."""
    game, steps = log.game, dict[int, list[Step]]()
    for each in game.history:
        steps.setdefault(each.turn, []).append(each)
    first = game.history[0].player if game.history else game.player
    return {
        "saved": saved,
        "log": log,
        "game": game,
        "names": [player.name for player in saved.players],
        "order": [(first + gap) % game.players for gap in range(game.players)],
        "turns": [steps[turn + 1][-1] for turn in range(game.turns)],
        "trail": steps[max(steps)] if steps else [],
    }


class Chart(NamedTuple):
    """Everyone's chances at the start of each turn, as far as they are known by now."""

    lines: list[str]
    """By place, the points of a line in a square of 100 by 100."""
    now: Sequence[float]
    """By place, the last chances. Empty until they are known."""
    margin: float
    played: str
    waiting: Answer
    """The work that is still to do, or the problem with it."""


def _chart(analyst: Analyst, saved: SavedGame, starts: list[int], patience: float) -> Chart:
    last = analyst.chances(saved.entries[: starts[-1]], patience)
    answers = [*(analyst.chances(saved.entries[:start], 0) for start in starts[:-1]), last]
    known = {turn: each.value for turn, each in enumerate(answers) if each.value}
    width = max(len(starts) - 1, 2 * len(saved.players))
    lines = [
        " ".join(f"{100 * n / width:.1f},{100 - 100 * known[n].by_place[place]:.1f}" for n in known)
        for place in range(len(saved.players))
    ]
    margin, played = max(((each.margin, each.played) for each in known.values()), default=(0, ""))
    waiting = next((each for each in answers if not each.value), Answer())
    return Chart(lines, last.value.by_place if last.value else [], margin, played, waiting)
