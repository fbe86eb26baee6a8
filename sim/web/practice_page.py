"""Practice on the positions in which `casual` loses most. The address holds the answers so far."""

import copy
import secrets
from collections import Counter
from functools import partial
from typing import NamedTuple

import flask
import numpy as np
from flask import request
from flask.typing import ResponseReturnValue

from sim.base import parse
from sim.base.errors import InputError
from sim.base.progress import counted, waiting
from sim.game.dice import DiceStream
from sim.game.record import Move
from sim.model.moves import STOP
from sim.policy.policy import Policy, Questions, question_of
from sim.questions.advice.adviser import Adviser
from sim.questions.advice.choice import Choice
from sim.questions.advice.result import RatedMove
from sim.questions.audit.mistakes import weighed
from sim.questions.play.scorekeeping import ScoredGame, needs
from sim.roster import naming
from sim.rulebook.ruleset import Rules
from sim.simulator import stepwise
from sim.solver.exactness import is_two_at_hand, is_two_on_disk
from sim.solver.perfect.optimal import optimal_policy
from sim.web import moves
from sim.web.menu import beside
from sim.web.site import here, site

routes = flask.Blueprint("practice", __name__)

_IN_A_SET, _THROWS_SEEN, _SETS = 10, 3000, 1000
_AS_GOOD = 0.00005
"""A move that loses less than this is as good as the best, as it is in a review."""


class Exercise(NamedTuple):
    """A throw that waits for a move, with all its moves rated, and the one that `casual` makes."""

    game: ScoredGame
    rated: list[RatedMove]
    counsel: moves.Counsel
    casuals: Move

    def rating(self, move: Move) -> RatedMove:
        self.game.keep_in(move)  # which refuses an illegal one
        return next(each for each in self.rated if each.move == move)

    def cost(self, move: Move) -> float:
        cost = self.rated[0].worth - self.rating(move).worth
        return cost if cost >= _AS_GOOD else 0.0


@routes.get("/practice")
def page() -> ResponseReturnValue:
    fields, rules = request.args, site().menu.rules(request.args)
    if "set" not in fields:
        return flask.redirect(here(set=1 + secrets.randbelow(_SETS)))
    number = parse.whole(fields["set"], "the set", 1, _SETS)
    key = rules, number, is_two_on_disk(rules)  # a refusal is not to outlast a solve
    found = site().for_practice.ask(key, partial(exercises, rules, number))
    about = {"fields": fields, "rules": rules, "found": found}
    if not found.value:
        return flask.render_template("practice.html", **about)
    answers = fields.getlist("done")[: len(found.value)]
    at = len(answers)
    if "do" in fields:
        answers.append(f"{fields['do']}-{''.join(fields.getlist('die'))}")
    made = [
        (each, moves.tapped(each.game.showing, [*answer.partition("-")[2]], answer[:4]))
        for each, answer in zip(found.value, answers, strict=False)
    ]
    with beside("keep"):
        costs = [each.cost(move) for each, move in made]
    about |= {"at": at, "costs": costs, "casual_lost": sum(e.cost(e.casuals) for e, _ in made)}
    about["next_set"] = here(set=number % _SETS + 1, done=None, do=None, die=None)
    if at < len(found.value):
        exercise = found.value[at]
        about |= {"exercise": exercise, "needs": needs(exercise.game)}
        about["tappings"] = moves.tappings(exercise.game)
    if at < len(made):
        about |= {
            "made": exercise.rating(made[at][1]),
            "next": here(done=answers, do=None, die=None),
        }
    return flask.render_template("practice.html", **about)


def exercises(rules: Rules, seed: int) -> list[Exercise]:
    """A set of positions from games between two `casual`s.

    Mistakes are of one kind if they agree in whether each move banks, in whether most dice were
    thrown, and in the third of the game. The kinds that lose most in all are taken, each in the
    position where it loses most.
    """
    with waiting("getting the positions ready"):
        if not is_two_at_hand(rules):
            raise InputError("these rules are slow to solve; choose others, or run solve first")
        perfect = optimal_policy(rules)
        casual = stepwise.entrant(naming.built_in("casual"), rules, 2, _THROWS_SEEN, singly=True)
        assert isinstance(casual, Policy)
        games = _throws_met(rules, casual, seed)
        questions = Questions.joined(list(map(question_of, games)))
        no_luck = np.zeros(len(games), np.int64)  # neither plays by chance
        made, better = (bot.moves_made(questions, no_luck) for bot in (casual, perfect))
        gaps = weighed(perfect, questions, made)[0]
    lost, worst = Counter[object](), dict[object, ScoredGame]()
    for n in np.argsort(gaps)[np.sort(gaps) >= _AS_GOOD].tolist():
        third = 3 * max(games[n].scores) // rules.target
        mistake = made[n] & STOP, better[n] & STOP, 2 * games[n].dice_left > rules.dice, third
        lost[mistake] += gaps[n]
        worst[mistake] = games[n]
    if not lost:
        raise InputError("casual makes no mistakes to practise on under these rules")
    found, adviser = [], Adviser(rules, 0, perfect)
    for kind, _ in lost.most_common(_IN_A_SET):
        game = worst[kind]
        rated = adviser.by_win_chance(Choice.of_game(game))
        counsel = moves.Counsel.of(rated, "win chance", rules, game.scores[game.player])
        found.append(Exercise(game, rated, counsel, casual.move(game)))
    return [found[n] for n in np.random.default_rng(seed).permutation(len(found))]


def _throws_met(rules: Rules, bot: Policy, seed: int) -> list[ScoredGame]:
    """Copies of games between two of a bot, each at a throw that waits for its move."""
    met, game = [], None
    for throw in counted("finding positions", range(_THROWS_SEEN), "throws"):
        if game is None or game.over:
            game = ScoredGame(rules, first=0, dice=DiceStream(seed, 0, throw))
        if game.offer and bot.take(game):
            game.take()
        if game.throw() and game.showing:
            met.append(copy.copy(game))
            game.play(bot.move(game))
    return met
