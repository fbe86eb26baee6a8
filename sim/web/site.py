"""What all the pages of one server share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import flask

from sim.bot.kinds import Bot
from sim.rulebook.ruleset import Rules
from sim.web.games import Games
from sim.web.menu import Menu
from sim.web.worker import Worker


class Site:
    """A server's menu, its games, and the workers for positions that belong to no game."""

    def __init__(self, rules: Rules, bots: Sequence[Bot] = (), named: Sequence[Path] = ()) -> None:
        self.menu, self.games = Menu(rules, bots), Games(bots, named)
        self.for_advice, self.for_long_solves, self.for_practice = Worker(), Worker(), Worker()
        self.link = ""
        """The address for other devices, if the server is shared."""


def site() -> Site:
    """The site of the request in hand."""
    found: Site = flask.current_app.extensions["site"]
    return found


def here(**changed: Any) -> str:
    """The address of the page in hand, with some fields changed. None leaves a field out."""
    fields = flask.request.args.to_dict(flat=False) | changed
    kept = {name: value for name, value in fields.items() if value not in (None, [""])}
    return f"{flask.request.path}?{urlencode(kept, doseq=True)}"
