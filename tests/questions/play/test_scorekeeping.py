"""Turns entered by their result, corrections and starting scores."""

import re

import pytest

import sim
from sim.questions.play.scorekeeping import ScoredGame, TurnResult, needs
from tests.examples import SHORT


@pytest.fixture
def play(monkeypatch, tmp_path):
    monkeypatch.setenv("DICE10000_GAMES", str(tmp_path))
    monkeypatch.setenv("COLUMNS", "500")

    def play(lines, bots=(), **options):
        typed = iter(lines.split("; "))
        monkeypatch.setattr("builtins.input", lambda prompt: next(typed, "quit"))
        usual = {"people": ["Ann", "Bo"], "rules": SHORT, "real_dice": True}
        return sim.play(bots, **options if "resume" in options else usual | options)

    return play


def scored(results, players=2, **keys):
    game = ScoredGame(sim.Rules(**keys), players, first=0)
    for result in results.split():
        game.enter(TurnResult.read(result))
    return game


def test_a_game_of_results_has_nothing_to_grade_and_says_so(play):
    review = play("+600; FARKLE; + 400; +1,500; ")
    assert (review.winner, review.game.scores, review.decisions) == ("Bo", (1000, 1500), 0)
    assert review.to_dict()["ungraded_turns"] == 4
    page = " ".join(str(review).split())
    assert "4 turns were entered by result, with no decisions to grade" in page
    assert "not judged" in page and "played best" not in page


@pytest.mark.parametrize("typed", ["115233; b; +300; 111234; r; +1200", "115233; +400; farkle"])
def test_throws_and_results_mix_and_add_up(play, typed):
    ann, bo = play(typed).luck_and_skill.itertuples()
    gains = [each.luck + each.skill + each.by_result for each in (ann, bo)]
    assert ann.start + gains[0] - gains[1] == pytest.approx(ann.end) and ann.by_result


def test_the_review_says_who_played_best_and_who_was_lucky(play):
    page = " ".join(str(play("115233; 5 bank; 111555; b; ")).split())
    assert "Bo played best, and made no mistake. Bo had the best luck: " in page


def test_results_at_a_table_are_set_against_the_points_to_expect(play):
    shares = play("+600; farkle", people=3, rules=sim.Rules(target=1000)).luck_and_skill
    assert shares["by_result"].tolist() == pytest.approx([600 - 562.44744, -562.44744, 0])


@pytest.mark.parametrize(
    ("keys", "results", "scores", "winner"),
    [
        ({"farkle_penalty": 500}, "+600 +50 farkle +50 farkle +50 farkle", (100, 150), None),
        ({"four_twos_wipe": True}, "+600 +50 wipe", (0, 50), None),
        ({"target": 500, "final_round": True}, "+500 +500", (500, 500), 0),
        ({"target": 500, "equal_turns": True}, "+100 +500", (100, 500), 1),
        ({"rounds": 1}, "+100 +100", (100, 100), 0),
    ],
)
def test_results_follow_the_rules(keys, results, scores, winner):
    game = scored(results, **keys)
    assert (game.scores, game.winner) == (scores, winner)


@pytest.mark.parametrize(
    ("keys", "result", "message"),
    [
        ({"entry": 500}, "+450", "500 to get on the board"),
        ({}, "+475", "steps of 50"),
        ({}, "+0", "is a farkle"),
        ({}, "+many", "whole number"),
        ({}, "wipe", "have no wipe"),
        ({}, "+600/3", "only under piggyback"),
        ({"target": 500, "exact_target": True}, "+550", "hit exactly"),
        ({"target": 500}, "+500 +50", "is over"),
    ],
)
def test_a_result_that_cannot_be_is_refused(keys, result, message):
    with pytest.raises(sim.InputError, match=message):
        scored(result, **keys)


@pytest.mark.parametrize(
    ("keys", "results", "said"),
    [
        ({"entry": 500}, "", "Needs 500 to get in."),
        ({"exact_target": True}, "+600 +50", "Needs exactly 9,400 to win."),
        ({"target": 500, "final_round": True}, "+600", "Last turn: needs 650 to win."),
        ({"rounds": 1, "players": 3}, "+600", "Last turn: needs 650 to take the lead."),
        ({"rounds": 2}, "+600 +50", "Last turn: leads by 550."),
        ({"rounds": 2}, "farkle +500", "Last turn: needs 500 to take the lead."),
        ({"rounds": 2}, "+500 +500", "Last turn: level with the leader, and wins a tie."),
        ({"rounds": 2}, "+500 +500 farkle", "Last turn: needs 50 to win."),
        (
            {"rounds": 2, "target": 1500, "min_bank": 300},
            "+1300 +1450",
            "Last turn: needs 300 to win.",
        ),
        ({"farkle_penalty": 500, "penalty_after": 1}, "+300 +50", "A farkle now costs 300."),
    ],
)
def test_the_mover_is_told_what_they_need(keys, results, said):
    assert said in needs(scored(results, **keys))


def test_a_correction_keeps_the_later_turns(play):
    later = "115233; b; farkle; 111234"
    fixed = play(f"+100; +200; 223466; {later}; fix 3 +450; fix 1 farkle")
    straight = play(f"farkle; +200; +450; {later}")
    assert fixed.to_dict() | {"saved": 0} == straight.to_dict() | {"saved": 0}
    assert play("b", resume=fixed.saved).game.scores == (450, 1450)


def test_a_correction_can_take_a_win_back_or_bring_one(play):
    assert play("+1500; fix 1 +150; +300").game.scores == (150, 300)
    assert play("+100; +150; fix 2 +1500; ").winner == "Bo"


@pytest.mark.parametrize(
    ("keys", "typed", "fix", "message"),
    [
        ({"entry": 500}, "+500; farkle; +100", "1 farkle", "turn 3 would not fit"),
        ({}, "+500; +100", "1 +1500", "game would have been over"),
        ({"exact_target": True}, "+1450; farkle; 123346; +50", "1 +100", "turn 3 would not fit"),
        ({"piggyback": True}, "+500/3; t", "1 farkle", "no offer to take"),
        ({}, "+500", "2 +100", "no finished turn 2"),
        ({}, "+500", "1", "fix 3 +450"),
    ],
)
def test_a_correction_that_does_not_fit_changes_nothing(play, capsys, keys, typed, fix, message):
    rules = sim.Rules.load(SHORT, **keys)
    refused = play(f"{typed}; fix {fix}", rules=rules)
    assert message in capsys.readouterr().out
    assert refused.game.history == play(typed, rules=rules).game.history


def test_a_corrected_bank_is_still_on_offer(play):
    rules = sim.Rules.load(SHORT, piggyback=True)
    assert play("115233; b; t; 123; b; fix 1 +400", rules=rules).game.scores == (400, 500)
    assert play("+300/2; f; 115233; b; fix 1 farkle", rules=rules).game.scores == (0, 250)
    assert play("farkle; 115233; b; fix 1 +300/2", rules=rules).game.scores == (300, 250)


def test_only_real_dice_take_results(play, capsys):
    assert play("+600", real_dice=False, seed=1).game.scores == (0, 0)
    play("+600; fix 2 +50", ["threshold"], people=1, seed=1)
    assert capsys.readouterr().out.count("only a person's turn with real dice") == 2


def test_beside_real_dice_a_bot_has_new_luck_at_each_throw(play):
    coin = sim.strategy(lambda turn: 0.5)
    review = play("; ".join(["farkle"] * 12), [coin], people=1, seed=1, rules="facebook")
    free = review.throws.query("action in ('bank', 'roll') and total >= 300")
    assert set(free["action"]) == {"bank", "roll"}


def test_a_game_goes_on_from_paper(play, cli):
    review = play("+500", scores=[900, "1,200"], starts="Bo")
    assert (review.winner, review.game.scores) == ("Bo", (900, 1700))
    assert review.luck_and_skill["start"][1] == pytest.approx(
        sim.solve(SHORT).win_chance(1200, 900)
    )
    assert play("", resume=True).to_dict()["starts"] == [900, 1200]
    assert "one starting score for each player" in cli("play", "--scores", "100").stderr
    assert "--scores has no effect" in cli("play", "--resume", "--scores", "0", "0").stderr


def test_no_least_bank_is_named_where_a_smaller_one_lands_on_the_target():
    game = scored("+1400 +1000", target=1500, exact_target=True, min_bank=300)
    assert needs(game) == ["Needs exactly 100 to win."]
    game.enter(TurnResult.read("farkle"))
    assert needs(game) == ["Needs exactly 500 to win.", "The least bank is 300."]


def test_a_correction_keeps_what_was_undone(play):
    assert play("+100; +200; +300; +400; undo 3; fix 1 +150; redo 3").game.scores == (450, 600)


def test_a_correction_says_so_if_what_was_undone_no_longer_fits(play, capsys):
    review = play("+100; +200; +300; +400; undo 3; fix 1 +1300; redo 3")
    assert review.game.scores == (1600, 200)
    assert "redo stops before it" in capsys.readouterr().out


@pytest.mark.parametrize("winning", ["+6000/3", "111234; b"])
def test_a_win_that_is_corrected_leaves_its_dice_on_offer(play, winning):
    review = play(f"{winning}; fix 1 +600", rules=sim.Rules(target=1000, piggyback=True))
    assert review.game.offer[:2] == (600, 3)


def test_a_result_cannot_be_too_small_for_the_dice_that_it_leaves():
    with pytest.raises(sim.IllegalMove, match="leaves 1 die has at least 250, not 200"):
        scored("+200/1", piggyback=True)
    assert scored("+250/1", piggyback=True).offer[:2] == (250, 1)


def test_a_person_with_a_bots_name_gets_a_note(play, caplog):
    play("quit", people=["Ann", "optimal"])
    assert "optimal is seated as a person" in caplog.text


@pytest.mark.parametrize(
    "table",
    [{"people": ["Ann", "Bo"]}, {"people": ["Ann", "Bo", "Cy"], "loadout": "odd"}],
    ids=["slow rules", "loaded dice"],
)
@pytest.mark.parametrize(
    ("ending", "own", "before", "best"),
    [
        ({}, 1200, "333246", "and bank: points 300"),
        ({"final_round": True}, 0, "farkle; +1600; farkle; 111234", "and roll"),
    ],
    ids=["a bank wins", "a bank loses"],
)
def test_hints_in_points_mind_the_end(play, capsys, monkeypatch, table, ending, own, before, best):
    monkeypatch.setattr("sim.questions.play.coach.is_two_at_hand", lambda rules: False)
    players = len(table["people"])
    typed = before if players == 3 else before.replace("+1600; farkle", "+1600")
    rules, scores = sim.Rules.load(SHORT, **ending), [own] + [0] * (players - 1)
    play(f"{typed}; hint", rules=rules, scores=scores, **table)
    shown = capsys.readouterr().out
    assert "hints and costs count expected points" in shown
    assert best in re.search(r".*: points .*", shown)[0]


def test_redo_after_a_correction_gives_nobody_anothers_points(play):
    rules = sim.Rules(target=1500, exact_target=True)
    review = play("+100; +100; 222346; +200; undo 2; fix 1 +1400; redo 2", rules=rules)
    assert review.game.scores == (1400, 100)


def test_a_correction_drops_an_offer_that_its_total_cannot_make(play):
    game = play("+600/1; fix 1 +100", rules=sim.Rules(target=1000, piggyback=True)).game
    assert (game.scores, game.offer) == ((100, 0), None)


def test_a_hint_in_points_declines_a_risky_offer_where_little_is_needed(play, capsys, monkeypatch):
    monkeypatch.setattr("sim.questions.play.coach.is_two_at_hand", lambda rules: False)
    rules = sim.Rules(target=2000, piggyback=True, final_round=True, min_bank=300)
    play("+1500/1; hint", rules=rules, scores=[500, 1900])
    assert re.search(r"(\w+): points", capsys.readouterr().out)[1] == "fresh"
