"""Who may use the server, and what a request can never do."""

import pytest

import sim
from sim.roster.naming import Resolver
from sim.web.app import LARGEST_REQUEST, new_secret
from tests.web.visiting import Guest

GAME = {"dice": "real", "person0": "Ann", "person1": "Bo"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:8000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
)
def test_no_other_site_can_drive_it(headers, games_folder):
    client = Guest().client
    assert client.post("/new", data=GAME, headers=headers).status_code in (400, 403)
    for page in "/", "/advice?dice=115233", "/static/table.js":
        assert client.get(page, headers=headers).status_code in (400, 403)
    assert not games_folder.exists()


def test_another_site_may_link_to_the_front_page_but_not_frame_it():
    client, link = Guest().client, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    front = client.get("/", headers=link)
    assert front.status_code == 200
    assert "frame-ancestors 'none'" in front.headers["Content-Security-Policy"]
    assert client.get("/practice", headers=link).status_code == 403
    assert client.get("/", headers=link | {"Sec-Fetch-Dest": "iframe"}).status_code == 403


def test_a_shared_table_answers_only_behind_its_secret():
    secret = new_secret()
    client, browser = Guest(secret=secret).client, {"Accept": "text/html"}
    assert len(secret) > 20 and secret != new_secret()
    for path in "/", "/new", "/static/table.css", f"{secret[:-1]}/", "/game/0":
        refused = client.get(path, headers=browser)
        assert refused.status_code == 404 and secret not in refused.text + str(refused.headers)
    begun = client.post(f"{secret}/new", data=GAME, headers={"Host": "table.example"})
    assert begun.location.startswith(f"{secret}/game/")


@pytest.mark.parametrize("field", ["preset", "bot0", "person0-dice", "entry", "target", "first"])
def test_a_request_names_no_file(write, field, games_folder):
    code = write("mine.py", "open('ran', 'w')")
    files = (
        code,
        write("mine.toml", "target = 500"),
        write("my.csv", "name,1,2,3,4,5,6\na,2,1,1,1,1,1"),
    )
    for name in *files, ".", "threshold@my.csv":
        refused = Guest().begin(**{field: name})
        assert (refused.status_code, refused.json["field"]) == (422, field)
    assert not games_folder.exists() and not (games_folder.parent / "ran").exists()


def test_a_game_is_found_by_its_key_and_never_by_its_file(games_folder):
    guest = Guest()
    guest.begin()
    (file,) = games_folder.glob("*.json")
    for name in file.name, file.stem, f"..%2Fgames%2F{file.name}":
        assert guest.client.get(f"/game/{name}").status_code == 404
    assert guest.client.get("/static/..%2Fapp.py").status_code == 404


def test_only_the_command_line_brings_a_bot_of_ones_own(write):
    write("mine.py", "import sim\nlow = sim.strategy(lambda turn: turn.total >= 100)")
    guest = Guest(bots=Resolver().bots("mine.py"))
    guest.begin(**{"bot0": "mine.py:low", "bot0-dice": "odd", "first": "bot0"})
    while "Skip ahead" in guest.get().text:
        guest.tap("skip")
    assert "Ann Needs" in guest.text
    guest.enter(0, 0)
    assert "serve mine.py:low@odd" in Guest().get(guest.path).text


def test_names_stay_text():
    guest, name = Guest(), "<img src=x>{{7*7}}'\""
    guest.begin(person0=name)
    game = guest.enter(1500).path.rstrip("?")
    for path in game, f"{game}/review", f"{game}/review?download", "/", f"/new?person0={name}":
        assert "<img" not in guest.get(path).page and "{{7*7}}" in guest.page


def test_a_request_that_is_too_large_is_refused():
    assert Guest().begin(person0="x" * LARGEST_REQUEST).status_code == 413


def test_a_solve_that_would_exhaust_the_machine_is_refused_before_it_starts(games_folder, reported):
    guest = Guest(sim.Rules())
    refused = guest.begin(target="1000000", bot0="optimal")
    assert refused.json["field"] == "bot0" and "lower the target" in refused.json["message"]
    guest.get("/advice", target=1000000, dice="115233", solve=1)
    assert "lower the target" in guest.problem("dice")
    assert "slow to solve" in guest.get("/practice", target=1000000).text
    assert not games_folder.exists() and "solving" not in reported


@pytest.mark.parametrize(
    ("fields", "field", "message"),
    [
        ({"person1": "Ann"}, "person0", "Two players have this name"),
        ({"person1": "B" * 25}, "person1", "at most 24"),
        ({"person1": None}, "players", "2 to 12 players"),
        ({"target": "ten"}, "target", "whole number"),
        ({"person1-score": "125"}, "person1-score", "steps of 50"),
        ({"bot0": "optimal-3", "bot1": "casual"}, "bot0", "only at a table of 3"),
        ({"piggyback": "May take it over", "person0-dice": "odd"}, "person0-dice", "piggyback"),
        ({"target": "1010", "ending": "It must be hit exactly"}, "rules", "steps of 50"),
    ],
)
def test_a_bad_set_up_is_explained_beside_its_field(fields, field, message):
    refused = Guest().begin(**fields).json
    assert refused["field"] == field and message in refused["message"]
