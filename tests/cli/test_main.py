import contextlib
import json
import os
import pty
import subprocess
import sys

import pytest

import sim
from sim.cli import arguments
from sim.cli.commands import COMMANDS

SHORT = "--set", "target=1500"


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        ("tournament threshold optimal --games 1e3", "seed rules games unfinished standings"),
        ("turns threshold --turns 1k", "mean farkle_rate histogram"),
        ("score 1,1,5", "points keeps"),
        ("rules", "rules"),
        ("bots", "bots"),
        ("solve --jobs 1", "first_player_win turn_points bank_at residual"),
        ("evaluate threshold optimal", "results unfinished"),
        ("audit threshold", "win_rate_vs_optimal win_rate_vs_best_response mistakes"),
        ("audit random --games 50", "win_rate_vs_optimal ci_low ci_high"),
        (
            "sweep threshold:200..400..100 --against threshold optimal --players 3 --games 99",
            "exact rows best",
        ),
        ("sweep threshold:200..400..100 --against SELF", "exact rows best"),
        ("sweep --against casual --players 2 3 threshold:200..400..100", "exact rows best"),
        ("tune threshold --trials 4", "bot win_rate"),
        ("advise 1 1 5 --scores 1,000 500 --total 300", "moves"),
        ("advise 234 --total 150", "moves"),
        ("advise --throwing 3 --total 400 --scores 500 --goal turns", "moves goal"),
        ("solve --players 1", "turns turn_points bank_at"),
        ("evaluate threshold", "turns"),
    ],
)
def test_each_command_prints_a_report_or_one_json_object(cli, words, fields):
    text, data = cli(*words.split(), *SHORT), cli(*words.split(), *SHORT, "--json")
    assert (text.returncode, data.returncode) == (0, 0)
    assert text.stdout.strip() and text.stdout.isascii() and "\x1b" not in text.stdout
    assert set(fields.split()) <= json.loads(data.stdout).keys()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("turnament", "did you mean 'tournament'"),
        ("tournament treshold optimal", "did you mean 'threshold'"),
        ("tournament threshold", "at least 2 bots"),
        ("tournament --games 0", "games must be from 1"),
        ("tournament --games 1 --games 2", "--games is given twice"),
        ("tournament --game 1", "did you mean '--games'"),
        ("tournament --players 13", "from 2 to 12"),
        ("tournament --exact --games 5", "--games has no effect"),
        ("tournament --force", "--force needs --out"),
        ("dice --force", "--force needs --out"),
        ("tournament --resume", "--resume needs --out"),
        ("tournament --keep-games", "--keep-games needs --out"),
        ("tournament threshold:1..5000..1", "--tables"),
        ("tournament expected-value:0 threshold", "depth must be from 1"),
        ("score 1 7", "a die must be from 1 to 6, not 7"),
        ("score", "required"),
        ("score 1 --seed 2", "score takes no --seed"),
        ("rules --rules clasic", "did you mean 'classic'"),
        ("rules --set entri=5", "did you mean 'entry'"),
        ("rules --set entry=5 --set ENTRY=6", "entry is given twice"),
        ("rules --set entry", "KEY=VALUE"),
        ("rules --set four_of_a_kind=+1000", "reads as a bonus"),
        ("rules --set entry=5 entry=6", "entry is given twice"),
        ("play --target 5000", "write --set target=VALUE"),
        ("solve --winning-score=5000", "write --set target=VALUE"),
        ("play --dice 5", "write --set dice=VALUE"),
        ("play --players 3", "did you mean '--people'"),
        ("solve --output x", "did you mean '--out'"),
        ("play --stakes 5", "choose from"),
        ("card", "did you mean 'solve'"),
        ("compute", "choose from"),
        ("compare --vary target=1..1000000..1", "1,000,000 rule sets, and the limit is 100"),
        ("compare --vary four_of_a_kind=+500..+1000..500", "reads as a bonus"),
        ("rules extra", "unrecognized"),
        ("solve --out=", "a path is empty"),
        ("solve --set target=500 --set entry=50k", "no game to solve"),
        ("rules --rules ~nobody9/x.toml", "cannot read"),
        ("report nowhere", "no saved run"),
        ("bots nowhere", "neither a folder nor a file"),
        ("advise --total 300", "or --throwing N"),
        ("advise 1 --scores -1,000 0", "score must be from 0"),
    ],
)
def test_bad_input_gets_one_line_and_exit_code_2(cli, words, message):
    run = cli(*words.split())
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert message in run.stderr


@pytest.mark.parametrize(
    "words",
    [
        "--set target=500 entry=300 threshold:bank_at=300 casual",
        "threshold:bank_at=300 --set=target=500 entry=300 casual",
    ],
)
def test_one_set_takes_several_keys_and_bots_may_follow(words):
    found = arguments.read(["evaluate", *words.split()])[1]
    assert found == {
        "set": ["target=500", "entry=300"],
        "first": ["threshold:bank_at=300", "casual"],
    }


@pytest.mark.parametrize("words", [["Mum,Big Al"], ["Mum,", "Big Al"], ["Mum", "Big Al"]])
def test_people_are_parted_by_commas_or_spaces(words):
    assert arguments.read(["play", "--people", *words])[1]["people"] == ["Mum", "Big Al"]


def test_a_comparison_notes_only_a_key_that_does_nothing_in_any_rule_set(cli, caplog):
    words = "compare", "--set", "target=500", "straight=900", "--games", 100, "--no-skill"
    words += "--bot", "threshold"
    assert cli(*words, "--vary", "dice=5,6").returncode == 0
    assert "no effect" not in caplog.text
    assert cli(*words, "--vary", "dice=4,5").returncode == 0
    assert caplog.text.count("straight has no effect") == 1


def test_an_error_in_a_bot_shows_its_line_and_no_traceback(cli, write):
    file = write("a.py", "import sim\n@sim.strategy\ndef a(turn):\n    return turn.total > oops\n")
    run = cli("tournament", file, "threshold", *SHORT)
    assert run.returncode == 2
    assert run.stderr.splitlines()[1:] == ["  a.py, line 4: return turn.total > oops"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_a_function(cli, name):
    assert "--json" in cli(name, "--help").stdout
    assert name in cli("--help").stdout
    assert callable(getattr(sim, name))


def test_every_public_name_exists():
    assert all(getattr(sim, name) for name in sim.__all__)
    assert dir(sim) == sim.__all__
    assert "__version__" in sim.__all__
    assert "rl" not in sim.__all__


@pytest.mark.parametrize(
    "words",
    [["--help"], ["score", "115"], ["score", "j11xxx", "--loadout", "devils-head"], ["rules"]],
)
def test_quick_commands_load_no_heavy_library(words):
    command = [sys.executable, "-X", "importtime", "-m", "sim", *words]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "sim.cli.main" in imports
    assert not {"numpy", "numba", "pandas"} & set(imports)


def test_a_users_own_strategies_file_in_a_console_that_is_not_utf8(start, write):
    write(
        "strategies.py", "import sim\n@sim.strategy\ndef 熊(turn):\n    return turn.total > 300\n"
    )
    write("random.py", "raise SystemExit('the library is hidden')")
    run = start(
        "tournament",
        "strategies.py",
        "threshold",
        *SHORT,
        "--games",
        9,
        env={"PYTHONIOENCODING": "cp437"},
    )
    assert "strategies.py:\\u718a" in run.communicate()[0]


def test_a_narrow_terminal_without_colour_breaks_no_number(start, cli):
    words = "tournament", "threshold:200..800..100", *SHORT, "--games", "1000", "--seed", "1"
    screen, terminal = pty.openpty()
    run = start(*words, stdout=terminal, env={"COLUMNS": "40", "NO_COLOR": "1", "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux says that the terminal has closed
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert run.wait() == 0
    assert b"\x1b" not in shown
    assert max(map(len, shown.decode().splitlines())) <= 40
    assert {word for word in cli(*words).stdout.split() if word.endswith("%")} <= set(
        shown.decode().split()
    )


def test_play_leaves_cleanly_at_the_end_of_input(start):
    run = start("play", "threshold", *SHORT, "--seed", 1, "--json")
    out, errors = run.communicate("r\n")
    assert (run.returncode, json.loads(out)["winner"]) == (0, None)
    assert "Leaving the game" in errors


@pytest.mark.parametrize(
    ("words", "extra"),
    [(["--scheduler", "127.0.0.1:1"], "dask"), (["--keep-games", "--out", "x"], "parquet")],
)
def test_a_missing_extra_is_named_with_its_install_command(cli, monkeypatch, words, extra):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    run = cli("tournament", *words)
    assert (run.returncode, f'pip install ".[{extra}]"' in run.stderr) == (2, True)


@pytest.mark.parametrize("words", ["help help", "--help --help", "help --version", "-h -h"])
def test_help_about_help_is_the_overview(cli, words):
    assert cli(*words.split()).stdout == cli("--help").stdout != ""


@pytest.mark.parametrize(
    "words",
    [
        "tournament threshold optimal --games 2000",
        "tournament threshold optimal --exact",
        "solve",
        "solve --players 1",
        "solve --players 3",
        "solve --players 4",
        "evaluate threshold optimal",
        "audit threshold",
        "audit threshold --games 50 --players 3",
        "sweep threshold:100..200..100",
        "tune threshold --trials 2",
        "compare --vary entry=0,200 --games 200",
        "advise 1 5 2 --scores 0 100 0 50",
        "record threshold optimal --games 5",
    ],
)
def test_no_cache_leaves_the_cache_empty(cli, tmp_path, monkeypatch, words):
    monkeypatch.setenv("DICE10000_CACHE", str(tmp_path))
    run = cli(*words.split(), "--set", "target=300", "dice=3", "--no-cache")
    assert (run.returncode, list(tmp_path.iterdir())) == (0, []), run.stderr
