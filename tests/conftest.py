import _thread
import gc
import os
import random
import shutil
import subprocess
import sys
import textwrap
from threading import Timer
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

import sim
from sim.base.progress import Display
from sim.cli.main import main
from sim.policy.functions import asking
from sim.policy.functions.asking import tabulate
from sim.simulator.engine import compiling_ahead
from sim.storage.saved_tournament import Checkpoint
from sim.usercode.fingerprint import cache_key

os.environ |= {"MPLBACKEND": "agg", "DICE10000_PROGRESS": "0"}
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a hundred tests start a Python of their own
if "PYTEST_XDIST_WORKER" in os.environ:  # the other workers have the other cores
    os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
else:  # which workers inherit before they load NumPy
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

NO_BROWSER = "install chromium, or name such a browser in DICE10000_CHROMIUM"
DEVICES = {
    "phone": {"viewport": {"width": 360, "height": 680}, "is_mobile": True, "has_touch": True},
    "laptop": {"viewport": {"width": 1280, "height": 760}},
}
PATIENCE = 300_000
"""In milliseconds. A page may have to wait for kernels to be compiled."""


def pytest_collection_finish():
    """Spare the garbage collector the libraries, as the command line does, and call it less."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_sessionfinish():
    gc.freeze()  # or pytest would go through all that the tests have left, five times


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if left_out := sum(NO_BROWSER in str(each.longrepr) for each in skipped):
        terminalreporter.write_line(f"{left_out} tests in a browser were left out: {NO_BROWSER}.")


@pytest.fixture(scope="module")
def browser():
    """Chromium. It is closed after each module, as Playwright's event loop would upset others."""
    # The shell is the same browser without its windows, and takes half the work.
    installed = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    program = os.environ.get("DICE10000_CHROMIUM") or installed
    if not program:
        pytest.skip(NO_BROWSER)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def device(browser):
    """Open a page on a "phone" or a "laptop". Any error in its script fails the test."""
    pages, errors = [], []

    def device(kind, **options):
        pages.append(browser.new_page(**DEVICES[kind], reduced_motion="reduce", **options))
        pages[-1].set_default_timeout(PATIENCE)
        pages[-1].on("pageerror", lambda error: errors.append(error))
        return pages[-1]

    yield device
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """One cache for the whole run, shared by pytest-xdist's workers, and never the user's."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["DICE10000_CACHE"] = str(shared / "cache")
    os.environ["DICE10000_GAMES"] = str(base / "games")


@pytest.fixture(scope="session", autouse=True)
def compiled_once(own_cache):
    """Have two workers start on different kernels, so that each finds the other's on disk."""
    worker, rules = os.environ.get("PYTEST_XDIST_WORKER"), sim.Rules(target=200, dice=2)
    if worker == "gw0":
        sim.solve(rules, no_cache=True)
        sim.learn(rules, games=10, seed=1)
    elif worker == "gw1":
        compiling_ahead._one_tick()
        sim.evaluate(["threshold"] * 2, rules=rules, no_cache=True)


@pytest.fixture(scope="session", autouse=True)
def tables_asked_once():
    """Ask the same function about the same rules only once in a process.

    Hundreds of tests prepare the same few bots. A function that a test module defines is always
    asked, since a test may be watching its calls, and so is one that may depend on more than its
    digest shows.
    """
    remembered = {}

    def tabulate_once(function, most_calls):
        call, viewer = function._call, function.viewer
        is_a_tests_own = "test_" in getattr(call.func, "__module__", "test_")
        if function.compiled or is_a_tests_own or not (digest := cache_key(call)):
            return tabulate(function, most_calls)
        asked = viewer.rules, viewer.players, viewer.subject, frozenset(function.read), most_calls
        if (digest, asked) not in remembered:
            remembered[digest, asked] = tabulate(function, most_calls), set(function.read)
        tables, read = remembered[digest, asked]
        function.read |= read
        return tables

    # An error names the first line outside the package, which has to be the bot's and not this one.
    tabulate_once.__code__ = tabulate_once.__code__.replace(co_filename=asking.__file__)
    with patch("sim.policy.functions.function_policy.tabulate", tabulate_once):
        yield


@pytest.fixture(autouse=True)
def seeded(request, monkeypatch):
    """Where a test gives no seed, the one that is drawn for it is the same in every run."""
    monkeypatch.setattr("secrets.randbelow", random.Random(request.node.nodeid).randrange)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in a fresh working folder, and return its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        return name

    return write


@pytest.fixture
def unrendered(monkeypatch):
    """For tests that look at no picture: a report's plots are made, but not turned into pixels."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


@pytest.fixture
def undrawn(monkeypatch):
    """For tests that save the same kind of run again and again: its plots are not even made."""
    monkeypatch.setattr("sim.pages.report._drawn", lambda plot: ("title", b"picture"))


@pytest.fixture
def saving_every_span(monkeypatch):
    """Have a tournament save its progress after every span, however little time has passed."""
    save = Checkpoint.save
    monkeypatch.setattr(
        Checkpoint, "save", lambda self, done, now=False: save(self, done, now=True)
    )


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""

    def run(*words):
        code = main([str(word) for word in words])
        return subprocess.CompletedProcess(words, code, *capsys.readouterr())

    return run


@pytest.fixture
def start():
    """Start a command as a process of its own."""
    started = []

    def start(*words, env=(), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "sim", *map(str, words)]
        started.append(
            subprocess.Popen(command, text=True, env=os.environ | dict(env), **pipes | options)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def reported(monkeypatch):
    """The tasks of the progress display that have ended, by name."""
    tasks, close = {}, Display.close

    def noted(display, task):
        tasks[task.name] = task
        close(display, task)

    monkeypatch.setattr(Display, "close", noted)
    return tasks


@pytest.fixture
def estimate_of(caplog):
    """Call something that would take ages, and press Ctrl-C once it has said how long."""

    def press(record):
        if "will take about" in record.getMessage():
            _thread.interrupt_main()
        return True

    def estimate_of(work, *arguments, **options):
        patience = Timer(200, _thread.interrupt_main)
        caplog.handler.addFilter(press)
        patience.start()
        try:
            with pytest.raises(KeyboardInterrupt):
                work(*arguments, **options)
        finally:
            patience.cancel()
            caplog.handler.removeFilter(press)
        return caplog.text

    return estimate_of
