"""Advice on any position, with no game. The address holds it, and each move links to the next."""

import re
from functools import partial
from typing import Any, NamedTuple

import flask
from flask import request
from flask.typing import ResponseReturnValue

from sim.base import parse
from sim.base.limits import MAX_PLAYERS, MAX_POINTS
from sim.base.progress import waiting
from sim.model import moves as packed
from sim.model.course import after_turn, terms_of
from sim.model.hands import throws_of
from sim.model.situations import Situations
from sim.policy.described import with_clock
from sim.questions.advice.adviser import Adviser
from sim.questions.advice.choice import Choice, Option
from sim.questions.advice.command import advise
from sim.questions.advice.result import Position, RatedMove
from sim.rulebook.dice import Loadout, places_of
from sim.rulebook.ruleset import Rules
from sim.rulebook.throws import Ending
from sim.solver.exactness import is_two_at_hand, why_no_estimate
from sim.web import moves
from sim.web.menu import BadField, Fields, beside
from sim.web.site import here, site
from sim.web.worker import Answer

routes = flask.Blueprint("advice", __name__)

_FIELDS = {"--total": "total", "--scores": "scores", "score": "scores", "--farkles": "farkles"}
_FIELDS |= {"open": "open", "seat": "seat", "round": "round", "total": "total"}
"""The field that a refusal belongs beside, by a word that it holds."""
_NEW_TURN = dict.fromkeys(("dice", "thrown", "total", "left", "aside", "open", "offer"))
_NEW_TURN |= dict.fromkeys(("afresh", "solve"))


class Advised(NamedTuple):
    """A position with its best moves, or else with the words for how its throw ends the turn."""

    position: Position
    counsel: moves.Counsel | None
    ending: str
    can_solve: bool
    """Whether win chances could be had instead, after a long solve."""


@routes.get("/advice")
def page() -> ResponseReturnValue:
    if "afresh" in request.args:
        return flask.redirect(here(**_NEW_TURN))
    fields, menu = request.args, site().menu
    rules = menu.rules(fields)
    own, rivals = (menu.loadout(fields, side, rules) for side in ("own", "rival"))
    with beside("players"):
        players = parse.whole(fields.get("players", 2), "players", 2, MAX_PLAYERS)
    places = [place for place in range(rules.dice) if str(place) not in fields.get("aside", "")]
    # The last throw stays until another is typed, so that a score can be corrected under it.
    thrown = fields.get("dice", "").strip()
    if not (thrown or fields.get("offer")):
        thrown = fields.get("thrown", "")
    answer, problems = Answer(), {}
    try:
        if thrown or fields.get("offer"):
            asked = _position(fields, rules, players) | _in_hand(thrown, fields, own, places)
            may_wait = "solve" in fields
            job = partial(_advised, rules, own, rivals, asked, may_wait)
            worker = site().for_long_solves if may_wait else site().for_advice
            answer = worker.ask((rules, own, rivals, repr(asked)), job)
        if answer.problem:
            raise _in_the_pages_words(answer.problem)
    except BadField as error:
        problems[error.field] = moves.sentence(str(error))
    left = fields.get("left", rules.dice, type=int)
    return flask.render_template(
        "advice.html",
        fields=fields,
        rules=rules,
        terms=terms_of(rules),
        players=players,
        own=own,
        slots=[moves.name_of(own, n) for n in (places if own.kinds else range(rules.dice)[:left])],
        answer=answer,
        problems=problems,
        after=partial(_after, answer.value and answer.value.position),
        thrown=thrown,
    )


def _position(fields: Fields, rules: Rules, players: int) -> dict[str, Any]:
    """The keywords of `advise` for the form's scores, total and clock."""

    def numbers(field: str, name: str, count: int) -> list[int]:
        texts = [*fields.getlist(field), *[""] * count][:count]
        with beside(field):
            return [parse.whole(t.strip() or 0, name, -MAX_POINTS, MAX_POINTS) for t in texts]

    terms, asked = terms_of(rules), dict[str, Any]()
    asked["scores"] = numbers("scores", "a score", players)
    (asked["total"],) = numbers("total", "the turn's total", 1)
    if terms.farkle_counts > 1:
        asked["farkles"] = numbers("farkles", "a count of farkles", players)
    for name, matters in ("seat", terms.has_clock), ("round", terms.rounds):
        if matters and not fields.get(name):
            raise BadField(name, f"under these rules the {name} matters")
        asked[name] = fields[name] if matters else None
    if rules.grow_sets:
        asked["open_set"] = fields.get("open", "").strip() or None
    return asked


def _in_hand(thrown: str, fields: Fields, own: Loadout, places: list[int]) -> dict[str, Any]:
    """The keywords of `advise` for a throw of the dice in these places, or else for an offer."""
    if not thrown:
        return {"offered": True, "throwing": fields["offer"]}
    marks = parse.marks(thrown.lower())
    if not own.kinds:
        return {"dice": marks}
    if len(marks) != len(places):
        raise BadField("dice", f"give a face for each of the {len(places)} dice, or set it aside")
    return {"dice": [marks[places.index(n)] if n in places else "x" for n in range(len(own))]}


def _advised(
    rules: Rules, own: Loadout, rivals: Loadout, asked: dict[str, Any], may_wait: bool
) -> Advised:
    seated = rules.with_dice(own.kinds, rivals.kinds)
    with waiting("working out the advice"):
        can_win = not why_no_estimate(seated, len(asked["scores"]))
        to_win = can_win and (may_wait or is_two_at_hand(seated))
        how: dict[str, Any] = {"goal": "points", "seat": None, "round": None}
        if to_win:
            how = {"rival_loadout": rivals if rivals.kinds else None}
        advice = advise(**asked | how, rules=rules, loadout=own if own.kinds else None)
    position, measure = advice._position, "win chance" if to_win else "points"
    if not advice._rated:
        return Advised(position, None, advice._ending_text(), False)
    rated = advice._rated
    if not to_win:
        rated = Adviser(seated, 0).by_deciding_points(_choice(seated, asked, rated)) or rated
    counsel = moves.Counsel.of(rated, measure, position.rules, position.score)
    return Advised(position, counsel, "", can_win and not to_win)


def _choice(rules: Rules, asked: dict[str, Any], rated: list[RatedMove]) -> Choice:
    """The choice among these moves at the whole table, which advice in points leaves out."""
    step, numbers = terms_of(rules).step, throws_of(rules).hand_number
    table = Situations.at([score // step for score in asked["scores"]], asked.get("farkles", 0))
    options = [Option(m.keep, m.action, m.total // step, numbers[m.hand]) for m in rated]
    return Choice(with_clock(rules, table, asked["seat"], asked["round"]), options)


def _in_the_pages_words(problem: str) -> BadField:
    """A refusal of `advise` without its flags, beside the field that it is about."""
    field = next((field for word, field in _FIELDS.items() if word in problem), "dice")
    plain = re.sub(r" \([^()]*--[^()]*\)|[;.] [^;.]*--.*", "", problem)
    if "at least" in plain:
        plain += "; enter what the dice set aside have scored"
    return BadField("dice" if "states" in problem else field, plain.replace("--", ""))


def _after(position: Position, move: RatedMove | None) -> str:
    """The address of the position after a move, or after a throw that allows none."""
    rules, fields = position.rules, request.args
    if move and not move.banks:
        aside = {*range(rules.dice)} - {*position.places} | {*places_of(move.keep)}
        is_fresh = move.hand.dice == rules.dice or not position.loadout
        turn = {"total": move.total, "left": move.hand.dice}
        turn |= {"open": "".join(map(str, move.hand.open_set)) or None}  # type: ignore[dict-item]
        return here(**_NEW_TURN | turn | {"aside": None if is_fresh else "".join(map(str, aside))})
    terms, ending = terms_of(rules), position.throw().ending
    kind = packed.BANK if move else packed.WIPE if ending is Ending.WIPE else packed.FARKLE
    gain, count = move.total // terms.step if move else 0, fields.get("farkles", 0, type=int)
    score, count = after_turn(terms, position.score // terms.step, count, kind, gain)
    round = fields.get("round", 0, type=int)
    if score >= terms.goal or ending is Ending.SIX_ALIKE or 0 < terms.rounds == round:
        return here(**_NEW_TURN, scores=None, farkles=None, round=None)
    return here(
        **_NEW_TURN,
        scores=[score * terms.step, *fields.getlist("scores")[1:]],
        farkles=[count, *fields.getlist("farkles")[1:]] if terms.farkle_counts > 1 else None,
        round=round + 1 if round else None,
    )
