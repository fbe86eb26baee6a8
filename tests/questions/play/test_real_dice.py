"""Keeping score for real dice: what people type, undo, and the saved game."""

import copy
import itertools
import json
import shutil
from pathlib import Path

import pytest

import sim
from tests.examples import EVERY_KEY, SHORT, chaser, few_dice, pairs_of_sixes

FIXTURE = Path(__file__).parents[2] / "fixtures" / "game-format-1.json"
FARKLE = "223466"
GAME = ["1 1 5 2 3 3", "b", FARKLE, "1,1,1,2,3,4", "111 roll", "155", "b", "111555", "b"]
"""Ann banks 250 and 1,200, and Bo wins with 1,500."""


@pytest.fixture
def play(monkeypatch, tmp_path):
    """Type some lines into a game, in a fresh folder. An exception among them is raised."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DICE10000_GAMES", str(tmp_path / "games"))
    monkeypatch.setenv("COLUMNS", "500")

    def play(lines, bots=(), **options):
        waiting = iter(lines)

        def read(prompt):
            if isinstance(line := next(waiting, EOFError()), BaseException):
                raise line
            return line

        monkeypatch.setattr("builtins.input", read)
        usual = {"people": ["Ann", "Bo"], "rules": SHORT, "real_dice": True}
        return sim.play(bots, **options if "resume" in options else usual | options)

    return play


def story(review):
    return review.to_dict() | {"saved": None}


def test_friends_keep_score_with_no_bot(play):
    review = play(GAME)
    assert (review.players, review.winner, review.game.scores) == (
        ["Ann", "Bo"],
        "Bo",
        (1450, 1500),
    )
    page = " ".join(str(review).split())
    assert "1 (+250) 250 (farkle) 0 2 (+1,200) 1,450 (+1,500) 1,500" in page
    costs = review.mistakes.query("player == 'Ann'")["cost"].sort_values(ascending=False)
    places = [page.index(f"{cost:.2%}") for cost in costs]
    assert len(places) == 3 and places == sorted(places)
    assert play(GAME, starts="bo").winner == "Ann"


def test_slips_at_every_prompt_change_nothing(play, capsys):
    slips = ["11", "1234567", "770000", "x", "\x1b[A", "bank 2", "undo 0", "undo all", "redo", "?"]
    slips += ["hint", "score", "save nowhere/game.json", "save .", "save \0", "save " + "x" * 300]
    slips += [UnicodeDecodeError("utf-8", b"\xff", 0, 1, "")]
    typed = [each for line in GAME for each in [*slips, "", line]]
    assert story(play([*typed, *slips])) == story(play(GAME))
    shown = capsys.readouterr().out
    assert (
        "3 dice are in hand, and you typed 2" in shown and "To change your last move" not in shown
    )
    assert "cannot save as" in shown and "\x1b" not in shown


@pytest.mark.parametrize("steps", range(1, len(GAME) + 1))
def test_undo_goes_back_through_farkles_and_the_end(play, steps):
    assert story(play([*GAME, *["undo"] * steps])) == story(play(GAME[:-steps]))
    assert story(play([*GAME, f"undo {steps}", *GAME[-steps:]])) == story(play(GAME))


def test_a_throw_that_won_is_undone_and_so_is_an_undo(play):
    rules = sim.Rules.load(SHORT, six_of_a_kind_wins=True)
    assert play(["666666", ""], rules=rules).winner == "Ann"
    assert play(["undo"], resume=True).winner is None
    whole = story(play(GAME))
    play([*GAME, "undo 99"])
    assert story(play(["redo", "redo 99"], resume=True)) == whole
    assert play([*GAME, "undo 99", FARKLE, "redo"]).turns == 1


@pytest.mark.parametrize(
    "cut", [KeyboardInterrupt(), EOFError(), OSError(5, "hung up"), SystemExit(), "quit"]
)
def test_a_game_that_is_cut_off_goes_on(play, capsys, cut):
    whole = story(play(GAME))
    try:
        assert len(play([*GAME[:6], cut]).mistakes) == 2
    except (KeyboardInterrupt, SystemExit) as error:
        assert error is cut
    path = capsys.readouterr().out.split("play --resume ")[-1].strip()
    assert story(play(GAME[6:], resume=path)) == whole


def test_a_killed_process_has_saved_every_step(play, start):
    run = start("play", "--real-dice", "--people", "Ann", "Bo", "--set", "target=1500")
    run.stdin.write("115233\nb\n")
    run.stdin.flush()
    assert any("Turn 2" in line for line in run.stdout)
    run.kill()
    run.wait()
    assert story(play(GAME[2:], resume=True)) == story(play(GAME))


def test_the_command_line_goes_on_with_one_flag(play, cli, capsys):
    play(GAME[:2], save="our game.json")
    assert "--resume '" in capsys.readouterr().out
    for words in ["--resume"], ["--resume", "our game.json"]:
        found = json.loads(cli("play", *words, "--json").stdout)
        assert (found["scores"], found["saved"]) == ([250, 0], str(Path("our game.json").resolve()))
    assert "--rules has no effect" in cli("play", "--resume", "--rules", "classic").stderr


def test_no_other_file_is_ever_replaced(play, capsys, caplog):
    def typed():
        yield from [*GAME[:2], "save notes.txt", "save other.json", "save 'ours.json'"]
        Path("ours.json").write_text("taken")
        yield from GAME[2:]

    Path("notes.txt").write_text("notes")
    other = play(GAME[:1], save="other.json").saved.read_bytes()
    review = play(typed())
    assert capsys.readouterr().out.count("something else is already there") == 2
    assert [Path(name).read_text() for name in ("notes.txt", "ours.json")] == ["notes", "taken"]
    assert Path("other.json").read_bytes() == other
    assert list(Path("games").resolve().glob("*.json")) == [review.saved]
    assert "instead" in caplog.text and play([], resume=True).winner == "Bo"
    with pytest.raises(sim.InputError, match="already there"):
        play([], save="notes.txt")


def test_without_a_folder_for_games_the_current_one_serves(play):
    Path("games").write_text("a file")
    assert play(GAME).saved.parent == Path.cwd()


class Moody:
    """It has a memory, uses chance, and looks ahead with dice of its own."""

    asked = 0

    def move(self, game, rng):
        self.asked += 1
        ahead, moves = copy.deepcopy(game), game.legal_moves()
        ahead.play(moves[0])
        return moves[(self.asked + sum(ahead.throw()) + rng.integers(9)) % len(moves)]


@pytest.mark.parametrize("bots", [["threshold:200@odd", "random"], [Moody, "threshold"]])
def test_bots_throw_and_play_the_same_after_undo_and_resume(play, bots):
    own = [bot for bot in bots if bot is Moody]
    options = {"people": 1, "seed": 5, "rules": "facebook"}
    whole = play([FARKLE] * 4, bots, **options)
    assert whole.turns == 12 and whole.throws["dice"].map(str).nunique() > 9
    detour = [FARKLE, "115233", "r", "234", FARKLE, "undo 4", FARKLE, "undo", "redo"]
    play(detour, bots, **options)
    assert story(play([FARKLE] * 2, own, resume=True)) == story(whole)
    longer = play(["115233", "r", "234", *[FARKLE] * 3], bots, **options)
    assert longer.game.history[2:] == whole.game.history[1:]


@pytest.mark.parametrize("rules", [SHORT, EVERY_KEY])
def test_undo_and_save_leave_seeded_dice_as_they_are(play, rules):
    def typed(start, count):
        return list(itertools.islice(itertools.cycle(["r", "t", "b", "f"]), start, start + count))

    options = {"people": 1, "seed": 6, "rules": rules, "real_dice": False}
    whole = play(typed(0, 200), ["random"], **options)
    assert whole.game.over and whole.saved is None and not Path("games").exists()
    play([*typed(0, 4), "undo 9", *typed(0, 4), "save"], ["random"], **options)
    assert story(play(typed(4, 200), resume=True)) == story(whole)


def test_offers_are_answered_undone_and_saved(play):
    play(["444236", "b", "t", "undo", "f", "hint"], rules=EVERY_KEY)
    review = play(["undo", "t", "423", "b"], resume=True)
    assert (review.game.scores, review.game.offer.total) == ((400, 800), 800)


def test_loaded_dice_are_typed_in_their_order_and_outlast_their_file(play, capsys):
    Path("my.csv").write_text("name,1,2,3,4,5,6,joker\nmine,3,1,1,1,1,1,3\n")
    options = {"loadout": "ordinary+my.csv:mine", "rules": sim.Rules(target=500)}
    play(["j23446", "1J2346", "1 roll", "j x 3 3 2 6", "x j 3 3 2 6"], **options)
    Path("my.csv").unlink()
    review = play(["j33 roll", "52", "b"], resume=True)
    assert review.throws["keep_positions"].tolist() == [(1,), (2, 3, 4), (5,)]
    assert review.throws["keep_names"][1][0] == "my.csv:mine"
    shown = capsys.readouterr().out
    assert "cannot show a joker" in shown and "type the throw as x ? ? ? ? ?" in shown


def test_rule_functions_are_saved_as_tables_and_no_bot_is_run_unasked(play):
    rules = sim.Rules(target=1000, edit_keeps=pairs_of_sixes, may_bank=few_dice)
    play(["662344"], [chaser], people=1, rules=rules, seed=1)
    with pytest.raises(sim.InputError, match=r"not built in.*: chaser"):
        play([], resume=True)
    review = play(["b", "r", "1234", "b"], [chaser], resume=True)
    assert (review.game.rules, review.game.history[1].score) == (rules, 200)


def test_only_the_games_own_bot_is_seated_again(play, capsys):
    Path("old").mkdir()
    for file in "mine.py", "other.py", "old/mine.py":
        Path(file).write_text(
            "import sim\nlow = sim.strategy(lambda turn, dice=3: turn.dice < dice)"
        )
    Path("my.csv").write_text("name,1,2,3,4,5,6\nred,3,1,1,1,1,1\n")
    whole = story(play([FARKLE], ["mine.py:low@my.csv:red"], people=1, seed=1))
    assert "python -m sim play mine.py:low@my.csv:red --resume" in capsys.readouterr().out
    Path("my.csv").unlink()
    for bot in "threshold:5000", "other.py:low", "mine.py:low:5", "mine.py:low@odd", chaser:
        with pytest.raises(sim.InputError, match=r"mine.py:low@my.csv:red \(not "):
            play([], [bot], resume=True)
    for bot in "mine.py:low@my.csv:red", "mine.py", "old/mine.py:LOW", "mine.py:low@3/1/1/1/1/1":
        assert story(play([], [bot], resume=True)) == whole


def test_a_game_with_a_bot_made_in_python_goes_on_in_python(play, capsys):
    assert play([FARKLE], [chaser], people=1, seed=1).winner is None
    shown = capsys.readouterr().out
    assert "sim.play(bots, resume=" in shown and "python -m sim" not in shown


def test_a_game_becomes_the_latest_by_being_played_not_opened(play, monkeypatch):
    play(GAME, save="finished.json")
    play(GAME[:2], save="left.json")
    monkeypatch.setattr("sim.storage.saved_game.__version__", "99")
    tonight = play(GAME[:4]).saved
    for old in "finished.json", "left.json":
        play(["score", "hint"], resume=old)
        assert play([], resume=True).saved == tonight
    play(GAME[2:3], resume="left.json")
    assert play([], resume=True).saved.name == "left.json"


def test_estimates_are_saved_and_dropped_with_their_moves(play, monkeypatch):
    review = play(["115233", "b5", "undo", "b"], people=4)
    assert story(review) == story(play(["115233", "b"], people=4))
    monkeypatch.delattr("sim.questions.play.coach.Coach.verdict")
    assert story(play([], resume=True)) == story(review)
    first = review.luck_and_skill.iloc[0]
    assert first.ci_low < first.skill < first.ci_high and "(an estimate: " in str(review)


def test_following_a_close_estimate_is_not_called_perfect(play):
    review = play(["666234", "b"], people=4)
    first = review.luck_and_skill.iloc[0]
    assert first.ci_low < first.skill == first.ci_high == 0 and "(an estimate: " in str(review)


def test_format_1_opens(play):
    review = play([], resume=shutil.copy(FIXTURE, "."))
    assert review.players == ["Ann", "Bo", "threshold:300@odd"]
    assert (review.game.scores, review.game.rules.may_bank.name) == ((1000, 0, 300), "few_dice")
    assert play(["redo"], resume=review.saved).game.showing == (1, 2, 3, 3, 4, 6)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged or cut short"),
        (lambda text: text.replace("bank 1", "bank 5"), "checksum"),
        (lambda text: text.replace('"format": 1', '"format": 3'), "upgrade dice10000"),
        (lambda text: "[]", "not a saved game"),
    ],
)
def test_a_harmed_file_is_refused_and_left_alone(play, harm, message):
    Path("game.json").write_text(text := harm(FIXTURE.read_text()))
    with pytest.raises(sim.InputError, match=message):
        play([], resume="game.json")
    assert Path("game.json").read_text() == text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "--seed has no effect"),
        ({"starts": "Anne"}, "did you mean 'Ann'"),
        ({"resume": True}, "no game has been saved"),
        ({"resume": "lost.json"}, "cannot read"),
        ({"resume": FIXTURE, "people": 2}, "--people has no effect"),
        ({"resume": FIXTURE, "bots": "optimal"}, "name none"),
    ],
)
def test_bad_options_are_refused(play, options, message):
    with pytest.raises(sim.InputError, match=message):
        play([], **options)
