import dataclasses
import pickle

import pytest

from sim import InputError, Rules
from sim.rulebook.presets import PRESETS
from sim.rulebook.words import in_words


def test_loading_with_keys_equals_constructing():
    assert Rules.load("classic", entry=500) == Rules(entry=500)
    assert Rules.load("QUICK", **{"Min-Bank": "300"}) == Rules(target=5000, min_bank=300)


def test_rules_are_immutable_and_hashable():
    rules = Rules(three_of_a_kind=[300, 200, 300, 400, 500, 600])
    assert {rules: 1}[pickle.loads(pickle.dumps(rules))] == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.target = 1


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_survives_its_own_dictionary(preset):
    assert Rules(**Rules.load(preset).to_dict()) == Rules.load(preset)


NOTHING = {"single_one": 0, "single_five": 0, "three_of_a_kind": 0}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"targit": 1}, "did you mean 'target'"),
        ({"three_ones": 300}, "did you mean 'three_of_a_kind'"),
        ({"opening_score": 500}, "did you mean 'entry'"),
        ({"winning_score": 500}, "did you mean 'target'"),
        ({"four_of_kind": 500}, "did you mean 'four_of_a_kind'"),
        ({"two_pairs": 500}, "choose from"),
        ({"two_of_a_kind": 500}, "choose from"),
        ({"single_two": 20}, "choose from"),
        ({"max_bank": 500}, "choose from"),
        ({"target": 0}, "target must be from 1"),
        ({"target": 10**7}, "to 1,000,000"),
        ({"target": True}, "whole number"),
        ({"dice": 7}, "dice must be from 1 to 6"),
        ({"entry": -1}, "entry must be from 0"),
        ({"lowest_score": 5}, "lowest_score"),
        ({"hot_dice": "force"}, "did you mean 'forced'"),
        ({"final_round": 2}, "true or false"),
        ({"three_of_a_kind": [1, 2]}, "needs 6 scores"),
        ({"three_of_a_kind": "double"}, "list of 6"),
        ({"four_of_a_kind": "triple"}, "four_of_a_kind"),
        ({"three_of_a_kind": dict.fromkeys(range(1, 7), 100)}, "order of the faces"),
        ({**NOTHING, "hot_dice": "forced"}, "nothing can be banked"),
        ({**NOTHING, "dice": 5}, "nothing can score"),
        ({**NOTHING, "no_score": 500}, "can never fail"),
    ],
)
def test_bad_rules_name_their_cause(keys, message):
    with pytest.raises(InputError, match=message):
        Rules(**keys)


def test_every_key_shows_in_the_words():
    base = Rules(farkle_penalty=100)
    others = {"hot_dice": "forced", "dice": 5, "lowest_score": -50, "three_of_a_kind": [50] * 6}
    others |= {"two_triples": 2500, "penalty_after": 2}
    for key, value in base.to_dict().items():
        changed = others.get(key) or (True if value is False else value + 50)
        assert in_words(Rules.load(base, **{key: changed})) != in_words(base), key
