import pytest

from sim.api.naming import Resolver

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
