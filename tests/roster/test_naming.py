import pytest

import sim
from sim.roster import specs
from sim.roster.naming import Resolver
from strategies import expected_value, threshold

FILE = """
    from sim import strategy
    from strategies import threshold

    @strategy
    def my_bot(turn, bank_at=300, eager=False, weight=0.5):
        return turn.total >= bank_at

    steady = threshold(350)

    class Human:
        def move(self, game, rng):
            return game.legal_moves()[0]
"""


def labels(*given):
    return [bot.label for bot in Resolver().bots(given)]


def test_names_are_as_typed_with_ranges_expanded_and_repeats_numbered():
    assert labels(
        "Optimal", "threshold:200..300..50", "threshold:250", threshold(350), expected_value
    ) == [
        *("Optimal", "threshold:200", "threshold:250", "threshold:300", "threshold:250#2"),
        *("threshold:350", "expected-value"),
    ]


def test_a_file_or_folder_is_the_bots_defined_there_and_every_name_is_accepted_back(write):
    write("ma classe/zoë 1.py", FILE)
    names = labels("ma classe", "ma classe/zoë 1.py:my_bot")
    assert [name.partition(":")[2] for name in names] == ["my_bot", "steady", "Human", "my_bot#2"]
    assert [Resolver().one(name).name for name in names] == ["my_bot", "steady", "Human", "my_bot"]


def test_arguments_by_position_and_name(write):
    file = write("a.py", FILE)
    bots = Resolver().bots(f"{file}:MY-BOT:1k,Eager=yes,weight=0.1..0.3..0.1")
    assert [bot.parameters for bot in bots] == [
        {"bank_at": 1000, "eager": True, "weight": weight} for weight in (0.1, 0.2, 0.3)
    ]


def test_a_windows_drive_letter_is_part_of_the_path():
    spec = specs.parse(r"C:\My Bots\a.py:chaser:bank_at=400")
    assert (spec.file, spec.name, str(spec.arguments[0])) == (
        r"C:\My Bots\a.py",
        "chaser",
        "bank_at=400",
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("treshold", "did you mean 'threshold'"),
        ("threshold:bank=3", "did you mean 'bank_at'"),
        ("threshold:1,000", "did you mean threshold:1000"),
        ("threshold:200..1,000..50", r"did you mean threshold:200\.\.1000\.\.50"),
        ("dice-threshold:1,000", "a comma separates"),
        ("threshold:1,2", "takes 1 parameter"),
        ("threshold:1,bank_at=2", "given twice"),
        ("threshold:high", "whole number"),
        ("threshold:", "empty argument"),
        ("threshold:200..500", "needs a step"),
        ("threshold:200..500..70", "do not land on 500"),
        ("threshold:500..200..50", "must rise"),
        ("threshold:1..1e15..1", "the limit is 20,000"),
        ("threshold:1.000..2.000..1", "ambiguous"),
        ("nowhere.py", "cannot read nowhere.py"),
        ("no/where", "no folder"),
        (3, "not a bot"),
    ],
)
def test_a_bad_name_says_what_is_wrong(name, message):
    with pytest.raises(sim.InputError, match=message):
        labels(name)


DICE_IN_A_FILE = """
import sim

@sim.strategy
def styled(turn, style="safe"):
    return turn.total >= 300

sly = styled @ "6xweighted"

@sim.prepared
def smuggler(rules):
    return sly
"""


def test_a_files_own_dice_show_in_the_bots_name(write):
    labels = [bot.label for bot in Resolver().bots(write("m.py", DICE_IN_A_FILE))]
    assert labels[:2] == ["m.py:styled", "m.py:sly@6xweighted"]
    assert Resolver().one(labels[1]).fingerprint() == Resolver().one("m.py:sly").fingerprint()
    with pytest.raises(sim.BotError, match="not its own"):
        sim.evaluate("m.py:smuggler", "threshold", rules=sim.Rules(target=500))


def test_an_at_sign_in_text_stays_text_unless_dice_follow(write):
    write("m.py", DICE_IN_A_FILE)
    for text in ("2@b", "me@example.org"):
        assert Resolver().one(f"m.py:styled:style={text}").parameters == {"style": text}
    assert Resolver().one("m.py:styled:safe@odd").parameters == {"style": "safe"}
    for name in ("m.py:styled:safe@wieghted", "threshold:300@wieghted"):
        with pytest.raises(sim.InputError, match="did you mean 'weighted'"):
            Resolver().one(name)
