"""The `rules` command."""

from sim.results.rule_sheet import RuleSheet
from sim.rulebook.ruleset import Rules, RulesLike


def rules(rules: RulesLike = None) -> RuleSheet:
    """A rule set in words, with the odds for each number of dice."""
    return RuleSheet(Rules.load(rules))
