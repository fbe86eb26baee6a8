"""A rule set in words, and what to say of a key that makes no difference to it."""

import re
from collections import Counter

from sim.base import prose
from sim.rulebook.combinations import by_key
from sim.rulebook.functions import RuleFunction
from sim.rulebook.keys import ALIKE_KEYS, COMBINATION_KEYS, Keys
from sim.rulebook.scoring import scorer, scores_in, sudden_ending
from sim.rulebook.throws import Dice, chances

_EXAMPLES = 3
_TITLES = {
    "single_one": "A single 1",
    "single_five": "A single 5",
    "full_house": "A full house",
    "low_straight": "1-2-3-4-5",
    "high_straight": "2-3-4-5-6",
    "straight": "1-2-3-4-5-6",
    "four_and_pair": "Four of a kind and a pair",
    "no_score": "Nothing else",
}
"""The names of the combinations whose key does not spell them."""
_DICE_NEEDED = {
    **{key: size for size, key in ALIKE_KEYS.items()},
    **dict.fromkeys(["four_twos_wipe", "grow_sets"], 4),
    **dict.fromkeys(["full_house", "low_straight", "high_straight"], 5),
    **dict.fromkeys(["straight", "three_pairs", "four_and_pair", "two_triples"], 6),
    "six_of_a_kind_wins": 6,
}


def in_words(rules: Keys) -> list[str]:
    """One sentence for each rule in force."""
    scores = [f"{name}: {points}." for name, points in score_sheet(rules)]
    return [*_turn(rules), *scores, *keeping(rules), *_setbacks(rules), *_ending(rules)]


def score_sheet(rules: Keys) -> list[tuple[str, str]]:
    """Each combination that can be kept, with the points that the scorer gives its dice.

    Those are more than its key says wherever the dice are worth more as smaller combinations.
    """
    best, sheet = scorer(rules).combinations.best_split, []
    for key in COMBINATION_KEYS:
        scored = _can_be_kept(rules, key)
        title = title_of(key)
        worths = {best[dice] for dice in scored}
        if scored and key in ALIKE_KEYS.values():
            sheet.append((title, _by_face({dice[0]: best[dice] for dice in scored})))
        elif len(worths) == 1:
            sheet.append((title, f"{min(worths):,}"))
        elif getattr(rules, key) in worths:
            sheet.append((title, f"{min(worths):,}, or its parts if more"))
    if rules.no_score and not why_idle(rules, "no_score"):
        sheet.append((f"All {rules.dice} dice with nothing else scoring", f"{rules.no_score:,}"))
    return sheet


def title_of(key: str) -> str:
    """What a rule sheet calls the combination of this key."""
    return _TITLES.get(key) or key.replace("_", " ").capitalize()


def _can_be_kept(rules: Keys, key: str) -> dict[Dice, int]:
    """A key's combinations, less those that win or wipe first. A set can still grow to those."""
    can_grow = rules.grow_sets and key in ALIKE_KEYS.values()
    scored = by_key(rules)[key].items()
    return {dice: points for dice, points in scored if can_grow or not sudden_ending(rules, dice)}


def _by_face(points: dict[int, int]) -> str:
    """The points of dice alike: one figure with its exceptions, or else one for each face."""
    usual, times = Counter(points.values()).most_common(1)[0]
    if times < 4:
        return "; ".join(f"{face}s {worth:,}" for face, worth in points.items())
    exceptions = [
        f"{face}s {points[face]:,}" if face in points else f"not {face}s"
        for face in range(1, 7)
        if points.get(face) != usual
    ]
    return f"{usual:,}, but {' and '.join(exceptions)}" if exceptions else f"{usual:,}"


def why_idle(rules: Keys, key: str) -> str | None:
    """Why a key that is turned on can make no difference to the game, or None if it can."""
    value = getattr(rules, key)
    if not value or (isinstance(value, tuple) and not any(value)):
        return None
    if _DICE_NEEDED.get(key, 0) > rules.dice:
        return f"it needs {_DICE_NEEDED[key]} dice, and the game has {rules.dice}"
    if key in COMBINATION_KEYS:
        return _why_never_scored(rules, key)
    if key == "no_score":
        scoring = scorer(rules).combinations
        throws = (dice for dice in chances(rules.dice) if not sudden_ending(rules, dice))
        if all(scoring.keeps(dice).keys() <= scoring.best_split.keys() for dice in throws):
            return f"every throw of {rules.dice} dice scores without it"
    if key == "penalty_after" and not rules.farkle_penalty:
        return "there is no farkle_penalty"
    if key == "lowest_score" and not rules.farkle_penalty:
        return "only farkle_penalty can take a score below 0"
    # Under piggyback, any entry keeps a player on 0 from taking an offer.
    if key == "min_bank" or (key == "entry" and not rules.piggyback):
        if key == "entry" and value <= rules.min_bank:
            return f"min_bank already asks for {rules.min_bank:,}"
        if value <= min(scores_in(rules) - {0}) and not rules.grow_sets:
            return "every keep is worth as much"
    return None


def _why_never_scored(rules: Keys, key: str) -> str | None:
    if not by_key(rules)[key]:
        return "it multiplies three_of_a_kind, which is 0"
    if not (scored := _can_be_kept(rules, key)):
        return "those dice win or wipe before they can score"
    best = scorer(rules).combinations.best_split
    if all(best[dice] > points for dice, points in scored.items()):
        return "those dice always score more as smaller combinations"
    return None


def _turn(rules: Keys) -> list[str]:
    choice = "must throw" if rules.hot_dice == "forced" else "may bank, or throw"
    lines = [
        f"Throw {rules.dice} dice, keep some that score, then bank the turn's total or throw "
        "the rest.",
        f"With every die kept (hot dice) you {choice} all {rules.dice} again and add on.",
    ]
    if rules.dice == 1:
        lines = [f"Throw one die. If it scores, you {choice} it again and add on."]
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
    """What `may_bank` allows, as one sentence."""
    step, in_play = rules.may_bank.basis
    dice_by_words: dict[str, list[str]] = {}
    for dice, row in enumerate(rules.may_bank.table, 1):
        runs = [run.span() for run in re.finditer("1+", row.ljust(in_play + 1, row[-1])[1:])]
        runs = [(first * step + step, end * step) for first, end in runs if first < in_play]
        dice_by_words.setdefault(_totals(runs, step, in_play * step), []).append(str(dice))
    never_banked = dice_by_words.pop("", None)
    only = " only" if never_banked and len(dice_by_words) == 1 else ""
    cases = [
        words if len(dice) == rules.dice else f"{words}{only} with {_either(dice)} left"
        for words, dice in dice_by_words.items()
    ]
    if never_banked and len(cases) > 1:
        cases.append("and nothing otherwise")
    allowed = "; ".join(cases) or "nothing"
    return f"Short of the target, {_title(rules.may_bank)} lets you bank {allowed}."


def _title(function: RuleFunction) -> str:
    if function.name in ("lambda", function.key):
        return f"the rule {function.key}"
    return f"the rule {function.key} ({function.name})"


def _either(dice: list[str]) -> str:
    counts = " or ".join(filter(None, [", ".join(dice[:-1]), dice[-1]]))
    return f"{counts} {'die' if dice == ['1'] else 'dice'}"


def _totals(runs: list[tuple[int, int]], least: int, most: int) -> str:
    def span(low: int, high: int) -> str:
        if high >= most:
            return "any total" if low == least else f"{low:,} or more"
        return f"{low:,}" if low == high else f"{low:,} to {high:,}"

    listed = ", ".join(span(*run) for run in runs[:_EXAMPLES])
    return f"{listed} and others" if len(runs) > _EXAMPLES else listed


def keeping(rules: Keys) -> list[str]:
    """The rules on what may be kept, beyond the score sheet."""
    lines = []
    if rules.edit_keeps:
        lines.append(_edited_keeps(rules))
    if rules.grow_sets and not why_idle(rules, "grow_sets"):
        lines.append(
            "Once you keep three or more alike, later dice of that face add to the set until hot "
            "dice, and earn what they add to its score."
        )
    if rules.must_keep:
        line = "You must keep the most points that a throw offers, and of such keeps the most dice."
        if rules.exact_target:
            line += " If that goes past the target, the throw is a farkle."
        lines.append(line)
    return lines


def _edited_keeps(rules: Keys) -> str:
    edit = rules.edit_keeps
    throws = sorted(edit.table, key=lambda dice: (len(dice), dice))
    words = f"The keeps of {prose.count(len(throws), 'throw')} are changed by {_title(edit)}"
    if edit.has_must_roll:
        words += ", and after some of them you must throw on, even if a bank would win"
        throws = [dice for dice in throws if edit.must_roll(tuple(map(int, dice)))]
    if throws:
        dice = throws[0]
        thrown = tuple(map(int, dice))
        keeps = [
            f"{prose.spell(kept)} for {points:,}"
            + (" and then throw on" if kept in edit.must_roll(thrown) else "")
            for kept, points in edit.keeps(thrown).items()
        ]
        outcome = f"lets you keep {', or '.join(keeps)}" if keeps else "is a farkle"
        words += f". For example, a throw of {prose.spell(dice)} {outcome}"
    return f"{words}."


def fined_farkle(rules: Keys) -> str:
    """Which farkle costs the penalty, such as "third farkle in a row"."""
    if rules.penalty_after == 1:
        return "farkle"
    return f"{('second', 'third', 'fourth', 'fifth')[rules.penalty_after - 2]} farkle in a row"


def _setbacks(rules: Keys) -> list[str]:
    lines = ["A throw in which nothing scores is a farkle: the turn ends and its total is lost."]
    if rules.farkle_penalty:
        which = f"The {fined_farkle(rules)}" if rules.penalty_after > 1 else "Every farkle"
        lines.append(
            f"{which} costs {rules.farkle_penalty:,}, but never takes a score below "
            f"{rules.lowest_score:,}."
        )
    if rules.four_twos_wipe and rules.dice >= 4:
        lines.append("Four or more 2s end the turn and take a positive score back to 0.")
    return lines


def _ending(rules: Keys) -> list[str]:
    if rules.final_round:
        lines = [
            f"Once someone banks {rules.target:,}, everyone else has one last turn. The highest "
            "score wins; a tie goes to whoever had it first."
        ]
    elif rules.equal_turns:
        lines = [
            f"Once someone banks {rules.target:,}, the round is played to its end, so that all "
            "have had as many turns. The highest score wins; a tie goes to whoever had it first."
        ]
    elif rules.exact_target:
        lines = [
            f"The first player to bank a score of exactly {rules.target:,} wins, and no other rule "
            "bars that bank. No keep may go past it: a throw with only such keeps is a farkle."
        ]
    else:
        lines = [f"The first player to bank a score of {rules.target:,} or more wins at once."]
    if rules.rounds:
        lines.append(
            f"The game lasts {prose.count(rules.rounds, 'round')} at most. If nobody has won by "
            "then, the highest score wins; a tie goes to the earliest seat."
        )
    if rules.six_of_a_kind_wins and rules.dice == 6:
        lines.append("A throw of six alike wins at once.")
    return lines
