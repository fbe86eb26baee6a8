"""The explorer, read as its page shows it and held against `advise`."""

import html
import re

import pytest

import sim
from tests.examples import PIG, SHORT

FINAL = sim.Rules.load(SHORT, final_round=True)


def move(page, **values):
    for name, value in values.items():
        slider, shown = page.locator(f"#{name}"), page.locator(f"#{name}-is")
        slider.fill("1")
        second = int(shown.inner_text().replace(",", ""))
        slider.fill("0")
        first = int(shown.inner_text().replace(",", ""))
        slider.fill(str((value - first) // (second - first)))


def is_banked(page, dice, total):
    row = page.locator("#hands li").nth(dice - 1).locator("span").all_inner_texts()
    for words in row:
        ends = [int(each.replace(",", "")) for each in re.findall(r"\d[\d,]*", words)]
        if "from" in words or "any" in words or total <= ends[-1]:
            return words.startswith("Bank")
    raise AssertionError(row)


@pytest.mark.parametrize(
    ("kind", "rules", "scores", "more"),
    [
        ("phone", FINAL, (1100, 1100), {}),
        ("laptop", FINAL, (1000, 1800), {}),
        ("phone", sim.Rules.load(SHORT, equal_turns=True), (900, 600), {"seat": 2}),
        ("laptop", sim.Rules.load(SHORT, rounds=3), (300, 600), {"seat": 1, "round": 3}),
        ("phone", PIG, (4, 9), {}),
    ],
)
def test_it_shows_what_advise_says(device, tmp_path, kind, rules, scores, more):
    solution, page = sim.solve(rules), device(kind, offline=True)
    solution.explorer.save(tmp_path / "explorer.html")
    page.goto((tmp_path / "explorer.html").as_uri())
    page.locator("#hands li").first.wait_for()
    move(page, score=scores[0], rival=scores[1], **more)
    assert page.locator("#chance").inner_text() == f"{solution.win_chance(*scores, **more):.2%}"
    totals = range(2, 20, 3) if rules is PIG else range(300, 1500, 150)
    for dice in {1, min(3, rules.dice), rules.dice}:
        for total in totals:
            advice = sim.advise(throwing=dice, total=total, scores=scores, rules=rules, **more)
            assert is_banked(page, dice, total) == (advice.moves["action"][0] == "bank")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_near_a_final_round_it_shows_sets_that_are_no_thresholds(device):
    solution, page = sim.solve(FINAL), device("phone")
    page.set_content(solution.explorer.html)
    page.locator("#hands li").first.wait_for()
    move(page, score=1100, rival=1100)
    lowest, thrown_on = (each(3)[1100][1100] for each in (solution.thresholds, solution.throw_on))
    totals = lowest - 50, lowest, thrown_on, thrown_on + 50
    assert [is_banked(page, 3, total) for total in totals] == [False, True, False, True]


def test_it_draws_itself_in_a_notebook(device):
    page = device("laptop", offline=True)
    page.set_content(sim.solve(SHORT).explorer._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("#hands li").first.wait_for()
    frame.get_by_role("button", name="Your score: more").press("Enter")
    assert frame.locator("#chance").inner_text() == f"{sim.solve(SHORT).win_chance(50, 0):.2%}"


@pytest.mark.usefixtures("undrawn")
def test_solve_writes_it_with_names_as_text(write, tmp_path):
    solution = sim.solve(write("a<b>.toml", "target = 1500"), loadout="odd", out="out")
    page = (tmp_path / "out" / "explorer.html").read_text("utf-8")
    assert page == solution.explorer.html and html.escape("a<b>.toml") in page
    assert "http" not in page.partition('id="tables"')[0]


@pytest.mark.parametrize("rules", ["classic", "playmonster"])
def test_it_has_every_score_in_under_2_mb(rules):
    page = sim.solve(rules).explorer.html
    assert len(page.encode()) < 2_000_000 and "To keep this file small" not in page
