"""The exact win chances of bots at a table, by whichever method applies."""

from collections.abc import Callable, Sequence

import numpy as np

from sim.base.arrays import Floats
from sim.base.threads import together
from sim.bot.kinds import Bot, Prepared, Strategy
from sim.bot.seating import dice_to_mind, seat_rules
from sim.policy.policy import Policy
from sim.rulebook.dice import Kinds
from sim.rulebook.ruleset import Rules
from sim.solver.exactness import Method, method_for, require_policy
from sim.solver.matches.sides import is_carried


def exact_policy(bot: Bot, rules: Rules, players: int = 2, rival_kinds: Kinds = ()) -> Policy:
    """A bot's policy, made ready for every position."""
    rules = seat_rules(bot, rules, rival_kinds)
    ready = bot.ready(rules)
    require_policy(bot.label, ready.is_player)
    policy = ready.policy(rules, players)
    if not (policy.terms.has_offers and is_carried(policy, players)):
        policy.prepare(np.inf)
    return policy


class ExactPolicies:
    """Makes the policies of tables, each once for every rival's dice that it minds."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._made: dict[tuple[Bot, Kinds], Policy] = {}

    def at(self, table: Sequence[Bot]) -> list[Policy]:
        keys = [
            (bot, dice_to_mind(bot, self._rules, [*table[:place], *table[place + 1 :]]))
            for place, bot in enumerate(table)
        ]

        def make(is_wanted: Callable[[Bot], bool]) -> None:
            for bot, kinds in keys:
                if is_wanted(bot) and (bot, kinds) not in self._made:
                    self._made[bot, kinds] = exact_policy(bot, self._rules, len(table), kinds)

        new = [key[0] for key in keys if key not in self._made]
        if any(map(_is_function, new)) and any(map(_is_solved, new)):
            together(lambda: make(_is_function), lambda: make(_is_solved))
        make(lambda bot: True)
        return [self._made[key] for key in keys]

    def forget(self, bot: Bot) -> None:
        self._made = {key: policy for key, policy in self._made.items() if key[0] is not bot}


def _is_function(bot: Bot) -> bool:
    return isinstance(bot, Strategy)


def _is_solved(bot: Bot) -> bool:
    """Preparing it runs no code of a user's, so any thread may do that."""
    return isinstance(bot, Prepared) and bot.built_in


def exact_chances(
    policies: Sequence[Policy], scores: Sequence[int] | None = None, *, any_three: bool = False
) -> Floats:
    """Win chances by [policy, seat], when each starts on its score in points, or on 0.

    `any_three` allows the slow method for three players.
    """
    from sim.solver.matches import chain, race

    steps = [score // policies[0].terms.step for score in scores or [0] * len(policies)]
    if method_for(policies, any_three=any_three) is Method.RACE:
        chances = race.win_chances(policies, steps)
        # Following a bot's turns can show that it looks at its rivals after all.
        if method_for(policies, any_three=any_three) is Method.RACE:
            return chances
    chances = chain.win_chances(policies, steps)
    method_for(policies, any_three=any_three)  # which may by now refuse what it has seen a bot read
    return chances
