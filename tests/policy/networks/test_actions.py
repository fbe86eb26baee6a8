"""An agent's actions and features, held against the plain `Game`."""

import numpy as np
import pytest

import sim
from sim.game.game import hand_after
from sim.model import moves
from sim.model.hands import throws_of
from sim.policy.networks.observation import Observer
from sim.policy.policy import question_of
from sim.rulebook.presets import PRESETS
from tests.agents import HOUSE_RULES
from tests.examples import scripted


def seen_in(game):
    observer, question = Observer(game.rules, game.players), question_of(game)
    mask = observer.actions.masks(question)[0]
    features = dict(zip(observer.names, observer.observe(question)[0].tolist(), strict=True))
    return features, [
        name for name, is_legal in zip(observer.actions.names, mask, strict=True) if is_legal
    ]


@pytest.mark.parametrize(
    "rules", [*PRESETS, *(HOUSE_RULES[key] for key in ("full_house", "must_keep", "edit_keeps"))]
)
def test_rules_that_need_no_more_have_no_more(rules):
    observer = Observer(sim.Rules.load(rules), 2)
    assert (len(observer.actions), observer.size) == (12, 14)


@pytest.mark.parametrize("name", ["exact_target", "piggyback", "may_bank", "together"])
def test_the_actions_are_the_legal_moves(name):
    rules, rng = HOUSE_RULES[name], np.random.default_rng(1)
    actions, hands = Observer(rules, 2).actions, throws_of(rules).hand_number
    for seed in range(60):
        game = sim.Game(rules, seed=seed)
        while not game.over:
            game.throw()
            if legal := game.legal_moves():
                keeps, question = {keep.dice: keep for keep in game.keeps()}, question_of(game)
                chosen = np.flatnonzero(actions.masks(question)[0])
                made = actions.moves(question.take(0 * chosen), chosen)
                assert sorted(made) == sorted(
                    {
                        moves.pack(keep.points // 50, hands[hand_after(game, keep)], move.bank)
                        for move in legal
                        for keep in [keeps[move.keep]]
                    }
                )
                game.play(legal[rng.integers(len(legal))])


def test_the_first_slots_hold_the_best_keeps_that_fit():
    game = sim.Game(sim.Rules(target=50, exact_target=True), first=0, dice=scripted(122335))
    game.throw()
    features, legal = seen_in(game)
    assert legal == ["keep_1_roll", "keep_1_bank"]
    assert (features["keep_1"], features["keep_2"]) == pytest.approx((0.05, 0))


def test_an_agent_sees_the_set_that_a_keep_opens_and_then_the_offer_of_it():
    rules = sim.Rules(grow_sets=True, four_of_a_kind="double", piggyback=True)
    game = sim.Game(rules, 3, first=0, dice=scripted(444236))
    game.throw()
    features, _ = seen_in(game)
    opened = [6 * features[name] for name in ("open_face", "keep_3_open_face", "keep_3_open_dice")]
    assert opened == pytest.approx([0, 4, 3])
    game.play(sim.Move((4, 4, 4), bank=True))
    features, legal = seen_in(game)
    assert legal == ["take", "decline"]
    assert list(features)[14:16] == ["other_1", "other_2"]
    assert {name: value for name, value in features.items() if value} == pytest.approx(
        {"rival": 0.04, "other_2": 0.04, "total": 0.4, "dice": 0.5}
        | {"open_face": 4 / 6, "open_dice": 0.5, "offer": 1}
    )
