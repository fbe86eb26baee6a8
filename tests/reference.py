"""A slow, plain solver of the game that shares no code with the product. For tiny targets.

A *hand* is the number of dice to throw and the open set, and a mark if they must be thrown. A
*standing* is a score and a count of farkles.

Values are iterated until they move by less than 1e-11. With a final round, totals stop
growing where a turn has under one chance in 1,000 of getting. That matters only if both players
get there, so the error is below 1e-5 unless the total asked about is itself in the thousands.
"""

from collections import Counter, deque, namedtuple
from functools import cache, cached_property
from itertools import combinations, combinations_with_replacement, cycle, islice
from math import factorial, gcd, prod
from types import SimpleNamespace

import numpy as np

Keep = namedtuple("Keep", "dice points must_roll", defaults=[False])
FACES = range(1, 7)
ILLEGAL = -np.inf
RUNS = {
    (1,): "single_one",
    (5,): "single_five",
    (1, 2, 3, 4, 5): "low_straight",
    (2, 3, 4, 5, 6): "high_straight",
    (1, 2, 3, 4, 5, 6): "straight",
}
SETS = {3: "three_of_a_kind", 4: "four_of_a_kind", 5: "five_of_a_kind", 6: "six_of_a_kind"}
SHAPES = {
    (2, 2, 2): "three_pairs",
    (2, 4): "four_and_pair",
    (3, 3): "two_triples",
    (2, 3): "full_house",
}


@cache
def parts(dice):
    """Every way to take one or more of the dice, with the dice that are left."""
    taken = {part for size in range(len(dice)) for part in combinations(dice, size + 1)}
    return [(part, tuple((Counter(dice) - Counter(part)).elements())) for part in sorted(taken)]


class Turn:
    """The worth of being about to throw, by total, hand and position. Totals stop at `top`.

    `endings(table)` gives, from the last sweep's table, the worth of each way to end the turn:
    bank(total, hand), six_alike(total), a farkle and a wipe. No keep may pass `room`.
    """

    def __init__(self, game, top, endings, shape=(1,), room=np.inf):
        self.game, self.endings, self.room = game, endings, room
        self.throw = np.full((top // game.step + 1, len(game.hands), *shape), 0.5)
        self.kept = self.throw.copy()  # after a keep, free to bank or throw
        self.recent = deque(maxlen=3)

    def sweep(self):
        game, last = self.game, len(self.throw) - 1
        bank, six_alike, farkle, wipe = self.endings(self.throw)
        self.throw, odds = np.empty_like(self.throw), game.odds
        by_hand = odds.ends.reshape(3, -1, *[1] * (self.throw.ndim - 2))
        six_alike_chance, wipe_chance, farkle_chance = by_hand
        ended = np.zeros_like(self.throw[0]) + farkle_chance * farkle + wipe_chance * wipe
        for row in range(last, -1, -1):
            total = row * game.step
            after = self.kept[np.minimum(row + odds.points // game.step, last), odds.hands]
            best = after.max(axis=0, initial=ILLEGAL)  # the best keep of each throw
            best = np.where(best == ILLEGAL, farkle, best)
            worth = (odds.chances @ best.reshape(len(best), -1)).reshape(ended.shape)
            self.throw[row] = worth + ended + six_alike_chance * six_alike(total)
            if total:
                for hand in range(len(game.hands)):
                    self.kept[row, hand] = bank(total, hand)
                choice = np.maximum(self.throw[row], self.kept[row])
                self.kept[row] = np.where(total > self.room, ILLEGAL, choice)
        self.recent.append(self.throw)

    def __getitem__(self, place):
        """Only what is asked must settle: a score that nobody can bank may be a dead end."""
        while len(self.recent) < 3 or np.ptp([t[place] for t in self.recent], axis=0).max() > 1e-11:
            self.sweep()
        return self.throw[place]


class Reference:
    def __init__(self, keys, edit_keeps=None, may_bank=None):
        self.rules = rules = SimpleNamespace(**keys)
        self.edit_keeps = edit_keeps or (lambda thrown, keeps: keeps)
        self.may_bank = cache(may_bank or (lambda total, dice: True))
        self.best_split, self.must_throw = cache(self.best_split), cache(self.must_throw)
        self.hands = [(dice, None) for dice in range(rules.dice, 0, -1)]  # hand 0 is all the dice
        self.odds = self.all_throws()
        points = set(self.odds.points.ravel().tolist())
        lowest = rules.lowest_score if rules.farkle_penalty else 0
        self.step = gcd(50, lowest, rules.farkle_penalty, *points)
        counts = range(rules.penalty_after if rules.farkle_penalty else 1)
        self.standings = [(s, n) for s in range(lowest, rules.target, self.step) for n in counts]
        self.scores = np.array([score for score, _ in self.standings])
        self.least = np.maximum(rules.min_bank, np.where(self.scores <= 0, rules.entry, 0))
        self.may_take = rules.piggyback & ((self.scores > 0) | (rules.entry == 0))
        self.room = rules.target - self.scores + (0 if rules.exact_target else np.inf)
        self.top = max(rules.target - lowest, rules.entry, rules.min_bank) + self.step
        self.after_farkle = [self.standings.index(self.farkled(*s)) for s in self.standings]
        self.after_wipe = [self.standings.index((min(s, 0), 0)) for s, _ in self.standings]

    def combination(self, dice):
        """The points of these dice as one combination, or 0."""
        keys, size, face = vars(self.rules), len(dice), dice[0]
        if size < 3 or face != dice[-1]:
            return keys.get(RUNS.get(dice) or SHAPES.get(tuple(sorted(Counter(dice).values()))), 0)
        value = keys[SETS[size]]
        if isinstance(value, str):
            times = {"double": 2 ** (size - 3), "add": size - 2}[value]
            return times * self.combination(dice[:3])
        return value if isinstance(value, int) else value[face - 1]

    def best_split(self, dice):
        """The most that these dice score with every die used, or 0."""
        best = self.combination(dice)
        for part, rest in parts(dice):
            if rest and self.combination(part) and self.best_split(rest):
                best = max(best, self.combination(part) + self.best_split(rest))
        return best

    def keeps(self, dice, open_set=None):
        """Kept dice -> (points, next open set, must roll), whatever six alike or the target do."""
        rules, dice = self.rules, tuple(sorted(dice))
        listed = [Keep(p, self.best_split(p)) for p, _ in parts(dice) if self.best_split(p)]
        if not listed and rules.no_score and len(dice) == rules.dice:
            listed = [Keep(dice, rules.no_score)]
        edited = self.edit_keeps(tuple(dice.count(face) for face in range(7)), listed)
        best = {tuple(k.dice): k for k in sorted(edited, key=lambda k: (k.points, not k.must_roll))}
        alone = {dice: keep.points for dice, keep in best.items()}
        forced = {dice for dice, keep in best.items() if keep.must_roll}
        found = {}
        for kept, left in parts(dice):
            points, opened, must_roll = alone.get(kept), open_set, kept in forced
            if open_set:
                face, size = open_set
                grown = size + kept.count(face)
                gain = self.best_split((face,) * grown) - self.best_split((face,) * size)
                if gain > 0:
                    rest = tuple(die for die in kept if die != face)
                    points = gain + alone.get(rest, 0) if not rest or rest in alone else None
                    opened, must_roll = (face, grown), must_roll or rest in forced
            elif rules.grow_sets:
                opened = next(((f, n) for f, n in Counter(kept).items() if n >= 3), None)
            if points:
                found[kept] = (points, opened if left else None, must_roll)
        if rules.must_keep and found:
            most = max((points, len(kept)) for kept, (points, *_) in found.items())
            return {kept: keep for kept, keep in found.items() if (keep[0], len(kept)) == most}
        return found

    def throws(self, count, open_set):
        """The chance of each set of keeps, and those of six alike, a wipe and a farkle."""
        rules, groups, ends = self.rules, Counter(), {"six_alike": 0, "wipe": 0, "farkle": 0}
        for dice in combinations_with_replacement(FACES, count):
            chance = factorial(count) / prod(factorial(dice.count(f)) for f in FACES) / 6**count
            if rules.six_of_a_kind_wins and dice.count(dice[0]) == 6:
                ends["six_alike"] += chance
            elif rules.four_twos_wipe and dice.count(2) >= 4:
                ends["wipe"] += chance
            elif keeps := self.keeps(dice, open_set):
                choices = set()
                for kept, (points, opened, must_roll) in keeps.items():
                    hand = (count - len(kept) or rules.dice, opened, *["must roll"][:must_roll])
                    if hand not in self.hands:
                        self.hands.append(hand)
                    choices.add((points, self.hands.index(hand)))
                groups[frozenset(choices)] += chance
            else:
                ends["farkle"] += chance
        return groups, list(ends.values())

    def all_throws(self):
        """Every hand's throws: keeps by [keep, throw], and chances by [hand, throw]."""
        found = [self.throws(*hand[:2]) for hand in self.hands]  # the list grows as sets open
        throws = list(dict.fromkeys(keeps for groups, _ in found for keeps in groups))
        most = max(map(len, throws))  # a throw with fewer keeps lists some again
        points, hands = np.array([list(islice(cycle(keeps), most)) for keeps in throws]).T
        chances = np.array([[groups[keeps] for keeps in throws] for groups, _ in found])
        ends = np.array([ends for _, ends in found]).T
        return SimpleNamespace(points=points, hands=hands, chances=chances, ends=ends)

    def farkled(self, score, farkles):
        if self.rules.farkle_penalty and farkles + 1 < self.rules.penalty_after:
            return score, farkles + 1
        return max(score - self.rules.farkle_penalty, self.rules.lowest_score), 0

    def must_throw(self, hand):
        is_hot = self.hands[hand][0] == self.rules.dice
        return "must roll" in self.hands[hand] or (is_hot and self.rules.hot_dice == "forced")

    def bankable(self, total, hand, short, least, exact):
        """Whether a player who is `short` of the target, and must bank `least`, may bank."""
        allowed = np.logical_and(total >= least, not self.must_throw(hand))
        if np.any(total < short) and not self.may_bank(total, self.hands[hand][0]):
            allowed = allowed & (total >= short)
        return allowed | (exact & (total == short))

    def banking(self, total, hand):
        """For each standing: whether it may bank, reaches the target, and else its new standing."""
        short = self.rules.target - self.scores
        allowed = self.bankable(total, hand, short, self.least, self.rules.exact_target)
        new = np.searchsorted(self.scores, self.scores + total)
        return allowed, total >= short, np.where(total < short, new, 0)

    def chase(self, far, six_alike):
        """The best chance to bank `far` or more in this turn, by total and hand."""

        def bank(total, hand):
            return total >= far and not self.must_throw(hand)

        return Turn(self, far, lambda _: (bank, lambda total: six_alike, 0, 0))[:, :, 0]

    def out_of_reach(self, chance):
        """The lowest total that a turn has less than this chance to bank."""
        for far in (10_000, 30_000, 100_000, 300_000):
            reached = self.chase(far, six_alike=0)[:, 0] >= chance
            if not reached[0]:
                return int(reached.sum()) * self.step
        raise ValueError("under these rules a turn need hardly ever end")

    @cached_property
    def duel(self):
        """The mover's win chance. A position is the mover's standing and the rival's."""
        rules, scores, top = self.rules, self.scores, self.top
        if rules.final_round:
            top += self.out_of_reach(1e-3)
            far = (top + self.top) // self.step * self.step
            chase = self.chase(far, six_alike=1)

        @cache
        def at_target(total, hand):
            if not rules.final_round:
                return 1
            need = np.maximum(scores[:, None] + total + 1 - scores, self.least)  # a tie loses
            afresh = chase[(far - need.clip(0)) // self.step, 0]
            taken = chase[(far - (need - total).clip(0)) // self.step, hand]
            return 1 - np.maximum(afresh, taken * self.may_take)

        banking = cache(self.banking)

        def endings(table):
            waiting = 1 - table[0, 0].T  # the same chance, with the rival to start afresh

            def bank(total, hand):
                allowed, reaches, new = banking(total, hand)
                offered = np.minimum(waiting, 1 - table[total // self.step, hand].T * self.may_take)
                worth = np.where(reaches[:, None], at_target(total, hand), offered[new])
                return np.where(allowed[:, None], worth, ILLEGAL)

            return bank, lambda total: 1, waiting[self.after_farkle], waiting[self.after_wipe]

        return Turn(self, top, endings, (len(scores), len(scores)), self.room[:, None])

    def win_chance(self, score, rival, total=0, dice=None):
        """For a player about to throw, with no open set and no farkles counted on either side."""
        row = min(total // self.step, len(self.duel.throw) - 1)
        hand = self.hands.index((dice or self.rules.dice, None))
        mine, theirs = self.standings.index((score, 0)), self.standings.index((rival, 0))
        return float(self.duel[row, hand, mine, theirs])

    def timed_turn(self, following):
        """The mover's win chances in a turn of a game of rounds, from those in the next, if any."""
        ahead = (self.scores[:, None] > self.scores).astype(float)  # the last seat loses a tie
        waiting = ahead if following is None else 1 - following[0, 0].T

        def bank(total, hand):
            allowed, reaches, new = self.banking(total, hand)
            offered = waiting
            if following is not None:
                taken = following[total // self.step, hand].T * self.may_take
                offered = np.minimum(waiting, 1 - taken)
            return np.where(allowed[:, None], np.where(reaches[:, None], 1, offered[new]), ILLEGAL)

        endings = bank, lambda total: 1, waiting[self.after_farkle], waiting[self.after_wipe]
        return Turn(self, self.top, lambda _: endings, waiting.shape, self.room[:, None])[:]

    def first_player_win(self):
        if self.rules.rounds:
            table, start = None, self.standings.index((0, 0))
            for _ in range(2 * self.rules.rounds):
                table = self.timed_turn(table)
            return float(table[0, 0, start, start])
        return self.win_chance(0, 0)

    def fewest_turns(self):
        """The least mean turns to the target alone, with no offers and no final round."""

        def endings(table):
            later = table[0, 0] - 1  # each turn is worth -1

            def bank(total, hand):
                allowed, reaches, new = self.banking(total, hand)
                return np.where(allowed, np.where(reaches, -1, later[new]), ILLEGAL)

            return bank, lambda total: -1, later[self.after_farkle], later[self.after_wipe]

        turn = Turn(self, self.top, endings, self.scores.shape, self.room)
        return -float(turn[0, 0, self.standings.index((0, 0))])

    def turn_points(self, score=None):
        """The most expected points of a turn, with no target or an exact one from `score`.

        Entry and the penalty are off. A wipe scores 0, and six alike that win the total so far.
        """
        exact = score is not None
        short = self.rules.target - score if exact else np.inf
        top = short + self.step if exact else self.out_of_reach(1e-12) + self.top

        @cache
        def bank(total, hand):
            allowed = self.bankable(total, hand, short, self.rules.min_bank, exact)
            return total if allowed else ILLEGAL

        turn = Turn(self, top, lambda _: (bank, lambda total: total, 0, 0), room=short)
        return float(turn[0, 0, 0])
