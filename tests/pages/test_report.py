import csv
import json
import shlex
from html.parser import HTMLParser

import pytest
from matplotlib.figure import Figure

import sim
from sim.pages.report import command_line
from strategies import threshold
from tests.examples import SHORT

NAMES = ["<script>alert(1)</script>", "=1+1", "$\\frac$", "[bold]_x\x1b[31m", "007", "Zoë"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.links = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += [data.strip()] * bool(data.strip())


def test_names_stay_text_everywhere(tmp_path):
    bots = [threshold(200 + 50 * n).named(name) for n, name in enumerate(NAMES)]
    result = sim.tournament(bots, games=100, rules=SHORT, seed=1, out=tmp_path)
    for page in map(Page, [(tmp_path / "report.html").read_text("utf-8"), result._repr_html_()]):
        assert "script" not in page.tags
        assert NAMES[0] in page.text
    assert "[bold]_x\\x1b[31m" in str(result)
    with (tmp_path / "standings.csv").open(encoding="utf-8-sig") as file:
        assert {"'=1+1", "'007", "Zoë"} < {row["bot"] for row in csv.DictReader(file)}
    for table in tmp_path.glob("*.csv"):
        assert b"\x1b" not in table.read_bytes()
    assert "[bold]_x\\x1b[31m" in (tmp_path / "seats.csv").read_text("utf-8")
    ticks = result.plot_standings(Figure().subplots()).get_yticklabels()
    assert "\\$\\frac\\$" in [tick.get_text() for tick in ticks]
    assert set(sim.report(tmp_path).standings["bot"]) == set(NAMES)


@pytest.mark.parametrize(
    ("words", "finding", "files"),
    [
        ("tournament threshold optimal --games 999", "optimal is", "standings.csv seats.csv"),
        ("tournament threshold optimal --exact", "optimal is", "head_to_head.png"),
        ("sweep threshold:200..400..100", "is the best of 3", "sweep.csv sweep.png"),
        ("tune threshold --trials 3", "against optimal", "trials.csv trials.png"),
        ("solve --players 1", "one player alone", "turns.csv thresholds.csv thresholds.png"),
        ("solve", "the first of two players", "card.csv bank_at.csv thresholds.png"),
        ("audit threshold", "against a perfect player", "mistakes.csv losses.png"),
    ],
)
def test_a_report_stands_alone_and_its_command_repeats_it(cli, tmp_path, words, finding, files):
    rules = (
        "--rules",
        "variations",
        "--set",
        "target=1000",
        "--set",
        "three_of_a_kind=[900,200,300,400,500,600]",
    )
    first = cli(*words.split(), *rules, "--json", "--out", tmp_path)
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert finding in page.text[3]
    assert page.links and all(link.startswith("data:image/png") for link in page.links)
    assert "A throw of six alike wins at once." in page.text
    assert all((tmp_path / name).stat().st_size for name in files.split())
    command = page.text[page.text.index("To repeat this run") + 1]
    assert json.loads(cli(*shlex.split(command)[3:], "--json").stdout) == json.loads(first.stdout)
    again = cli(*words.split(), *rules, "--out", tmp_path)
    assert (again.returncode, "holds another run" in again.stderr) == (2, True)


@pytest.mark.parametrize(
    ("platform", "quoted"),
    [
        ("linux", r"'my bots.py' 'old\bots.py' 'a&b.py'"),
        ("win32", r'"my bots.py" old\bots.py a^&b.py'),
    ],
)
def test_a_command_is_quoted_for_the_shell_of_its_system(monkeypatch, platform, quoted):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", platform)
        command = command_line("tournament", ["my bots.py", r"old\bots.py", "a&b.py"], sim.Rules())
    assert command == f"python -m sim tournament {quoted}"


@pytest.mark.parametrize(
    "run",
    [
        lambda bot: sim.tournament([bot, "casual"], games=10, rules=SHORT),
        lambda bot: sim.sweep("threshold:200..300..100", against=[bot], rules=SHORT),
        lambda bot: sim.audit(bot, rules=SHORT),
        lambda bot: sim.audit(bot, games=20, rules=SHORT),
        lambda bot: sim.compare(vary={"target": [500, 1000]}, bot=bot, games=2000, no_skill=True),
    ],
)
def test_no_command_is_given_for_a_bot_that_no_command_can_name(run):
    namesake = sim.strategy(lambda turn: turn.dice < 3).named("threshold")
    for bot in namesake, threshold(350).named("mine"):
        assert run(bot).command.startswith(
            f"# No command repeats this run, as it was given {bot.label}"
        )
    assert " threshold:350 " in run(threshold(350)).command + " "
