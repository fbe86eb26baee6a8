"""A game on the page: it is the log of `play`, and it loses and doubles nothing."""

import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sim
from sim.base.progress import progress
from sim.web.menu import HOUSE_RULES
from tests.examples import EVERY_KEY, PIG, SHORT
from tests.web.visiting import Guest

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def guest():
    guest = Guest()
    guest.begin()
    return guest


def chances(guest):
    legend = re.search(r'<ul class="legend">.*?</ul>', guest.get().page, re.S)[0]
    return [float(each) / 100 for each in re.findall(r"([\d.]+)%", legend)]


def test_a_step_that_is_sent_twice_is_made_once(guest):
    version = guest.version
    answers = [guest.tap("score", points=600, at=version).status_code for _ in range(2)]
    assert (answers, guest.get().scores) == ([200, 409], [600, 0])
    version = guest.enter(300).version
    assert [guest.tap("undo", at=version).status_code for _ in range(2)] == [200, 409]
    guest.tap("redo")
    assert guest.scores == [600, 300]


def test_of_phones_that_enter_a_turn_at_once_only_one_does(guest):
    phones = [Guest(app=guest.app).get(guest.path) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda each: each.tap("score", points=100).status_code, phones))
    assert (sorted(answers), guest.get().scores) == ([200, *[409] * 5], [100, 0])


def test_a_set_up_that_is_sent_twice_begins_one_game(games_folder):
    guest = Guest()
    paths = {guest.begin(once=once).request.path for once in "aab"}
    assert len(paths) == len(list(games_folder.glob("*.json"))) == 2


def test_a_step_that_cannot_be_saved_is_not_made(guest, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("sim.base.files.move", full)
    assert "No space left" in guest.tap("score", points=600).json["message"]
    assert guest.get().scores == [0, 0]


def test_the_page_and_the_terminal_go_on_with_each_others_games(guest, monkeypatch, tmp_path):
    guest.enter(600).tap("throw", dice="115233")
    typed = iter(["b", "+100", "quit"] * 2)
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    assert sim.play(resume=True).game.scores == (700, 250)
    assert guest.tap("bank", die=[0]).status_code == 409
    assert guest.get().scores == [700, 250]
    sim.play(people=["Cy", "Di"], rules=SHORT, real_dice=True, save=tmp_path / "friday.json")
    assert "Cy 100 Di 0" in guest.get("/").text


def test_a_game_of_format_1_opens_and_a_damaged_one_is_left_alone(games_folder):
    games_folder.mkdir()
    shutil.copy(FIXTURES / "game-format-1.json", games_folder)
    (games_folder / "cut.json").write_text("dice10000 game")
    guest = Guest().get("/")
    assert "Ann 1,000 Bo 0 threshold:300@odd 300" in guest.text
    (link,) = guest.links(r">\s*<span><span class=\"entry")
    assert guest.client.get(link).status_code == 200


def test_a_solve_shows_its_progress_and_holds_no_turn_up(monkeypatch):
    begun, over = threading.Event(), threading.Event()

    def slow(*_):
        with progress("solving", 4, "groups") as advance:
            advance(1)
            begun.set()
            over.wait()
        raise sim.InputError("out of time")

    monkeypatch.setattr("sim.web.games.Coach", slow)
    guest = Guest()
    try:
        guest.begin()
        begun.wait()
        assert guest.enter(600, 0, 350).scores == [950, 0]
        assert "Solving…" in guest.text and 'value="0.25"' in guest.page
    finally:
        over.set()
    assert "Out of time." in guest.get().text


def test_a_turn_is_corrected_or_else_the_reason_is_given(guest):
    guest.enter(600, 0, 350).tap("score", points=450, turn=1)
    assert guest.scores == [800, 0]
    refused = guest.tap("score", points=1500, turn=1).json
    assert refused["field"] == "points" and "would have been over" in refused["message"]


@pytest.mark.parametrize(("points", "is_cut"), [(450, False), (1300, True)])
def test_a_correction_says_so_if_undone_turns_no_longer_fit(guest, points, is_cut):
    guest.enter(100, 200, 300, 400)
    for _ in range(3):
        guest.tap("undo")
    guest.tap("score", points=points, turn=1)
    assert ("redo stops before it" in guest.text) == is_cut


@pytest.mark.parametrize(
    ("action", "fields", "field"),
    [
        ("score", {"points": "475"}, "points"),
        ("score", {}, "points"),
        ("score", {"points": "100", "turn": "x"}, "points"),
        ("wipe", {}, "points"),
        ("throw", {"dice": "11"}, "dice"),
        ("bank", {"die": ["9", "x"]}, "keep"),
        ("take", {}, "points"),
        ("undo", {}, ""),
    ],
)
def test_a_bad_step_changes_nothing(guest, action, fields, field):
    version, refused = guest.version, guest.tap(action, **fields)
    assert (refused.status_code, refused.json["field"]) == (422, field)
    assert guest.get().version == version


def test_every_answer_to_a_house_rule_makes_a_game():
    guest = Guest()
    for name, rule in HOUSE_RULES.items():
        told = {
            guest.get("/new", **{name: answer}).text.split("in full")[1] for answer in rule.answers
        }
        assert len(told) == len(rule.answers), name


@pytest.mark.parametrize("keys", [{}, {"equal_turns": True}, {"rounds": 3}])
def test_the_chart_and_the_advice_mind_the_seat_and_the_round(keys):
    rules = sim.Rules.load(SHORT, **keys)
    clock = {"seat": 2 if keys else None, "round": 2 if rules.rounds else None}
    guest = Guest(rules)
    guest.begin(first="person1")
    guest.enter(600, 200, 0)
    own = sim.solve(rules).win_chance(200, 600, **clock)
    assert chances(guest) == pytest.approx([1 - own, own], abs=0.0005)
    guest.tap("throw", dice="111235")
    best = sim.advise("111235", scores=[200, 600], rules=rules, **clock).moves["value"][0]
    assert f"{best:.2%} to win" in guest.get().text and guest.page.count('class="worth"') == 3


@pytest.mark.parametrize("keys", [{"final_round": True}, {"rounds": 2}])
def test_estimated_chances_are_near_the_exact_ones(keys, monkeypatch):
    found = []
    for is_solved in True, False:
        monkeypatch.setattr("sim.web.chances.has_win_chances", lambda *_, known=is_solved: known)
        guest = Guest(sim.Rules(target=1000, dice=4, **keys))
        guest.begin(person2="Cy")
        found.append(chances(guest.enter(300, 600, 0, 750 if "final_round" in keys else 450)))
        assert ("Estimates, within" in guest.text) != is_solved
    assert found[1] == pytest.approx(found[0], abs=0.03)


@pytest.mark.parametrize(
    ("rules", "more"),
    [
        (EVERY_KEY, {}),
        (PIG, {}),
        (SHORT, {"person0-dice": ["devils-head", "odd"], "bot1": "random"}),
    ],
)
def test_whoever_follows_the_advice_makes_no_mistake(rules, more):
    guest = Guest(rules)
    guest.begin(dice="screen", person1=None, bot0="casual", first="person0", **more)
    game = guest.path.rstrip("?")
    while "wins!" not in guest.get(game, hint=1).text:
        keep = re.search(r'name="keep" value="(\d*)"', guest.page)
        action = re.search(r'name="do" value="(roll|bank|take|fresh|throw|skip)"', guest.page)[1]
        assert guest.tap(action, keep=keep and keep[1]).status_code == 200
    assert sum(chances(guest)) == 1
    assert "Ann: no mistakes in" in guest.get(f"{game}/review").text
