"""Whole games in Chromium, at the size of a phone and of a laptop."""

import threading
from urllib.parse import urlsplit

import pytest
from werkzeug.serving import make_server

from sim.web.app import application
from sim.web.site import Site
from tests.examples import SHORT

UNNAMED = """() => [...document.querySelectorAll("a, button, input, select, svg, img")]
    .filter(each => each.checkVisibility() && !each.closest("[aria-hidden]"))
    .filter(each => !(each.ariaLabel || each.alt || each.labels?.length || each.innerText?.trim()))
    .map(each => each.outerHTML)"""


@pytest.fixture
def address():
    server = make_server("127.0.0.1", 0, application(Site(SHORT)), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    yield f"http://127.0.0.1:{server.port}/"
    server.shutdown()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tap(page, *names):
    for name in names:
        button(page, name).click()


def shows(page, text, where="main"):
    page.locator(where).filter(has_text=text).wait_for()


def scores(page, *wanted):
    points = "() => [...document.querySelectorAll('.scores b')].map(each => each.innerText)"
    page.wait_for_function(f"wanted => `${{({points})()}}` === wanted", arg=",".join(wanted))


def is_sound(page):
    """Whether a page fits its screen, and has a name for everything that a reader would meet."""
    width = page.evaluate("document.documentElement.scrollWidth")
    return width <= page.viewport_size["width"] and page.evaluate(UNNAMED) == []


def begin(page, address):
    page.goto(address)
    page.get_by_role("link", name="Keep score").click()
    page.get_by_role("textbox", name="Player 1").fill("Ann")
    page.get_by_role("textbox", name="Player 2").fill("<b>Bo")
    assert is_sound(page)
    tap(page, "Start the game")
    page.wait_for_url("**/game/*")


def test_keeping_score_on_a_phone(device, address, tmp_path):
    page, asked = device("phone"), set()
    page.on("request", lambda request: asked.add(urlsplit(request.url).netloc))
    begin(page, address)
    assert button(page, "Undo").bounding_box()["y"] < 680 - 40 and is_sound(page)
    tap(page, "6", "00", "Bank")
    scores(page, "600", "0")
    button(page, "Farkle").dblclick()
    shows(page, "Needs 900 to win", "#dock")
    tap(page, "7", "5", "Bank")
    shows(page, "steps of 50", "#problem-points")
    page.get_by_role("link", name="Correct turn 1").click()
    shows(page, "Ann had +600")
    tap(page, "4", "50", "Correct")
    scores(page, "450", "0")
    page.get_by_role("link", name="Tap in a throw").click()
    shows(page, "Enter the turn's result")
    tap(page, *"111234")
    shows(page, "at stake")
    page.reload()
    page.get_by_role("checkbox", name="2").check()
    shows(page, "Not every die of 2 scores", "output")
    page.get_by_role("checkbox", name="2").uncheck()
    page.get_by_role("checkbox", name="1").first.check()
    assert is_sound(page)
    tap(page, "Bank 100")
    scores(page, "550", "0")
    tap(page, "1", "5", "00", "Bank")
    page.get_by_role("link", name="See the review").click()
    with page.expect_download() as saving:
        page.get_by_role("link", name="Save as a file").click()
    assert is_sound(page) and asked == {urlsplit(address).netloc}
    saving.value.save_as(tmp_path / "review.html")
    alone = device("laptop", offline=True)
    alone.goto((tmp_path / "review.html").as_uri())
    for words in "<b>Bo wins", "Ann: 1 mistake in 1 decision", "3 turns were entered by result":
        shows(alone, words)
    assert alone.locator("polyline").count() == 2 and not alone.locator("a, script, link").count()


def test_a_game_against_a_bot_by_keyboard(device, address):
    page = device("laptop", color_scheme="dark")
    page.goto(f"{address}new")
    page.get_by_role("button", name="Add a person").press("Enter")
    page.locator("#person1:focus").wait_for()
    page.get_by_role("button", name="Remove Player 2").press("Enter")
    page.locator("#person1").wait_for(state="detached")
    page.get_by_text("House rules").press("Enter")
    page.locator("#preset").select_option("playmonster")
    page.locator("#entry option:checked", has_text="500 (preset)").wait_for(state="attached")
    page.locator("#preset").select_option("given")
    page.locator("#entry").select_option("300")
    shows(page, "you need 300 in one turn", "#in-full")
    page.get_by_label("Who starts").select_option("bot0")
    page.get_by_role("textbox", name="Player 1").press("Enter")
    shows(page, "optimal", "#said")  # its first throw, which nobody had to ask for
    while True:
        page.locator("#dock:not(.settling) [data-focus]:focus").wait_for()
        dock = page.locator("#dock").element_handle()
        if "wins!" in dock.inner_text():
            break
        if dock.query_selector(".picker"):
            page.get_by_role("link", name="Ask for advice").press("Enter")
            page.locator(".moves button").first.press("Enter")
        elif skip := dock.query_selector("[value=skip]"):
            skip.evaluate("each => each.click()")  # a key might come after the bot's next step
        else:
            page.keyboard.press("Enter")
        dock.wait_for_element_state("hidden")
    assert is_sound(page)
    page.keyboard.press("Enter")
    shows(page, "Player: no mistakes")


def test_two_phones_outlast_sleep_and_a_killed_server(device, start):
    server = start("serve", "--port", 0, "--no-browser", "--set", "target=1500")
    address, one, other = server.stdout.readline().strip(), device("phone"), device("phone")
    begin(one, address)
    other.goto(one.url)
    tap(one, "6", "00", "Bank")
    scores(other, "600", "0")
    other.route("**/game/*", lambda r: r.abort() if r.request.method == "GET" else r.continue_())
    tap(one, "3", "00", "Bank")
    scores(one, "600", "300")
    with other.expect_response(lambda answer: answer.status == 409):
        tap(other, "3", "00", "Bank")
    other.unroute("**/game/*")
    scores(other, "600", "300")
    server.kill()
    server.wait()
    tap(one, "9", "00", "Bank")
    shows(one, "not answering", "#notice")
    start("serve", "--port", urlsplit(address).port, "--no-browser").stdout.readline()
    one.locator("#notice:empty").wait_for(state="attached")
    tap(one, "Bank")
    scores(other, "1,500", "300")


def test_advice_throw_after_throw(device, address):
    page = device("phone", color_scheme="dark")
    page.goto(f"{address}advice")
    tap(page, *"123346")
    page.get_by_role("link", name="Throw 5 dice").click()
    shows(page, "your throw of 5 dice")
    tap(page, *"11123")
    shows(page, "Bank 1,100")
    page.get_by_role("textbox", name="Your score").fill("425")
    page.keyboard.press("Tab")
    shows(page, "steps of 50", "#problem-scores")
    page.get_by_role("textbox", name="Your score").fill("400")
    page.keyboard.press("Tab")
    shows(page, "Banking wins the game")
    assert is_sound(page)


def test_practice_keeps_a_grade(device, address):
    page = device("phone")
    page.goto(f"{address}practice?set=1")
    for number in 1, 2:
        shows(page, f"Throw {number}", "#dock h1")
        tappings = page.evaluate("JSON.parse(document.querySelector('.picker').dataset.tappings)")
        for place in next(places for places, words in tappings.items() if "roll" in words):
            page.get_by_role("checkbox").nth(int(place)).check()
        page.get_by_role("button", name="Throw").click()
        shows(page, f"of {number} best", "#grade")
        assert page.locator(".reason").inner_text() and is_sound(page)
        page.get_by_role("link", name="Next").click()
