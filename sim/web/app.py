"""The application: its pages, who may ask for them, and what becomes of bad input."""

import secrets
import time

import flask
import segno
from flask import render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from sim.base import prose
from sim.base.errors import InputError
from sim.game.record import outcome
from sim.pages.formatting import rules_name
from sim.rulebook.words import in_words
from sim.web import advice_page, game_page, moves, new_game_page, practice_page
from sim.web.games import MovedOn
from sim.web.menu import HOUSE_RULES, BadField
from sim.web.site import Site, here, site

LARGEST_REQUEST = 16_384
"""In bytes, for a request's head and for its body."""
_NOT_FOUND = "There is nothing here. Open the address that the server printed when it started."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "style-src 'self' 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def new_secret() -> str:
    """The start of every path on a shared server."""
    return f"/{secrets.token_urlsafe(16)}"


def application(shared: Site, secret: str = "") -> flask.Flask:
    """The pages of a site. With no `secret`, they answer only to this computer's own names."""
    app = flask.Flask(__name__, static_url_path=f"{secret}/static")
    app.extensions["site"] = shared
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    # Another site could point a name of its own at this computer, and would then be same-origin.
    app.config["TRUSTED_HOSTS"] = None if secret else ["localhost", "127.0.0.1"]
    app.add_url_rule(f"{secret}/", "home", _home)
    for page in new_game_page, game_page, advice_page, practice_page:
        app.register_blueprint(page.routes, url_prefix=secret)
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    for kind in InputError, OSError:
        app.register_error_handler(kind, _refusal)
    app.register_error_handler(HTTPException, _bare_refusal)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals |= {"here": here, "menu": shared.menu, "house_rules": HOUSE_RULES}
    app.jinja_env.globals |= {"outcome": outcome, "places_kept": moves.places_kept}
    app.jinja_env.filters |= {
        "points": "{:,}".format,
        "percent": prose.percent,
        "shown": moves.shown,
        "dice_count": moves.dice_count,
        "sentence": moves.sentence,
        "rules_name": rules_name,
        "in_words": in_words,
        "day": lambda seconds: time.strftime("%d %b, %H:%M", time.localtime(seconds)),
    }
    return app


def _home() -> str:
    code = site().link and segno.make_qr(site().link).svg_data_uri(light="#fff")
    return render_template("home.html", games=site().games.listed(), link=site().link, code=code)


def _refuse_other_sites() -> None:
    """Refuse all that a browser asks on behalf of another site, but a link to the front page."""
    own = request.host_url.removesuffix("/")
    is_own = request.headers.get("Origin", own) == own
    is_own &= request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    is_link = request.endpoint == "home" and request.headers.get("Sec-Fetch-Dest") == "document"
    if not (is_own or is_link):
        flask.abort(403, "Another site cannot use this table. Open its address yourself.")


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    return response


def _refusal(error: Exception) -> ResponseReturnValue:
    """A message, which the page's script puts beside its field. A page that is loaded gets it."""
    message, status = moves.sentence(str(error)), 409 if isinstance(error, MovedOn) else 422
    if request.accept_mimetypes.best == "text/html":
        return render_template("refusal.html", message=message), status
    return {"field": error.field if isinstance(error, BadField) else "", "message": message}, status


def _bare_refusal(error: HTTPException) -> ResponseReturnValue:
    """Plain text, as the links of a page would give the secret away."""
    message = _NOT_FOUND if error.code == 404 else error.description or error.name
    return message, error.code or 500, {"Content-Type": "text/plain"}
