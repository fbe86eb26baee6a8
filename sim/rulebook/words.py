"""A rule set in words, written from its keys."""

import re

from sim.base import prose
from sim.rulebook.combinations import alike_points
from sim.rulebook.functions import RuleFunction
from sim.rulebook.keys import ALIKE_KEYS, Keys

_EXAMPLES = 3


def in_words(rules: Keys) -> list[str]:
    """One sentence for each rule in force."""
    scores = [f"{name}: {points}." for name, points in score_sheet(rules)]
    return [*_turn(rules), *scores, *keeping(rules), *_setbacks(rules), *_ending(rules)]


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
        ("A full house", 5, [rules.full_house]),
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
    if rules.may_bank:
        lines.append(bank_rule(rules))
    if rules.piggyback:
        who = "the next player, if their score is above 0," if rules.entry else "the next player"
        lines.append(
            f"After a bank, {who} may take over its total with the dice that were left, and must "
            "throw at least once. The banker keeps those points either way."
        )
    return lines


def bank_rule(rules: Keys) -> str:
    step, in_play = rules.may_bank.basis
    dice_by_words: dict[str, list[str]] = {}
    for dice, row in enumerate(rules.may_bank.table, 1):
        runs = [run.span() for run in re.finditer("1+", row.ljust(in_play + 1, row[-1])[1:])]
        runs = [(first * step + step, end * step) for first, end in runs if first < in_play]
        dice_by_words.setdefault(_totals(runs, step, in_play * step), []).append(str(dice))
    cases = [
        words + f" with {_either(dice)} left" * (len(dice) < rules.dice)
        for words, dice in dice_by_words.items()
        if words
    ]
    only = " only" * ("" in dice_by_words and len(cases) == 1)
    allowed = "; ".join(cases).replace(" with", f"{only} with") or "nothing"
    rest = "; and nothing otherwise" * ("" in dice_by_words and len(cases) > 1)
    return f"Short of the target, {_title(rules.may_bank)} lets you bank {allowed}{rest}."


def _title(function: RuleFunction) -> str:
    is_named = function.name not in ("lambda", function.key)
    return f"the rule {function.key}" + f" ({function.name})" * is_named


def _either(dice: list[str]) -> str:
    counts = " or ".join(filter(None, [", ".join(dice[:-1]), dice[-1]]))
    return f"{counts} {'die' if dice == ['1'] else 'dice'}"


def _totals(runs: list[tuple[int, int]], least: int, most: int) -> str:
    def span(low: int, high: int) -> str:
        if high >= most:
            return "any total" if low == least else f"{low:,} or more"
        return f"{low:,}" if low == high else f"{low:,} to {high:,}"

    listed = ", ".join(span(*run) for run in runs[:_EXAMPLES])
    return listed + " and others" * (len(runs) > _EXAMPLES)


def keeping(rules: Keys) -> list[str]:
    """The rules on what may be kept, beyond the score sheet."""
    lines = []
    if rules.edit_keeps:
        lines.append(_edited_keeps(rules))
    if rules.grow_sets:
        lines.append(
            "Once you keep three or more alike, later dice of that face add to the set until hot "
            "dice, and earn what they add to its score."
        )
    if rules.must_keep:
        lines.append(
            "You must keep the most points that a throw offers, and of such keeps the most dice."
            + " If that goes past the target, the throw is a farkle." * rules.exact_target
        )
    return lines


def _edited_keeps(rules: Keys) -> str:
    edit = rules.edit_keeps
    throws = sorted(edit.table, key=lambda dice: (len(dice), dice))
    words = f"The keeps of {prose.count(len(throws), 'throw')} are changed by {_title(edit)}"
    for dice in throws[:1]:
        keeps = [f"{prose.spell(kept)} for {pts:,}" for kept, pts in edit.table[dice].items()]
        outcome = f"lets you keep {', or '.join(keeps)}" if keeps else "is a farkle"
        words += f". For example, a throw of {prose.spell(dice)} {outcome}"
    return f"{words}."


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
        else f"The first player to bank a score of exactly {rules.target:,} wins, and no other "
        "rule bars that bank. No keep may go past it: a throw with only such keeps is a farkle."
        if rules.exact_target
        else f"The first player to bank a score of {rules.target:,} or more wins at once."
    ]
    if rules.six_of_a_kind_wins and rules.dice == 6:
        lines.append("A throw of six alike wins at once.")
    return lines
