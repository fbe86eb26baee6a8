"""How long the table in a browser keeps its user waiting, once the rules are solved."""

import http.client
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import count
from urllib.parse import urlencode, urlsplit

from benchmarks.baselines import Yardstick
from benchmarks.measuring import Comparison, seconds

_TURNS = 60
_THROWS = "112335", "111234", "155234", "222346", "123346", "445566"


class Visitor:
    """Asks a server for what the page's script would, and waits until nothing is pending."""

    def __init__(self, address: str) -> None:
        self._server, self.path, self.page = http.client.HTTPConnection(address), "", ""

    def get(self, path: str) -> None:
        self._server.request("GET", path)
        self.path, self.page = path, self._server.getresponse().read().decode()
        if "data-pending" in self.page:
            time.sleep(0.3)
            self.get(path)

    def post(self, path: str, **fields: str) -> None:
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        self._server.request("POST", path, urlencode(fields), form)
        answer = self._server.getresponse()
        problem = answer.read()
        assert answer.status == 303, problem
        self.get(answer.headers["Location"])

    def tap(self, action: str, **fields: str) -> float:
        """The seconds from a step to the page that shows it, with its chances or its advice."""
        version = re.findall(r'name="at" value="(\w+)"', self.page)[0]
        return seconds(partial(self.post, self.path, at=version, do=action, **fields))


def page(yardstick: Yardstick | None) -> Iterator[Comparison]:
    """Each run is a new game or new positions, so that no answer is one that was remembered."""
    command = [sys.executable, "-m", "sim", "serve", "--port", "0", "--no-browser"]
    with (
        tempfile.TemporaryDirectory() as games,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"DICE10000_GAMES": games}
        ) as server,
    ):
        try:
            assert server.stdout
            yield from _waits(Visitor(urlsplit(server.stdout.readline().strip()).netloc))
        finally:
            server.kill()


def _waits(visitor: Visitor) -> Iterator[Comparison]:
    runs = count(1)

    def game(*, advised: bool) -> float:
        visitor.post("/new", person0="Ann", person1="Bo", dice="real", once=str(next(runs)))
        taps, advice = [], []
        for turn in range(_TURNS):
            advice.append(visitor.tap("throw", dice=_THROWS[turn % len(_THROWS)]))
            taps.append(visitor.tap("score", points="300") if turn % 3 else visitor.tap("farkle"))
        return _nearly_slowest(advice if advised else taps)

    def positions(**fields: object) -> float:
        rival = 50 * next(runs)
        asked = (
            urlencode({"scores": [100 * n, rival], "dice": "112335", **fields}, doseq=True)
            for n in range(20)
        )
        return _nearly_slowest([seconds(partial(visitor.get, f"/advice?{q}")) for q in asked])

    loaded = partial(positions, preset="kingdom-come", own=["weighted", "weighted", "odd"])
    positions(), loaded()  # which solves the rules
    tap, advice = ("the aim", lambda: 0.1), ("the aim", lambda: 0.3)
    for what, ours, aim in [
        (f"a tap in a game of {_TURNS} turns", partial(game, advised=False), tap),
        ("exact advice in that game", partial(game, advised=True), advice),
        ("exact advice on any position", positions, advice),
        ("the same with three loaded dice", loaded, advice),
    ]:
        yield Comparison(f"{what}, 95th percentile", "s", ours, *aim, at_most=1)


def _nearly_slowest(waits: list[float]) -> float:
    return sorted(waits)[len(waits) * 19 // 20 - 1]
