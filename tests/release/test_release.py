"""What users wrote against a release, or stored with it, still works."""

import json
import shutil
from pathlib import Path

import pytest

import sim
from tests.release import programs

FIXTURES = Path(__file__).parents[1] / "fixtures" / "release-1"
RECORD = json.loads((FIXTURES / "record.json").read_bytes())


@pytest.fixture(autouse=True)
def among_the_stored_files(tmp_path, monkeypatch, undrawn):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "stored"))


def check_holds(now, then, path="", *, values=True):
    """Everything recorded is still there. Objects may have gained fields."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), path
        for key in then:
            check_holds(now[key], then[key], f"{path}.{key}", values=values)
    elif isinstance(then, list) and values:
        assert len(now) == len(then), path
        for place, pair in enumerate(zip(now, then, strict=True)):
            check_holds(*pair, f"{path}[{place}]")
    elif values:
        assert now == (pytest.approx(then, 1e-6, 1e-9) if type(then) is float else then), path


def as_json(result):
    return json.loads(json.dumps(result))


def check_signatures(signatures, recorded):
    for name, then in recorded.items():
        now = {parameter: rest for parameter, *rest in signatures[name]}
        for parameter, kind, default in then:
            assert now[parameter][0] == kind, (name, parameter)
            assert default in ("", now[parameter][1]), (name, parameter)
        by_position = [each[0] for each in then if each[1].startswith(("POSITIONAL", "BOT"))]
        assert list(now)[: len(by_position)] == by_position, name
        added = [now[parameter] for parameter in now.keys() - {each[0] for each in then}]
        assert all(default or kind == "COLUMN" for kind, default in added), name


def check_flags(recorded):
    now = programs.flags()
    for command, flags in recorded.items():
        assert set(flags) <= set(now[command])


def test_every_name_takes_the_arguments_that_it_took():
    check_signatures(programs.signatures(), RECORD["signatures"])


def test_every_command_takes_the_flags_that_it_took():
    check_flags(RECORD["flags"])


@pytest.mark.parametrize("command", RECORD["commands"], ids=lambda command: command[:40])
def test_a_command_prints_what_it_printed(command):
    values = command in programs.COMMANDS
    then = RECORD["commands"][command]
    if "--rules zilch" in then.get("command", ""):  # which has gained a final round of its own
        then = then | {"command": then["command"].replace(" --set final_round=true", "")}
    check_holds(programs.json_of(command), then, values=values)


@pytest.mark.parametrize("name", programs.PROGRAMS)
def test_a_seeded_program_gives_what_it_gave(name):
    check_holds(as_json(programs.PROGRAMS[name]()), RECORD["programs"][name])


def check_replays(run, bots=()):
    """Replay games of a run until every bot has played, and return the bots' names."""
    rows, seen = sim.report(run).game_rows.sample(frac=1, random_state=1), set()
    seated = rows.filter(like="bot_").astype(str)
    while (unseen := (~seated.isin(seen)).sum(axis=1)).any():
        row = rows.loc[unseen.idxmax()]
        replay = sim.replay(run, table=row["table"], game=row["game"], bots=bots)
        assert (replay.winner, replay.turns) == (row["winner"], row["turns"])
        assert replay.game.scores[:2] == (row["score_1"], row["score_2"])
        seen.update(replay.players)
    return seen


def test_a_stored_run_replays_with_every_kind_of_bot():
    assert check_replays("finished") == set(sim.report("finished").standings["bot"])


def test_a_stored_run_replays_with_bots_made_in_python():
    assert len(check_replays("made-in-python", programs.bots_made_in_python())) == 8


def test_a_stored_run_gives_no_command_for_bots_made_in_python():
    assert sim.report("made-in-python").command.startswith("# No command repeats this run")


def test_a_finished_run_resumes_as_itself():
    resumed = sim.tournament(programs.FIELD, out="finished", resume=True, **programs.RUN)
    check_holds(as_json(resumed.to_dict()), RECORD["commands"]["report finished"])


def test_an_unfinished_run_resumes_to_the_unbroken_result():
    options = {"games": 300, "rules": programs.RULES}
    resumed = sim.tournament(programs.FIELD, out="unfinished", resume=True, **options)
    check_holds(as_json(resumed.to_dict()), RECORD["unbroken"])
    assert sim.replay("unfinished", table=105, game=300).winner


@pytest.mark.parametrize(
    ("final_round", "wins"),
    [
        (False, {"casual": 777, "all-rivals": 1137, "optimal-3": 1086}),
        (
            True,
            {"casual": 520, "all-rivals": 647, "optimal": 630, "optimal#2": 597, "optimal#3": 606},
        ),
    ],
)
def test_the_bots_for_tables_keep_their_play(final_round, wins):
    """Saved runs know them by name alone. Only the table of last turns is new since a release."""
    rules, bots = sim.Rules(target=1000, final_round=final_round), [b.split("#")[0] for b in wins]
    result = sim.tournament(bots, players=len(bots), rules=rules, games=3000, seed=1)
    assert result.standings.set_index("bot")["wins"].to_dict() == wins
