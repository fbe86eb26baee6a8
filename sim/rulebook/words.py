"""A rule set in words, written from its keys."""

from sim.rulebook.combinations import alike_points
from sim.rulebook.keys import ALIKE_KEYS, Keys


def in_words(rules: Keys) -> list[str]:
    """One sentence for each rule in force."""
    scores = [f"{name}: {points}." for name, points in score_sheet(rules)]
    return [*_turn(rules), *scores, *_setbacks(rules), *_ending(rules)]


def score_sheet(rules: Keys) -> list[tuple[str, str]]:
    """Each combination that can occur, with its points."""
    sheet = [
        ("A single 1", 1, [rules.single_one]),
        ("A single 5", 1, [rules.single_five]),
        *(
            (
                key.replace("_", " ").capitalize(),
                n,
                [alike_points(rules, n, f) for f in range(1, 7)],
            )
            for n, key in ALIKE_KEYS.items()
        ),
        ("1-2-3-4-5", 5, [rules.low_straight]),
        ("2-3-4-5-6", 5, [rules.high_straight]),
        ("1-2-3-4-5-6", 6, [rules.straight]),
        ("Three pairs", 6, [rules.three_pairs]),
        ("Four of a kind and a pair", 6, [rules.four_and_pair]),
        ("Two triples", 6, [rules.two_triples]),
        (f"All {rules.dice} dice with nothing else scoring", rules.dice, [rules.no_score]),
    ]
    return [(name, _by_face(pts)) for name, dice, pts in sheet if dice <= rules.dice and any(pts)]


def _by_face(points: list[int]) -> str:
    if len(set(points)) == 1:
        return f"{points[0]:,}"
    return "; ".join(f"{face}s {worth:,}" for face, worth in enumerate(points, 1) if worth)


def _turn(rules: Keys) -> list[str]:
    choice = "must throw" if rules.hot_dice == "forced" else "may bank, or throw"
    lines = [
        f"Throw {rules.dice} dice, keep some that score, then bank the turn's total or throw "
        "the rest.",
        f"With every die kept (hot dice) you {choice} all {rules.dice} again and add on.",
    ]
    if rules.entry:
        lines.append(f"On a score of 0 or below, you need {rules.entry:,} in one turn to bank.")
    if rules.min_bank:
        lines.append(f"No turn may bank less than {rules.min_bank:,}.")
    return lines


def _setbacks(rules: Keys) -> list[str]:
    lines = ["A throw in which nothing scores is a farkle: the turn ends and its total is lost."]
    if rules.farkle_penalty:
        lines.append(
            f"The third farkle in a row costs {rules.farkle_penalty:,}, but never takes a score "
            f"below {rules.lowest_score:,}."
        )
    if rules.four_twos_wipe and rules.dice >= 4:
        lines.append("Four or more 2s end the turn and take a positive score back to 0.")
    return lines


def _ending(rules: Keys) -> list[str]:
    lines = [
        f"Once someone banks {rules.target:,}, everyone else has one last turn. The highest "
        "score wins; a tie goes to whoever had it first."
        if rules.final_round
        else f"The first player to bank a score of {rules.target:,} or more wins at once."
    ]
    if rules.six_of_a_kind_wins and rules.dice == 6:
        lines.append("A throw of six alike wins at once.")
    return lines
