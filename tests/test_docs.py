"""The manual's examples run, page by page in a folder of their own, and print what it shows.

A block that starts with a comment such as `# mine.py` is a file. A `text` block shows what the
example before it prints, with `...` for what is left out, and what is typed after each `> `.

Examples are quick when they share their rules, since each rule set is solved only once.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh|toml|csv)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
QUESTIONS = re.findall(r"^\| \[.*\?\]\(([^)#]*).* \| `(.*)` \|$", README.read_text("utf-8"), re.M)


def examples(page):
    return EXAMPLE.findall(page.read_text("utf-8"))


def keyboard(transcript):
    """A stand-in for `input`, which types what the transcript shows and then quits."""
    typed = iter(re.findall(r"> (.*)", transcript))

    def answer(prompt):
        line = next(typed, "quit")
        print(prompt + line)
        return line

    return answer


def run_shell(code, cli):
    """Run each line of an `sh` example, and return all that they print."""
    printed = ""
    for program, *words in map(shlex.split, code.splitlines()):
        if program == "mkdir":
            Path(*words).mkdir()
        elif program == "cp":
            shutil.copy(*words)
        else:
            assert [program, *words[:2]] == ["python", "-m", "sim"]
            run = cli(*words[2:])
            assert run.returncode == 0, run.stderr
            printed += run.stdout
    return printed


def is_excerpt(shown, printed):
    """Whether the two are the same but for their spacing and the lines that `...` stands for."""
    parts = [re.escape(" ".join(part.split())) for part in re.split(r"(?m)^\.\.\.$", shown)]
    return bool(re.fullmatch(".*".join(parts), " ".join(printed.split())))


@pytest.mark.usefixtures("unrendered")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples(page, write, cli, capsys, monkeypatch):
    names = {"__name__": "example"}
    for language, code, shown in examples(page):
        monkeypatch.setattr("builtins.input", keyboard(shown))
        if file := re.match(r"# (\w+\.\w+)\n", code):
            write(file[1], code)
            printed = ""
        elif language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        else:
            printed = run_shell(code, cli)
        assert not shown or is_excerpt(shown, printed), code + printed


@pytest.mark.parametrize(("page", "command"), QUESTIONS, ids=[c.split()[0] for _, c in QUESTIONS])
def test_each_question_in_the_readme_is_an_example_on_its_page(page, command):
    assert any(f"python -m sim {command}" in code for _, code, _ in examples(ROOT / page))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
