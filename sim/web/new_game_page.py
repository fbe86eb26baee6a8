"""The page that sets a game up."""

import secrets

import flask
from flask import request
from flask.typing import ResponseReturnValue

from sim.base.errors import InputError
from sim.base.limits import MAX_PLAYERS
from sim.bot.kinds import Bot
from sim.game.dice import chosen_seed
from sim.game.legal import starting_scores
from sim.questions.play import seating
from sim.roster import naming
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules
from sim.solver.exactness import require_solvable
from sim.storage.saved_game import Player, SavedGame
from sim.web.menu import BadField, Fields, beside, chosen
from sim.web.site import site

routes = flask.Blueprint("new", __name__)

LONGEST_NAME = 24
_SOLVED_FOR = {"dynamic-programming": 2, "all-rivals": 2, "softmax": 2, "optimal-3": 3}
"""The built-in bots that need the game solved, and for how many players."""


@routes.get("/new")
def form() -> str:
    """The form as it was filled in so far, with a row added or removed if that was asked for."""
    fields, menu = request.args, site().menu
    rows = _rows(fields)
    if not rows:
        given = [(f"bot{n}", bot.label) for n, bot in enumerate(menu.own_bots)]
        bots = [] if fields.get("dice") == "real" else given or [("bot0", "")]
        people = [("person0", "")] if bots else [("person0", ""), ("person1", "")]
        fields = Fields([*fields.items(multi=True), *people, *bots])
        rows = _rows(fields)
    added = f"{fields.get('add')}{max(map(_number, rows)) + 1}"
    if fields.get("add") in ("person", "bot") and len(rows) < MAX_PLAYERS:
        rows = sorted([*rows, added], key=_order)
    return flask.render_template(
        "new_game.html",
        fields=fields,
        rules=menu.rules(fields),
        rows=[row for row in rows if row != fields.get("remove")],
        added=added,
        is_full=len(rows) >= MAX_PLAYERS and "remove" not in fields,
        longest_name=LONGEST_NAME,
        once=secrets.token_hex(8),
    )


@routes.post("/new")
def begin() -> ResponseReturnValue:
    fields, rules = request.form, site().menu.rules(request.form)
    rows = _rows(fields)
    people = [row for row in rows if row.startswith("person")]
    if not people or not 2 <= len(rows) <= MAX_PLAYERS:
        raise BadField(
            "players", f"a game takes 2 to {MAX_PLAYERS} players, with a person among them"
        )
    dice = {row: site().menu.loadout(fields, f"{row}-dice", rules) for row in rows}
    bots = naming.Resolver().bots(_bot(fields, row, rules, dice) for row in rows[len(people) :])
    players = [
        Player(_name(fields, row, n, len(people)), dice[row]) for n, row in enumerate(people)
    ]
    with beside("players"):
        players += [seating.as_player(bot, rules) for bot in bots]
    scores, names = list[int](), [player.name for player in players]
    for row, player in zip(rows, players, strict=True):
        if names.count(player.name) > 1:
            raise BadField(row, "two players have this name")
        with beside(f"{row}-score"):
            score = fields.get(f"{row}-score", "").strip() or 0
            scores += starting_scores([score], [rules.with_dice(player.loadout.kinds)])
    is_real = fields.get("dice") == "real"
    firsts = {"": 0 if is_real else None} | {row: place for place, row in enumerate(rows)}
    first = chosen(firsts, fields.get("first", ""), "first")
    saved = SavedGame(
        rules, players, chosen_seed(None), is_real, first, scores=scores if any(scores) else []
    )
    key = site().games.begin(saved, repr(list(fields.lists())))
    return flask.redirect(flask.url_for("game.page", key=key), 303)


def _rows(fields: Fields) -> list[str]:
    """The fields that each hold a player, such as person0 and bot3, in the order of play."""
    known = (f"{kind}{n}" for kind in ("person", "bot") for n in range(100))
    return [row for row in known if row in fields]


def _number(row: str) -> int:
    return int(row.removeprefix("person").removeprefix("bot"))


def _order(row: str) -> tuple[bool, int]:
    return row.startswith("bot"), _number(row)


def _name(fields: Fields, row: str, place: int, people: int) -> str:
    name = " ".join(fields[row].split())
    if len(name) > LONGEST_NAME:
        raise BadField(row, f"a name has at most {LONGEST_NAME} letters")
    return name or ("Player" if people == 1 else f"Player {place + 1}")


def _bot(fields: Fields, row: str, rules: Rules, dice: dict[str, Loadout]) -> Bot:
    """The bot of a row with its dice. One that would need too large a solve is refused here."""
    own = dice[row] if dice[row].kinds else Loadout()
    rivals = max((dice[other] for other in dice if other != row), key=lambda each: each.kinds)
    with beside(row):
        if not fields[row]:
            return seating.default_rival(rules, rivals, own)
        bot = chosen(site().menu.bots, fields[row], row)
        bot = bot @ own if own else bot
        if solved_for := bot.built_in and _SOLVED_FOR.get(bot.name):
            if solved_for > 2 and len(dice) != solved_for:
                raise InputError(f"{bot.name} plays only at a table of {solved_for}")
            require_solvable(rules.with_dice(dice[row].kinds, rivals.kinds), solved_for)
        return bot
