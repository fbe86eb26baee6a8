"""The `serve` command."""

import errno
import ipaddress
import logging
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterable
from pathlib import Path

from sim.base import extras, parse
from sim.base.errors import InputError
from sim.base.files import PathLike, as_path
from sim.base.options import Count
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.storage.game_file import GameFile

_USUAL_PORT, _THIS_COMPUTER = 10_000, "127.0.0.1"


def serve(
    bots: Iterable[naming.BotLike] | naming.BotLike = (),
    *,
    port: Count | None = None,
    share: bool = False,
    resume: PathLike | None = None,
    no_browser: bool = False,
    rules: RulesLike = None,
) -> None:
    """Serve the table to a browser until Ctrl-C, and print its address first.

    `bots` and `rules` are offered on the page beside the built-in ones, and so is the saved game
    that `resume` names. Only this computer can reach it, unless it is to `share` with the local
    network, behind a link that cannot be guessed.
    """
    extras.require("web", "serve")
    from waitress.server import create_server

    from sim.web import app
    from sim.web.site import Site

    named: list[Path] = []
    if resume is not None:
        GameFile().open(resume)  # so that a file which holds no game is refused now
        named.append(as_path(resume))
    site = Site(Rules.load(rules), naming.Resolver().bots(bots), named)
    hosts, secret = (_local_addresses(), app.new_secret()) if share else ([_THIS_COMPUTER], "")
    with _listening("" if share else _THIS_COMPUTER, port) as listener:
        own, *links = (
            f"http://{h}:{listener.getsockname()[1]}{secret}/" for h in (_THIS_COMPUTER, *hosts)
        )
        site.link = links[0] if share else ""
        server = create_server(
            app.application(site, secret),
            sockets=[listener],
            threads=8,
            max_request_body_size=app.LARGEST_REQUEST,
            max_request_header_size=app.LARGEST_REQUEST,
        )
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
        print(links[0], flush=True)
        if share:
            _show_code(links)
        print("Every step is saved. Ctrl-C stops the server.", file=sys.stderr, flush=True)
        if not no_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[own], daemon=True).start()
        server.run()
    raise KeyboardInterrupt  # waitress returns only after one, which it swallows


def _listening(host: str, port: Count | None) -> socket.socket:
    """A socket on this port. With none, it has the usual one, or any if that is taken."""
    number = _USUAL_PORT if port is None else parse.whole(port, "the port", 0, 65_535)
    try:
        return socket.create_server((host, number))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return socket.create_server((host, 0))
        raise InputError(f"cannot serve on port {number}: {error.strerror}") from None


def _local_addresses() -> list[str]:
    """This computer's addresses on its networks, with those of a usual home network first."""
    import psutil

    cards = psutil.net_if_stats()
    found = [
        ipaddress.IPv4Address(each.address)
        for card, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if each.family == socket.AF_INET and card in cards and cards[card].isup
    ]
    usable = [each for each in found if not (each.is_loopback or each.is_link_local)]
    if not usable:
        raise InputError("--share needs a network, and this computer is on none")
    # Containers mostly have their networks at 172.
    return [str(each) for each in sorted(usable, key=lambda a: (a.packed[0] != 192, a.packed[0]))]


def _show_code(links: list[str]) -> None:
    import segno

    segno.make_qr(links[0]).terminal(sys.stderr, compact=True)
    print(
        "Anyone on your network who has this link can play, and see saved games.", file=sys.stderr
    )
    for link in links[1:]:
        print(f"On another of this computer's networks, it is {link}", file=sys.stderr)
