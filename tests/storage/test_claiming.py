"""A run's folder is shared with the user's files, and with no other run."""

import errno
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

import sim
from sim.base.locking import locked
from sim.pages import report
from sim.storage import layout
from tests.examples import SHORT

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-format-1"
BOTS = ["threshold:200", "threshold:300"]
PLAYED = {"games": 20, "rules": SHORT, "seed": 1}
SIMULATED = {"manifest.json", "report.html", "mistakes.csv"}
RUNS = {
    "tournament": lambda **where: sim.tournament(BOTS, keep_games=True, **PLAYED, **where),
    "exact": lambda **where: sim.tournament(BOTS, exact=True, rules=SHORT, **where),
    "sweep": lambda **where: sim.sweep("threshold:200..300..100", rules=SHORT, **where),
    "solve": lambda **where: sim.solve(SHORT, **where),
    "audit": lambda **where: sim.audit("threshold", rules=SHORT, **where),
    "simulated audit": lambda **where: sim.audit("threshold", **PLAYED, **where),
}
PART, HEX = layout.part_name(0), "0123456789abcdef" * 2

pytestmark = pytest.mark.usefixtures("undrawn")


def files(out):
    return {file.relative_to(out).as_posix() for file in out.rglob("*") if file.is_file()}


def plant(out, *names):
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text("mine")
    return set(names)


def mine(out):
    return {name for name in files(out) if (out / name).read_bytes() == b"mine"}


def break_off(out, monkeypatch, at):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(sim.RunError):
        patch.setattr(at, full)
        RUNS["tournament"](out=out)


@pytest.mark.parametrize("kind", RUNS)
def test_a_run_writes_and_removes_its_own_files_and_no_others(tmp_path, kind):
    RUNS[kind](out=tmp_path / "alone")
    written, possible = files(tmp_path / "alone"), RUNS[kind]()._layout().names()
    assert written <= {*possible, PART}
    shutil.rmtree(tmp_path / "alone")
    every = {name for each in layout.ALL for name in each.names()}
    others = every | {PART, "progress.npz"} if kind != "tournament" else every
    lookalikes = ".notes.old.tmp", f".notes.{HEX}.tmp", ".report.html.1.tmp", "games/.part-a.tmp"
    others -= {*written, *possible, *SIMULATED}
    own = plant(tmp_path, *others, *lookalikes, "games/part-mine.parquet", "card.png")
    plant(tmp_path, f".report.html.{HEX}.tmp", f"games/.part-{0:013}.parquet.{HEX}.tmp")
    RUNS[kind](out=tmp_path)
    assert files(tmp_path) == own | written
    RUNS["simulated audit"](out=tmp_path, force=True)
    assert files(tmp_path) == own | SIMULATED
    assert mine(tmp_path) == own


def test_a_users_parquet_is_no_part_of_the_run(tmp_path):
    plant(tmp_path, "games/part-mine.parquet")
    assert len(RUNS["tournament"](out=tmp_path).game_rows) == 20
    (tmp_path / "games/part-mine.parquet").unlink()
    plant(tmp_path, layout.part_name(99))
    assert len(sim.report(tmp_path).game_rows) == 20


@pytest.mark.parametrize("name", ["standings.csv", "manifest.json", "progress.npz", "games"])
def test_a_users_file_in_the_way_is_refused_or_kept(tmp_path, caplog, name):
    plant(tmp_path, name, f"{name}.bak")
    with pytest.raises(sim.InputError, match=f"already has a {name}.*add --force to replace it"):
        RUNS["tournament"](out=tmp_path)
    RUNS["tournament"](out=tmp_path, force=True)
    assert mine(tmp_path) == {f"{name}.bak", f"{name}.bak2"}
    assert f"kept as {name}.bak2" in caplog.text
    assert sim.report(tmp_path).games == 20


def test_games_that_no_run_vouches_for_are_kept_apart_from_the_new_ones(tmp_path):
    plant(tmp_path, PART)
    RUNS["tournament"](out=tmp_path, force=True)
    assert len(mine(tmp_path)) == 1
    assert len(pd.read_parquet(tmp_path / "games")) == 20


def test_the_first_format_is_replaced_but_for_an_edited_table(tmp_path):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    plant(tmp_path, "seats.csv")
    RUNS["simulated audit"](out=tmp_path, force=True)
    assert files(tmp_path) == SIMULATED | {"seats.csv"}


def test_a_simulated_audit_without_tables_is_replaced(tmp_path, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr("sim.questions.audit.result.Audit._tables", lambda _: {})
        RUNS["simulated audit"](out=tmp_path)
    plant(tmp_path, "mistakes.csv")
    RUNS["simulated audit"](out=tmp_path, force=True)
    assert files(tmp_path) == SIMULATED | {"mistakes.csv.bak"}


def test_a_run_broken_off_at_its_very_end_is_replaced_whole(tmp_path, monkeypatch):
    break_off(tmp_path, monkeypatch, "sim.storage.manifest.seal")
    RUNS["simulated audit"](out=tmp_path, force=True)
    assert files(tmp_path) == SIMULATED


@pytest.mark.parametrize("how", ["resume", "force"])
def test_a_file_put_beside_an_unfinished_run_is_kept(tmp_path, monkeypatch, how):
    break_off(tmp_path, monkeypatch, "sim.storage.kept_games.write_games")
    plant(tmp_path, "standings.csv", "games/part-mine.parquet")
    RUNS["tournament"](out=tmp_path, **{how: True})
    assert mine(tmp_path) == {"standings.csv.bak", "games/part-mine.parquet"}


def contents(out):
    return {name: (out / name).read_bytes() for name in files(out)}


def raises(turn):
    raise ValueError("a slip")


@pytest.mark.parametrize("finished", [True, False])
def test_a_bot_that_raises_does_not_cost_the_old_run(tmp_path, monkeypatch, finished):
    class Raises:
        def move(self, game, rng):
            raise ValueError("a slip")

    if finished:
        RUNS["tournament"](out=tmp_path)
    else:
        break_off(tmp_path, monkeypatch, "sim.storage.kept_games.write_games")
    before = contents(tmp_path)
    for bot in raises, Raises:
        with pytest.raises(sim.BotError, match="a slip"):
            sim.tournament([bot, "threshold"], out=tmp_path, force=True, **PLAYED)
    assert contents(tmp_path) == before
    assert len(RUNS["tournament"](out=tmp_path, resume=True).game_rows) == 20


@pytest.mark.parametrize("kind", RUNS)
@pytest.mark.parametrize("failing", ["writing", "moving"])
def test_a_run_that_cannot_be_saved_does_not_cost_the_old_one(tmp_path, monkeypatch, kind, failing):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "in use by a spreadsheet")

    def move(source, target, move=shutil.move):
        is_the_last = target == tmp_path / "manifest.json" and source.parent.parent == tmp_path
        return (refuse if is_the_last else move)(source, target)

    sim.tournament(["casual", "catch-up"], keep_games=True, out=tmp_path, **PLAYED)
    plant(tmp_path, "report.html")
    before = contents(tmp_path)
    if failing == "writing":
        monkeypatch.setattr("sim.storage.manifest.seal", refuse)
    else:
        monkeypatch.setattr("shutil.move", move)
    with pytest.raises((OSError, sim.RunError), match="spreadsheet"):
        RUNS[kind](out=tmp_path, force=True)
    assert {name: c for name, c in contents(tmp_path).items() if name[0] != "."} == before


def test_a_forced_run_that_is_cut_short_resumes_while_the_old_one_stays(write, monkeypatch):
    bots = [
        write("mine.py", "import sim\nmine = sim.strategy(lambda turn: turn.dice < 3)"),
        "casual",
    ]
    options, out = {"keep_games": True, "out": "run", **PLAYED}, Path("run")
    RUNS["tournament"](out=out)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("pandas.DataFrame.to_parquet", Mock(side_effect=KeyboardInterrupt))
        sim.tournament(bots, force=True, **options)
    assert set(sim.report(out).standings["bot"]) == set(BOTS)
    with pytest.raises(sim.InputError, match=r"begun with --force; delete .*new1"):
        RUNS["tournament"](out=out, resume=True)
    resumed = sim.tournament(bots, resume=True, **options)
    assert resumed.game_rows.equals(sim.tournament(bots, keep_games=True, **PLAYED).game_rows)
    assert files(out) == {*layout.TOURNAMENT.names(), PART}
    monkeypatch.chdir(out)
    assert sim.replay(".").winner == resumed.game_rows["winner"][0]


@pytest.mark.parametrize("again", [sim.report, lambda out: RUNS["exact"](out=out, force=True)])
def test_an_edited_report_or_plot_is_kept_and_no_other(tmp_path, monkeypatch, again):
    RUNS["exact"](out=tmp_path)
    edited = plant(tmp_path, "report.html", "standings.png")
    for version in b"newer", b"newest":
        monkeypatch.setattr(report, "_drawn", lambda plot, png=version: ("title", png))
        again(tmp_path)
        assert (tmp_path / "standings.png").read_bytes() == version
    assert mine(tmp_path) == {f"{name}.bak" for name in edited}
    assert mine(tmp_path) == {name for name in files(tmp_path) if ".bak" in name}


def test_a_document_is_saved_replaced_and_kept_like_the_rest(tmp_path, monkeypatch):
    solution = sim.solve(SHORT)
    for documents in {}, {"card.pdf": b"one"}, {"card.pdf": b"two"}:
        monkeypatch.setattr(solution, "_documents", documents.copy)
        solution.save(tmp_path, force=True)
        assert {n: c for n, c in contents(tmp_path).items() if ".pdf" in n} == documents
    plant(tmp_path, "card.pdf")
    solution.save(tmp_path, force=True)
    assert mine(tmp_path) == {"card.pdf.bak"}


def test_a_failed_write_in_a_run_names_its_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(sim.RunError, match=r"progress\.npz: No space"):
        RUNS["tournament"](out=tmp_path)


def test_every_writer_is_kept_out_while_a_run_goes_on_and_none_after_a_kill(start, tmp_path):
    going = start("tournament", *BOTS, "--games", "1e11", "--jobs", 1, "--out", tmp_path)
    while not (tmp_path / "progress.npz").exists():
        assert going.poll() is None
        time.sleep(0.02)
    for write in (
        *(lambda run=run: run(out=tmp_path, force=True) for run in RUNS.values()),
        *(lambda run=run: run().save(tmp_path, force=True) for run in RUNS.values()),
        lambda: RUNS["tournament"](out=tmp_path, resume=True),
        lambda: sim.report(tmp_path),
    ):
        with pytest.raises(sim.InputError, match="is in use"):
            write()
    going.kill()
    going.wait()
    RUNS["simulated audit"](out=tmp_path, force=True)
    assert files(tmp_path) == SIMULATED


def test_a_run_in_use_is_shown_but_not_rewritten(tmp_path, caplog):
    RUNS["tournament"](out=tmp_path)
    (tmp_path / "report.html").unlink()
    with locked(tmp_path), ThreadPoolExecutor(1) as pool:
        assert pool.submit(sim.report, tmp_path).result().games == 20
    assert "is in use" in caplog.text
    assert not (tmp_path / "report.html").exists()


def test_a_read_only_run_reports_replays_and_resumes(tmp_path, monkeypatch, caplog):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    RUNS["tournament"](out=tmp_path)
    # Permissions would not stop the superuser.
    monkeypatch.setattr("os.access", lambda *_, **__: False)
    monkeypatch.setattr("filelock.FileLock", read_only)
    monkeypatch.setattr("os.fsync", read_only)
    assert sim.report(tmp_path).games == RUNS["tournament"](out=tmp_path, resume=True).games == 20
    assert "not rewritten" in caplog.text
    assert sim.replay(tmp_path).winner


@pytest.mark.parametrize(
    "words",
    ["tournament no such --out", "tournament no such --resume --out", "sweep no --out", "report"],
)
def test_a_refused_command_leaves_no_folder(cli, tmp_path, words):
    assert cli(*words.split(), tmp_path / "new" / "run").returncode == 2
    assert not list(tmp_path.iterdir())
