"""The `rules` command."""

from sim.questions.rules.result import RuleSheet
from sim.rulebook.ruleset import Rules, RulesLike


def rules(rules: RulesLike = None) -> RuleSheet:
    """A rule set in words, with the odds for each number of dice."""
    return RuleSheet(Rules.load(rules))
