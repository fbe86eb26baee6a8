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
