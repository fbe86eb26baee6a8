"""Rules from a .py file, through every place that keeps or sends them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import sim
from sim import InputError, Rules
from tests.examples import few_dice

OURS = """
    import sim
    from house import MOST_DICE

    print("loading")

    def two_fives(thrown, keeps):
        return keeps + [sim.Keep([5], 100)] if thrown[5] >= 2 else keeps

    def few_left(total, dice):
        return dice <= MOST_DICE

    rules = sim.Rules(target=1000, edit_keeps=two_fives, may_bank=few_left)
"""
RUN = "tournament", "threshold:300", "threshold:500", "--games", 200, "--seed", 1, "--jobs", 1


@pytest.fixture
def ours(write):
    write("our rules/house.py", "MOST_DICE = 2")
    return write("our rules/ours.py", OURS)


def as_json(run):
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_keys_go_on_top_and_printing_spoils_no_json(ours, cli):
    words = "--rules", ours, "--set", "single_one=200"
    keeps = as_json(cli("score", "155", *words, "--json"))["keeps"]
    assert {(*keep["dice"], keep["points"]) for keep in keeps} >= {(5, 100), (1, 200)}
    assert "The ours.py rules with single_one=200\n" in cli("rules", *words).stdout


def test_reading_the_file_loads_no_numba(ours):
    code = f"import sim, sys; sim.score('55', {ours!r}); sys.exit('numba' in sys.modules)"
    path = f"import sys; sys.path.insert(0, {str(Path(sim.__file__).parents[1])!r}); "
    subprocess.run([sys.executable, "-c", path + code], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("ours = sim.Rules()", "bad.py defines no rules"),
        ("rules = {'target': 5}", "bad.py: rules must be made by sim.Rules.*dict"),
        ("rules = sim.Rules", "the class itself"),
        ("rules = 1 / 0", r"bad.py raised ZeroDivisionError.*\n  bad.py, line 2: rules = 1 / 0"),
        ("rules = (", r"SyntaxError.*\n  bad.py, line 2"),
        ("raise SystemExit", "tried to exit"),
        ("rules = sim.Rules(targt=5)", r"bad.py: unknown rule key.*\n  bad.py, line 2"),
        (
            "rules = sim.Rules(may_bank=lambda t, d: 1 / 0)",
            r"bad.py: the rule may_bank.*\n.*line 2",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_line(write, line, why):
    with pytest.raises(InputError, match=why) as refusal:
        Rules.load(write("bad.py", f"import sim\n{line}\n"))
    assert not isinstance(refusal.value, sim.BotError)


def test_only_a_python_file_can_name_code(write, cli):
    toml = write("house.toml", 'may_bank = "ours.py:few_left"')
    for words in (["--rules", toml], ["--set", "edit_keeps=ours.py"]):
        run = cli("rules", *words)
        assert (run.returncode, "only a .py file" in run.stderr) == (2, True)


def test_the_command_repeats_the_run(ours, cli):
    first = as_json(cli(*RUN, "--rules", ours, "--set", "single_one=200", "--json"))
    assert "--rules 'our rules/ours.py' --set single_one=200 --games" in first["command"]
    assert as_json(cli(*shlex.split(first["command"])[3:], "--json")) == first


def test_a_file_without_functions_is_spelt_out(write):
    file = write("plain.py", "import sim\nrules = sim.Rules(target=500)")
    assert sim.solve(file).command == "python -m sim solve --set target=500"


def test_no_command_is_given_for_a_function_from_elsewhere(ours):
    for rules in (Rules(target=500, may_bank=few_dice), Rules.load(ours, may_bank=few_dice)):
        solution = sim.solve(rules)
        assert solution.command.startswith("# No command repeats this run")
        assert "may_bank=few_dice" in str(solution)


def test_an_edit_is_never_served_from_the_cache(ours, write):
    before = sim.solve(ours).first_player_win
    write("our rules/house.py", "MOST_DICE = 3")
    after = sim.solve(ours).first_player_win
    assert before != after == sim.solve(ours, no_cache=True).first_player_win


@pytest.mark.usefixtures("unrendered")
def test_resuming_is_refused_after_an_edit_that_changes_the_game(ours, write, cli):
    words = *RUN, "--rules", ours, "--out", "run"
    assert cli(*words).returncode == 0
    write(ours, OURS.replace("<= MOST_DICE", "< MOST_DICE + 1"))
    assert cli(*words, "--resume").returncode == 0
    write(ours, OURS.replace("[5], 100", "[5], 150"))
    run = cli(*words, "--resume")
    assert (run.returncode, "edit_keeps has changed from two_fives" in run.stderr) == (2, True)


@pytest.mark.usefixtures("unrendered")
def test_a_saved_run_needs_no_file(ours, cli):
    first = as_json(cli(*RUN, "--rules", ours, "--out", "run", "--json"))
    rules = Rules.load(ours)
    Path(ours).unlink()
    assert sim.replay("run", game=7).game.rules == rules
    saved = sim.report("run")
    assert json.loads(json.dumps(saved.to_dict())) == first
    assert "under ours.py rules, with seed" in " ".join(str(saved).split())
    assert sim.solve(saved.rules).command.startswith("# No command")
    with pytest.raises(InputError, match="give its function again"):
        Rules.load(saved.rules, single_one=200)


def test_a_bots_trial_gets_the_rules(ours, write):
    bot = """
        import sim

        @sim.prepared
        def checks(rules):
            assert sim.score("255", rules) == 100 and not rules.may_bank.allows(300, 3)
            return sim.strategy(lambda turn: True)
    """
    assert not sim.bots([write("bot.py", bot)], rules=ours, jobs=1).failures


def test_a_learner_keeps_the_rules(ours):
    learner = sim.learn(rules=ours, games=200, seed=1)
    learner.save("learner.npz")
    assert sim.Learner.load("learner.npz").rules == Rules.load(ours)
    assert len(sim.evaluate(["learner.npz", "threshold"], rules=ours).results) == 2
