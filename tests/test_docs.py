"""The manual's examples run, page by page, in a folder of their own."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh|toml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples(page, write, cli, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "quit")
    names = {"__name__": "example"}
    for language, code in examples(page):
        if file := re.match(r"# (\w+\.\w+)\n", code):
            write(file[1], code)
        elif language == "python":
            exec(code, names)
        else:
            for program, *words in map(shlex.split, code.splitlines()):
                if program == "python":
                    run = cli(*words[2:])
                    assert run.returncode == 0, run.stderr
                else:
                    {"mkdir": lambda name: Path(name).mkdir(), "cp": shutil.copy}[program](*words)


QUESTIONS = re.findall(r"^\| \[.*\?\].* \| `(.*)` \|$", PAGES[0].read_text("utf-8"), re.M)


@pytest.mark.parametrize("command", QUESTIONS, ids=lambda command: command.split()[0])
def test_the_readme_answers_its_questions(command, write, cli, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "quit")
    run = cli(*command.split())
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
