import dataclasses
import sys
from pathlib import Path

import numba
import pytest

import sim
import strategies
from sim.bot.kinds import Strategy
from sim.policy.points import PointsPolicy
from sim.roster.naming import Resolver
from sim.rulebook.keys import CLASSIC
from sim.usercode.fingerprint import cache_key, fingerprint

SOURCE = """
    from sim import strategy

    LIMIT = 300

    def limit(turn):
        return LIMIT + turn.dice

    @strategy
    def bot(turn, extra=0):
        "Plays."
        return turn.total >= limit(turn) + extra  # or not

    @bot.keep
    def rate(turn):
        return turn.points
"""


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("LIMIT = 300", "LIMIT = 350", True),
        ("+ turn.dice", "- turn.dice", True),
        ("extra=0", "extra=1", True),
        (">=", "> ", True),
        ("turn.points", "turn.total", True),
        ("Plays.", "Plays well.", False),
        ("# or not", "\n\n", False),
        ("LIMIT = 300", "LIMIT = 300; UNUSED = 1", False),
    ],
)
def test_only_what_could_change_play_changes_the_fingerprint(write, old, new, changes):
    before = Resolver().one(write("a.py", SOURCE)).fingerprint()
    after = Resolver().one(write("b.py", SOURCE.replace(old, new))).fingerprint()
    assert (before != after) == changes


@pytest.mark.parametrize(
    "data",
    [
        "pd.Series([{}])",
        "pd.DataFrame(dict(name=['a'], total=[{}]))",
        "types.SimpleNamespace(total={})",
        "collections.deque([{}])",
        "collections.defaultdict(lambda: {})",
        "fractions.Fraction({}, 7)",
        "type('Rule', (), dict(__call__=lambda self: {}))()",
        "(np.add, np.array([{}, None]))",
    ],
)
def test_data_of_any_kind_counts(write, data):
    def fingerprint(value):
        imports = "import collections, fractions, types, numpy as np, pandas as pd"
        source = SOURCE.replace("LIMIT = 300", f"{imports}; LIMIT = {data.format(value)}")
        return Resolver().one(write("a.py", source)).fingerprint()

    assert fingerprint(300) == fingerprint(300) != fingerprint(900)


@pytest.mark.parametrize(
    ("top", "limit"),
    [
        ("import lib.config", "lib.config.LIMIT"),
        ("from lib import config", "getattr(config, 'LIM' + 'IT')"),
        ("from lib import config", "vars(config)['LIMIT']"),
        ("from lib.config import LIMIT", "globals()['LIMIT']"),
        ("def late():\n import lib.config as c\n return c.LIMIT", "late()"),
        ("from lib.config import LIMIT\ndef f(): pass\nf.limit = LIMIT", "f.limit"),
        ("from lib.config import LIMIT\nf = functools.cache(lambda: 0)\nf.n = LIMIT", "f.n"),
        (
            "from lib.config import LIMIT\n_b = sim.strategy(abs)\n_b.n = LIMIT",
            "_b.n",
        ),
        ("from lib.config import LIMIT\n_b = sim.strategy(abs)\n_b._n = LIMIT", "_b._n"),
        ("from lib.config import LIMIT\nf = functools.cache(lambda: 0)\nf._n = LIMIT", "f._n"),
        ("from importlib import import_module as load", "load('lib.config').LIMIT"),
        ("from lib import config\nclass C:\n n = config.LIMIT", "C.n"),
        ("from lib import config\nclass E(enum.Enum):\n A = config.LIMIT", "E.A.value"),
    ],
)
def test_a_value_counts_however_it_is_reached(write, top, limit):
    def fingerprint(value):
        write("lib/config.py", f"LIMIT = {value}")
        bot = f"@sim.strategy\ndef bot(turn):\n    return turn.total >= {limit}"
        file = write("a.py", f"import enum, functools, sim\n{top}\n{bot}")
        return Resolver().one(f"{file}:bot").fingerprint()

    assert fingerprint(300) == fingerprint(300) != fingerprint(900)


@pytest.mark.parametrize(
    ("limit", "whole"),
    [
        ("max(math.pi, np.inf)", True),
        ("int(open('limit.txt').read())", False),
        ("int(os.environ['LIMIT'])", False),
        ("np.load('limits.npy')[0]", False),
        ("LOCK.locked()", False),
    ],
)
def test_what_may_depend_on_more_than_it_shows_is_not_cached(write, limit, whole):
    top = "import math, os, threading, numpy as np\n    LOCK = threading.Lock()"
    source = SOURCE.replace("LIMIT = 300", top).replace("LIMIT + turn.dice", limit)
    assert bool(cache_key(Resolver().one(write("a.py", source)))) == whole


@pytest.mark.parametrize("kind", [Strategy, type("Mine", (Strategy,), {"__module__": __name__})])
def test_a_bots_private_attributes_count_and_its_label_does_not(kind):
    bot = kind(lambda turn: True)
    bot._limit = 300
    before = bot.fingerprint()
    assert bot.named("other").fingerprint() == before
    bot._limit = 900
    assert bot.fingerprint() != before


def test_compiled_code_follows_a_value_in_a_nested_module(write, monkeypatch, caplog):
    write("deep/config.py", "LIMIT = 300")
    monkeypatch.syspath_prepend(Path.cwd())
    import deep.config

    for name in ("deep", "deep.config"):
        module = sys.modules.pop(name)
        monkeypatch.setitem(sys.modules, name, module)
    bot = sim.strategy(lambda t: t.total >= deep.config.LIMIT + 0 * t.score * t.rival)
    for deep.config.LIMIT, rate in [(300, 0.5), (1000, 1 - 0.712038)]:
        assert sim.evaluate([bot, "threshold"]).results["win_rate"][0] == pytest.approx(rate, 1e-5)
    assert not caplog.text


def test_changes_to_this_package_leave_fingerprints_alone(monkeypatch):
    def fingerprints():
        bots = [strategies.threshold(350), sim.most_points("quick"), strategies.catch_up]
        return [bot.fingerprint() for bot in bots]

    before = fingerprints()
    later = dataclasses.make_dataclass(
        "Later", [("new_key", int, 0)], bases=(sim.Rules,), frozen=True, kw_only=True
    )
    monkeypatch.setattr(sim.Rules, "__dataclass_fields__", later.__dataclass_fields__)
    monkeypatch.setattr(sim.Rules, "__init__", later.__init__)
    monkeypatch.setattr(sim.Rules, "new_key", 0, raising=False)
    monkeypatch.setitem(CLASSIC, "new_key", 0)
    monkeypatch.setattr(
        "sim.questions.bots.makers.PointsPolicy",
        type("Renamed", (PointsPolicy,), {"__module__": "sim"}),
    )
    monkeypatch.setattr(
        strategies.threshold._function, "__code__", (lambda turn, bank_at: 0).__code__
    )
    assert fingerprints() == before


def test_a_fingerprint_is_the_same_in_every_version_of_python(write):
    source = """
        import collections, dataclasses, enum, sim
        from typing import TYPE_CHECKING

        if TYPE_CHECKING:
            from sim import Game

        Pair = collections.namedtuple("Pair", "low high")
        BAR = lambda n: [(a, b) for a, b in [Pair(n, 1)]][0][0]

        class Mood(enum.Enum):
            CALM = 1

        @dataclasses.dataclass
        class Player:
            bar: int = 300

            def move(self, game: "Game", rng):
                "Plays."
                self.last = f"{game.total!r:>{BAR(4)}} {'so far'}", Mood.CALM, Pair(1, 2)
                return game.legal_moves()[game.total >= BAR(self.bar)]
    """
    assert Resolver().one(write("a.py", source)).fingerprint() == "bf0a93c58df5d49ab260b498"


def test_compiling_a_helper_changes_nothing():
    helper = numba.njit(lambda total: total + 50)
    before = fingerprint(helper)
    assert (helper(300), fingerprint(helper)) == (350, before)
