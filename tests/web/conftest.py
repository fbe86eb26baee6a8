import threading

import jinja2
import pytest

from sim.web import worker


@pytest.fixture(autouse=True)
def templates_compiled_once(tmp_path_factory, monkeypatch):
    """Each test has a site of its own, which would compile the templates again."""
    folder = tmp_path_factory.getbasetemp() / "templates"
    folder.mkdir(exist_ok=True)
    options = {"bytecode_cache": jinja2.FileSystemBytecodeCache(str(folder))}
    monkeypatch.setattr("flask.Flask.jinja_options", options)


@pytest.fixture(autouse=True)
def games_folder(tmp_path, monkeypatch):
    """A fresh folder of games with seeded dice. No worker goes on into the next test."""
    monkeypatch.setenv("DICE10000_GAMES", str(tmp_path / "games"))
    monkeypatch.setattr("sim.web.new_game_page.chosen_seed", lambda _: 3)
    yield tmp_path / "games"
    for thread in threading.enumerate():
        if thread.name == worker.THREAD:
            thread.join()
