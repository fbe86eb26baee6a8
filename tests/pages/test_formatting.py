"""What rules from a file are called, and how rates are rounded."""

import dataclasses
import json
import pickle
import shlex
from pathlib import Path

import pytest

import sim
from sim.base.prose import percent
from sim.pages.formatting import interval
from sim.usercode.fingerprint import fingerprint

FAMILY = 'base = "playmonster"\ntarget = 1000\nfinal_round = false'


@pytest.fixture
def family(write):
    return write("home/family.toml", FAMILY)


@pytest.mark.parametrize(
    "words",
    [
        "rules",
        "solve",
        "solve --players 1",
        "turns threshold --exact",
        "evaluate threshold threshold:500",
        "audit threshold",
        "sweep threshold:200..300..100",
        "tune threshold --trials 2",
        "tournament threshold threshold:500 --exact",
    ],
)
def test_every_report_uses_the_files_name(cli, family, words):
    shown = cli(*words.split(), "--rules", family, "--set", "entry=100").stdout
    assert "family.toml rules with entry=100" in " ".join(shown.split())


def test_play_uses_the_files_name(family, monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda _: "quit")
    sim.play("threshold", rules=family, seed=1)
    assert "under family.toml rules," in capsys.readouterr().out


def test_equal_rules_keep_their_own_names(family, write):
    nameless = sim.Rules(**sim.Rules.load(family).to_dict())
    names = {
        family: "family.toml",
        write("club.toml", FAMILY): "club.toml",
        nameless: "playmonster",
    }
    for rules, name in names.items():
        solution = sim.solve(rules)
        assert f"under {name} rules" in str(solution)
        assert f"A card for {name} rules" in str(solution.card)


@pytest.mark.usefixtures("unrendered")
def test_a_saved_run_keeps_the_name_and_repeats_without_the_file(cli, family):
    rules = sim.Rules.load(sim.Rules.load(family, entry=100), target=1000)
    first = sim.tournament("threshold:200..300..100", games=20, rules=rules, seed=1, out="run")
    Path(family).unlink()
    assert "family.toml rules with entry=100," in str(sim.report("run"))
    again = cli(*shlex.split(first.command)[3:], "--json").stdout
    assert json.loads(again) == json.loads(json.dumps(first.to_dict()))


def test_the_name_is_no_part_of_the_rules(family):
    named = sim.Rules.load(family)
    plain = sim.Rules.load("playmonster", target=1000, final_round=False)
    assert named == plain == pickle.loads(pickle.dumps(named))
    for view in (hash, repr, str, sim.Rules.to_dict, dataclasses.asdict, fingerprint):
        assert view(named) == view(plain)


def test_rounding_never_makes_a_rate_certain():
    rates = 0, 1e-9, 0.00006, 0.99994, 0.99996, 1
    assert " ".join(map(percent, rates)) == "0.00% <0.01% 0.01% 99.99% >99.99% 100.00%"
    assert (percent(0.9996, 1), interval(0.99999, 1)) == (">99.9%", ">99.99 to 100.00%")
