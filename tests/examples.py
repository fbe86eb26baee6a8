"""Bots as real players write them, and random rule sets."""

import json

from hypothesis import assume
from hypothesis import strategies as st

import sim
from sim import strategy
from sim.bot.seating import seat_rules
from sim.roster.naming import Resolver

SHORT = sim.Rules(target=1500)
PIG = sim.Rules(
    dice=1,
    target=20,
    edit_keeps=lambda thrown, _: [sim.Keep([n], n) for n in range(2, 7) if thrown[n]],
)
EVERY_KEY = sim.Rules(
    target=1000, exact_target=True, piggyback=True, grow_sets=True, four_of_a_kind="double"
)


@strategy
def chaser(turn, bank_at=300):
    """Bank at a threshold, later when behind."""
    return turn.total >= bank_at + max(0, turn.rival - turn.score) // 10


@strategy
def drops_fives(turn):
    return turn.total >= 350 and turn.dice <= 3


@drops_fives.keep
def _(turn):
    return turn.total - (75 * turn.kept[5] if turn.kept[5] < 3 else 0)


@strategy
def refuses_twos(turn):
    return turn.total >= 300


@refuses_twos.keep
def _(turn):
    return turn.points - 1000 * (turn.kept[2] >= 3)


@strategy
def endgamer(turn):
    if turn.score > 0.8 * turn.target and turn.rival > 0.9 * turn.target:
        return turn.total >= 1000
    return turn.total >= 300


@strategy
def wavering(turn):
    return min(1.0, turn.total / 600)


@strategy
def dithers(turn):
    """Its chances depend on the scores and on the keep, and it takes offers by chance too."""
    if turn.dice == 6:
        return False
    return min(1, (turn.total + turn.kept[1] * (turn.total > 400)) / (400 + 200 * (turn.rival > 0)))


@dithers.take
def _(turn):
    return 1 / (1 + 300 / turn.total) if turn.dice > 1 else 0


@strategy
def superstitious(turn):
    """Reads the whole table and the course of the game."""
    fear = 100 * turn.streak + 20 * turn.round - 50 * (turn.seat == turn.players)
    return turn.total + fear >= 400 + (max(turn.scores[1:]) - turn.scores[-1]) // 5


@strategy
def uncompilable(turn):
    limits = json.loads('{"ahead": 250, "behind": 450}')
    return turn.total >= limits["ahead" if turn.score > turn.rival else "behind"]


@strategy
def reads_everything(turn):
    """Too much for any table, so it is asked throw by throw."""
    mood = turn.score - turn.rival + 70 * turn.farkles - 40 * turn.rival_farkles + turn.players
    risk = turn.total * turn.farkle_chance + turn.thrown[3] * 9 + turn.points / 50
    return risk + mood / 20 - 30 * turn.last_turn > 60


@reads_everything.keep
def _(turn):
    eager = 40 if turn.rival > turn.score else 70
    return turn.total + eager * turn.dice + 25 * turn.can_bank - turn.kept[5]


@strategy
def watches_flags(turn):
    return turn.total >= (500 if turn.last_turn else 250) - 100 * turn.farkles


@watches_flags.keep
def _(turn):
    return 1000 * turn.can_bank + 100 * turn.dice


@strategy
def never_banks(turn):
    return False


@strategy
def picky(turn):
    return turn.total >= 300


@picky.take
def _(turn):
    return turn.total * (1 - turn.farkle_chance) >= 200 + (turn.score - turn.rival) // 4


def pairs_of_sixes(thrown, keeps):
    return [*keeps, sim.Keep([6, 6], 100)] if thrown[6] >= 2 else keeps


def no_lone_fives(thrown, keeps):
    return [keep for keep in keeps if keep.dice != (5,) or sum(thrown) == 1]


def sets_roll_on(thrown, keeps):
    """Three or more alike have to be confirmed by another throw."""
    is_set = [len(keep.dice) >= 3 and len(set(keep.dice)) == 1 for keep in keeps]
    return [sim.Keep(k.dice, k.points, must_roll=s) for k, s in zip(keeps, is_set, strict=True)]


def few_dice(total, dice):
    return dice <= 3


def round_totals(total, dice):
    return total % 100 == 0 or dice == 1


@st.composite
def rule_sets(draw, **fixed):
    """Small targets, with every key in play."""

    def one(*choices):
        return draw(st.sampled_from(choices))

    keys = {
        "target": one(1000, 400, 730, 1500),
        "dice": one(6, 6, 5, 4, 3, 2, 1),
        "entry": one(0, 350, 500),
        "min_bank": one(0, 0, 175, 300),
        "hot_dice": one("optional", "forced"),
        "final_round": one(False, True),
        "four_twos_wipe": one(False, True),
        "six_of_a_kind_wins": one(False, True),
        "farkle_penalty": one(0, 0, 200, 500),
        "lowest_score": one(0, -300),
        "single_one": one(100, 200),
        "single_five": one(50, 100, 0),
        "three_of_a_kind": one((1000, 200, 300, 400, 500, 600), (300, 0, 300, 400, 500, 600)),
        "four_of_a_kind": one(0, 1000, "double"),
        "five_of_a_kind": one(0, "add", (900, 700, 700, 700, 800, 900)),
        "six_of_a_kind": one(0, 1500),
        "straight": one(1500, 0),
        "low_straight": one(0, 500),
        "high_straight": one(0, 750),
        "three_pairs": one(0, 750),
        "four_and_pair": one(0, 1000),
        "two_triples": one(0, 1200),
        "no_score": one(0, 0, 300),
        "full_house": one(0, 0, 700),
        "must_keep": one(False, False, True),
        "exact_target": one(False, False, True),
        "grow_sets": one(False, False, True),
        "piggyback": one(False, False, True),
        "edit_keeps": one(None, None, None, pairs_of_sixes, no_lone_fives, sets_roll_on),
        "may_bank": one(None, None, None, few_dice, round_totals),
        "penalty_after": one(3, 3, 1, 2),
        "equal_turns": one(False, False, True),
        "rounds": one(0, 0, 0, 1, 2),
    }
    keys |= fixed
    if keys["final_round"] or keys["exact_target"]:
        keys["equal_turns"] = False
    if keys["exact_target"]:  # or most would be refused
        keys["exact_target"] = not fixed.get("final_round")
        keys |= {"final_round": False, "target": keys["target"] // 100 * 100}
    if keys["piggyback"] and (keys["farkle_penalty"] or keys["four_twos_wipe"]):  # slow to evaluate
        keys |= {"target": min(keys["target"], 400), "lowest_score": 0}
        keys |= {"final_round": False, "equal_turns": False}
    try:
        return sim.Rules(**keys | fixed)
    except sim.InputError:
        assume(False)


RACING = {"final_round": False, "equal_turns": False, "rounds": 0, "piggyback": False}
"""Rules under which players who ignore each other finish independently."""


def scripted(*throws):
    """Dice for a `Game` that show these throws in turn."""
    waiting = iter(throws)
    return lambda dice: str(next(waiting))


def close_to(rate, chance, games):
    """Within 4.5 standard errors."""
    return abs(rate - chance) <= 4.5 * (chance * (1 - chance) / games) ** 0.5 + 2 / games


DICE = ["weighted", "pie", "devils-head", "odd", "ordinary", "1/0/0/0/3/0/2", "0/3/1/0/0/0"]


@st.composite
def loaded_tables(draw, bots, players=2, **fixed):
    """Rules that allow loadouts, and bots with up to three loaded dice each."""
    rules = draw(rule_sets(piggyback=False, **fixed))
    dice = st.lists(st.sampled_from(DICE), max_size=min(3, rules.dice))
    table = [Resolver().one(draw(bots)) @ draw(dice) for _ in range(players)]
    try:
        for bot in table:
            seat_rules(bot, rules)
    except sim.InputError:
        assume(False)
    return rules, table
